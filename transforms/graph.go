package transforms

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

func init() {
	register.DoFn4x1[context.Context, []byte, func([]byte), func([]byte), error](&planFn{})
	register.DoFn5x1[context.Context, []byte, func(*[]byte) bool, func([]byte), func([]byte), error](&gatherFn{})
	register.Emitter1[[]byte]()
	register.Iter1[[]byte]()
}

// mergeRounds is enough for the cube of the fan-in in sorted parts: half a petabyte.
const mergeRounds = 2

// pipeline returns the graph. Its elements are small descriptions of work, and
// records flow through storage. Every step may be run twice.
//
// Without an output, the first step claims one, so that no launcher is needed.
func (j *job) pipeline(output *publish.Output) *beam.Pipeline {
	p, s := beam.NewPipelineWithRoot()
	encoded := mustJSON(j)
	baton, tasks := beam.ParDo2(s.Scope("PlanRanges"), &planFn{Job: encoded, Output: mustJSON(output)}, beam.Impulse(s))
	then := func(work, gather string, round int) {
		scope := s.Scope(work)
		results := beam.ParDo(scope, &taskFn{Job: encoded}, beam.Reshuffle(scope, tasks))
		// The baton drives the step, since there may be no results at all.
		baton, tasks = beam.ParDo2(s.Scope(gather), &gatherFn{Job: encoded, Round: round}, baton, beam.SideInput{Input: results})
	}
	then("Serialize", "LayOut", 0)
	for round := 1; round <= j.rounds(); round++ {
		then(fmt.Sprint("Merge", round), fmt.Sprint("LayOut", round), round)
	}
	then("WriteShards", "Commit", j.rounds()+1)
	return p
}

func (j *job) rounds() int {
	if j.Spec.Output.Shuffle {
		return mergeRounds
	}
	return 0
}

// A baton passes from each step that sees all the work to the next.
type baton struct {
	Output      *publish.Output
	Fingerprint string
	// State is the path of what the steps so far have worked out.
	State string
}

// runStep runs one serial step in its session.
func runStep(ctx context.Context, j *job, output *publish.Output, run func(context.Context, *session, *outcome) error) error {
	s, ctx, leave, err := j.join(ctx, output)
	if err != nil {
		return marked(err)
	}
	defer leave()
	var o outcome
	if err := run(ctx, s, &o); err != nil {
		if j.Options.Detached && errors.As(err, new(*sources.DataError)) {
			// No retry can mend it, and no launcher will free the output. The work
			// files stay until the next build, so that each retry gives the same error.
			defer func() { _ = output.Release(ctx) }()
		}
		return s.failed(ctx, &o, err)
	}
	return nil
}

// planFn is the first step: it emits the baton, and a task for each range.
type planFn struct{ Job, Output []byte }

func (fn *planFn) ProcessElement(ctx context.Context, _ []byte, emitBaton, emitTask func([]byte)) error {
	j, jobErr := decode[*job](fn.Job)
	output, outputErr := decode[*publish.Output](fn.Output)
	if err := errors.Join(jobErr, outputErr); err != nil {
		return err
	}
	if output == nil {
		j.Options.Warn = func(message string) { logWarning(ctx, message) }
		p, err := j.prepare(ctx)
		if err == nil && p.upToDate {
			return p.finish(ctx, nil)
		} else if err != nil {
			return marked(err)
		}
		output = p.output
	}
	return runStep(ctx, j, output, func(ctx context.Context, s *session, _ *outcome) error {
		p, err := s.readPlan(ctx)
		if err != nil {
			return err
		}
		emitBaton(mustJSON(baton{Output: output, Fingerprint: p.Base.Fingerprint}))
		for i := range p.Ranges {
			emitTask(mustJSON(task{Output: output, Range: &p.Ranges[i]}))
		}
		return nil
	})
}

// gatherFn sees all the results of one round, and lays out the next or commits.
type gatherFn struct {
	Job []byte
	// Round is 0 after serializing, counts the merges, and is one more for the commit.
	Round int
}

func (fn *gatherFn) ProcessElement(ctx context.Context, element []byte, next func(*[]byte) bool, emitBaton, emitTask func([]byte)) error {
	j, jobErr := decode[*job](fn.Job)
	b, batonErr := decode[baton](element)
	if err := errors.Join(jobErr, batonErr); err != nil {
		return err
	}
	var results []taskResult
	for data := []byte(nil); next(&data); {
		result, err := decode[taskResult](data)
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	return runStep(ctx, j, b.Output, func(ctx context.Context, s *session, o *outcome) error {
		if fn.Round > j.rounds() {
			return s.commit(ctx, b, results, o)
		}
		state, tasks, err := s.layOut(ctx, fn.Round, b.State, results, o)
		if err != nil {
			return err
		}
		emitBaton(mustJSON(baton{b.Output, b.Fingerprint, state}))
		for _, t := range tasks {
			t.Output = b.Output
			emitTask(mustJSON(t))
		}
		return nil
	})
}
