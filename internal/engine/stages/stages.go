// Package stages holds the rounds of parallel work between the plan and the commit.
//
// A stage divides the build's [State] into tasks, runs each task on any worker, and
// collects their results into the state for the next stage. A task may run twice.
package stages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/gate"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// State is what the stages so far have worked out. It is small: records are in the parts that it names.
type State struct {
	// Stage is the number of the stage under way, and Tasks how many it has.
	Stage, Tasks     int
	Summary          Summary
	Statistics       stats.Dataset
	NamedFiles       map[string]string `json:",omitempty"`
	Rejects, Dropped []rejects.Stored
	// Splits names them by number. Runs holds the records in their latest form by split, and Verdicts those on them.
	Splits         []string
	Runs, Verdicts [][]parts.Run
	// Keys holds the entries that are being sorted, as if in one split.
	Keys      [][]parts.Run `json:",omitempty"`
	RangeKeys []RangeKeys   `json:",omitempty"`
	// Carried is what else one of a step's stages leaves for a later one.
	Carried json.RawMessage      `json:",omitempty"`
	Leaks   map[string]gate.Leak `json:",omitempty"`
	// Learned is the path of a steps.Learned, and Pieces that of the pieceName for each rows.PieceID.
	Learned, Pieces string `json:",omitempty"`
	// Shards, and the Files beside them, are ready to be published.
	Shards, Files []publish.Staged
}

// A Message is a task or its result.
type Message struct {
	Stage, Number int
	Body          json.RawMessage
	Counts        Counts `json:"-"`
}

// Counts are a task's records, for a runner's dashboard.
type Counts struct{ Read, Rejected, Written int64 }

// counted is a result that has Counts.
type counted interface{ counts() Counts }

// A Stage has its tasks and results as JSON, so that any runner can carry them.
type Stage struct {
	Name    string
	divide  func(context.Context, *State) ([]json.RawMessage, error)
	run     func(context.Context, *convert.Worker, Message) (any, error)
	collect func(context.Context, *State, []Message) error
}

// Typed is a stage with tasks of type T and results of type R. Collect gets one result for each task, in order.
type Typed[T, R any] interface {
	Divide(context.Context, *State) ([]T, error)
	Run(ctx context.Context, w *convert.Worker, number int, task T) (R, error)
	Collect(context.Context, *State, []R) error
}

// One returns the list of a single stage.
func One[T, R any](name string, s Typed[T, R]) List {
	return List{{
		Name: name,
		divide: func(ctx context.Context, state *State) ([]json.RawMessage, error) {
			tasks, err := s.Divide(ctx, state)
			bodies := make([]json.RawMessage, len(tasks))
			for i := 0; i < len(tasks) && err == nil; i++ {
				bodies[i], err = json.Marshal(tasks[i])
			}
			return bodies, err
		},
		run: func(ctx context.Context, w *convert.Worker, m Message) (any, error) {
			var task T
			if err := json.Unmarshal(m.Body, &task); err != nil {
				return nil, err
			}
			return s.Run(ctx, w, m.Number, task)
		},
		collect: func(ctx context.Context, state *State, messages []Message) error {
			results, err := Distinct[R](messages)
			if err == nil && len(results) != state.Tasks {
				err = ErrIncomplete
			}
			if err != nil {
				return err
			}
			return s.Collect(ctx, state, results)
		},
	}}
}

// ErrIncomplete is the error for results that lack a task's.
var ErrIncomplete = errors.New("the runner left some of the work undone; the job may have been cancelled")

// Distinct decodes messages in the order of their numbers, and keeps one of any that a retry has repeated.
func Distinct[T any](messages []Message) (bodies []T, err error) {
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.Number, b.Number) })
	messages = slices.CompactFunc(messages, func(a, b Message) bool { return a.Number == b.Number })
	bodies = make([]T, len(messages))
	for i := 0; i < len(messages) && err == nil; i++ {
		err = json.Unmarshal(messages[i].Body, &bodies[i])
	}
	return bodies, err
}

// A List is a build's stages, in order.
type List []Stage

// Start returns the tasks of the stage that the state is at.
func (l List) Start(ctx context.Context, state *State) (tasks []Message, err error) {
	bodies, err := l[state.Stage].divide(ctx, state)
	for i, body := range bodies {
		tasks = append(tasks, Message{Stage: state.Stage, Number: i, Body: body})
	}
	state.Tasks = len(tasks)
	return tasks, err
}

// Run does one task, and returns its result.
func (l List) Run(ctx context.Context, w *convert.Worker, task Message) (Message, error) {
	err := panics.Catch(func() error {
		result, err := l[task.Stage].run(ctx, w, task)
		if c, ok := result.(counted); ok {
			task.Counts = c.counts()
		}
		if err == nil {
			task.Body, err = json.Marshal(result)
		}
		return err
	})
	return task, err
}

// Finish takes the results of the stage under way, and reports whether another follows.
func (l List) Finish(ctx context.Context, state *State, results []Message) (more bool, err error) {
	state.Stage++
	return state.Stage < len(l), l[state.Stage-1].collect(ctx, state, results)
}
