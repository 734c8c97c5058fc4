// Package rejects keeps the records that a build cannot use, words them, and says how many are too many.
package rejects

import (
	"context"
	"io"
	"strconv"

	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/values"
)

// A Cause is what many bad records may have in common.
type Cause struct {
	File string
	// IsMidFile says that the piece starts inside its file, after the lines of earlier ranges.
	IsMidFile     bool
	Unit          feed.Unit
	Feature, Kind string
	// Message is all of it but the value that it may end with.
	Message string
}

// A Reject is a bad record.
type Reject struct {
	*Cause
	// N is the record's place. Lines count from the start of the piece.
	N          int64
	Value, Raw []byte
}

// After returns the reject with its line in the file, given the lines in earlier ranges.
func (r Reject) After(lines int64) Reject {
	if r.IsMidFile && r.Unit == feed.Line {
		r.N += lines
	}
	return r
}

func (r Reject) String() string {
	text := feed.Place{Unit: r.Unit, N: r.N}.In(r.File) + ": " + r.Message
	if len(r.Value) > 0 {
		text += ": " + string(r.Value)
	}
	return text
}

// A LineCounter follows the ranges in order, to tell each where in its file it begins.
type LineCounter struct{ lines int64 }

// Next takes a range whose last piece spans so many lines, and returns the lines before its first.
func (c *LineCounter) Next(pieces sources.Range, lines int64) (before int64) {
	before = c.lines
	if pieces[len(pieces)-1].Start == 0 {
		c.lines = 0
	}
	c.lines += lines
	return before
}

// Stored is one range's rejects in storage, with the lines of its file that come before it.
type Stored struct {
	Run         parts.Run
	LinesBefore int64
}

// each visits rejects in the order of the input, while visit asks for more.
func each(ctx context.Context, all []Stored, visit func(Reject) (more bool, err error)) (err error) {
	var list List
	for i, more := 0, true; i < len(all) && more && err == nil; i++ {
		err = parts.ReadBlocks(ctx, all[i].Run, func(block []byte) (_ bool, err error) {
			for len(block) > 0 && more && err == nil {
				if block, err = list.decode(block); err != nil {
					return false, err
				}
				for j := 0; j < list.Len() && more && err == nil; j++ {
					more, err = visit(list.At(j).After(all[i].LinesBefore))
				}
			}
			return more, err
		})
	}
	return err
}

// Examples words the first few rejects, and the one that is too many if most is not negative.
func Examples(ctx context.Context, all []Stored, most int64) (examples []string, err error) {
	const few = 5
	var seen int64
	err = each(ctx, all, func(r Reject) (bool, error) {
		seen++
		if seen <= few || seen == most+1 {
			examples = append(examples, r.String())
		}
		return seen <= most || most < 0 && seen < few, nil
	})
	return examples, err
}

// Write writes the lines of rejected.jsonl.
func Write(ctx context.Context, w io.Writer, all []Stored) error {
	var lines []byte
	forms := map[*Cause]*lineForm{}
	var cause *Cause
	var form *lineForm
	err := each(ctx, all, func(r Reject) (_ bool, err error) {
		if r.Cause != cause {
			if len(forms) > recentCauses {
				clear(forms)
			}
			if forms[r.Cause] == nil {
				forms[r.Cause] = newLineForm(r.Cause)
			}
			cause, form = r.Cause, forms[r.Cause]
		}
		lines = form.append(lines, r)
		if len(lines) >= 256<<10 {
			_, err = w.Write(lines)
			lines = lines[:0]
		}
		return true, err
	})
	if err == nil {
		_, err = w.Write(lines)
	}
	return err
}

// A lineForm is what the lines of one cause share: all before the place's number, and all from there into the message.
type lineForm struct{ head, middle []byte }

func newLineForm(c *Cause) *lineForm {
	f := &lineForm{head: values.AppendString([]byte(`{"file":`), []byte(c.File))}
	if c.Unit != feed.WholeFile {
		f.head = append(f.head, `,"`+c.Unit+`":`...)
	}
	f.middle = values.AppendString([]byte(`,"feature":`), []byte(c.Feature))
	f.middle = values.AppendString(append(f.middle, `,"kind":`...), []byte(c.Kind))
	f.middle = values.AppendString(append(f.middle, `,"error":`...), []byte(c.Message))
	return f
}

func (f *lineForm) append(dst []byte, r Reject) []byte {
	dst = append(dst, f.head...)
	if r.Unit != feed.WholeFile {
		dst = strconv.AppendInt(dst, r.N, 10)
	}
	dst = append(dst, f.middle...)
	if len(r.Value) > 0 {
		// The message's closing quote and the value's opening one become ": ".
		end := len(dst)
		dst = values.AppendString(dst, r.Value)
		dst[end-1], dst[end] = ':', ' '
	}
	return append(values.AppendTextOrBytes(append(dst, `,"raw":`...), r.Raw), "}\n"...)
}
