package stages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/operators/operator"
)

// A Message is a task or its result.
type Message struct {
	Stage, Number int
	Body          json.RawMessage
	Counts        Counts `json:"-"`
}

// Counts are a task's records, for a runner's dashboard.
type Counts struct{ Read, Rejected, Written int64 }

// A stage has its tasks and results as JSON, so that any runner can carry them.
type stage struct {
	name, scope string
	// readsInput says that it is the first, and loadsFiles that its tasks take records through phases.
	readsInput, loadsFiles bool

	divide func(*round) ([]any, error)
	// run fills in the job's receipt.
	run     func(*job) error
	collect func(*round) error
}

// A round is a stage's view of the build, as it divides its work and collects the results.
type round struct {
	operator.Round
	state   *State
	plan    plan.Plan
	results []result
}

// A List is a build's stages, in order.
type List struct {
	build  *Build
	stages []*stage
}

// Names returns a different one for each stage.
func (l *List) Names() (names []string) {
	for _, s := range l.stages {
		names = append(names, s.name)
	}
	return names
}

func (l *List) add(s *stage) {
	stem := s.name
	for n := 2; slices.Contains(l.Names(), s.name); n++ {
		s.name = stem + "_" + strconv.Itoa(n)
	}
	l.stages = append(l.stages, s)
}

// addAll adds the stages of a step or a sink.
func (l *List) addAll(stages []operator.Stage) {
	for _, own := range stages {
		s := &stage{name: own.Name, scope: own.Scope}
		s.divide = func(r *round) ([]any, error) { return own.Divide(&r.Round) }
		s.run = func(j *job) error {
			result, err := own.Run(j.task, j.body)
			if err == nil {
				j.receipt.Result, err = json.Marshal(result)
			}
			return err
		}
		s.collect = func(r *round) error {
			var results []json.RawMessage
			if err := r.eachReceipt(func(done *receipt) { results = append(results, done.Result) }); err != nil {
				return err
			}
			return own.Collect(&r.Round, results)
		}
		l.add(s)
	}
}

func (l *List) newRound(ctx context.Context, state *State) (*round, error) {
	b := l.build
	planned, err := b.Plan(ctx)
	notes := NotesOf(b.Output, state.Notes).In(l.stages[state.Stage].scope)
	own := operator.Round{Ctx: ctx, Env: b.Program.Env, State: &state.State, Notes: notes}
	if err == nil {
		own.Earlier = afterRemoval(planned.Earlier, state.Rewritten)
	}
	return &round{Round: own, state: state, plan: planned}, err
}

// Start returns the tasks of the stage that the state is at.
func (l *List) Start(ctx context.Context, state *State) ([]Message, error) {
	r, err := l.newRound(ctx, state)
	if err != nil {
		return nil, err
	}
	tasks, err := l.stages[state.Stage].divide(r)
	if state.Tasks = len(tasks); err != nil || tasks == nil {
		return nil, err
	}
	return l.envelop(r, tasks)
}

// ErrIncomplete is the error for results that lack a task's.
var ErrIncomplete = errors.New("the runner left some of the work undone; the job may have been cancelled")

// Finish takes the results of the stage under way, and reports whether another follows.
func (l *List) Finish(ctx context.Context, state *State, results []Message) (more bool, _ error) {
	r, err := l.newRound(ctx, state)
	if err != nil {
		return false, err
	}
	if r.results, err = Distinct[result](results); err != nil {
		return false, err
	}
	if len(r.results) != state.Tasks {
		return false, ErrIncomplete
	}
	s := l.stages[state.Stage]
	for _, own := range r.results {
		if own.IsReused && s.readsInput {
			state.Summary.ReusedRanges++
		} else if own.IsReused {
			state.Summary.ReusedTasks++
		}
	}
	state.Stage++
	return state.Stage < len(l.stages), s.collect(r)
}

// Distinct decodes messages in the order of their numbers, and keeps one of any that a retry has repeated.
func Distinct[T any](messages []Message) ([]T, error) {
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.Number, b.Number) })
	messages = slices.CompactFunc(messages, func(a, b Message) bool { return a.Number == b.Number })
	bodies := make([]T, len(messages))
	for i, message := range messages {
		if err := json.Unmarshal(message.Body, &bodies[i]); err != nil {
			return nil, err
		}
	}
	return bodies, nil
}
