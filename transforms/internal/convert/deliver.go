package convert

import (
	"cmp"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/transforms/internal/parts"
)

// A worker whose chunk is done before its turn leaves the yield behind and goes on with
// a spare one. That takes few and small spares, since a wait is lost only where chunks are short.
const (
	sparesPerThread = 4
	largestLeft     = 1 << 20
)

// A yield is what one chunk gave. It borrows nothing.
type yield struct {
	piece *openPiece
	turn  int
	// out holds framed records by split.
	out       []parts.Batch
	rejects   []Reject
	held      int // bytes in out and rejects
	blank     int64
	lines     int64
	endsPiece bool
	err       error
}

func (e *Engine) newYield() *yield {
	return &yield{out: make([]parts.Batch, len(e.Splits))}
}

func (y *yield) capacity() (bytes int) {
	for _, out := range y.out {
		bytes += cap(out.Data)
	}
	return bytes
}

func (w *Worker) sum() {
	if w.engine.spec.Output.Shuffle {
		return // the sorter takes records one by one
	}
	for split := range w.out {
		w.out[split].Sum()
	}
}

// finish delivers w's yield in its turn, and then those that others have left, or else leaves it for them.
func (j *rangeJob) finish(w *Worker) {
	if w.sum(); j.leave(w) {
		return
	}
	for y := w.yield; y != nil; {
		j.deliver(y)
		next := j.endTurn(y)
		if y != w.yield {
			j.engine.spares <- y
		}
		y = next
	}
}

func (j *rangeJob) leave(w *Worker) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.turn == w.turn || w.capacity() > largestLeft {
		return false
	}
	select {
	case spare := <-j.engine.spares:
		j.left[w.turn], w.yield = w.yield, spare
		return true
	default:
		return false
	}
}

// endTurn returns the next turn's yield, if that has been left.
func (j *rangeJob) endTurn(y *yield) *yield {
	if y.endsPiece {
		y.err = y.piece.Close()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if y.piece.lines += y.lines; y.piece.Opened != nil {
		j.tally.noteGuesses(y.piece)
	}
	j.tally.Lines, j.err = y.piece.lines, cmp.Or(j.err, sources.Explain(y.piece.File, y.err))
	j.turn++
	j.nextTurn.Broadcast()
	next := j.left[j.turn]
	delete(j.left, j.turn)
	return next
}

// deliver waits for y's turn, hands over what it holds, and reports whether the range goes on.
func (j *rangeJob) deliver(y *yield) bool {
	j.mu.Lock()
	for j.turn != y.turn {
		j.nextTurn.Wait()
	}
	err := j.err
	j.mu.Unlock()
	// The turn guards the tally's counts and the output.
	for split, records := range y.out {
		if err == nil && records.Count > 0 {
			err = j.output.Records(split, records)
			j.tally.Records[split] += records.Count
			j.engine.Records.Add(records.Count)
		}
		y.out[split] = parts.Batch{Data: records.Data[:0]}
	}
	config := &j.engine.config
	for i := 0; i < len(y.rejects) && err == nil; i++ {
		reject := y.rejects[i]
		if reject.Place.Unit == feed.Line {
			reject.Place.N += y.piece.lines
		}
		j.tally.noteReject(reject)
		if err = j.output.Reject(reject); err == nil && config.MaxRejects >= 0 && j.tally.Rejected > config.MaxRejects {
			err = errEnough
		}
	}
	if err == nil && config.Limit > 0 && j.tally.Total() >= config.Limit {
		err = errEnough
	}
	j.tally.BlankRows += y.blank
	y.rejects, y.blank, y.held = nil, 0, 0
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = cmp.Or(j.err, err, j.ctx.Err())
	return j.err == nil
}
