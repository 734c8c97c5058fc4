package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/values"
)

// print writes Python's str of a value.
func (m *Machine) print(v Value) {
	switch v := v.(type) {
	case *Text:
		m.write(v)
	case *undefined:
	default:
		m.writeRepr(v)
	}
}

// str leaves a safe text safe.
func (m *Machine) str(v Value) *Text {
	if text, ok := v.(*Text); ok {
		return text
	}
	start := m.begin()
	m.print(v)
	return m.end(start)
}

func (m *Machine) repr(v Value) *Text {
	start := m.begin()
	m.writeRepr(v)
	return m.end(start)
}

func (m *Machine) writeRepr(v Value) {
	switch v := v.(type) {
	case Null:
		m.writeFrom("None", Origin{Field: v.field, IsRepr: true})
	case *undefined:
		m.writeLiteral("Undefined")
	case bool, int, BigInt, float64:
		m.writeLiteral(NumberText(v))
	case *Text:
		m.writeTextRepr(v)
	case *List:
		m.writeListRepr(v)
	case *Dict:
		m.writeDictRepr(v)
	case *namespace:
		m.writeLiteral("<Namespace ")
		m.writeDictRepr(v.attributes)
		m.writeLiteral(">")
	default:
		panic(lacking("printing %s", typeName(v)))
	}
}

// NumberText is Python's str of a number or a bool, and empty for anything else.
func NumberText(v Value) string {
	switch v := v.(type) {
	case bool:
		return either(v, "True", "False")
	case int:
		return strconv.Itoa(v)
	case BigInt:
		return string(v)
	case float64:
		return floatText(v)
	}
	return ""
}

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

func floatText(f float64) string {
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 0):
		return either(f < 0, "-inf", "inf")
	}
	return string(values.AppendFloat(nil, f, 64))
}

func (m *Machine) writeListRepr(list *List) {
	opening, closing := "[", "]"
	switch {
	case list.kind == kindRange:
		panic(lacking("printing a range"))
	case list.kind == kindTuple:
		opening, closing = "(", either(len(list.Items) == 1, ",)", ")")
	case list.isView():
		opening, closing = listKindNames[list.kind]+"([", "])"
	}
	m.descend()
	m.writeFrom(opening, Origin{Field: list.field, IsRepr: true})
	for i, item := range list.Items {
		m.writeLiteral(either(i > 0, ", ", ""))
		m.writeRepr(item)
	}
	m.writeLiteral(closing)
	m.ascend()
}

func (m *Machine) writeDictRepr(dict *Dict) {
	m.descend()
	m.writeFrom("{", Origin{Field: dict.field, IsRepr: true})
	for i, e := range dict.entries {
		m.writeLiteral(either(i > 0, ", ", ""))
		m.writeRepr(e.key)
		m.writeLiteral(": ")
		m.writeRepr(e.value)
	}
	m.writeLiteral("}")
	m.ascend()
}

var commonEscapes = [utf8.RuneSelf]string{'\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func (m *Machine) writeTextRepr(t *Text) {
	quote := either(strings.Contains(t.s, "'") && !strings.Contains(t.s, `"`), `"`, "'")
	m.writeLiteral(either(t.isSafe, "Markup(", "") + quote)
	m.writeEscaped(t, func(r rune) string {
		switch {
		case r == rune(quote[0]):
			return `\` + quote
		case r < utf8.RuneSelf && commonEscapes[r] != "":
			return commonEscapes[r]
		case !unicode.IsPrint(r):
			return escapeCode(r)
		}
		return ""
	})
	m.writeLiteral(quote + either(t.isSafe, ")", ""))
}

func escapeCode(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

// writeEscaped replaces each character for which a function returns something. Letters, digits and spaces of ASCII always stay.
func (m *Machine) writeEscaped(t *Text, escape func(rune) string) {
	for piece, origin := range t.pieces(0, len(t.s)) {
		done := 0
		for i, r := range piece {
			if r >= 'a' && r <= 'z' || r == ' ' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
				continue
			}
			if escaped := escape(r); escaped != "" {
				m.writeFrom(piece[done:i], origin)
				m.writeFrom(escaped, origin)
				done = i + utf8.RuneLen(r)
			}
		}
		m.writeFrom(piece[done:], origin)
	}
}

var htmlEscapes = map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\'': "&#39;", '"': "&#34;"}

// escape returns a safe text.
func (m *Machine) escape(v Value) *Text {
	t := m.str(v)
	if t.isSafe {
		return t
	}
	start := m.begin()
	m.writeEscaped(t, func(r rune) string { return htmlEscapes[r] })
	return m.withSafety(m.end(start), true)
}
