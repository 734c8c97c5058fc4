package transforms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Prism opens a port to anyone: see docs/runners.md.

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

// Build turns a spec's input into its dataset. The program must have called beam.Init.
//
// A wrong spec gives [specs.Problems], an output that may not be written a [*shards.Refusal],
// and bad input a *DataError. A build that fails or is cancelled publishes nothing.
func Build(ctx context.Context, spec *specs.Spec, options Options) (result Result, err error) {
	j, err := newJob(spec, options)
	if err != nil {
		return result, err
	}
	j.warnAll(shards.TFDSWarnings(spec))
	if options.Detached {
		return Result{Status: Submitted}, j.submit(ctx)
	}
	p, err := j.prepare(ctx)
	if err != nil {
		return result, err
	}
	if p.upToDate {
		return Result{Status: UpToDate, Manifest: p.current}, p.finish(ctx, nil)
	}
	result, err = j.run(ctx, p)
	return result, cmp.Or(err, p.finish(ctx, err))
}

func (j *job) submit(ctx context.Context) error {
	if !storage.IsBucket(j.Spec.Output.Dir) {
		return &shards.Refusal{Message: "a build that nobody waits for needs its output in a bucket"}
	}
	_, err := beam.Run(ctx, j.Options.Runner, j.pipeline(nil))
	return runnerError(err)
}

// run runs the graph. Runners may report success for a job that was cancelled, and bury
// errors in their own words, so the outcome is read from what the steps themselves recorded.
func (j *job) run(ctx context.Context, p *prepared) (Result, error) {
	s, stop, err := j.startSession(ctx, p)
	if err != nil {
		return Result{}, err
	}
	_, runErr := beam.Run(s.ctx, j.Options.Runner, j.pipeline(p.output))
	stop()
	found, err := s.readOutcome(context.WithoutCancel(ctx))
	if found != nil {
		j.warnAll(found.Warnings)
	}
	switch {
	case found != nil && found.Status != "":
		if found.Manifest == nil && found.Status != UpToDate {
			found.Manifest, err = shards.ReadManifest(context.WithoutCancel(ctx), p.output.Dir)
		}
		return found.Result, err
	case s.ctx.Err() != nil && ctx.Err() == nil:
		return Result{}, context.Cause(s.ctx)
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case found != nil:
		return found.Result, found.err()
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return Result{}, err
	case runErr != nil:
		return Result{}, runnerError(runErr)
	}
	return Result{}, fmt.Errorf("the %s job ended without publishing the dataset; it may have been cancelled", j.Options.Runner)
}
