package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/transforms"
)

// waitedIntervals makes the default of --max_wait.
const waitedIntervals = 20

// firstWait is how long a watch tries to get its output for the first time. Later it takes turns with commands such as compact.
const firstWait = 5 * time.Second

// watch appends round after round. Being stopped is its normal end.
func (b *build) watch(ctx context.Context, spec *schema.Spec) error {
	var before, now map[string]string
	hasMarkers := !slices.ContainsFunc(spec.BySource(), func(own *schema.Spec) bool { return own.Input.ReadyMarker == "" })
	b.options.Append = true
	b.options.Ready = func(path, version string) bool {
		now[path] = version
		return hasMarkers || before[path] == version
	}
	// No message that the dataset lacks came before caughtUp. At the start that is unknown, so the first round does not wait.
	var caughtUp time.Time
	start, hasHadOutput := time.Now(), false
	for ctx.Err() == nil {
		before, now = now, map[string]string{}
		began := time.Now()
		b.options.AwaitsShard = began.Sub(caughtUp) < cmp.Or(b.maxWait, waitedIntervals*b.interval)
		result, err := b.attempt(ctx, spec, transforms.Build)
		isPublished := err == nil && result.Status != transforms.UpToDate
		isLocked := errors.Is(err, storage.ErrLocked)
		hasHadOutput = hasHadOutput || !isLocked
		switch {
		case errors.Is(err, context.Canceled):
		case errors.Is(err, storage.ErrChanged):
			b.console.warn(err.Error() + "; it is tried again once it stands still")
		case kafka.IsTransient(err), isLocked && (hasHadOutput || time.Since(start) < firstWait):
			b.console.warn(err.Error() + "; the watch goes on")
		case err != nil || isPublished:
			if err := b.report(spec, result, err, began); err != nil {
				return err
			}
		default:
			b.console.takeWarnings()
		}
		if result.Lag != nil && (*result.Lag == 0 || isPublished) {
			caughtUp = began
		}
		if result.Manifest != nil {
			b.options.Overwrite, b.options.Force = false, false // the dataset is now this watch's own
		}
		if isPublished {
			b.options.Accept, b.options.SkipLost = false, false
		}
		select {
		case <-time.After(b.interval):
		case <-ctx.Done():
		}
	}
	return nil
}

// startFlag reads --start.
func startFlag(o *transforms.Options) func(string) error {
	return func(text string) (err error) {
		o.StartAtLatest, o.StartTime = text == "latest", (time.Time{})
		if o.StartAtLatest || text == "earliest" {
			return nil
		}
		if o.StartTime, err = values.ParseTime(text); err != nil {
			return errors.New("want earliest, latest, or a time such as 2026-01-31T08:00:00Z")
		}
		return nil
	}
}
