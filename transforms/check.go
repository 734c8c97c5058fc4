package transforms

import (
	"context"
	"errors"
	"sync"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/parts"
)

// maxCheckExamples is how many bad records a check words.
const maxCheckExamples = 20

// Check converts every record as [Build] would, on this machine, and writes
// nothing. It goes on past bad records, so that it can count them all.
func Check(ctx context.Context, spec *specs.Spec, options Options) (Result, error) {
	allowance := options.MaxBadRecords
	options.Runner, options.Detached, options.MaxBadRecords = localRunner, false, Allowance{Count: -1}
	j, err := newJob(spec, options)
	if err != nil {
		return Result{}, err
	}
	j.warnAll(shards.TFDSWarnings(spec))
	s, err := j.newSession(nil)
	if err != nil {
		return Result{}, err
	}
	files, err := j.findFiles(ctx)
	if err != nil {
		return Result{}, err
	}
	ranges, err := j.cut(ctx, files, &s.engine.Settings)
	if err != nil {
		return Result{}, err
	}
	checked := s.checkRanges(ctx, ranges, allowance)
	var o outcome
	var tally convert.Tally
	var lines lineCounter
	failure := ""
	for i := 0; i < len(checked) && failure == ""; i++ {
		c := checked[i]
		if errors.As(c.err, new(*sources.DataError)) {
			failure = c.err.Error()
		} else if c.err != nil && !errors.Is(c.err, errEndless) {
			return Result{}, c.err
		}
		tally.Add(c.tally)
		before := lines.next(plannedRange{Pieces: ranges[i]}, c.tally.Lines)
		for _, reject := range c.rejects[:min(len(c.rejects), maxCheckExamples-len(o.Examples))] {
			o.Examples = append(o.Examples, rejectMessage(withLinesBefore(reject, before)))
		}
	}
	o.setTally(&tally)
	j.Options.MaxBadRecords = allowance
	if err = j.judge(&o, &tally, failure, false); err == nil {
		o.Status = Checked
	}
	j.warnAll(o.Warnings)
	return o.Result, err
}

func (s *session) checkRanges(ctx context.Context, ranges []sources.Range, allowance Allowance) []*checkedRange {
	for _, pieces := range ranges {
		s.totalBytes.Add(inputBytes(pieces))
	}
	var reporter, running sync.WaitGroup
	background, stop := context.WithCancel(ctx)
	reporter.Go(func() { s.reportProgress(background) })
	defer reporter.Wait()
	defer stop()
	checked := make([]*checkedRange, len(ranges))
	for i, pieces := range ranges {
		c := &checkedRange{stopsAtSize: allowance == Allowance{} && pieces[0].IsPipe}
		var worker *convert.Worker
		if checked[i] = c; ctx.Err() == nil {
			worker, _ = s.engine.Acquire(ctx)
		}
		if worker == nil {
			c.err = ctx.Err()
			continue
		}
		running.Go(func() {
			defer worker.Release()
			c.tally, c.err = worker.Convert(ctx, pieces, c)
		})
	}
	running.Wait()
	return checked
}

// errEndless ends the check of a pipe at a record above the size limit, whose end may never come.
var errEndless = errors.New("the record may be endless")

// checkedRange is the convert.Output that keeps only the first bad records.
type checkedRange struct {
	stopsAtSize bool
	rejects     []convert.Reject
	tally       convert.Tally
	err         error
}

func (c *checkedRange) Wanted() bool                   { return true }
func (c *checkedRange) Records(int, parts.Batch) error { return nil }

func (c *checkedRange) Reject(r convert.Reject) error {
	if r.Raw = nil; len(c.rejects) < maxCheckExamples {
		c.rejects = append(c.rejects, r)
	}
	if c.stopsAtSize && r.Kind == "size" {
		return errEndless
	}
	return nil
}
