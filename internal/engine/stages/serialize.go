package stages

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/support/display"
)

// The temporary folders for the receipts of finished ranges, and for what any stage writes.
const (
	ReceiptsDir = "ranges"
	PartsDir    = "parts"
)

// A serializer converts each range to parts, and writes a receipt for it.
type serializer struct{ *Build }

// ReceiptFormat changes whenever a receipt or its parts do, so that those of another version are not reused.
const ReceiptFormat = 2

// A receipt says what one range gave. A fault in the input is data here, since a range does not know its line numbers.
type receipt struct {
	Tally convert.Tally
	Written
	// Splits names those that the tally and the runs number.
	Splits  []string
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

func (s serializer) Divide(ctx context.Context, _ *State) ([]plan.Range, error) {
	p, err := s.Plan(ctx)
	return p.Ranges, err
}

// Run turns a range into parts, unless an earlier build has.
func (s serializer) Run(ctx context.Context, worker *convert.Worker, number int, planned plan.Range) (rangeResult, error) {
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
			if err = parts.Check(ctx, slices.Concat(append(slices.Concat(r.Runs...), r.Rejects, r.Dropped, r.DedupKeys)...)); err == nil {
				return &r, path, nil
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrNotJSON) && !errors.Is(err, parts.ErrDamaged) {
			return nil, "", err
		}
	}
	return nil, "", nil
}

func (s serializer) convert(ctx context.Context, worker *convert.Worker, stop *Stop, number int, pieces sources.Range) (*receipt, error) {
	if err := s.Load(ctx); err != nil {
		return nil, err
	}
	out := s.outletFor(ctx, s.Output.Kept(PartsDir), s.Pool.Form)
	out.isWanted = func() bool { return stop.wants(number) }
	if pieces[0].IsAligned && !container.IsPlain(s.Spec.Output.Container, s.Spec.Output.Compression) {
		out.container = &s.Spec.Output
	}
	tally, err := worker.Convert(ctx, pieces, out)
	r := &receipt{Tally: tally, Splits: s.Pool.Splits()}
	if errors.As(err, new(*sources.DataError)) {
		r.Failure, err = err.Error(), nil
	}
	r.IsPartial = r.Failure != "" || s.Allowance.IsSpent(tally.Rejected)
	r.Written, err = out.Close(err)
	return r, err
}

// Collect reads the receipts in the order of the input, up to the first failure.
func (s serializer) Collect(ctx context.Context, state *State, results []rangeResult) error {
	p, err := s.Plan(ctx)
	if err != nil {
		return err
	}
	tally, lines, failure, pieces := convert.Tally{}, rejects.LineCounter{}, "", map[uint64]pieceName{}
	for _, name := range convert.StatedSplits(s.Pool.Program) {
		state.SplitNumber(name)
	}
	state.Summary.Ranges = len(results)
	reconvert := s.reconverter(ctx)
	err = eachReceipt(ctx, results, func(number int, r *receipt) (_ bool, err error) {
		if r, err = reconvert(p.Ranges[number].Pieces, r); err != nil {
			return false, err
		}
		state.addRange(r, &tally)
		before := lines.Next(p.Ranges[number].Pieces, r.Tally.Lines)
		state.addLists(r.Written, before)
		for i := 0; i < len(p.Ranges[number].Pieces) && s.Pool.Layout.Origin; i++ {
			piece := p.Ranges[number].Pieces[i]
			pieces[rows.PieceID(piece)] = pieceName{piece.Name(), before * min(piece.Start, 1)}
		}
		if results[number].Reused {
			state.Summary.ReusedRanges++
		}
		failure = r.Failure
		return failure == "" && !s.Allowance.IsSpent(tally.Rejected), nil
	})
	if err == nil {
		err = s.findExamples(ctx, state, tally.Rejected)
	}
	if err == nil && s.Pool.Layout.Origin {
		state.Pieces = s.Output.Temp("pieces-" + rand.Text())
		err = storage.WriteJSON(ctx, state.Pieces, storage.Scratch, pieces)
	}
	if err != nil {
		return err
	}
	failure = cmp.Or(failure, TooManySplits(s.Spec, len(state.Splits)))
	state.Statistics, state.NamedFiles = tally.Findings.Statistics, tally.Findings.NamedFiles
	return state.Summary.Judge(&tally, s.Spec.Keep, failure, s.Allowance, s.mayBeEmpty(p, tally.Rejected))
}

// TooManySplits words the failure of data that names so many, or returns "" if they are few enough.
func TooManySplits(spec *schema.Spec, count int) string {
	if partition := spec.Input.Partition; partition != nil && partition.From != "" && count > steps.MostSplits {
		return convert.ErrManySplits.Error()
	}
	return ""
}

// RangeKeys are the hashes that one range has made of its records, for dedup.
type RangeKeys struct {
	Keys parts.Run `json:",omitempty"`
	// Splits has each of the range's own splits, by the numbers in its keys.
	Splits []KeyedSplit `json:",omitempty"`
}

// A KeyedSplit has the state's Number for a split. Next is the position there of the range's next record.
type KeyedSplit struct {
	Number int
	Next   int64
}

// addRange takes a range's records under the state's own numbers for their splits, and adds its tally.
func (s *State) addRange(r *receipt, tally *convert.Tally) {
	source, own := RangeKeys{Keys: r.DedupKeys, Splits: make([]KeyedSplit, len(r.Tally.Records))}, r.Tally
	own.Records = nil
	// By name, since the numbers of a range's process depend on which thread came first.
	for _, name := range slices.Sorted(slices.Values(r.Splits[:len(r.Tally.Records)])) {
		if i := slices.Index(r.Splits, name); r.Tally.Records[i] > 0 {
			split := s.SplitNumber(name)
			own.Records, s.Runs[split] = convert.Grown(own.Records, split), append(s.Runs[split], r.Runs[i]...)
			own.Records[split], source.Splits[i] = r.Tally.Records[i], KeyedSplit{split, convert.Grown(tally.Records, split)[split]}
		}
	}
	tally.Add(own)
	if source.Keys != nil {
		s.RangeKeys = append(s.RangeKeys, source)
	}
}

// reconverter returns a function that takes the ranges in order, and converts again any that guessed wrong
// where its first record begins. Such a range may have failed and stopped later ones, which it then converts too.
func (s serializer) reconverter(ctx context.Context) func(sources.Range, *receipt) (*receipt, error) {
	var seams sources.Seams
	hasReconverted := false
	return func(pieces sources.Range, r *receipt) (*receipt, error) {
		if r == nil && !hasReconverted {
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
			hasReconverted = true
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
