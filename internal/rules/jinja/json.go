package jinja

import (
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/values"
)

// A jsonWriter writes as Python's json.dumps does.
type jsonWriter struct {
	*Machine
	escape    func(rune) string
	sortsKeys bool
	// indent is nil for all on one line.
	indent       *Text
	comma, colon string
}

// toJSON is the filter of transformers, which escapes no HTML.
func toJSON(m *Machine, self Value, a arguments) Value {
	given := a.bind(0, "ensure_ascii", "indent", "separators", "sort_keys")
	w := jsonWriter{Machine: m, escape: escapeJSON, sortsKeys: isTrue(given[3]), comma: ", ", colon: ": "}
	if isTrue(given[0]) {
		w.escape = escapeJSONToASCII
	}
	if isGiven(given[2]) {
		separators := m.itemsOf(given[2])
		if len(separators) != 2 {
			fail("tojson takes two separators")
		}
		w.comma, w.colon = wantText(separators[0]).s, wantText(separators[1]).s
	}
	if _, isText := self.(*Text); isGiven(given[1]) && !isText {
		w.indent = m.indention(given[1])
		w.comma = either(isGiven(given[2]), w.comma, ",")
	}
	start := m.begin()
	w.value(self, 0)
	return m.end(start)
}

// indention takes a text, or a number of spaces.
func (m *Machine) indention(width Value) *Text {
	text, ok := width.(*Text)
	if !ok {
		return m.repeat(oneSpace, wantInt(width)).(*Text)
	}
	if text.isSafe {
		panic(lacking("indenting with a safe string"))
	}
	return text
}

var oneSpace = Literal(" ")

func (w *jsonWriter) value(v Value, depth int) {
	switch v := v.(type) {
	case *Text:
		w.writeLiteral(`"`)
		w.writeEscaped(v, w.escape)
		w.writeLiteral(`"`)
	case *Dict:
		w.object(v, depth)
	case *List:
		if v.kind > kindTuple {
			panic(misuse("tojson cannot write %s", v))
		}
		w.container("[", "]", len(v.Items), depth, func(i int) { w.value(v.Items[i], depth+1) })
	default:
		w.scalar(v)
	}
}

func (w *jsonWriter) scalar(v Value) {
	switch v := v.(type) {
	case Null:
		w.writeLiteral("null")
	case bool:
		w.writeLiteral(either(v, "true", "false"))
	case int, BigInt:
		w.writeRepr(v)
	case float64:
		w.writeLiteral(string(values.AppendFloat(nil, v, 64)))
	default:
		panic(misuse("tojson cannot write %s", v))
	}
}

func (w *jsonWriter) object(dict *Dict, depth int) {
	var keys []Value
	if w.sortsKeys {
		keys = w.sorted(w.itemsOf(dict), func(key Value) Value { return key }, false).Items
	}
	w.container("{", "}", len(dict.entries), depth, func(i int) {
		if w.sortsKeys {
			i = dict.find(w.hash(keys[i]))
		}
		if key, ok := dict.entries[i].key.(*Text); ok {
			w.value(key, depth)
		} else {
			w.writeLiteral(`"`)
			w.scalar(dict.entries[i].key)
			w.writeLiteral(`"`)
		}
		w.writeLiteral(w.colon)
		w.value(dict.entries[i].value, depth+1)
	})
}

func (w *jsonWriter) container(opening, closing string, count, depth int, item func(int)) {
	w.descend()
	w.writeLiteral(opening)
	for i := range count {
		if i > 0 {
			w.writeLiteral(w.comma)
		}
		w.newLine(depth + 1)
		item(i)
	}
	if count > 0 {
		w.newLine(depth)
	}
	w.writeLiteral(closing)
	w.ascend()
}

func (w *jsonWriter) newLine(depth int) {
	if w.indent == nil {
		return
	}
	w.writeLiteral("\n")
	for range depth {
		w.write(w.indent)
	}
}

func escapeJSON(r rune) string {
	switch {
	case r >= utf8.RuneSelf:
		return ""
	case commonEscapes[r] != "":
		return commonEscapes[r]
	case r == '"':
		return `\"`
	case r == '\b':
		return `\b`
	case r == '\f':
		return `\f`
	case r < ' ':
		return fmt.Sprintf(`\u%04x`, r)
	}
	return ""
}

func escapeJSONToASCII(r rune) string {
	if r <= '~' {
		return escapeJSON(r)
	}
	if r <= 0xffff {
		return fmt.Sprintf(`\u%04x`, r)
	}
	high, low := utf16.EncodeRune(r)
	return fmt.Sprintf(`\u%04x\u%04x`, high, low)
}
