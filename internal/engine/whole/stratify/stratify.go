package stratify

import (
	"context"
	"encoding/binary"
	"io"
	"math"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A classSorter sorts the positions of the unassigned rows by class, and within that by hash.
type classSorter struct {
	*stages.Build
	stages.KeyCollector
}

func (s classSorter) Divide(_ context.Context, state *stages.State) ([]stages.Pass, error) {
	return s.Passes(state, func(split string) bool { return split == convert.Unassigned }), nil
}

func (s classSorter) Run(ctx context.Context, _ *convert.Worker, _ int, task stages.Pass) (stages.Written, error) {
	out := s.NewKeySorter(ctx)
	var body [8]byte
	return out.Close(task.Each(ctx, func(row parts.Entry, position int64, split int) error {
		if split == stages.NoSplit {
			return nil
		}
		_, stratum, _ := s.Pool.Layout.Split(row.Header)
		binary.LittleEndian.PutUint64(body[:], uint64(position))
		return out.Add(0, binary.BigEndian.Uint64(stratum), stratum[8:], body[:])
	}))
}

// A stratifier cuts each class into the splits' shares, and gives a verdict on every row.
type stratifier struct{ *stages.Build }

type strataTask struct {
	Keys       parts.Slice
	Unassigned int
	// Splits has the number of each of the weights' splits.
	Splits []int
}

type dealt struct {
	stages.Written
	// Held counts the rows that stayed with their key, past the end of a share.
	Held int64
}

func (s stratifier) Divide(_ context.Context, state *stages.State) (tasks []strataTask, err error) {
	task := strataTask{Unassigned: state.SplitNumber(convert.Unassigned)}
	for _, name := range s.Pool.Weights.Names {
		task.Splits = append(task.Splits, state.SplitNumber(name))
	}
	for _, task.Keys = range s.EvenSlices(state.Keys[0]) {
		tasks = append(tasks, task)
	}
	state.Keys = nil
	return tasks, nil
}

// Run reads the slice twice at once: one reader counts a class, and then the other deals it.
func (s stratifier) Run(ctx context.Context, _ *convert.Worker, _ int, task strataTask) (result dealt, err error) {
	out := s.NewVerdictSorter(ctx)
	err = task.Keys.Read(ctx, func(ahead *parts.Reader) error {
		return task.Keys.Read(ctx, func(behind *parts.Reader) error {
			e, err := ahead.Next()
			for err == nil {
				key, rest, count := e.Key, [8]byte(e.Header), int64(0)
				for ; err == nil && e.Key == key && [8]byte(e.Header) == rest; count++ {
					e, err = ahead.Next()
				}
				if err := s.deal(behind, count, task, out, &result.Held); err != nil {
					return err
				}
			}
			if err == io.EOF {
				return nil
			}
			return err
		})
	})
	result.Written, err = out.Close(err)
	return result, err
}

func (s stratifier) deal(class *parts.Reader, count int64, task strataTask, out *stages.Outlet, held *int64) error {
	var share int
	var previous uint64
	var body [2]byte
	for rank := range count {
		e, err := class.Next()
		if err != nil {
			return err
		}
		hash := binary.BigEndian.Uint64(e.Header[8:])
		for float64(rank) >= math.Round(float64(count)*s.Pool.Weights.Bounds[share]) {
			if rank > 0 && hash == previous && s.Spec.Input.Partition.By != nil {
				*held++
				break
			}
			share++
		}
		binary.LittleEndian.PutUint16(body[:], uint16(task.Splits[share]))
		if err := out.Add(task.Unassigned, binary.LittleEndian.Uint64(e.Body), nil, body[:]); err != nil {
			return err
		}
		previous = hash
	}
	return nil
}

func (s stratifier) Collect(ctx context.Context, state *stages.State, results []dealt) error {
	held, warnings := int64(0), &state.Summary.Warnings
	for _, r := range results {
		state.Verdicts, held = stages.Gather(state.Verdicts, r.Written), held+r.Held
	}
	if held > 0 {
		*warnings = append(*warnings, "stratify is off by "+display.Count(held, "record")+", to keep those of a class with the same partition.by together")
	}
	p, err := s.Plan(ctx)
	if p.Extends && s.Spec.Input.Partition.By != nil {
		*warnings = append(*warnings, "stratify deals each append by itself, so a key of partition.by that came before may now be in another split too")
	}
	return err
}
