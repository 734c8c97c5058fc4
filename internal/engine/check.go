package build

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/engine/whole"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
)

// maxCheckExamples is how many bad records a check words.
const maxCheckExamples = 20

// Check converts every record on this machine, and writes nothing. It goes on past bad records, so that it can count them all.
func (r *Request) Check(ctx context.Context) (o Outcome, err error) {
	r.Runner, r.Detached, r.isCheck = directRunner, false, true
	program, err := r.Complete()
	if err != nil {
		return o, err
	}
	if whole.Steps(r.Spec) != nil || r.Expect != nil {
		return r.checkWithStages(ctx)
	}
	files, err := r.findFiles(ctx)
	if err == nil {
		err = program.FindAndLoad(ctx)
	}
	if err != nil {
		return o, err
	}
	program.WarnOfGuesses(r.warn)
	r.addSplitsOf(files)
	pool := r.newPool(program, -1)
	ranges, err := plan.Planner{Pool: pool, RangeSize: r.RangeSize, AlignFrom: math.MaxInt64}.Cut(ctx, files)
	if err != nil {
		return o, err
	}
	stop := r.reportProgress(ctx, &process{pool: pool, written: new(stages.WriteProgress)}, slices.Concat(ranges...).Bytes())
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
	failure = cmp.Or(failure, stages.TooManySplits(r.Spec, len(pool.Splits())))
	if err = o.Judge(&tally, r.Keep, failure, r.Allowance, false); err == nil {
		o.Status = Checked
	} else if failure == "" && o.Rejected > 0 {
		r.warnOfMisfits(o)
	}
	for _, warning := range o.Warnings {
		r.warn(warning)
	}
	return o, err
}

func (r *Request) warnOfMisfits(o Outcome) {
	r.warn(display.Number(o.Rejected) + " of " + display.Count(o.Read, "record") + " do not fit the spec")
}

// checkWithStages is a build that ends before its shards, in a temporary folder.
func (r *Request) checkWithStages(ctx context.Context) (o Outcome, err error) {
	dir, err := os.MkdirTemp("", "recordmill-check-")
	if err != nil {
		return o, err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	own := *r
	own.Append, own.KeepDropped, own.Allowance, own.scratch = false, false, rejects.Allowance{Count: -1}, filepath.Join(dir, "dataset")
	o, err = own.Launch(ctx, own.runHere)
	if (err == nil || o.Breaches != nil) && !r.Allowance.Allows(o.Rejected, o.Read-o.Rejected) {
		r.warnOfMisfits(o)
		o.Status, err = "", r.Allowance.Exceeded(o.Examples, o.Rejected, o.Read-o.Rejected)
	}
	return o, err
}

// runHere takes a build through its steps without a runner.
func (r *Request) runHere(ctx context.Context, output *publish.Output) error {
	next, err := r.Start(ctx, output)
	for err == nil && next.Checkpoint != nil {
		bundle, bundleErr := r.NewBundle(ctx, output)
		if bundleErr != nil {
			return bundleErr
		}
		for _, task := range next.Tasks {
			bundle.Add(task)
		}
		var results []stages.Message
		if results, err = bundle.Wait(); err == nil {
			next, err = r.Advance(ctx, *next.Checkpoint, results)
		}
	}
	return err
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

func (c *checkedRange) Dropped(*rejects.List) error      { return nil }
func (c *checkedRange) DedupKeys(parts.Records) error    { return nil }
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
