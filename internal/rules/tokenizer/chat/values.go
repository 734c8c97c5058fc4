package chat

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/exec"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// noneType is Python's None, which is false, but is not undefined as the library's nil is.
type noneType bool

const none noneType = false

type list []any

// A bigInteger has its digits.
type bigInteger struct{ digits string }

func (noneType) String() string     { return noText }
func (list) String() string         { return noText }
func (b bigInteger) String() string { return b.digits }

// object takes keys and values in turn, and keeps their order.
func object(members ...any) any {
	if len(members) == 0 {
		return map[string]any{} // the library takes any Dict for true
	}
	d := exec.NewDict()
	for i := 0; i < len(members); i += 2 {
		d.Pairs = append(d.Pairs, &exec.Pair{Key: exec.AsValue(members[i]), Value: exec.AsValue(members[i+1])})
	}
	return d
}

func member(object any, key string) any {
	if d, ok := object.(*exec.Dict); ok {
		return d.Get(exec.AsValue(key)).Interface()
	}
	return nil
}

func pairsOf(v *exec.Value) (pairs []*exec.Pair) {
	if d, ok := v.Interface().(*exec.Dict); ok {
		return d.Pairs
	}
	for _, key := range v.Keys() {
		value, _ := v.GetItem(key.String())
		pairs = append(pairs, &exec.Pair{Key: key, Value: value})
	}
	return pairs
}

// A jsonParser makes a template's values from JSON that has been checked.
type jsonParser struct {
	jsonscan.Scanner
	specials      []string
	specialInText int
	err           error
}

func (p *jsonParser) parse(text []byte) any {
	p.Reset(text)
	return p.value(0)
}

func (p *jsonParser) value(depth int) any {
	if depth > mostDepth {
		p.err = fmt.Errorf("the messages or the tools nest more than %d deep", mostDepth)
		return none
	}
	var token values.Token
	p.Next(&token)
	switch token.Kind {
	case values.String:
		return p.text(token.Text)
	case values.Bool:
		return token.Bits == 1
	case values.Number:
		if n, err := strconv.Atoi(string(token.Text)); err == nil {
			return n
		} else if !bytes.ContainsAny(token.Text, ".eEIN") {
			return bigInteger{string(token.Text)}
		}
		f, _ := strconv.ParseFloat(string(token.Text), 64) // one too large is infinite, as in Python
		return f
	case values.List:
		items := list{}
		for p.err == nil && p.Element(len(items)) {
			items = append(items, p.value(depth+1))
		}
		return items
	case values.Object:
		var members []any
		for key, more := p.Member(0); more; key, more = p.Member(len(members) / 2) {
			members = append(members, p.text(key))
			members = append(members, p.value(depth+1))
			if p.err != nil {
				break
			}
		}
		return object(members...)
	}
	return none
}

func (p *jsonParser) text(content []byte) string {
	text := string(content)
	if strings.Contains(text, turnStart[:2]) && strings.ContainsAny(text, turnStart+turnEnd+noText) {
		p.err = errors.New("the messages hold one of the noncharacters U+FDD0 to U+FDD2")
	}
	for _, special := range p.specials {
		p.specialInText += strings.Count(text, special)
	}
	return text
}

// floatText writes a finite number as Python does.
func floatText(f float64) string { return string(values.AppendFloat(nil, f, 64)) }
