package read

import (
	"cmp"
	"errors"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// Chunks are delivered in the order of the input. A worker that is done before its turn does not wait:
// it leaves its result for whoever delivers the chunk before, and goes on. Only a few results and bytes are left so.
const (
	mostLeftPerThread      = 4
	mostBytesLeftPerThread = 4 << 20
)

// A result is what one chunk gave. It borrows nothing.
type result struct {
	piece *openPiece
	turn  int
	// smallFiles are read in place of a chunk. The piece is then the last of them that was opened.
	smallFiles sources.Range
	// made is nil for a turn without a chunk.
	made               *passes.Delivery
	read, unfit, blank int64
	lines              int64
	endsPiece          bool
	// isEndless says that the range must end here, at a record whose end may never come.
	isEndless bool
	err       error
}

func (r *result) size() int {
	if r.made == nil {
		return 0
	}
	return r.made.Size
}

// finish delivers a result in its turn, and then those that others have left, or else leaves it for them.
func (j *job) finish(r *result) {
	if j.leave(r) {
		return
	}
	for ; r != nil; r = j.endTurn(r) {
		j.deliver(r)
	}
}

func (j *job) leave(r *result) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	threads := j.pool.Threads
	if j.turn == r.turn || len(j.left) >= mostLeftPerThread*threads || j.bytesLeft+r.size() > mostBytesLeftPerThread*threads {
		return false
	}
	j.bytesLeft += r.size()
	j.left[r.turn] = r
	return true
}

// endTurn returns the next turn's result, if that has been left.
func (j *job) endTurn(r *result) *result {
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
	j.tally.Lines = r.piece.lines
	if _, isOfData := errors.AsType[*sources.DataError](r.err); isOfData {
		j.err = cmp.Or(j.err, r.err)
	}
	j.err = cmp.Or(j.err, sources.Explain(r.piece.File, r.err))
	j.turn++
	j.nextTurn.Broadcast()
	next := j.left[j.turn]
	if delete(j.left, j.turn); next != nil {
		j.bytesLeft -= next.size()
	}
	return next
}

// deliver waits for a result's turn, hands over what it holds, and reports whether the range goes on.
func (j *job) deliver(r *result) bool {
	j.mu.Lock()
	for j.turn != r.turn {
		j.nextTurn.Wait()
	}
	err := j.err
	j.mu.Unlock()
	if err == nil && r.made != nil {
		err = j.store(r)
	}
	*r = result{piece: r.piece, turn: r.turn, lines: r.lines, endsPiece: r.endsPiece, err: r.err}
	return j.fail(err)
}

func (j *job) hasTooManyRejects(more int) bool {
	return j.pool.MaxRejects >= 0 && j.rejected+int64(more) > j.pool.MaxRejects
}

func (j *job) store(r *result) error {
	bad := &r.made.Bad
	if j.hasTooManyRejects(bad.Len()) {
		bad.Truncate(int(j.pool.MaxRejects + 1 - j.rejected))
	}
	j.count(r)
	err := panics.Catch(func() error { return j.run.Deliver(r.made, r.piece.lines) })
	switch {
	case errors.As(err, new(*panics.Error)):
		return sources.Explain(r.piece.File, err)
	case err != nil:
		return err
	case j.hasTooManyRejects(0), r.isEndless, j.pool.Limit > 0 && j.tally.Read >= j.pool.Limit && r.err == nil:
		return errEnough
	}
	return nil
}

func (j *job) count(r *result) {
	j.pool.Records.Add(r.made.Records)
	j.rejected += int64(r.made.Bad.Len())
	j.tally.Read += r.read
	j.tally.Unfit += r.unfit
	if name := r.piece.Source; name != "" {
		j.tally.BySource = accounts.Sum(j.tally.BySource, map[string]int64{name: r.read})
	}
	if r.piece.Partition != nil {
		j.tally.Tombstones += r.blank
	} else {
		j.tally.BlankRows += r.blank
	}
	r.made.Bad.Count(func(cause *rejects.Cause, _ int64) {
		if cause.Kind == restLost {
			j.tally.addGuess("damage cost the rest of the file", Files{cause.File, 1})
		}
	})
}

// locate gives a panic its place in the file. The chunks before the one that met it have been counted.
func (p *openPiece) locate(err error) error {
	if _, isPanic := errors.AsType[*panics.Error](err); !isPanic {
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
