package build

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/plan"
	"github.com/recordmill/recordmill/internal/build/rejects"
	"github.com/recordmill/recordmill/internal/build/stages"
	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/sources"
)

// maxCheckExamples is how many bad records a check words.
const maxCheckExamples = 20

// Check converts every record on this machine, and writes nothing. It goes on past bad records, so that it can count them all.
func (r *Request) Check(ctx context.Context) (o Outcome, err error) {
	r.Runner, r.Detached = directRunner, false
	program, err := r.Complete()
	if err != nil {
		return o, err
	}
	files, err := r.findFiles(ctx)
	if err != nil {
		return o, err
	}
	r.addSplitsOf(files)
	pool := r.newPool(program, -1)
	ranges, err := plan.Planner{Pool: pool, RangeSize: r.RangeSize, AlignFrom: math.MaxInt64}.Cut(ctx, files)
	if err != nil {
		return o, err
	}
	stop := r.reportProgress(ctx, pool, slices.Concat(ranges...).Bytes(), new(stages.WriteProgress))
	checked := checkRanges(ctx, pool, ranges, r.Allowance)
	stop()
	tally, lines, failure := convert.Tally{}, rejects.LineCounter{}, ""
	var seams sources.Seams
	for i := 0; i < len(checked) && failure == ""; i++ {
		c := &checked[i]
		if again := seams.Check(ranges[i], c.tally.Seam); again != nil {
			c = &checkRanges(ctx, pool, []sources.Range{again}, r.Allowance)[0]
			seams.Check(again, c.tally.Seam)
		}
		if errors.As(c.err, new(*sources.DataError)) {
			failure = c.err.Error()
		} else if c.err != nil && !errors.Is(c.err, errEndless) {
			return Outcome{}, c.err
		}
		tally.Add(c.tally)
		before := lines.Next(ranges[i], c.tally.Lines)
		for _, reject := range c.rejects[:min(len(c.rejects), maxCheckExamples-len(o.Examples))] {
			o.Examples = append(o.Examples, reject.After(before).String())
		}
	}
	if err = o.Judge(&tally, failure, r.Allowance, false); err == nil {
		o.Status = Checked
	} else if failure == "" && o.Rejected > 0 {
		r.warn(display.Number(o.Rejected) + " of " + display.Count(o.Rejected+o.Records, "record") + " do not fit the spec")
	}
	for _, warning := range o.Warnings {
		r.warn(warning)
	}
	return o, err
}

func checkRanges(ctx context.Context, pool *convert.Pool, ranges []sources.Range, allowance rejects.Allowance) []checkedRange {
	var running sync.WaitGroup
	defer running.Wait()
	checked := make([]checkedRange, len(ranges))
	for i, pieces := range ranges {
		c := &checked[i]
		c.stopsAtSize = allowance == rejects.Allowance{} && pieces[0].IsPipe
		var worker *convert.Worker
		if worker, c.err = pool.Acquire(ctx); c.err == nil {
			running.Go(func() {
				defer worker.Release()
				c.tally, c.err = worker.Convert(ctx, pieces, c)
			})
		}
	}
	return checked
}

// errEndless ends the check of a pipe at a record above the size limit, whose end may never come.
var errEndless = errors.New("the record may be endless")

// checkedRange is the convert.Output that keeps only the first bad records.
type checkedRange struct {
	stopsAtSize bool
	rejects     []rejects.Reject
	tally       convert.Tally
	err         error
}

func (c *checkedRange) Wanted() bool                     { return true }
func (c *checkedRange) Records(int, parts.Records) error { return nil }

func (c *checkedRange) Rejects(list *rejects.List) error {
	for i := range list.Len() {
		r := list.At(i)
		if len(c.rejects) < maxCheckExamples {
			c.rejects = append(c.rejects, rejects.Reject{Cause: r.Cause, N: r.N, Value: slices.Clone(r.Value)})
		}
		if c.stopsAtSize && r.Kind == "size" {
			return errEndless
		}
	}
	return nil
}
