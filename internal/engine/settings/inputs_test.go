package settings

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/shards"
)

func TestAnInputIsEncodedAsPackageJSONDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Each field is made by its type, so that one which is added later is tried too.
		input := rapid.Make[shards.Input]().Draw(t, "input")
		name := rapid.StringMatching(`[ -~]{0,3}`).Draw(t, "name")
		plain := input
		plain.Name, plain.Split, plain.Version, plain.Source, plain.Through, plain.Partial = name, "a", "b", "", "", false
		for _, input := range []*shards.Input{&input, &plain} {
			if got := string(AppendInput(nil, input)); got != asJSON(input) {
				t.Fatalf("got %s, want %s", got, asJSON(input))
			}
		}
	})
}
