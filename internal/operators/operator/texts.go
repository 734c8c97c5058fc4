package operator

import (
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// Texts is Fields for a key that names text to be read for its words: a string, a list of strings, JSON, or a group with some.
func (s *Site) Texts(key, name string) []Field {
	fields := s.Fields(s.Visible(), key, name)
	texts := slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return f.DType != schema.String })
	if fields != nil && len(texts) == 0 {
		s.Problem(key, "the feature %s holds no text; read the text as a string, with store: false if it is not to be stored", display.Quote(name))
	}
	return texts
}

// A TextJoiner gives all of a record's text as one. The zero value is ready.
type TextJoiner struct {
	joined []byte
	// ends has that of each string in it.
	ends    []int
	decoded []byte
	scanner jsonscan.Scanner
}

// Join returns a record's strings in some columns, a line each. Of JSON it takes the strings and numbers, and no keys.
// The result is valid until the next call.
func (j *TextJoiner) Join(columns []*batch.Column, record int) []byte {
	j.joined, j.ends = j.joined[:0], j.ends[:0]
	if c := columns[0]; len(columns) == 1 && c.IsScalar && c.Leaf.Feature.Type != schema.JSON {
		return c.Texts.At(record)
	}
	for _, c := range columns {
		for i := c.Start(record); i < c.Start(record+1) && !c.Absent[record]; i++ {
			if c.Leaf.Feature.Type == schema.JSON {
				j.scanner.Reset(c.Texts.At(i))
				j.addValue(0)
			} else {
				j.add(c.Texts.At(i))
			}
		}
	}
	return j.joined
}

func (j *TextJoiner) add(text []byte) {
	if len(j.joined) > 0 {
		j.joined = append(j.joined, '\n')
	}
	j.joined = append(j.joined, text...)
	j.ends = append(j.ends, len(j.joined))
}

// Parts gives the strings of the last Join, if it had several.
func (j *TextJoiner) Parts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := 0; i < len(j.ends) && len(j.ends) > 1 && yield(j.joined[batch.Start(j.ends, i):j.ends[i]]); i++ {
		}
	}
}

func (j *TextJoiner) addValue(depth int) {
	const deepest = 1000
	if depth == deepest {
		mark := j.scanner.Mark()
		j.add(j.scanner.Source(mark))
		return
	}
	var token values.Token
	switch j.scanner.Next(&token); token.Kind {
	case values.String, values.Number:
		j.add(token.Text)
	case values.List:
		for i := 0; j.scanner.Element(i); i++ {
			j.addValue(depth + 1)
		}
	case values.Object:
		for i := 0; ; i++ {
			switch key, more := j.scanner.Member(i); {
			case !more:
				return
			case string(key) == "b64" && j.scanner.Peek() == '"':
				j.addBytes()
			default:
				j.addValue(depth + 1)
			}
		}
	}
}

// addBytes takes those that JSON holds as base64, such as a binary column's, if they are text.
func (j *TextJoiner) addBytes() {
	var token values.Token
	var err error
	j.scanner.Next(&token)
	if j.decoded, err = values.DecodeBase64(j.decoded[:0], token.Text); err == nil && utf8.Valid(j.decoded) {
		j.add(j.decoded)
	}
}
