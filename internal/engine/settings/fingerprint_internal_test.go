package settings

import (
	"strconv"
	"testing"

	"github.com/recordmill/recordmill/shards"
)

// Stored datasets have fingerprints that were made from the whole text.
func TestTheHashOfABuildIsThatOfItsWholeText(t *testing.T) {
	for _, count := range []int{0, 1, 256, 257, 600} {
		m := &shards.Manifest{Settings: map[string]string{"name": "<a>"}}
		for i := range count {
			m.Inputs = append(m.Inputs, shards.Input{Name: "é&" + strconv.Itoa(i), Size: int64(i)})
		}
		if got, want := hashOfBuild([]byte("x: int64\n"), m), Hash("x: int64\n", m.Settings, m.Inputs); got != want {
			t.Errorf("%d inputs: got %s, want %s", count, got, want)
		}
	}
}
