package operator

import (
	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/schema"
)

// VerdictLayout is that of a table of verdicts: a record's Number, and a value that means something to the step.
var VerdictLayout = spill.Ints(2, 1)

// DetailedVerdictLayout also has a text for each.
var DetailedVerdictLayout = VerdictLayout.WithText()

// A Judge is the processor of a phase that has verdicts.
type Judge struct {
	context *Context
	cursor  *spill.Cursor
	// Begin and End, if set, come before and after each batch's verdicts. Apply takes one.
	Begin, End func(r *Records)
	Apply      func(r *Records, record int, verdict int64)
}

// NewJudge opens the task's part of the phase's verdicts.
func (c *Context) NewJudge() *Judge { return c.NewJudgeOf(VerdictLayout) }

// NewJudgeOf is NewJudge for either layout.
func (c *Context) NewJudgeOf(layout spill.Layout) *Judge {
	return &Judge{context: c, cursor: spill.NewCursor(c.Task.Ctx, layout, c.chain.Verdicts[c.link.Verdicts])}
}

// Detail returns the text of the verdict that is being applied.
func (j *Judge) Detail() []byte { return j.cursor.Text(2) }

// Marking returns a phase that makes a column of integers from a table of verdicts. It has the bits of all of a record's, or 0.
func Marking(column Column, table string) Phase {
	start := func(c *Context) (Processor, error) {
		judge, marks := c.NewJudge(), batch.NewColumn(batch.Scalar(schema.Int64))
		judge.Begin = func(r *Records) {
			clear(marks.ResetInts(r.Len))
			r.Columns[column] = marks
		}
		judge.Apply = func(_ *Records, record int, verdict int64) { marks.Ints[record] |= verdict }
		return judge, nil
	}
	return Phase{Makes: []Column{column}, Verdicts: table, Start: start}
}

// Process implements Processor.
func (j *Judge) Process(r *Records) error {
	if j.Begin != nil {
		j.Begin(r)
	}
	for record, number := range r.Ints(Number) {
		for ; j.cursor.Valid() && j.cursor.Int(0) <= number; j.cursor.Next() {
			if j.cursor.Int(0) == number {
				j.Apply(r, record, j.cursor.Int(1))
			}
		}
	}
	if j.End != nil {
		j.End(r)
	}
	j.context.Fail(j.cursor.Err())
	return j.context.Emit(r)
}

// Close implements Closer.
func (j *Judge) Close() error { return j.cursor.Close() }
