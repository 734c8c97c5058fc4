package jinja

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A layout says how format or % writes one value.
type layout struct {
	fill string
	// alignment is <, >, ^, or = for filling after the sign.
	alignment byte
	// sign stands before a number that is not negative.
	sign  string
	width int
	// precision is -1 if there is none.
	precision int
	verb      string
}

func (m *Machine) writeTextAs(t *Text, l layout) {
	if l.precision >= 0 {
		t = m.cut(t, 0, offsetOf(t.s, l.precision))
	}
	m.writePadded(t, l.width, l.alignment, l.fill)
}

var bases = map[string]int{"d": 10, "x": 16, "X": 16, "o": 8, "b": 2}

func (m *Machine) writeNumberAs(v Value, l layout) {
	if hasType[BigInt](v) {
		panic(lacking("formatting %s", typeName(v)))
	}
	var digits string
	if base, ok := bases[l.verb]; ok {
		digits = strconv.FormatInt(int64(wantInt(v)), base)
	} else {
		digits = m.floatDigits(v, l)
	}
	if l.verb != strings.ToLower(l.verb) {
		digits = strings.ToUpper(digits)
	}
	if unsigned, isNegative := strings.CutPrefix(digits, "-"); isNegative {
		l.sign, digits = "-", unsigned
	}
	if l.alignment == '=' {
		m.writeLiteral(l.sign)
		m.writePadded(m.literal(digits), l.width-len(l.sign), '>', l.fill)
		return
	}
	m.writePadded(m.literal(l.sign+digits), l.width, l.alignment, l.fill)
}

func (m *Machine) floatDigits(v Value, l layout) string {
	f, ok := asFloat(v)
	if !ok {
		panic(misuse("want a number to format, got %s", v))
	}
	if l.verb == "" || math.IsNaN(f) || math.IsInf(f, 0) {
		return floatText(f)
	}
	precision := either(l.precision < 0, 6, l.precision)
	m.reserve(precision)
	verb := strings.ToLower(l.verb)[0]
	if verb != 'g' {
		return strconv.FormatFloat(f, verb, precision, 64)
	}
	precision = max(precision, 1)
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	if power, _ := strconv.Atoi(exponent); power >= -4 && power < precision {
		digits, exponent = strconv.FormatFloat(f, 'f', precision-1-power, 64), ""
	}
	if strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits + either(exponent != "", "e", "") + exponent
}

// numberOr reads a few digits that a pattern has matched.
func numberOr(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}

var percentField = regexp.MustCompile(`^%(\([^()]*\))?([-+ 0]*)(\d{0,9})(\.\d{0,9})?([srdixXoeEfFgG])`)

// percent is the operator % of a text.
func (m *Machine) percent(format *Text, operand Value) *Text {
	if format.isSafe {
		panic(lacking("formatting a safe string"))
	}
	rest := []Value{operand}
	if tuple, ok := operand.(*List); ok && tuple.kind == kindTuple {
		rest = tuple.Items
	}
	start, done := m.begin(), 0
	for {
		found := strings.IndexByte(format.s[done:], '%')
		if found < 0 {
			break
		}
		m.writePart(format, done, done+found)
		done += found
		if strings.HasPrefix(format.s[done:], "%%") {
			m.writePart(format, done, done+1)
			done += 2
			continue
		}
		field := percentField.FindStringSubmatch(format.s[done:])
		if field == nil {
			panic(lacking("the format %.8q", format.s[done:]))
		}
		m.spend(len(field[0]))
		if field[1] != "" {
			rest = []Value{namedOperand(operand, field[1][1:len(field[1])-1])}
		}
		if len(rest) == 0 {
			fail("the format has more fields than values")
		}
		m.writePercentField(rest[0], field[2], field[3], field[4], field[5])
		rest, done = rest[1:], done+len(field[0])
	}
	if len(rest) > 0 && !mayBeLeftOver(operand) {
		fail("the format has fewer fields than values")
	}
	m.writePart(format, done, len(format.s))
	return m.end(start)
}

// mayBeLeftOver reports whether Python takes the operand of % for a mapping, which a format need not use.
func mayBeLeftOver(operand Value) bool {
	switch operand := operand.(type) {
	case *Dict, *undefined:
		return true
	case *List:
		return operand.kind == kindList || operand.kind == kindRange
	}
	return false
}

func namedOperand(operand Value, name string) Value {
	dict, ok := operand.(*Dict)
	if !ok || dict.Get(name) == nil {
		fail("the format has no value for %q", name)
	}
	return dict.Get(name)
}

func (m *Machine) writePercentField(v Value, flags, width, precision, verb string) {
	l := layout{fill: " ", alignment: '>', width: numberOr(width, 0), precision: -1, verb: either(verb == "i", "d", verb)}
	if precision != "" {
		l.precision = numberOr(precision[1:], 0)
	}
	if strings.Contains(flags, "-") {
		l.alignment = '<'
	}
	if verb == "s" || verb == "r" {
		m.writeTextAs(either(verb == "s", m.str, m.repr)(v), l)
		return
	}
	if strings.Contains(flags, "0") && l.alignment == '>' {
		l.fill, l.alignment = "0", '='
	}
	if strings.ContainsAny(flags, "+ ") {
		l.sign = either(strings.Contains(flags, "+"), "+", " ")
	}
	if bases[l.verb] != 0 && l.precision >= 0 {
		panic(lacking("a precision in the format of an integer"))
	}
	if f, ok := v.(float64); ok && l.verb == "d" {
		v = truncate(f)
	}
	m.writeNumberAs(v, l)
}

var formatSpecification = regexp.MustCompile(`^(?s)(?:(.)?([<>^=]))?([-+ ]?)(0?)(\d{0,9})(?:\.(\d{1,9}))?([sdxXobeEfFgG]?)$`)

// writeFormatted is Python's function format.
func (m *Machine) writeFormatted(v Value, specification string) {
	if specification == "" {
		m.print(v)
		return
	}
	part := formatSpecification.FindStringSubmatch(specification)
	if part == nil {
		panic(lacking("the format %.20q", specification))
	}
	alignment, sign, hasZero := part[2], part[3], part[4] != ""
	l := layout{sign: strings.Trim(sign, "-"), width: numberOr(part[5], 0), precision: numberOr(part[6], -1), verb: part[7]}
	l.fill = cmp.Or(part[1], either(hasZero, "0", " "))
	if t, ok := v.(*Text); ok && (l.verb == "" || l.verb == "s") && sign == "" && alignment != "=" {
		l.alignment = cmp.Or(alignment, "<")[0]
		m.writeTextAs(t, l)
		return
	}
	if _, ok := asInt(v); ok && l.verb == "" {
		l.verb = "d"
	}
	if l.verb == "s" || l.precision >= 0 && (l.verb == "" || bases[l.verb] != 0) {
		panic(lacking("the format %q for %s", specification, typeName(v)))
	}
	l.alignment = cmp.Or(alignment, either(hasZero, "=", ">"))[0]
	m.writeNumberAs(v, l)
}
