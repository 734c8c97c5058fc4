package transforms

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/filenames"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/parts"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

// maxExamples is how many bad records a result words.
const maxExamples = 5

// rangeRejects are the bad records of one range, with the lines of its file that come before it.
type rangeRejects struct {
	Run         parts.Run
	LinesBefore int64
}

// lineCounter follows the ranges in order, to tell each where in its file it begins.
type lineCounter struct{ lines int64 }

func (c *lineCounter) next(planned plannedRange, lines int64) (before int64) {
	before = c.lines
	if last := planned.Pieces[len(planned.Pieces)-1]; last.Start == 0 {
		c.lines = 0
	}
	c.lines += lines
	return before
}

func withLinesBefore(r convert.Reject, lines int64) convert.Reject {
	if r.IsMidFile && r.Place.Unit == feed.Line {
		r.Place.N += lines
	}
	return r
}

func rejectMessage(r convert.Reject) string { return r.Place.In(r.File) + ": " + r.Message }

// eachReject visits bad records in the order of the input, while visit asks for more.
func eachReject(ctx context.Context, all []rangeRejects, visit func(convert.Reject) (more bool, err error)) (err error) {
	for i, more := 0, true; i < len(all) && more && err == nil; i++ {
		err = parts.Read(ctx, all[i].Run, func(r io.Reader) error {
			for lines := json.NewDecoder(r); more; {
				var reject convert.Reject
				err := lines.Decode(&reject)
				if err == io.EOF {
					break
				} else if err == nil {
					more, err = visit(withLinesBefore(reject, all[i].LinesBefore))
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// rejectExamples words the first bad records, and the one that is too many if most is not negative.
func rejectExamples(ctx context.Context, all []rangeRejects, most int64) (examples []string, err error) {
	var seen int64
	err = eachReject(ctx, all, func(r convert.Reject) (bool, error) {
		if seen++; seen <= maxExamples || seen == most+1 {
			examples = append(examples, rejectMessage(r))
		}
		return seen <= most || most < 0 && seen < maxExamples, nil
	})
	return examples, err
}

// appendRejectLine appends a line of rejected.jsonl.
func appendRejectLine(dst []byte, r convert.Reject) []byte {
	dst = values.AppendString(append(dst, `{"file":`...), []byte(r.File))
	if r.Place.Unit != feed.WholeFile {
		dst = strconv.AppendInt(append(dst, `,"`+r.Place.Unit+`":`...), r.Place.N, 10)
	}
	dst = values.AppendString(append(dst, `,"feature":`...), []byte(r.Feature))
	dst = values.AppendString(append(dst, `,"kind":`...), []byte(r.Kind))
	dst = values.AppendString(append(dst, `,"error":`...), []byte(r.Message))
	if dst = append(dst, `,"raw":`...); utf8.Valid(r.Raw) {
		dst = values.AppendString(dst, r.Raw)
	} else {
		dst = values.AppendBase64(dst, r.Raw)
	}
	return append(dst, "}\n"...)
}

func (s *session) stageRejects(ctx context.Context, p *plan, rejects []rangeRejects) (publish.Staged, error) {
	return s.output.Stage(ctx, filenames.Rejected, 0, func(w io.Writer) error {
		if p.Base.Rejected > 0 {
			if err := storage.CopyTo(ctx, w, storage.Join(s.output.Dir, filenames.Rejected)); err != nil {
				return err
			}
		}
		var line []byte
		return eachReject(ctx, rejects, func(r convert.Reject) (bool, error) {
			line = appendRejectLine(line[:0], r)
			_, err := w.Write(line)
			return true, err
		})
	})
}
