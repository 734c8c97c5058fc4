package stages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

// reading returns the first stage, whose tasks are the ranges of the input.
func (b *Build) reading(pass *passes.Pass) *stage {
	s := &stage{name: pass.Name, readsInput: true, loadsFiles: true}
	s.divide = func(r *round) ([]any, error) { return operator.AsAny(r.plan.Ranges), nil }
	s.run = func(j *job) error {
		var pieces sources.Range
		if err := json.Unmarshal(j.body, &pieces); err != nil {
			return err
		}
		err := b.readRange(j, pass, pieces)
		if input := pieces[0].Path; b.IsRemote && !storage.IsBucket(input) && errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w (%w)", Unseen(input), err)
		}
		return err
	}
	s.collect = func(r *round) error { return b.collectRanges(r, s, pass) }
	return s
}

// Unseen is the error for a local path that the launcher has and a worker lacks.
func Unseen(path string) error {
	return fmt.Errorf("the workers cannot see the local path %s; use a bucket, or a disk that all of them share", display.Escape(path))
}

// readAgain is the number of a range that must be read whatever has failed.
const readAgain = -1

func (b *Build) readRange(j *job, pass *passes.Pass, pieces sources.Range) (err error) {
	guess := sink.Guess{IsAligned: pieces[0].IsAligned, Records: map[string]int64{pieces[0].Split: pieces[0].Records}}
	j.task.Ctx = storage.WithNameEncoding(j.task.Ctx, b.Program.Env.Spec.OfSource(pieces[0].Source).Input.Encoding)
	run, r := pass.NewRun(j.task, b.sink(), guess), &j.receipt
	defer run.Abort()
	r.Reading, err = j.worker.Read(run, pieces, func() bool { return b.Stop.wants(j.number) })
	if errors.As(err, new(*sources.DataError)) {
		r.Failure = err.Error()
	} else if err != nil {
		return err
	}
	if r.Pass, err = run.Close(); err == nil {
		r.IsPartial = r.Failure != "" || b.Allowance.IsSpent(r.Pass.Causes.Total())
	}
	return err
}

// noteRange follows each one that is done.
func (b *Build) noteRange(ctx context.Context, number int, task json.RawMessage, r *receipt, isReused bool) Counts {
	var pieces sources.Range
	if isReused && json.Unmarshal(task, &pieces) == nil {
		b.Pool.BytesRead.Add(pieces.Bytes())
	}
	rejected := r.Pass.Causes.Total()
	b.Stop.noteRange(ctx, number, r.Failure != "", rejected, b.Allowance)
	return Counts{Read: r.Reading.Read, Rejected: rejected}
}

// collectRanges reads the receipts in the order of the input, up to the first failure.
func (b *Build) collectRanges(r *round, s *stage, pass *passes.Pass) error {
	state, failure := r.state, ""
	state.Summary.Ranges = len(r.results)
	results, lines := state.beginPass(), rejects.LineCounter{}
	lots := lotCounter{state: state, folder: parts.NewFolder(r.Ctx, b.Output.Temp("files")), ends: r.plan.Lots}
	mender := seamMender{build: b, stage: s, round: r}
	err := r.readReceipts(func(number int, own *receipt) (_ bool, err error) {
		pieces := r.plan.Ranges[number]
		if own, err = mender.mend(pieces, own); err != nil {
			return false, err
		}
		state.Add(own.Output)
		state.Reading.Add(own.Reading)
		for name, records := range own.Reading.BySource {
			state.Tally.Source(name).Read += records
		}
		if err := lots.add(number, own.Pass); err != nil {
			return false, err
		}
		results.add(own, lines.Next(pieces, own.Reading.Lines))
		failure = own.Failure
		return failure == "" && !b.Allowance.IsSpent(state.Summary.Causes.Total()), nil
	})
	if err != nil {
		return err
	}
	results.end()
	return b.judge(r, pass, failure)
}

// A seamMender takes the ranges in order, and reads again any that guessed wrong where its first record begins.
// Such a range may have failed and stopped later ones, which it then reads too.
type seamMender struct {
	build     *Build
	stage     *stage
	round     *round
	seams     sources.Seams
	hasMended bool
}

func (m *seamMender) mend(pieces sources.Range, r *receipt) (_ *receipt, err error) {
	if r == nil && !m.hasMended {
		return nil, ErrIncomplete
	}
	for {
		if r != nil {
			pieces = m.seams.Check(pieces, r.Reading.Seam)
		}
		if pieces == nil {
			return r, nil
		}
		if r, err = m.read(pieces); err != nil {
			return nil, err
		}
		m.hasMended = true
	}
}

// read has a receipt of its own, so that the later stages of a stopped build can be reused too.
func (m *seamMender) read(pieces sources.Range) (*receipt, error) {
	ctx, list := m.round.Ctx, &List{build: m.build, stages: []*stage{m.stage}}
	first := *m.round
	first.state = NewState(m.round.state.Notes)
	tasks, err := list.envelop(&first, []any{pieces})
	if err != nil {
		return nil, err
	}
	worker, err := m.build.Pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer worker.Release()
	tasks[0].Number = readAgain
	done, err := list.Run(ctx, worker, tasks[0])
	if err != nil {
		return nil, err
	}
	results, err := Distinct[result]([]Message{done})
	if err != nil {
		return nil, err
	}
	r := new(receipt)
	return r, storage.ReadJSON(ctx, results[0].Receipt, r)
}
