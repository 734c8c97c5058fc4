package logical

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/internal/values"
)

func text(tape *values.Tape) string {
	var token values.Token
	tape.Next(&token)
	return string(token.Text)
}

func TestDecimalAgreesWithPackageBig(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		stored := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "stored")
		scale := rapid.IntRange(0, maxPlainScale).Draw(t, "scale")
		unscaled := new(big.Int).SetBytes(stored)
		if len(stored) > 0 && stored[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(stored))))
		}
		divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		want := new(big.Rat).SetFrac(unscaled, divisor).FloatString(scale)

		var tape values.Tape
		var s Formatter
		if err := s.Decimal(&tape, stored, scale); err != nil {
			t.Fatal(err)
		}
		s.IntDecimal(&tape, unscaled.Int64(), scale)
		if got := text(&tape); got != want {
			t.Fatalf("Decimal gave %s, want %s", got, want)
		}
		if got := text(&tape); unscaled.IsInt64() && got != want {
			t.Fatalf("IntDecimal gave %s, want %s", got, want)
		}
	})
}

func TestExtremeDecimals(t *testing.T) {
	var tape values.Tape
	var s Formatter
	for scale, want := range map[int]string{-3: "-12e3", 1 << 30: "-12e-1073741824"} {
		s.IntDecimal(&tape, -12, scale)
		if got := text(&tape); got != want {
			t.Errorf("scale %d gave %s, want %s", scale, got, want)
		}
	}
	if s.Decimal(&tape, make([]byte, maxDecimalSize+1), 0) == nil {
		t.Error("a decimal above the size limit was accepted")
	}
}
