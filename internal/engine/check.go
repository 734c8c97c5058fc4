package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Check is a build on this machine that ends before its shards, in a temporary folder.
// It goes on past bad records, so that it can count them all.
func (r *Request) Check(ctx context.Context) (Outcome, error) {
	o, err := r.check(ctx)
	good := max(o.Read-o.Rejected, 0)
	if !r.Allowance.Allows(o.Rejected, good) && (err == nil || o.Breaches != nil || o.Records == 0 && errors.As(err, new(*sources.DataError))) {
		r.warn(display.Number(o.Rejected) + " of " + display.Count(o.Read, "record") + " do not fit the spec")
		o.Status, err = "", r.Allowance.Exceeded(o.Examples, o.Rejected, good)
	}
	return o, err
}

// Sample is a check that shows observe the records that leave each step, in order. The request should have a Limit.
func (r *Request) Sample(ctx context.Context, observe operator.Observer) (Outcome, error) {
	r.Threads, r.observe = 1, observe
	return r.check(ctx)
}

func (r *Request) check(ctx context.Context) (o Outcome, err error) {
	dir, err := os.MkdirTemp("", "recordmill-check-")
	if err != nil {
		return o, err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	own := *r
	own.Runner, own.Detached = directRunner, false
	own.Append, own.Sync = false, false
	own.KeepDropped, own.DryRun = false, false
	own.isCheck, own.scratch = true, filepath.Join(dir, "dataset")
	return own.Launch(ctx, own.runHere)
}

// runHere takes a build through its steps without a runner.
func (r *Request) runHere(ctx context.Context, output *publish.Output) error {
	next, err := r.Start(ctx, output)
	for err == nil && next.Checkpoint != nil {
		bundle, bundleErr := r.NewBundle(ctx, output)
		if bundleErr != nil {
			return bundleErr
		}
		for _, task := range next.Tasks {
			bundle.Add(task)
		}
		var results []stages.Message
		if results, err = bundle.Wait(); err == nil {
			next, err = r.Advance(ctx, *next.Checkpoint, results)
		}
	}
	return err
}
