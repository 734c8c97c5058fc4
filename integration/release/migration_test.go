//go:build release

package release

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestAStoredDatasetMigratesAndTheReleaseThenRefusesIt(t *testing.T) {
	eachSpec(t, changedSpecs, func(t *testing.T, r trial) {
		r.before.Run(t, r.build(".", "old", "--append", "--num_shards=2")...).Reports("built")
		want := r.before.Run(t, "cat", "old").Succeeds().Stdout
		wantRecords := func(dir string) {
			t.Helper()
			r.now.Run(t, "verify", dir).Succeeds()
			if got := r.now.Run(t, "cat", dir).Succeeds().Stdout; !slices.Equal(sortedLines(got), sortedLines(want)) {
				t.Errorf("%s has\n%s\nwant\n%s", dir, got, want)
			}
		}

		r.now.Run(t, "snapshot", "old", "frozen").Succeeds()
		r.before.Run(t, "verify", "frozen").Succeeds()

		r.now.Run(t, "compact", "old", "--json").Reports("compacted")
		wantRecords("old")
		r.before.Run(t, "cat", "old").Fails(1, "format version 2")
		r.before.Run(t, r.build(".", "old", "--append")...).Fails(1, "format version 2")

		// A second copy of the data stands for input that has all been written again.
		r.copyInto(t, "again")
		rig.Must(t, os.RemoveAll(filepath.Join(r.now.Dir, "examples")))
		r.now.Run(t, r.build("again", "old", "--sync")...).Reports("synced")
		wantRecords("old")
	})
}
