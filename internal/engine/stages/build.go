// Package stages runs a build as rounds of parallel tasks, and gives each task a receipt so that no later build repeats it.
package stages

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/read"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sinks/sink"
)

// A Build is what the stages of one build share within a process.
type Build struct {
	Program *operators.Program
	Passes  []*passes.Pass
	Sink    sink.Sink
	Output  *publish.Output
	Pool    *read.Pool
	Plan    plan.Source
	Stop    *Stop

	Allowance rejects.Allowance
	// Load reads the files that the steps need, if this process has not yet.
	Load func(context.Context) error
	// MayWait says that more input may come, so that having no records is no error.
	MayWait bool
	// IsRemote says that the launcher is in another process, and may see files that this one does not.
	IsRemote bool
	// IsCheck leaves out the sink.
	IsCheck bool
	// IsSync adds the stage that removes records.
	IsSync bool
}

// The folders of kept work: for the stage that reads the input, and for all the later ones.
const (
	ReadingDir = "reading"
	LaterDir   = "stages"
)

// NotesOf returns the notes of a build that a map stands for.
func NotesOf(output *publish.Output, values map[string]string) operator.Notes {
	return operator.NewNotes(values).StoredIn(output.Temp("notes"))
}

// List returns the build's stages, in order. They depend on nothing but the request, so a graph can be made before any input is seen.
func (b *Build) List() *List {
	l := &List{build: b}
	if b.IsSync {
		l.add(b.removing())
	}
	for _, pass := range b.Passes {
		for _, survey := range pass.Surveys {
			l.add(b.surveying(pass, survey))
			l.addAll(survey.Then)
		}
		l.add(b.passing(pass))
		l.addAll(pass.Then)
	}
	for i := 0; i < len(b.Program.Links) && b.Passes != nil; i++ {
		l.addAll(b.Program.Links[len(b.Program.Links)-1-i].Finally)
	}
	if !b.IsCheck {
		l.addAll(b.Sink.Stages())
	}
	return l
}

// sink returns nil for a check.
func (b *Build) sink() sink.Sink {
	if b.IsCheck {
		return nil
	}
	return b.Sink
}

func (b *Build) surveying(pass *passes.Pass, survey *passes.Survey) *stage {
	s := &stage{name: survey.Name, scope: survey.Scope, loadsFiles: true}
	s.divide = func(r *round) ([]any, error) {
		if survey.IsSettled != nil && survey.IsSettled(r.Notes) {
			return nil, nil
		}
		return operator.AsAny(passes.DivideStash(r.withTaskSize(2*r.Env.TaskSize), r.state.Stash, survey.Links)), nil
	}
	s.run = func(j *job) error {
		var task passes.StashTask
		if err := json.Unmarshal(j.body, &task); err != nil {
			return err
		}
		return survey.Run(j.task, pass.From, task)
	}
	s.collect = func(r *round) error { return r.eachReceipt(func(*receipt) {}) }
	return s
}

// MostSortingTasks is how many tasks of a build that sorts run at once, since each holds a buffer to sort or merge in.
const MostSortingTasks = 6

func (r *round) withTaskSize(size int64) *operator.Round {
	round, env := r.Round, *r.Env
	env.TaskSize, round.Env = max(size, 1), &env
	return &round
}

// divide makes one task of the last pass where that is quick to redo. Its threads
// then write the records in order, straight into what are likely to be the shards.
func (b *Build) divide(r *round, pass *passes.Pass) (tasks []any, err error) {
	round, isOne := &r.Round, pass.IsLast() && !b.IsCheck && b.Sink.CanAlign() && r.state.StoredBytes <= 64*r.Env.TaskSize
	// Pieces wait in memory for their turn. Those of a stash can be small at no cost.
	if isOne && pass.From != nil {
		round = r.withTaskSize(r.Env.TaskSize / 8)
	} else if isOne {
		round = r.withTaskSize(r.Env.TaskSize / 2)
	}
	var pieces []any
	if pass.From != nil {
		pieces = operator.AsAny(pass.Divide(round, r.state.Stash))
	} else if pieces, err = pass.Exchange().Divide(round); err != nil {
		return nil, err
	}
	all := passes.Task{Expected: maps.Clone(r.state.Records)}
	for _, piece := range pieces {
		body, err := json.Marshal(piece)
		if err != nil {
			return nil, err
		}
		all.Pieces = append(all.Pieces, body)
		tasks = append(tasks, passes.Task{Pieces: []json.RawMessage{body}})
	}
	if pass.From == nil {
		clear(all.Expected) // an exchange gives other records than it takes
	}
	if isOne && tasks != nil {
		return []any{all}, nil
	}
	return tasks, nil
}

func (b *Build) passing(pass *passes.Pass) *stage {
	if pass.From == nil && pass.Exchange() == nil {
		return b.reading(pass)
	}
	s := &stage{name: pass.Name, loadsFiles: true}
	s.divide = func(r *round) ([]any, error) { return b.divide(r, pass) }
	s.run = func(j *job) (err error) {
		var task passes.Task
		if err := json.Unmarshal(j.body, &task); err != nil {
			return err
		}
		run := pass.NewRun(j.task, b.sink(), sink.Guess{IsAligned: task.Expected != nil, Records: task.Expected})
		j.receipt.Pass, err = run.ReadPieces(task.Pieces, min(b.Pool.Threads, MostSortingTasks))
		return err
	}
	s.collect = func(r *round) error {
		results := r.state.beginPass()
		if err := r.eachReceipt(func(own *receipt) { results.add(own, 0) }); err != nil {
			return err
		}
		results.end()
		return b.judge(r, pass, "")
	}
	return s
}
