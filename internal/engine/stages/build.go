// Package stages runs a build as rounds of parallel tasks, and gives each task a receipt so that no later build repeats it.
package stages

import (
	"context"
	"encoding/json"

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
	for _, pass := range b.Passes {
		for _, survey := range pass.Surveys {
			l.add(b.surveying(pass, survey))
			l.addAll(survey.Then)
		}
		l.add(b.passing(pass))
		l.addAll(pass.Then)
	}
	for i := 0; i < len(b.Program.Links) && b.Passes != nil; i++ {
		l.addAll(b.Program.Links[i].Finally)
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
		return operator.AsAny(passes.DivideStash(&r.Round, r.state.Stash, survey.Links)), nil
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

func (b *Build) passing(pass *passes.Pass) *stage {
	if pass.From == nil && pass.Exchange() == nil {
		return b.reading(pass)
	}
	s := &stage{name: pass.Name, loadsFiles: true}
	s.divide = func(r *round) ([]any, error) {
		if pass.From == nil {
			return pass.Exchange().Divide(&r.Round)
		}
		return operator.AsAny(passes.DivideStash(&r.Round, r.state.Stash, pass.Links)), nil
	}
	s.run = func(j *job) (err error) {
		run := pass.NewRun(j.task, b.sink(), false)
		if pass.From == nil {
			j.receipt.Pass, err = run.ReadExchange(j.body)
			return err
		}
		var task passes.StashTask
		if err = json.Unmarshal(j.body, &task); err == nil {
			j.receipt.Pass, err = run.ReadStash(task)
		}
		return err
	}
	s.collect = func(r *round) error {
		results := r.state.beginPass()
		if err := r.eachReceipt(func(own *receipt) { results.add(own.Pass, 0) }); err != nil {
			return err
		}
		results.end()
		return b.judge(r, pass, "")
	}
	return s
}
