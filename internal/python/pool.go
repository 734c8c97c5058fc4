package python

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/python/wire"
)

// DefaultTimeout is how long a function may take to answer, unless the spec says otherwise.
const DefaultTimeout = 10 * time.Minute

// A Pool starts interpreters for one function as threads ask for them.
type Pool struct {
	Code    Code
	Timeout time.Duration
	// Greeting, if set, is sent to each after the code.
	Greeting *wire.Frame

	mu        sync.Mutex
	idle, all []*Interpreter
	isClosed  bool
}

// Acquire returns one for the caller alone, until it is released.
func (p *Pool) Acquire(ctx context.Context) (*Interpreter, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		in := p.idle[last]
		p.idle = p.idle[:last]
		return in, nil
	} else if p.isClosed {
		p.mu.Unlock()
		return nil, context.Canceled
	}
	in, err := start(cmp.Or(p.Timeout, DefaultTimeout))
	if err == nil {
		p.all = append(p.all, in)
	}
	p.mu.Unlock()
	if err == nil {
		err = in.Send(ctx, wire.Of('m', p.Code))
	}
	if err == nil && p.Greeting != nil {
		err = in.Send(ctx, p.Greeting)
	}
	return in, err
}

// Release takes one back. One that has not answered in full is ended.
func (p *Pool) Release(in *Interpreter, hasAnswered bool) {
	if !hasAnswered {
		in.kill()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, in)
}

// Close ends them all, and waits for that.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var ending sync.WaitGroup
	for _, in := range p.all {
		if !slices.Contains(p.idle, in) {
			in.kill()
		}
		ending.Go(in.close)
	}
	ending.Wait()
	p.idle, p.all, p.isClosed = nil, nil, true
}
