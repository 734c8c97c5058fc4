package passes

import (
	"cmp"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// A Task is one of a pass that reads a stash or an exchange: some pieces, whose records are stored in turn.
type Task struct {
	Pieces []json.RawMessage
	// Expected is set if the task has all the records. It counts by split those that it is likely to give, where that is known.
	Expected map[string]int64
}

// mostQueued bounds the bytes that threads have made ahead of their turn.
const mostQueued = 48 << 20

// ReadPieces does a whole task, on at most so many threads.
func (r *Run) ReadPieces(pieces []json.RawMessage, threads int) (*Result, error) {
	defer r.Abort()
	q := &queue{run: r, waiting: make([][]*Delivery, len(pieces)), isDone: make([]bool, len(pieces))}
	q.changed.L = &q.mu
	var next atomic.Int64
	var running sync.WaitGroup
	for range min(threads, len(pieces)) {
		running.Go(func() {
			for number := int(next.Add(1)) - 1; number < len(pieces); number = int(next.Add(1)) - 1 {
				if !q.goesOn(panics.Catch(func() error { return r.readPiece(q, number, pieces[number]) })) {
					return
				}
			}
		})
	}
	if running.Wait(); q.err != nil {
		return nil, q.err
	}
	return r.Close()
}

func (r *Run) readPiece(q *queue, number int, piece json.RawMessage) error {
	var stashed StashTask
	if r.Pass.From != nil {
		if err := json.Unmarshal(piece, &stashed); err != nil {
			return err
		}
	}
	t, err := r.newThread(r.Pass.linksIn(stashed.Round), stashed, func(t *Thread) error { return q.put(number, t.Take(), false) })
	if err != nil {
		return err
	}
	defer t.Chain.Abort()
	if t.MostHeld = batch.MostHeld; r.Pass.From != nil {
		err = r.Pass.From.Read(r.Task, stashed.Task, r.Pass.Inputs, t)
	} else {
		err = r.Pass.Exchange().Read(t.Chain.First(), piece)
	}
	if err != nil {
		return err
	}
	return cmp.Or(t.settle(), t.Close(), q.put(number, t.Take(), true))
}

// A queue delivers what threads make in the order of their pieces. Whoever finds something due delivers it.
type queue struct {
	run *Run

	mu      sync.Mutex
	changed sync.Cond
	// waiting and isDone are by piece, and turn is the first piece that is not wholly delivered.
	waiting      [][]*Delivery
	isDone       []bool
	turn, size   int
	isDelivering bool
	err          error
}

// goesOn ends the task, unless err is nil.
func (q *queue) goesOn(err error) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.err = cmp.Or(q.err, err)
	q.changed.Broadcast()
	return q.err == nil
}

func (q *queue) put(piece int, d *Delivery, isLast bool) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.size > mostQueued && (piece != q.turn || q.isDelivering) && q.err == nil {
		q.changed.Wait()
	}
	q.waiting[piece], q.isDone[piece] = append(q.waiting[piece], d), isLast
	if q.size += d.Size; q.isDelivering {
		return q.err
	}
	q.isDelivering = true
	for due := q.takeDue(); due != nil && q.err == nil; due = q.takeDue() {
		size := due.Size
		q.mu.Unlock()
		err := panics.Catch(func() error { return q.run.Deliver(due, 0) })
		q.mu.Lock()
		q.err, q.size = cmp.Or(q.err, err), q.size-size
		q.changed.Broadcast()
	}
	q.isDelivering = false
	q.changed.Broadcast()
	return q.err
}

func (q *queue) takeDue() *Delivery {
	for ; q.turn < len(q.waiting); q.turn++ {
		if own := q.waiting[q.turn]; len(own) > 0 {
			due := own[0]
			own[0], q.waiting[q.turn] = nil, own[1:]
			return due
		}
		if !q.isDone[q.turn] {
			break
		}
	}
	return nil
}
