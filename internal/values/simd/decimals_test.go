package simd

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// checkNumber gives a text to each reader of numbers, and reports whether ParseFloat took it.
func checkNumber(t *testing.T, text string) bool {
	t.Helper()
	want, err := strconv.ParseFloat(text, 64)
	got, isTaken := ParseFloat(followedBy(text, " "))
	for _, more := range []string{",", "7", "e1", "."} {
		// The assembly looks at the bytes before a number too.
		before := strings.Repeat(more, 40)
		data, cell := followedBy(before+text, more), []Span{{uint32(len(before)), uint32(len(text))}}
		floats := AppendFloatCells(nil, data, cell, '.')
		if v, ok := ParseFloat(data[len(before):]); ok {
			floats = append(floats, v)
		}
		if !strings.ContainsAny(text, " ,]") {
			floats, _ = AppendFloats(floats, followedBy(before+text+"]", more), len(before))
		}
		for _, v := range floats {
			if text != "" && (err != nil || !json.Valid([]byte(text)) || math.Float64bits(v) != math.Float64bits(want)) {
				t.Fatalf("%q before %q: got %v, want %v, %v", text, more, v, want, err)
			}
		}
		for _, v := range AppendIntCells(nil, data, slices.Repeat(cell, 5), math.MinInt64, math.MaxInt64) {
			if want, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64); text != "" && (err != nil || v != want) {
				t.Fatalf("%q before %q: got the integer %v, want %v, %v", text, more, v, want, err)
			}
		}
	}
	return isTaken && got == want
}

func FuzzNumbersAgreeWithStrconv(f *testing.F) {
	for _, seed := range []string{
		"", "-", "0", "-0.0", "01", "1.", ".5", "1e", "1e+", "1E-0007", "3.0", "-.0", "9007199254740993", "9223372036854775808", "1e23", "2.2250738585072011e-308",
		"1.7976931348623158e308", "1.7976931348623159e308", "0.000000000000000000000000000000000000000000001", "12345678901234567890", "0.99999999999999999999",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkNumber(t, text) })
}

func TestFloatsAsProgramsPrintThemAreTakenAndExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		far := math.Ldexp(1+random.Float64(), random.IntN(2000)-1000)
		near := float64(float32(random.NormFloat64() * 0.05))
		for _, text := range []string{strconv.FormatFloat(far, 'e', random.IntN(20)-1, 64), strconv.FormatFloat(near, 'f', -1, 64), strconv.FormatFloat(1e9*near, 'f', 2, 64)} {
			if !checkNumber(t, text) {
				t.Fatalf("%s was declined", text)
			}
		}
	}
}

func TestFloatsHalfWayBetweenTwoRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		low := math.Ldexp(1+random.Float64(), 45+random.IntN(30))
		half := new(big.Float).SetPrec(64).Add(big.NewFloat(low), big.NewFloat(math.Nextafter(low, math.Inf(1))))
		checkNumber(t, half.Quo(half, big.NewFloat(2)).Text('e', 16+random.IntN(3)))
	}
}

func TestIntegersPrintAsStrconvDoes(t *testing.T) {
	for v := int64(-9); v < 1e9; v += 1 + v/20_000 {
		for _, v := range []int64{v, 1e8 - v} {
			if got := string(AppendDecimal([]byte("x"), v)); got != "x"+strconv.FormatInt(v, 10) {
				t.Fatalf("%d prints as %s", v, got)
			}
		}
	}
}
