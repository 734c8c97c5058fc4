package chat

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/nikolalohinski/gonja/v2/exec"
)

// A printer writes a value as Python's json.dumps does, or else as its repr.
type printer struct {
	strings.Builder
	isJSON, isASCII, sortsKeys, indents bool
	indent, comma, colon                string
}

// textOf is Python's str.
func textOf(v *exec.Value) string {
	if v.IsString() || v.IsNil() {
		return v.String()
	}
	p := printer{comma: ", ", colon: ": "}
	p.value(v, 0)
	return p.String()
}

func toJSON(in *exec.Value, arguments *exec.VarArgs) any {
	options := map[string]*exec.Value{}
	for i, name := range []string{"ensure_ascii", "indent", "separators", "sort_keys"} {
		options[name] = arguments.GetKeywordArgument(name, none)
		if i < len(arguments.Args) {
			options[name] = arguments.Args[i]
		}
	}
	if in.IsNil() {
		return errors.New("tojson is given something undefined")
	}
	p := printer{isJSON: true, isASCII: options["ensure_ascii"].IsTrue(), sortsKeys: options["sort_keys"].IsTrue(), comma: ", ", colon: ": "}
	if indent := options["indent"]; !isNone(indent) {
		p.indents, p.comma, p.indent = true, ",", indent.String()
		if indent.IsInteger() {
			p.indent = strings.Repeat(" ", min(indent.Integer(), 100))
		}
	}
	if separators := options["separators"]; separators.IsList() {
		p.comma, p.colon = separators.Index(0).String(), separators.Index(1).String()
	}
	p.value(in, 0)
	return p.String()
}

func (p *printer) word(inJSON, inPython string) {
	if p.isJSON {
		inPython = inJSON
	}
	p.WriteString(inPython)
}

func (p *printer) value(v *exec.Value, depth int) {
	switch {
	case isNone(v) || v.IsNil():
		p.word("null", "None")
	case v.IsBool():
		p.word(strings.ToLower(v.String()), v.String())
	case v.IsString():
		p.quote(v.String())
	case v.IsFloat() && math.IsNaN(v.Float()):
		p.word("NaN", "nan")
	case v.IsFloat() && math.IsInf(v.Float(), 0):
		sign := strings.TrimSuffix(floatText(math.Copysign(1, v.Float())), "1.0")
		p.word(sign+"Infinity", sign+"inf")
	case v.IsFloat():
		p.WriteString(floatText(v.Float()))
	case v.IsList():
		p.items("[", "]", v.Len(), depth, func(i int) { p.value(v.Index(i), depth+1) })
	case v.IsDict():
		pairs := pairsOf(v)
		if p.sortsKeys {
			pairs = slices.SortedFunc(slices.Values(pairs), func(a, b *exec.Pair) int { return strings.Compare(a.Key.String(), b.Key.String()) })
		}
		p.items("{", "}", len(pairs), depth, func(i int) {
			p.quote(pairs[i].Key.String())
			p.WriteString(p.colon)
			p.value(pairs[i].Value, depth+1)
		})
	default:
		p.WriteString(v.String())
	}
}

func (p *printer) items(opening, closing string, count, depth int, item func(int)) {
	newLine := func(depth int) {
		if p.indents && count > 0 {
			p.WriteString("\n" + strings.Repeat(p.indent, depth))
		}
	}
	p.WriteString(opening)
	for i := range count {
		if i > 0 {
			p.WriteString(p.comma)
		}
		newLine(depth + 1)
		item(i)
	}
	newLine(depth)
	p.WriteString(closing)
}

var escapes = map[rune]string{'\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func (p *printer) quote(text string) {
	mark := '"'
	if !p.isJSON && (!strings.Contains(text, "'") || strings.Contains(text, `"`)) {
		mark = '\''
	}
	p.WriteRune(mark)
	for _, r := range text {
		switch {
		case r == mark:
			p.WriteString(`\` + string(mark))
		case escapes[r] != "":
			p.WriteString(escapes[r])
		case p.isJSON && r == '\b':
			p.WriteString(`\b`)
		case p.isJSON && r == '\f':
			p.WriteString(`\f`)
		case p.isJSON && (r < ' ' || p.isASCII && r > '~'):
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&p.Builder, `\u%04x`, unit)
			}
		case p.isJSON || unicode.IsPrint(r):
			p.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&p.Builder, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&p.Builder, `\u%04x`, r)
		default:
			fmt.Fprintf(&p.Builder, `\U%08x`, r)
		}
	}
	p.WriteRune(mark)
}
