package pystep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/python"
	"github.com/recordmill/recordmill/internal/python/wire"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A caller is one thread's means to call the function.
type caller struct {
	*step
	context         *operator.Context
	converter       *record.Converter
	table           values.Columns
	tape            values.Tape
	reader          wire.Reader
	request, answer wire.Frame
	piece           operator.Copy
	columns         []*batch.Column
}

func (s *step) start(c *operator.Context) (operator.Processor, error) {
	own := &caller{step: s, context: c, converter: s.supply.Rules.NewConverter()}
	own.converter.KeepsBadRows, own.reader.IsImage = true, s.supply.Rules.ReadsImage
	own.table.Table = &values.Table{Columns: s.supply.Fields, IsTyped: true, Point: '.'}
	own.table.Vectors = make([]values.Vector, len(s.supply.Fields))
	own.converter.NamedFiles = c.NamedFiles(s.supply.Rules)
	return own, nil
}

func (c *caller) Process(r *operator.Records) error {
	task, size := c.context.Task, cmp.Or(c.settings.BatchSize, r.Len)
	c.converter.Reset()
	c.converter.SetFile(task.Ctx, cmp.Or(r.Source.Dir, task.Env.Spec.Dir), nil, int64(task.Env.MaxRecordSize))
	in, err := c.pool.Acquire(task.Ctx)
	for start := 0; start < r.Len && err == nil; start += size {
		err = c.call(in, r, start, min(start+size, r.Len))
	}
	if in != nil {
		c.pool.Release(in, err == nil)
	}
	if err != nil {
		where := "records of " + cmp.Or(display.Escape(r.Source.File), "an earlier step")
		return cmp.Or(task.Ctx.Err(), error(&sources.DataError{Message: fmt.Sprintf("%s: %s, on %s: %v", c.site.Title(), display.Escape(c.settings.Function), where, err)}))
	}
	c.context.Fail(c.converter.Failure())
	r.Put(c.supply.Columns, c.converter.Batch)
	r.PutChanges(c.supply.Columns, c.converter.Batch)
	return c.emit(r)
}

// emit gives later phases the batches that they are used to, which fit a core's cache.
func (c *caller) emit(r *operator.Records) (err error) {
	const mostRecords = 1024
	if c.context.Sweep(r); r.Len <= mostRecords || c.context.Err() != nil {
		return c.context.Emit(r)
	}
	for start := 0; start < r.Len && err == nil; start += mostRecords {
		err = c.context.Emit(c.piece.Of(r, start, min(start+mostRecords, r.Len)))
	}
	return err
}

// call adds the results for the records from start up to end. They may come in several answers.
func (c *caller) call(in *python.Interpreter, r *operator.Records, start, end int) error {
	given, ctx := r, c.context.Task.Ctx
	if end-start < r.Len {
		given = c.piece.Of(r, start, end)
	}
	c.columns = given.Pick(c.columns, c.taken)
	c.request.SetColumns(c.columns, given.Len)
	err := in.Send(ctx, &c.request)
	for c.converter.Batch.Len < end && err == nil {
		if err = in.Receive(ctx, &c.answer); err == nil && c.answer.Kind == python.Raised {
			c.context.Reject(r, c.converter.Batch.Len, &record.Error{Kind: "python", Cause: display.Escape(c.answer.Message())})
			c.converter.AddPlaceholder()
		} else if err == nil {
			err = c.addResults(r, end)
		}
	}
	return err
}

func (c *caller) addResults(r *operator.Records, end int) error {
	c.tape.Reset()
	if err := c.reader.ReadColumns(&c.answer, c.supply.Fields, c.table.Vectors, &c.tape); err != nil {
		return err
	}
	sizeOf := func(v values.Vector) int { return len(v.Ints) + len(v.Floats) + len(v.Marks) }
	first, rows := c.converter.Batch.Len, sizeOf(c.table.Vectors[0])
	if rows == 0 || first+rows > end || slices.ContainsFunc(c.table.Vectors, func(v values.Vector) bool { return sizeOf(v) != rows }) {
		return errors.New("a column that it has returned has another length than it states")
	}
	for row := 0; row < rows; {
		var faults []record.RowFault
		var err error
		if row, faults, err = c.converter.AddRows(&c.table, row, rows); err != nil {
			return err
		}
		for _, fault := range faults {
			c.context.Reject(r, first+fault.Row, fault.Err)
		}
	}
	return nil
}
