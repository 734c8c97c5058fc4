package jinja

import (
	"math"
	"math/big"
	"slices"
)

func arePlainTexts(values []Value) bool {
	for _, value := range values {
		if text, ok := value.(*Text); !ok || text.isSafe {
			return false
		}
	}
	return true
}

func (m *Machine) addAll(operands []Value) Value {
	if arePlainTexts(operands) {
		return m.join(operands)
	}
	total := operands[0]
	for _, operand := range operands[1:] {
		total = m.add(total, operand)
	}
	return total
}

func (m *Machine) add(a, b Value) Value {
	switch a := a.(type) {
	case *Text:
		other, ok := b.(*Text)
		if ok && (a.isSafe || other.isSafe) {
			return m.withSafety(m.join([]Value{m.escape(a), m.escape(other)}), true)
		}
		if ok {
			return m.join([]Value{a, other})
		}
	case *List:
		if other, ok := b.(*List); ok && a.kind == other.kind && a.kind <= kindTuple {
			return m.addLists(a, other)
		}
	}
	return m.calculate("+", a, b)
}

func (m *Machine) addLists(a, b *List) *List {
	items := a.Items
	if a.canGrow {
		a.canGrow = false
	} else {
		m.reserveTimes(len(items), itemBytes)
		items = slices.Clip(items)
	}
	m.reserve(valueBytes + 2*itemBytes*len(b.Items))
	total := m.listOf(a.kind, append(items, b.Items...))
	total.field = max(a.field, b.field)
	total.canGrow = true
	return total
}

// calculate has all the operators, but + only for numbers.
func (m *Machine) calculate(operator string, a, b Value) Value {
	x, isLeftInt := asInt(a)
	y, isRightInt := asInt(b)
	if isLeftInt && isRightInt {
		return calculateInts(operator, x, y)
	}
	if x, ok := asFloat(a); ok {
		if y, ok := asFloat(b); ok {
			return calculateFloats(operator, x, y)
		}
	}
	if format, ok := a.(*Text); ok && operator == "%" {
		return m.percent(format, b)
	}
	switch {
	case isNumber(a) && isNumber(b):
		panic(tooLarge())
	case operator == "*" && isRightInt:
		return m.repeat(a, y)
	case operator == "*" && isLeftInt:
		return m.repeat(b, x)
	}
	panic(misuse("%s and %s cannot be joined by "+operator, a, b))
}

func tooLarge() *Error { return lacking("arithmetic with integers of more than 64 bits") }

func (m *Machine) repeat(v Value, times int) Value {
	times = max(times, 0)
	switch v := v.(type) {
	case *Text:
		if v.s == "" {
			return v
		}
		m.reserveTimes(times, len(v.s))
		start := m.begin()
		for range times {
			m.write(v)
		}
		return m.withSafety(m.end(start), v.isSafe)
	case *List:
		if v.kind <= kindTuple {
			m.reserveTimes(times, len(v.Items)*itemBytes)
			m.reserve(valueBytes)
			return m.listOf(v.kind, slices.Repeat(v.Items, times))
		}
	}
	panic(misuse("%s cannot be multiplied", v))
}

func calculateInts(operator string, x, y int) Value {
	switch operator {
	case "+":
		return checked(x+y, (x+y > x) == (y > 0))
	case "-":
		return checked(x-y, (x-y < x) == (y > 0))
	case "*":
		return multiply(x, y)
	case "**":
		return power(x, y)
	}
	if y == 0 {
		fail("division by zero")
	}
	if operator == "/" {
		if x == 0 {
			return math.Copysign(0, float64(y))
		}
		quotient, _ := big.NewRat(int64(x), int64(y)).Float64()
		return quotient
	}
	quotient, remainder := x/y, x%y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if operator == "%" {
		return remainder
	}
	return checked(quotient, x != math.MinInt || y != -1)
}

func checked(result int, fits bool) int {
	if !fits {
		panic(tooLarge())
	}
	return result
}

func multiply(x, y int) int {
	return checked(x*y, x == 0 || x*y/x == y && (x != -1 || y != math.MinInt))
}

func power(base, exponent int) Value {
	if exponent < 0 {
		return calculateFloats("**", float64(base), float64(exponent))
	}
	result := 1
	for ; exponent > 0; exponent /= 2 {
		if exponent%2 == 1 {
			result = multiply(result, base)
		}
		if exponent > 1 {
			base = multiply(base, base)
		}
	}
	return result
}

func calculateFloats(operator string, x, y float64) Value {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "**":
		// Go's and C's differ in the last digit.
		panic(lacking("** with a float or a negative exponent"))
	}
	if y == 0 {
		fail("division by zero")
	}
	if operator == "/" {
		return x / y
	}
	remainder := math.Mod(x, y)
	quotient := (x - remainder) / y
	if remainder == 0 {
		remainder = math.Copysign(0, y)
	} else if (remainder < 0) != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if operator == "%" {
		return remainder
	}
	if quotient == 0 {
		return math.Copysign(0, x/y)
	}
	if floor := math.Floor(quotient); quotient-floor <= 0.5 {
		return floor
	}
	return math.Ceil(quotient)
}
