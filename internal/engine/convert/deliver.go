package convert

import (
	"cmp"
	"errors"

	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// Chunks are delivered in the order of the input. A worker that is done before its turn does not wait: it leaves
// its result for whoever delivers the chunk before, and goes on with a spare. Only small results are left so.
const (
	sparesPerThread = 4
	largestLeft     = 1 << 20
)

// A result is what one chunk gave. It borrows nothing.
type result struct {
	piece *openPiece
	turn  int
	// out holds framed records by split.
	out              []parts.Records
	held             int // bytes in out
	dedupKeys        parts.Records
	rejects, dropped rejects.List
	// droppedBy counts by rule.
	droppedBy []int64
	blank     int64
	lines     int64
	endsPiece bool
	err       error
}

func (r *result) capacity() (bytes int) {
	for _, out := range r.out {
		bytes += cap(out.Data)
	}
	return bytes + r.rejects.Size() + r.dropped.Size()
}

func (w *Worker) sum() {
	w.dedupKeys.Sum()
	if w.pool.Form.IsSorted(w.pool.Spec) || w.pool.Layout.Origin {
		return // the sorter takes records one by one, and origins still lack their lines
	}
	for split := range w.out {
		w.out[split].Sum()
	}
}

// finish delivers w's result in its turn, and then those that others have left, or else leaves it for them.
func (j *rangeJob) finish(w *Worker) {
	w.sum()
	if j.leave(w) {
		return
	}
	for r := w.result; r != nil; {
		j.deliver(r)
		next := j.endTurn(r)
		if r != w.result {
			j.pool.spares <- r
		}
		r = next
	}
}

func (j *rangeJob) leave(w *Worker) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.turn == w.turn || w.capacity() > largestLeft {
		return false
	}
	select {
	case spare := <-j.pool.spares:
		j.left[w.turn], w.result = w.result, spare
		return true
	default:
		return false
	}
}

// endTurn returns the next turn's result, if that has been left.
func (j *rangeJob) endTurn(r *result) *result {
	if r.endsPiece {
		r.err = r.piece.Close()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	r.err = r.piece.locate(r.err)
	r.piece.lines += r.lines
	if r.piece.Opened != nil {
		j.tally.noteGuesses(r.piece)
	}
	if r.endsPiece {
		j.tally.Seam.Next = r.piece.Seam().Next
	}
	j.tally.Lines, j.err = r.piece.lines, cmp.Or(j.err, sources.Explain(r.piece.File, r.err))
	j.turn++
	j.nextTurn.Broadcast()
	next := j.left[j.turn]
	delete(j.left, j.turn)
	return next
}

// deliver waits for r's turn, hands over what it holds, and reports whether the range goes on.
func (j *rangeJob) deliver(r *result) bool {
	j.mu.Lock()
	for j.turn != r.turn {
		j.nextTurn.Wait()
	}
	err := j.err
	j.mu.Unlock()
	// The turn guards the tally's counts and the output.
	for split, records := range r.out {
		if err == nil && records.Count > 0 {
			if j.pool.Layout.Origin {
				rows.AddLines(records.Data, r.piece.lines)
				records.Sum()
			}
			err = panics.Catch(func() error { return j.output.Records(split, records) })
			if errors.As(err, new(*panics.Error)) {
				err = sources.Explain(r.piece.File, err)
			}
			j.tally.Records = Grown(j.tally.Records, split)
			j.tally.Records[split] += records.Count
			j.pool.Records.Add(records.Count)
		}
		r.out[split] = parts.Records{Data: records.Data[:0]}
	}
	config := &j.pool.config
	if err == nil {
		err = j.deliverDropped(r)
	}
	if err == nil && r.dedupKeys.Count > 0 {
		err = j.output.DedupKeys(r.dedupKeys)
	}
	if err == nil && r.rejects.Len() > 0 {
		err = j.deliverRejects(r)
	}
	if err == nil && config.Limit > 0 && j.tally.Total() >= config.Limit {
		err = errEnough
	}
	if r.blank > 0 && r.piece.Partition != nil {
		j.tally.Tombstones += r.blank
	} else {
		j.tally.BlankRows += r.blank
	}
	for _, list := range []*rejects.List{&r.rejects, &r.dropped} {
		if list.Size() > largestLeft {
			*list = rejects.List{}
		}
		list.Truncate(0)
	}
	r.blank, r.held, r.droppedBy, r.dedupKeys = 0, 0, r.droppedBy[:0], parts.Records{Data: r.dedupKeys.Data[:0]}
	return j.fail(err)
}

func (j *rangeJob) deliverDropped(r *result) error {
	j.tally.Dropped = added(j.tally.Dropped, r.droppedBy)
	r.dropped.LinesBefore = r.piece.lines
	if r.dropped.Len() == 0 {
		return nil
	}
	return j.output.Dropped(&r.dropped)
}

func (j *rangeJob) deliverRejects(r *result) error {
	most := j.pool.config.MaxRejects
	isEnough := most >= 0 && j.tally.Rejected+int64(r.rejects.Len()) > most
	if isEnough {
		r.rejects.Truncate(int(most + 1 - j.tally.Rejected))
	}
	r.rejects.LinesBefore = r.piece.lines
	r.rejects.Count(j.tally.NoteRejects)
	if err := j.output.Rejects(&r.rejects); err != nil || !isEnough {
		return err
	}
	return errEnough
}

// locate gives a panic its place in the file. The chunks before the one that met it have been counted.
func (p *openPiece) locate(err error) error {
	if !errors.As(err, new(*panics.Error)) {
		return err
	}
	fault, ok := errors.AsType[*feed.Fault](err)
	if !ok {
		fault = &feed.Fault{Err: err}
	}
	switch at := &fault.Place; {
	case at.Unit == feed.Line && p.Start > 0:
		*at = feed.Place{Unit: feed.Offset, N: at.Key} // only the range before this one knows the line
	case at.Unit == feed.Line:
		at.N += p.lines
	case at.Unit == feed.WholeFile && p.Start > 0:
		*at = feed.Place{Unit: feed.Offset, N: p.Start}
	case at.Unit == feed.WholeFile && p.lines > 0:
		*at = feed.Place{Unit: feed.Line, N: p.lines + 1}
	}
	return fault
}
