package transforms

import (
	"context"
	"errors"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms/internal/convert"
)

// An outcome is how the graph ended, as data.
type outcome struct {
	Result
	Warnings []string
	// Failure is the error's text, and the flags its type.
	Failure               string
	IsBadInput, IsRefusal bool
	cause                 error
}

func (o *outcome) fail(err error) {
	o.Failure, o.cause = err.Error(), err
	o.IsBadInput, o.IsRefusal = errors.As(err, new(*sources.DataError)), errors.As(err, new(*shards.Refusal))
}

func (o *outcome) err() error {
	switch {
	case o.cause != nil:
		return o.cause
	case o.IsBadInput:
		return badInput(o.Failure)
	case o.IsRefusal:
		return &shards.Refusal{Message: o.Failure}
	}
	return errors.New(o.Failure)
}

// badInput is the error for a fault of the data, after which no work is worth keeping.
func badInput(message string) error { return &sources.DataError{Message: message} }

func (o *outcome) setTally(t *convert.Tally) {
	o.Records, o.Rejected, o.BlankRows, o.Warnings = t.Total(), t.Rejected, t.BlankRows, t.GuessWarnings()
	for _, cause := range t.Causes {
		o.Causes = append(o.Causes, RejectCause(cause))
	}
}

// judge says whether the input was good enough, and adds the warnings that need all of it.
func (j *job) judge(o *outcome, t *convert.Tally, failure string, mayBeEmpty bool) error {
	allowance := j.Options.MaxBadRecords
	switch {
	case !allowance.allows(o.Rejected, o.Records) && (failure == "" || allowance.most() >= 0):
		return allowance.exceeded(o.Examples, o.Rejected, o.Records)
	case failure != "":
		return badInput(failure)
	case o.Records == 0 && !mayBeEmpty && o.Rejected > 0:
		return badInput(o.Examples[0] + "\nevery record is bad, so there is nothing to write")
	case o.Records == 0 && !mayBeEmpty:
		return badInput("the input holds no records")
	case o.Records > 0:
		o.Warnings = append(o.Warnings, t.Findings.Warnings()...)
	}
	return nil
}

// failed records an error for the launcher, and returns it for the runner, which may retry.
func (s *session) failed(ctx context.Context, o *outcome, err error) error {
	o.fail(err)
	_ = s.record(context.WithoutCancel(ctx), o) // the marks carry it otherwise
	return marked(err)
}

const outcomeFile = "outcome.json"

// record keeps the first failure, or a success, for the launcher.
func (s *session) record(ctx context.Context, o *outcome) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcome != nil && o.Status == "" {
		return nil
	}
	if s.outcome = o; s.ctx != nil || s.Options.Detached {
		return nil
	}
	// A step that outlived its build must not bring the build's folder back.
	if _, err := storage.Stat(ctx, s.output.Temp(planFile)); err != nil {
		return err
	}
	if o.Status == "" && s.hasSucceeded(ctx) {
		return nil
	}
	stored := *o
	stored.Manifest = nil
	return storage.WriteJSON(ctx, s.output.Temp(outcomeFile), storage.Replace, stored)
}

func (s *session) hasSucceeded(ctx context.Context) bool {
	var stored outcome
	return storage.ReadJSON(ctx, s.output.Temp(outcomeFile), &stored) == nil && stored.Status != ""
}

func (s *session) readOutcome(ctx context.Context) (*outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcome != nil {
		return s.outcome, nil
	}
	var stored outcome
	if err := storage.ReadJSON(ctx, s.output.Temp(outcomeFile), &stored); err != nil {
		return nil, err
	}
	return &stored, nil
}
