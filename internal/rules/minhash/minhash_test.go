package minhash

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// jaccard works on the words themselves.
func jaccard(a, b []string, n int) float64 {
	sides := map[string]int{}
	for side, text := range [][]string{a, b} {
		for i := range len(text) - n + 1 {
			sides[strings.Join(text[i:i+n], " ")] |= 1 << side
		}
	}
	both := 0
	for _, in := range sides {
		both += in / 3
	}
	return float64(both) / float64(len(sides))
}

func areLinked(s *Scheme, a, b []string) bool {
	first, _ := s.NewSigner().Sign([]byte(strings.Join(a, " ")), 0)
	second, _ := s.NewSigner().Sign([]byte(strings.Join(b, " ")), 0)
	isShared := func(band int64) bool { return slices.Contains(slices.Collect(Bands(second)), band) }
	return slices.ContainsFunc(slices.Collect(Bands(first)), isShared) && s.AreSimilar(new(SketchOf(first)), new(SketchOf(second)))
}

// linkedShare tries pairs of texts of 20 to 400 n-grams, whose similarity is exactly so many twentieths.
func linkedShare(t *testing.T, s *Scheme, twentieths, pairs int) float64 {
	random := rand.New(rand.NewPCG(7, uint64(twentieths)))
	text := func(words int) (all []string) {
		for range words {
			all = append(all, strconv.FormatUint(random.Uint64N(1<<40), 36))
		}
		return all
	}
	linked := 0
	for range pairs {
		scale := 1 + random.IntN(20)
		shared, own := text(twentieths*scale+s.ngram-1), (20-twentieths)*scale
		a, b := slices.Concat(text(own/2), shared), slices.Concat(shared, text(own-own/2))
		if got := jaccard(a, b, s.ngram); got != float64(twentieths)/20 {
			t.Fatalf("a pair has the similarity %v, want %d twentieths", got, twentieths)
		}
		if areLinked(s, a, b) {
			linked++
		}
	}
	return float64(linked) / float64(pairs)
}

func TestTheCurveIsSteepAtEveryThreshold(t *testing.T) {
	for _, twentieths := range []int{2, 6, 7, 10, 12, 14, 16, 17} {
		s := NewScheme(5, float64(twentieths)/20)
		if share := linkedShare(t, s, twentieths+2, 1000); share < 0.99 {
			t.Errorf("at %d twentieths, %v of the pairs 0.1 above are found", twentieths, share)
		}
		if share := linkedShare(t, s, max(twentieths-6, 0), 1000); share > 0.01 {
			t.Errorf("at %d twentieths, %v of the pairs 0.3 below are linked", twentieths, share)
		}
	}
}

// docs/cleaning.md states these.
func TestTheCurveOfTheDefaults(t *testing.T) {
	for twentieths, want := range map[int]float64{12: 0, 13: 0, 14: 0.02, 15: 0.23, 16: 0.8, 17: 0.98, 18: 1} {
		if got := linkedShare(t, NewScheme(5, 0.8), twentieths, 2000); math.Abs(got-want) > 0.01 {
			t.Errorf("%v of the pairs at %d twentieths are linked, want %v", got, twentieths, want)
		}
	}
}

// Datasets store signatures.
func TestSignaturesStayTheSame(t *testing.T) {
	signer := NewScheme(5, 0.8).NewSigner()
	for text, want := range map[string]string{
		"The quick brown fox jumps over the extraordinarilylazy dög, 你好": "192 661870e4a7057020548adeb19d969dcd",
		"Short 👍": "0 b6614429891881cf804b6f48c7d3d51c",
	} {
		if signature, identity := signer.Sign([]byte(text), 0); fmt.Sprintf("%d %x", len(signature), identity.Bytes()) != want {
			t.Errorf("%q has %d %x, want %s", text, len(signature), identity.Bytes(), want)
		}
	}
}
