package expr

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/recordmill/recordmill/internal/values"
)

var textTests = map[string]func(text, part string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix}

// eachText makes a text from each of the first operand's. The function reports false to leave a row to the interpreter.
func (c *call) eachText(appendResult func(dst []byte, text string) ([]byte, bool)) loop {
	return c.unary(func(out, a *vector) {
		if !c.budget.take(totalLength(a.texts)) {
			clear(out.texts)
			return
		}
		for row, text := range a.texts {
			start, ok := len(out.buffer), false
			if out.buffer, ok = appendResult(out.buffer, text); !ok {
				out.giveUp(row)
			}
			out.endText(row, start)
		}
	})
}

func (c *call) measure(of func(text string) int64) loop {
	return c.unary(func(out, a *vector) {
		for row, text := range a.texts {
			out.ints[row] = of(text)
		}
	})
}

func (c *call) constantText(arg int) (string, bool) {
	text, ok := c.constants[arg].(types.String)
	return string(text), ok
}

func (c *call) text() loop {
	const s = types.StringKind
	switch test := textTests[c.name]; {
	case c.takes(s):
		return c.ofOneText()
	case test != nil && c.takes(s, s):
		return c.binary(func(out, a, b *vector) {
			for row, text := range a.texts {
				out.ints[row] = bit(test(text, b.texts[row]))
			}
		})
	case c.name == operators.Add && c.takes(s, s):
		return c.binary(c.concatenate)
	case c.name == "substring" && (c.takes(s, types.IntKind) || c.takes(s, types.IntKind, types.IntKind)):
		return c.binary(c.substring)
	case c.takes(s, s), c.takes(s, s, s):
		if second, ok := c.constantText(1); ok {
			return c.withConstantText(second)
		}
	}
	return nil
}

func (c *call) ofOneText() loop {
	switch c.name {
	case "size":
		return c.measure(func(text string) int64 { return int64(utf8.RuneCountInString(text)) })
	case "hash":
		var key []byte
		return c.measure(func(text string) int64 {
			key = appendKeyPart(key[:0], text)
			return hashOf(key)
		})
	case "trim":
		return c.unary(func(out, a *vector) {
			for row, text := range a.texts {
				out.texts[row] = strings.TrimSpace(text)
			}
		})
	case "lowerAscii", "upperAscii":
		first := map[string]byte{"lowerAscii": 'A', "upperAscii": 'a'}[c.name]
		return c.eachText(func(dst []byte, text string) ([]byte, bool) {
			dst = append(dst, text...)
			for i := len(dst) - len(text); i < len(dst); i++ {
				dst[i] ^= byte(bit(dst[i]-first < 26)) << 5
			}
			return dst, utf8.ValidString(text)
		})
	}
	return nil
}

func (c *call) withConstantText(second string) loop {
	switch c.name {
	case "matches":
		if pattern, err := regexp.Compile(second); err == nil {
			return c.measure(func(text string) int64 { return bit(pattern.MatchString(text)) })
		}
	case "normalize":
		if form, ok := normalForms[types.String(second)]; ok {
			return c.eachText(func(dst []byte, text string) ([]byte, bool) {
				return append(dst, form.Bytes(values.View(text))...), true
			})
		}
	case "replace":
		// Only the interpreter has a limit on what grows.
		if third, ok := c.constantText(2); ok && len(third) <= len(second) {
			return c.eachText(func(dst []byte, text string) ([]byte, bool) {
				return append(dst, strings.ReplaceAll(text, second, third)...), true
			})
		}
	case "split":
		c.out.items = &vector{kind: types.StringKind}
		return c.unary(func(out, a *vector) { c.split(out, a, second) })
	}
	return nil
}

func (c *call) concatenate(out, a, b *vector) {
	size := totalLength(a.texts) + totalLength(b.texts)
	if size > mostJoined {
		c.budget.spendAll()
	}
	if !c.budget.take(size) {
		clear(out.texts)
		return
	}
	out.buffer = slices.Grow(out.buffer, size)
	for row, text := range a.texts {
		start := len(out.buffer)
		out.buffer = append(append(out.buffer, text...), b.texts[row]...)
		out.endText(row, start)
	}
}

func (c *call) split(out, a *vector, separator string) {
	const bytesPerPiece = 17
	items, most := out.items.start(0), min(c.budget.left/bytesPerPiece, mostPieces)
	clear(out.spans)
	for row, text := range a.texts {
		start := len(items.texts)
		for piece := range strings.SplitSeq(text, separator) {
			if len(items.texts) >= most {
				c.budget.spendAll()
				return
			}
			items.texts, items.states = append(items.texts, piece), append(items.states, known)
		}
		out.spans[row] = span{start, len(items.texts)}
	}
	c.budget.take(len(items.texts) * bytesPerPiece)
}

func (c *call) substring(out, a, starts *vector) {
	var ends *vector
	if len(c.args) > 2 {
		ends = c.args[2](len(a.states))
		out.start(len(a.states), a, starts, ends)
	}
	for row, text := range a.texts {
		start, end := starts.ints[row], int64(len(text))
		if ends != nil {
			end = ends.ints[row]
		}
		out.texts[row] = ""
		// Places count characters, which are bytes only in ASCII.
		if start < 0 || start > end || end > int64(len(text)) || strings.ContainsFunc(text[:end], func(r rune) bool { return r >= utf8.RuneSelf }) {
			out.giveUp(row)
		} else {
			out.texts[row] = text[start:end]
		}
	}
}
