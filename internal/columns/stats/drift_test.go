package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSharesAllowForWhatIsNotCounted(t *testing.T) {
	label := func(values int64) *Feature {
		return &Feature{Labels: map[string]int64{"a": 30, "b": 10}, Values: &Numbers{Count: values}}
	}
	if got, _ := Drift(label(40), label(80)); got != 0.375 {
		t.Errorf("half the values in rare classes give a drift of %v", got)
	}
	long := &Feature{Strings: &Strings{long: 5}, Bytes: &Numbers{Count: 5}}
	if _, measure := Drift(long, long); measure != "" {
		t.Errorf("texts that are all too long to count are compared by %s", measure)
	}
}

func TestTheDistanceIsWithinABucketOfTheExactOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func(shift float64) float64{
		"normal":     func(shift float64) float64 { return random.NormFloat64() + shift },
		"long tail":  func(shift float64) float64 { return math.Exp(3*random.NormFloat64() + shift) },
		"times":      func(shift float64) float64 { return 1.7e9 + math.Floor(86400*(random.Float64()+shift)) },
		"few values": func(shift float64) float64 { return math.Round(random.NormFloat64() + shift) },
	} {
		for _, shift := range []float64{0, 0.1, 0.5, 3} {
			var histograms [2]Histogram
			var numbers [2][]float64
			for i := range 20000 {
				v := draw(shift * float64(i%2))
				numbers[i%2] = append(numbers[i%2], v)
				histograms[i%2].add(v, 1)
			}
			slices.Sort(numbers[0])
			slices.Sort(numbers[1])
			exact := 0.0
			for _, v := range slices.Concat(numbers[0], numbers[1]) {
				a, _ := slices.BinarySearch(numbers[0], v)
				b, _ := slices.BinarySearch(numbers[1], v)
				exact = max(exact, math.Abs(float64(a-b))/10000)
			}
			got, _ := Drift(&Feature{Values: &Numbers{Histogram: &histograms[0]}}, &Feature{Values: &Numbers{Histogram: &histograms[1]}})
			if got > exact+1e-9 || got < exact-0.01 || name == "few values" && got < exact-1e-9 {
				t.Errorf("%s moved by %v: got %v, want %v", name, shift, got, exact)
			}
		}
	}
}
