package stages

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/plan"
	"github.com/recordmill/recordmill/internal/build/publish"
	"github.com/recordmill/recordmill/internal/build/rejects"
	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
)

// ReceiptsDir and partsDir are where finished ranges are kept.
const (
	ReceiptsDir = "ranges"
	partsDir    = "parts"
)

// Serialize is the stage that converts each range to parts, and writes a receipt for it.
type Serialize struct {
	Output    *publish.Output
	Pool      *convert.Pool
	Stop      *Stop
	Plan      plan.Source
	Allowance rejects.Allowance
	// SortSize is how many bytes a shuffle sorts in memory.
	SortSize int
	// OnePart keeps each range in one file, which may become a shard.
	OnePart bool
	// MayWait says that more input may come, so that finding only empty files is no error.
	MayWait bool
	// IsRemote says that the launcher is in another process, and may see files that this one does not.
	IsRemote bool
}

// Stage returns s as one of a List.
func (s Serialize) Stage() Stage { return newStage(s) }

// A receipt says what one range gave. A fault in the input is data here, since a range does not know its line numbers.
type receipt struct {
	Tally convert.Tally
	// Runs is by split.
	Runs    [][]parts.Run
	Rejects parts.Run
	Failure string
	// IsPartial says that the range stopped before its end.
	IsPartial bool
}

type rangeResult struct {
	// Receipt is a path, or "" for a range that was stopped because an earlier one failed.
	Receipt           string
	Reused            bool
	records, rejected int64
}

func (r rangeResult) counts() Counts {
	return Counts{Read: r.records + r.rejected, Rejected: r.rejected}
}

func (s Serialize) divide(ctx context.Context, _ *State) ([]plan.Range, error) {
	p, err := s.Plan(ctx)
	return p.Ranges, err
}

// run turns a range into parts, unless an earlier build has.
func (s Serialize) run(ctx context.Context, worker *convert.Worker, number int, planned plan.Range) (rangeResult, error) {
	r, path, err := reuse(ctx, planned.Receipts)
	isReused := r != nil
	if isReused {
		s.Pool.BytesRead.Add(planned.Pieces.Bytes())
	} else if err == nil {
		path = s.Output.Kept(ReceiptsDir, planned.Key+"."+rand.Text())
		if r, err = s.convert(ctx, worker, s.Stop, number, planned.Pieces); err == nil {
			err = storage.WriteJSON(ctx, path, storage.Scratch, r)
		}
	}
	switch input := planned.Pieces[0].Path; {
	case errors.Is(err, convert.ErrUnwanted):
		return rangeResult{}, nil
	case s.IsRemote && !storage.IsBucket(input) && errors.Is(err, fs.ErrNotExist):
		return rangeResult{}, fmt.Errorf("%w (%w)", Unseen(input), err)
	case err != nil:
		return rangeResult{}, err
	}
	s.Stop.noteRange(ctx, number, r, s.Allowance)
	return rangeResult{path, isReused, r.Tally.Total(), r.Tally.Rejected}, nil
}

// Unseen is the error for a local path that the launcher has and a worker lacks.
func Unseen(path string) error {
	return fmt.Errorf("the workers cannot see the local path %s; use a bucket, or a disk that all of them share", display.Escape(path))
}

// reuse returns an earlier attempt's receipt, if its parts are all there and sound.
func reuse(ctx context.Context, receipts []string) (*receipt, string, error) {
	for _, path := range receipts {
		var r receipt
		err := storage.ReadJSON(ctx, path, &r)
		var changed []string
		if err == nil {
			changed, err = storage.Changed(ctx, r.Tally.Findings.NamedFiles)
		}
		if err == nil && !r.IsPartial && changed == nil {
			if err = parts.Check(ctx, slices.Concat(append(slices.Concat(r.Runs...), r.Rejects)...)); err == nil {
				return &r, path, nil
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrNotJSON) && !errors.Is(err, parts.ErrDamaged) {
			return nil, "", err
		}
	}
	return nil, "", nil
}

func (s Serialize) convert(ctx context.Context, worker *convert.Worker, stop *Stop, number int, pieces sources.Range) (*receipt, error) {
	dir := s.Output.Kept(partsDir)
	out := &rangeOutput{stop: stop, number: number, rejects: parts.NewWriter(ctx, dir, parts.PlainBlockSize)}
	defer out.abort()
	if s.Pool.Spec().Output.Shuffle {
		out.sorter = parts.NewSorter(ctx, dir, len(s.Pool.Splits), s.SortSize)
	} else {
		for range s.Pool.Splits {
			w := parts.NewWriter(ctx, dir, parts.PlainBlockSize)
			w.OnePart, out.writers = s.OnePart, append(out.writers, w)
		}
		if len(out.writers) > MostOpenParts {
			out.waiting, out.mostWaiting = make([]parts.Records, len(out.writers)), s.SortSize
		}
	}
	tally, err := worker.Convert(ctx, pieces, out)
	r := &receipt{Tally: tally}
	if errors.As(err, new(*sources.DataError)) {
		r.Failure = err.Error()
	} else if err != nil {
		return nil, err
	}
	r.IsPartial = r.Failure != "" || s.Allowance.IsSpent(tally.Rejected)
	return r, out.close(r)
}

// collect reads the receipts in the order of the input, up to the first failure.
func (s Serialize) collect(ctx context.Context, state *State, results []rangeResult) error {
	p, err := s.Plan(ctx)
	if err != nil {
		return err
	}
	tally, lines, failure := convert.Tally{Records: make([]int64, len(s.Pool.Splits))}, rejects.LineCounter{}, ""
	state.Runs, state.Summary.Ranges = make([][]parts.Run, len(s.Pool.Splits)), len(results)
	mend := s.mender(ctx)
	err = eachReceipt(ctx, results, func(number int, r *receipt) (_ bool, err error) {
		if r, err = mend(p.Ranges[number].Pieces, r); err != nil {
			return false, err
		}
		tally.Add(r.Tally)
		if before := lines.Next(p.Ranges[number].Pieces, r.Tally.Lines); r.Rejects != nil {
			state.Rejects = append(state.Rejects, rejects.Stored{Run: r.Rejects, LinesBefore: before})
		}
		for split, runs := range r.Runs {
			state.Runs[split] = append(state.Runs[split], runs...)
		}
		if results[number].Reused {
			state.Summary.ReusedRanges++
		}
		failure = r.Failure
		return failure == "" && !s.Allowance.IsSpent(tally.Rejected), nil
	})
	most := int64(-1)
	if s.Allowance.IsSpent(tally.Rejected) {
		most = s.Allowance.Most()
	}
	if err == nil {
		state.Summary.Examples, err = rejects.Examples(ctx, state.Rejects, most)
	}
	if err != nil {
		return err
	}
	state.Statistics, state.Records, state.NamedFiles = tally.Findings.Statistics, tally.Records, tally.Findings.NamedFiles
	return state.Summary.Judge(&tally, failure, s.Allowance, p.Extends || s.MayWait && tally.Rejected == 0)
}

// mender returns a function that takes the ranges in order, and converts again any that guessed wrong
// where its first record begins. Such a range may have failed and stopped later ones, which it then converts too.
func (s Serialize) mender(ctx context.Context) func(sources.Range, *receipt) (*receipt, error) {
	var seams sources.Seams
	hasMended := false
	return func(pieces sources.Range, r *receipt) (*receipt, error) {
		if r == nil && !hasMended {
			return nil, ErrIncomplete
		}
		for {
			if r != nil {
				pieces = seams.Check(pieces, r.Tally.Seam)
			}
			if pieces == nil {
				return r, nil
			}
			worker, err := s.Pool.Acquire(ctx)
			if err == nil {
				r, err = s.convert(ctx, worker, new(Stop), 0, pieces)
				worker.Release()
			}
			if err != nil {
				return nil, err
			}
			hasMended = true
		}
	}
}

// eachReceipt visits receipts in order while visit asks for more, reading a few ahead. A range that was stopped has nil.
func eachReceipt(ctx context.Context, results []rangeResult, visit func(number int, r *receipt) (bool, error)) error {
	for first := 0; first < len(results); first += storage.Requests {
		ahead := make([]*receipt, min(storage.Requests, len(results)-first))
		var reads errgroup.Group
		reads.SetLimit(storage.Concurrency(ctx))
		for i := range ahead {
			if path := results[first+i].Receipt; path != "" {
				reads.Go(func() error { return storage.ReadJSON(ctx, path, &ahead[i]) })
			}
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		for i := range ahead {
			if more, err := visit(first+i, ahead[i]); !more || err != nil {
				return err
			}
		}
	}
	return nil
}
