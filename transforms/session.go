package transforms

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

// A session is what the steps of one build share within one process. Nothing in
// it is needed for a right result: steps in other processes meet only in storage.
type session struct {
	*job
	output *publish.Output
	engine *convert.Engine
	// ctx is the launcher's, where that is in this process. Runners do not pass on its cancellation.
	ctx context.Context
	// plan is the launcher's, on the direct runner.
	plan *plan

	// lastWanted is the last range that can still matter, once one has failed.
	lastWanted          atomic.Int64
	written, totalBytes atomic.Int64
	writing             atomic.Bool

	mu      sync.Mutex
	outcome *outcome
	// rejected and lastDone cover the ranges that this process has finished.
	rejected int64
	lastDone int
	// users counts a worker process's steps under way, and stopBeat ends their heartbeat.
	users    int
	stopBeat context.CancelFunc
}

// sessions holds this process's sessions by run.
var sessions struct {
	sync.Mutex
	byRun map[string]*session
}

func (j *job) newSession(output *publish.Output) (*session, error) {
	engine, err := j.newEngine()
	s := &session{job: j, output: output, engine: engine}
	s.lastWanted.Store(math.MaxInt64)
	return s, err
}

func (s *session) register() {
	if sessions.byRun == nil {
		sessions.byRun = map[string]*session{}
	}
	sessions.byRun[s.output.Run] = s
}

// startSession starts the launcher's session, which lasts until stop.
func (j *job) startSession(ctx context.Context, p *prepared) (s *session, stop func(), err error) {
	if s, err = j.newSession(p.output); err != nil {
		return nil, nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	if s.ctx = ctx; j.Options.Runner == localRunner {
		s.plan = &p.plan
	}
	for _, planned := range p.plan.Ranges {
		s.totalBytes.Add(inputBytes(planned.Pieces))
	}
	sessions.Lock()
	s.register()
	sessions.Unlock()
	background, end := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { s.renewLease(background, abort) })
	running.Go(func() { s.reportProgress(background) })
	return s, func() {
		end()
		running.Wait()
		sessions.Lock()
		defer sessions.Unlock()
		delete(sessions.byRun, p.output.Run)
	}, nil
}

// join returns the session for a step and the context for its work. The step calls leave when done.
func (j *job) join(ctx context.Context, output *publish.Output) (s *session, _ context.Context, leave func(), err error) {
	sessions.Lock()
	defer sessions.Unlock()
	if s = sessions.byRun[output.Run]; s == nil {
		if s, err = j.newSession(output); err != nil {
			return nil, nil, nil, err
		}
		s.register()
	}
	if s.ctx != nil {
		return s, s.ctx, func() {}, nil
	}
	if s.users++; s.users == 1 {
		beat, stopBeat := context.WithCancel(context.WithoutCancel(ctx))
		s.stopBeat = stopBeat
		go s.watchForStop(beat)
		if j.Options.Detached {
			go s.renewLease(beat, func(error) {}) // the commit finds a lost lease
		}
	}
	return s, ctx, func() {
		sessions.Lock()
		defer sessions.Unlock()
		if s.users--; s.users == 0 {
			s.stopBeat()
			delete(sessions.byRun, output.Run)
		}
	}, nil
}

// every calls do at once and then at each interval, until the context ends.
func every(ctx context.Context, interval time.Duration, do func()) {
	for ticks := time.Tick(interval); ctx.Err() == nil; {
		do()
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

func (s *session) renewLease(ctx context.Context, lost func(error)) {
	lease, isFresh := s.output.Lease, s.ctx != nil
	if lease == nil {
		return
	}
	every(ctx, lease.RenewalInterval(), func() {
		// Any other failure has more tries before the term ends.
		if !isFresh && errors.Is(lease.Renew(ctx), storage.ErrLeaseLost) {
			lost(storage.ErrLeaseLost)
		}
		isFresh = false
	})
}
