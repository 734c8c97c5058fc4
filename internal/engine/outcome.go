package engine

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// The ways in which a build ends well, as transforms.Status has them.
const (
	Built     = "built"
	Appended  = "appended"
	Synced    = "synced"
	DryRun    = "dry_run"
	UpToDate  = "up_to_date"
	Submitted = "submitted"
	Checked   = "checked"
)

// An Outcome is how a build ended, as data. One that failed has no Status.
type Outcome struct {
	Status   string
	Manifest *shards.Manifest `json:"-"`
	Lag      *int64           `json:"-"`
	// IsWaiting says that a watch has too few records to publish.
	IsWaiting bool
	// OldShards counts those that a sync writes anew or removes.
	OldShards int
	stages.Summary
	// Failure is the error's text, and the flags its type.
	Failure               string
	IsBadInput, IsBadPath bool
	// Passing names the server of a failure that waiting may reconvert.
	Passing string
	cause   error
}

func (o *Outcome) err() error {
	switch {
	case o.cause != nil:
		return o.cause
	case o.IsBadInput:
		return &sources.DataError{Message: o.Failure}
	case o.Passing != "":
		return &kafka.Error{Server: o.Passing, Err: errors.New(strings.TrimPrefix(o.Failure, o.Passing+": ")), IsTransient: true}
	case o.IsBadPath:
		return &shards.Refusal{Message: o.Failure}
	}
	return errors.New(o.Failure)
}

const outcomeFile = "outcome.json"

// An outcomeStore keeps a success, or else the first failure, for the launcher.
type outcomeStore struct {
	output *publish.Output
	// isShared says that the launcher is in another process, and so must be told through storage.
	isShared bool
	mu       sync.Mutex
	outcome  *Outcome
}

// fail may itself fail, and then the launcher has only the runner's words.
func (s *outcomeStore) fail(ctx context.Context, summary stages.Summary, err error) {
	o := Outcome{
		Summary: summary, Failure: err.Error(), cause: err,
		IsBadInput: errors.As(err, new(*sources.DataError)), IsBadPath: errors.As(err, new(*shards.Refusal)),
	}
	if failure, ok := errors.AsType[*kafka.Error](err); ok && failure.IsTransient {
		o.Passing = failure.Server
	}
	_ = s.record(context.WithoutCancel(ctx), o)
}

func (s *outcomeStore) record(ctx context.Context, o Outcome) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcome != nil && o.Status == "" {
		return nil
	}
	s.outcome = &o
	if !s.isShared {
		return nil
	}
	// A step that outlived its build must not bring the build's folder back.
	if _, err := storage.Stat(ctx, s.output.Temp(planFile)); err != nil {
		return err
	}
	var stored Outcome
	if o.Status == "" && storage.ReadJSON(ctx, s.output.Temp(outcomeFile), &stored) == nil && stored.Status != "" {
		return nil
	}
	return storage.WriteJSON(ctx, s.output.Temp(outcomeFile), storage.Replace, o)
}

// read fails with fs.ErrNotExist if no step has recorded anything.
func (s *outcomeStore) read(ctx context.Context) (o Outcome, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcome != nil {
		return *s.outcome, nil
	}
	err = storage.ReadJSON(ctx, s.output.Temp(outcomeFile), &o)
	return o, err
}
