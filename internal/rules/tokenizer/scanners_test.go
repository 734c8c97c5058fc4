package tokenizer

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// scannerCheck returns one that holds each scanner to its pattern. It takes a text of fewer words than are taken at a time.
func scannerCheck(t testing.TB) func(t *testing.T, text string) {
	loadClasses()
	general := map[string]splitter{}
	for expression := range scanners {
		find, err := pattern{Regex: expression}.finder()
		if err != nil {
			t.Fatal(err)
		}
		general[expression] = splitting(find, "Isolated", false)
	}
	return func(t *testing.T, text string) {
		for expression, scan := range scanners {
			got, want := words{piece: piece{text: []byte(text)}}, words{piece: piece{text: []byte(text)}}
			if err := errors.Join(scan(&got), general[expression](&want)); err != nil || !slices.Equal(got.spans, want.spans) {
				t.Fatalf("%s cuts %+q at %v, %v; want %v", expression, text, got.spans, err, want.spans)
			}
		}
	}
}

func TestScannersAgreeWithTheirPatternsInFullBlocks(t *testing.T) {
	check, random := scannerCheck(t), rand.New(rand.NewPCG(1, 2))
	parts := strings.Split("a|s|LL|re|ſ|数|𐐀|1|٣|½| | |\t|\n|\r|'|'|.|’|🙂|\x1c|\u3000", "|")
	for range 5000 {
		// A few of the parts at a time meet each other in more ways.
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		var text strings.Builder
		for some := 2 + random.IntN(8); text.Len() < 300; {
			text.WriteString(parts[random.IntN(some)])
		}
		check(t, text.String())
	}
}

func FuzzScannersAgreeWithTheirPatterns(f *testing.F) {
	check := scannerCheck(f)
	for texts := range slices.Chunk(readOracle(f).Texts, 6) {
		f.Add(strings.Join(texts, ""))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) && len(text) < mostSpans {
			check(t, text)
		}
	})
}
