package jinja

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	integerSyntax = regexp.MustCompile(`^[-+]?\d+(?:_\d+)*$`)
	floatSyntax   = regexp.MustCompile(`^(?i)[-+]?(?:inf|infinity|nan|(?:` + digitRun + `(?:\.(?:` + digitRun + `)?)?|\.` + digitRun +
		`)(?:e[-+]?` + digitRun + `)?)$`)
)

const digitRun = `\d+(?:_\d+)*`

// numeral returns a text without the white space around it.
func (m *Machine) numeral(t *Text) string {
	m.spend(len(t.s))
	if strings.ContainsFunc(t.s, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsDigit(r) }) {
		panic(lacking("reading a number in other digits than 0 to 9"))
	}
	return strings.TrimFunc(t.s, unicode.IsSpace)
}

// toFloat is Python's float.
func (m *Machine) toFloat(v Value) (_ float64, ok bool) {
	switch v := v.(type) {
	case *undefined:
		panic(v.failure())
	case BigInt:
		f, _ := m.exactly(v).Float64()
		if math.IsInf(f, 0) {
			fail("an integer is too large for a float")
		}
		return f, true
	case *Text:
		text := m.numeral(v)
		if !floatSyntax.MatchString(text) {
			return 0, false
		}
		if strings.HasSuffix(strings.ToLower(text), "nan") {
			return math.NaN(), true
		}
		return floatLiteral(text), true
	}
	return asFloat(v)
}

func truncate(f float64) Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		fail("%s is no integer", floatText(f))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return integerOf(n)
}

func filterFloat(m *Machine, self Value, a arguments) Value {
	otherwise := a.bind(0, "default")[0]
	if f, ok := m.toFloat(self); ok {
		return f
	}
	return either[Value](otherwise != nil, otherwise, 0.0)
}

func filterInt(m *Machine, self Value, a arguments) Value {
	given := a.bind(0, "default", "base")
	switch self := self.(type) {
	case bool, int:
		return wantInt(self)
	case BigInt:
		return self
	case float64:
		if !math.IsNaN(self) {
			return truncate(self)
		}
	case *Text:
		if given[1] != nil && given[1] != Value(10) {
			panic(lacking("the filter int with another base than 10"))
		}
		if text := m.numeral(self); integerSyntax.MatchString(text) && len(text) <= mostDigits {
			n, _ := new(big.Int).SetString(strings.ReplaceAll(text, "_", ""), 10) // the pattern has checked it
			return integerOf(n)
		}
	}
	if f, ok := m.toFloat(self); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return truncate(f)
	}
	return either[Value](given[0] != nil, given[0], 0)
}

func filterAbs(_ *Machine, self Value) Value {
	switch self := self.(type) {
	case float64:
		return math.Abs(self)
	case BigInt:
		return BigInt(strings.TrimPrefix(string(self), "-"))
	}
	n := wantInt(self)
	return multiply(n, either(n < 0, -1, 1))
}

// mostPrecision is the largest power of ten that an int holds.
const mostPrecision = 18

func filterRound(m *Machine, self Value, a arguments) Value {
	given := a.bind(0, "precision", "method")
	precision, method := intOr(given[0], 0), "common"
	if given[1] != nil {
		method = wantText(given[1]).s
	}
	if precision < 0 || precision > mostPrecision {
		panic(lacking("rounding to %d digits", precision))
	}
	f, isFloat := self.(float64)
	if !isFloat {
		self = wantInt(self)
	}
	switch method {
	case "common":
		if !isFloat {
			return self
		}
		return floatLiteral(strconv.FormatFloat(f, 'f', precision, 64))
	case "ceil", "floor":
		scale := power(10, precision)
		scaled := m.calculate("*", self, scale)
		if isFloat {
			scaled = truncate(either(method == "ceil", math.Ceil, math.Floor)(scaled.(float64)))
		}
		return m.calculate("/", scaled, scale)
	}
	panic(failure("round takes the method common, ceil or floor"))
}
