package rejects

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"strconv"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/values"
)

// Write writes the lines of rejected.jsonl or dropped.jsonl. Threads make those of a block each, and are waited for in turn.
func Write(ctx context.Context, w io.Writer, all []Stored) (err error) {
	pages, turn := make([]page, runtime.GOMAXPROCS(0)+1), 0
	nextPage := func() (*page, error) {
		turn++
		return &pages[turn%len(pages)], pages[turn%len(pages)].writeTo(w)
	}
	for i := 0; i < len(all) && err == nil; i++ {
		err = parts.ReadBlocks(ctx, all[i].Run, func(block []byte) (bool, error) {
			p, err := nextPage()
			p.block, p.done = append(p.block[:0], block...), make(chan error, 1)
			go func() { p.done <- p.fill(all[i].LinesBefore) }()
			if len(block) > feed.LargeSize {
				for range pages {
					_, writeErr := nextPage()
					err = cmp.Or(err, writeErr)
				}
				*p = page{}
			}
			return true, err
		})
	}
	for i := 0; i < len(pages) && err == nil; i++ {
		_, err = nextPage()
	}
	return err
}

// A page is the lines of one block.
type page struct {
	block, lines []byte
	list         List
	done         chan error
}

func (p *page) fill(linesBefore int64) error {
	forms := map[*Cause]*lineForm{}
	var cause *Cause
	var form *lineForm
	p.lines = p.lines[:0]
	_, err := each(p.block, linesBefore, &p.list, func(r Reject) bool {
		if r.Cause != cause {
			if forms[r.Cause] == nil {
				forms[r.Cause] = newLineForm(r.Cause)
			}
			cause, form = r.Cause, forms[r.Cause]
		}
		p.lines = form.append(p.lines, r)
		return true
	})
	return err
}

func (p *page) writeTo(w io.Writer) (err error) {
	if p.done != nil {
		if err, p.done = <-p.done, nil; err == nil {
			_, err = w.Write(p.lines)
		}
	}
	return err
}

// A lineForm is what the lines of one cause share: all before the place's number, and all from there into the message.
type lineForm struct{ head, middle []byte }

func newLineForm(c *Cause) *lineForm {
	f := &lineForm{head: []byte("{")}
	if c.Source != "" {
		f.head = append(values.AppendString(append(f.head, `"source":`...), []byte(c.Source)), ',')
	}
	f.head = values.AppendString(append(f.head, `"file":`...), []byte(c.File))
	if c.Unit != feed.WholeFile {
		f.head = append(f.head, `,"`+c.Unit+`":`...)
	}
	if c.Kind == Dropped {
		f.middle = values.AppendString([]byte(`,"rule":`), []byte(c.Message))
		return f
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
	if len(r.Value) > 0 && r.Kind == Dropped {
		dst = append(append(dst, ','), r.Value...)
	} else if len(r.Value) > 0 {
		// The message's closing quote and the value's opening one become ": ".
		end := len(dst)
		dst = values.AppendString(dst, r.Value)
		dst[end-1], dst[end] = ':', ' '
	}
	return append(values.AppendTextOrBytes(append(dst, `,"raw":`...), r.Raw), "}\n"...)
}
