package learn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// A number is a float64 or an integer of 64 bits, in a form that sorts. It is never NaN.
type number struct {
	// key is that of the nearest float64, and remainder by how much the number exceeds that.
	key       uint64
	remainder int64
}

const signBit = 1 << 63

// keyOf returns bits that rise as floats do. Both zeros have the same.
func keyOf(v float64) uint64 {
	bits := math.Float64bits(v + 0)
	return bits ^ (uint64(int64(bits)>>63) | signBit)
}

func (n number) float() float64 {
	if n.key&signBit != 0 {
		return math.Float64frombits(n.key ^ signBit)
	}
	return math.Float64frombits(^n.key)
}

func (n number) compare(other number) int {
	return cmp.Or(cmp.Compare(n.key, other.key), cmp.Compare(n.remainder, other.remainder))
}

// MarshalJSON writes a large integer with all its digits, and an infinity as text.
func (n number) MarshalJSON() ([]byte, error) {
	switch v := n.float(); {
	case math.IsInf(v, 1):
		return []byte(`"Infinity"`), nil
	case math.IsInf(v, -1):
		return []byte(`"-Infinity"`), nil
	case math.Abs(v) >= 1<<53 && math.Abs(v) < 1e21:
		whole, _ := big.NewFloat(v).Int(nil)
		return whole.Add(whole, big.NewInt(n.remainder)).MarshalJSON()
	default:
		return json.Marshal(v)
	}
}

func (n *number) UnmarshalJSON(data []byte) error {
	v, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if err != nil || math.IsNaN(v) {
		return fmt.Errorf("the bound %.40s is no number", data)
	}
	*n = number{key: keyOf(v)}
	if whole, ok := new(big.Int).SetString(string(data), 10); ok && whole.BitLen() <= 64 {
		nearest, _ := big.NewFloat(v).Int(nil)
		n.remainder = whole.Sub(whole, nearest).Int64()
	}
	return nil
}
