package transforms

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

func init() {
	register.DoFn5x1[context.Context, beam.Window, int64, func(*[]byte) bool, func(string), error](&publishWindowFn{})
	register.Emitter1[string]()
}

type publishWindowFn struct{ Write []byte }

func (fn *publishWindowFn) ProcessElement(ctx context.Context, win beam.Window, _ int64, next func(*[]byte) bool, emit func(string)) error {
	write, writeErr := decode[*datasetWrite](fn.Write)
	done, doneErr := decodeDistinct(next, windowShard.place)
	if err := cmp.Or(ctx.Err(), writeErr, doneErr); err != nil {
		return err
	}
	if len(done) != done[0].Total {
		return errIncomplete
	}
	w := write.in(win)
	err := w.whileClaimed(ctx, func(output *publish.Output) error { return w.publish(ctx, output, done) })
	// After any other failure, the next attempt needs the staged shards.
	if err == nil || errors.As(err, new(*shards.Refusal)) {
		err = cmp.Or(err, storage.RemoveAll(ctx, w.temp))
	}
	if err == nil {
		emit(w.dir)
	}
	return err
}

// whileClaimed waits out a claim that a dead attempt has left, and keeps its own alive while use runs.
func (w windowWrite) whileClaimed(ctx context.Context, use func(*publish.Output) error) error {
	output, err := publish.Claim(ctx, w.dir, defaultLeaseTerm)
	for deadline := time.Now().Add(defaultLeaseTerm); errors.Is(err, storage.ErrLocked) && time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
		output, err = publish.Claim(ctx, w.dir, defaultLeaseTerm)
	}
	if err != nil {
		return err
	}
	renewing, stop := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	if output.Lease != nil {
		// Publishing checks the lease itself before each change.
		renewer.Go(func() { every(renewing, output.Lease.RenewalInterval(), func() { _ = output.Lease.Renew(renewing) }) })
	}
	err = use(output)
	stop()
	renewer.Wait()
	ctx = context.WithoutCancel(ctx)
	return cmp.Or(err, output.Clean(ctx, true), output.Release(ctx))
}

func (w windowWrite) publish(ctx context.Context, output *publish.Output, done []windowShard) error {
	base := w.Base
	base.Fingerprint = done[0].Fingerprint
	existing, err := output.Look(ctx)
	switch old := existing.Manifest; {
	case err != nil:
		return err
	case old != nil && old.Fingerprint == base.Fingerprint && existing.Damage == "":
		return nil
	case old != nil && old.Fingerprint != base.Fingerprint && !w.Options.Overwrite:
		return &shards.Refusal{Message: display.Escape(w.dir) + ": a different dataset is there; WriteOptions.Overwrite replaces it"}
	case slices.ContainsFunc(done, func(t windowShard) bool { return t.Staged == nil }):
		return errIncomplete
	}
	var staged []publish.Staged
	for _, t := range done {
		for _, file := range t.Staged {
			if file.Path, err = spareCopy(ctx, output, file); err != nil {
				return err
			}
			staged = append(staged, file)
		}
	}
	m, err := output.Publish(ctx, base, w.Spec, staged)
	if err == nil {
		recordsWritten.Inc(ctx, m.Records())
	}
	return err
}

// spareCopy returns a path that publishing may use up. On local disk it moves files, which would leave a retry without them.
func spareCopy(ctx context.Context, output *publish.Output, file publish.Staged) (string, error) {
	if storage.IsBucket(file.Path) {
		return file.Path, nil
	}
	if link := output.Temp(file.Name); os.MkdirAll(output.Temp(), 0o777) == nil && storage.Link(ctx, file.Path, link) == nil {
		return link, nil
	}
	copied, err := output.Stage(ctx, file.Name, file.Bytes, func(w io.Writer) error {
		return storage.CopyTo(ctx, w, file.Path)
	})
	return copied.Path, err
}
