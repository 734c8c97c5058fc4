package textset_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/recordmill/recordmill/internal/columns/textset"
)

func TestASetNumbersTextsAsAMapWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var set textset.Set
	for range 2 {
		numbers := map[string]int{}
		for range 5000 {
			// The texts are of all lengths, and differ only at one place or in how many zeros they have.
			text := make([]byte, random.IntN(40))
			if len(text) > 0 {
				text[random.IntN(len(text))] = byte(random.IntN(4))
			}
			want, isKnown := numbers[string(text)]
			if !isKnown {
				want = -1
			}
			if got := set.Find(text); got != want {
				t.Fatalf("%q is found as %d, want %d", text, got, want)
			}
			if !isKnown {
				want = len(numbers)
				numbers[string(text)] = want
			}
			if got := set.Add(text); got != want || !bytes.Equal(set.At(got), text) || set.Len() != len(numbers) {
				t.Fatalf("%q is added as %d of %d, want %d", text, got, set.Len(), want)
			}
		}
		set.Clear()
	}
}
