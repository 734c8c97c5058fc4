package convert

import (
	"errors"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// A ledger holds a batch's records as they came, since steps find out only later which are
// bad or dropped. Those that never reached the batch wait here too, so that all are listed in order.
type ledger struct {
	// raws has one for each record of the batch.
	raws []raw
	lost []lostRecord

	texts batch.Lists[byte]
	tapes values.Tape
	block *feed.Block
}

// A raw is the index of a text, the mark of a tape, or a row of the block.
type raw struct {
	source uint8
	index  int
}

const (
	inTexts = iota
	inTapes
	inBlock
)

// A loss is the cause of a bad record, or else the number of the rule that dropped it.
type loss struct {
	cause error
	rule  int
}

type lostRecord struct {
	// before is the number of the batch's next record.
	before int
	at     feed.Place
	raw    raw
	loss
}

func (l *ledger) keep(g *steps.Given) raw {
	if g.Tape != nil {
		return raw{inTapes, l.tapes.Keep(g.Tape)}
	}
	l.texts.Add(g.Raw())
	return raw{inTexts, len(l.texts.Ends) - 1}
}

func (l *ledger) text(r raw) []byte {
	switch {
	case l == nil:
		return nil
	case r.source == inTapes:
		return l.tapes.Source(r.index)
	case r.source == inBlock:
		return l.block.Raw(r.index)
	}
	return l.texts.At(r.index)
}

func (l *ledger) lose(before int, at feed.Place, r raw, why loss) {
	l.lost = append(l.lost, lostRecord{before, at, r, why})
}

func (l *ledger) isFull() bool { return len(l.lost) >= 256 || len(l.texts.Values) >= 4*record.MostHeld }

func (w *Worker) takeForSteps(at feed.Place, g *steps.Given) bool {
	why := loss{rule: -1}
	if w.runner.TriesRulesFirst() {
		why.rule = w.runner.DroppedBy(g)
	}
	if why.rule < 0 {
		why.cause = g.AddTo(w.converter)
	}
	if whole, ok := errors.AsType[steps.FileError](why.cause); ok {
		w.err = whole.Err
		return false
	}
	switch {
	case why.cause != nil:
		w.ledger.lose(len(w.places), at, w.ledger.keep(g), w.dropOrReject(g, why.cause))
	case why.rule >= 0:
		w.ledger.lose(len(w.places), at, w.ledger.keep(g), why)
	default:
		w.places, w.ledger.raws = append(w.places, at), append(w.ledger.raws, w.ledger.keep(g))
	}
	return w.flushIfFull()
}

// dropOrReject makes a bad record a dropped one, if a rule drops it that does not need what is bad.
func (w *Worker) dropOrReject(g *steps.Given, cause error) loss {
	if rule := w.runner.DroppedBy(g); rule >= 0 {
		return loss{rule: rule}
	}
	return loss{cause: cause}
}

// rowsForSteps leaves nothing in the batch, since the block is only borrowed.
func (w *Worker) rowsForSteps(block *feed.Block, first, end int) bool {
	for row := first; row < end && w.runner.TriesRulesFirst(); row++ {
		if more := w.take(block.Place(row), &steps.Given{Block: block, Row: row}); !more || row == end-1 {
			return more
		}
	}
	w.ledger.block = block
	for row := first; row < end; {
		w.place = block.Place(row)
		stop, faults, err := w.converter.AddRows(&block.Columns, row, min(end, row+w.room()))
		if err != nil {
			w.err = err
			return false
		}
		for ; row < stop; row++ {
			if len(faults) == 0 || faults[0].Row != row {
				w.places, w.ledger.raws = append(w.places, block.Place(row)), append(w.ledger.raws, raw{inBlock, row})
				continue
			}
			w.ledger.lose(len(w.places), block.Place(row), raw{inBlock, row}, w.dropOrReject(&steps.Given{Block: block, Row: row}, faults[0].Err))
			faults = faults[1:]
		}
		if !w.flush() {
			return false
		}
	}
	return true
}

// settle counts and lists what the ledger and the steps have lost, in the order of the input.
func (w *Worker) settle() (more bool) {
	l, late := w.ledger, w.runner.Losses
	var early []lostRecord
	if l != nil {
		early = l.lost
	}
	for more = true; more && len(early)+len(late) > 0; {
		if len(late) == 0 || len(early) > 0 && early[0].before <= late[0].Record {
			more, early = w.list(&early[0]), early[1:]
			continue
		}
		lost := lostRecord{at: w.places[late[0].Record], loss: loss{rule: late[0].Rule}}
		if l != nil {
			lost.raw = l.raws[late[0].Record]
		}
		if late[0].Fault != nil {
			lost.cause = late[0].Fault
		}
		more, late = w.list(&lost), late[1:]
	}
	if l != nil {
		l.raws, l.lost = l.raws[:0], l.lost[:0]
		l.texts.Truncate(0)
		l.tapes.Reset()
	}
	return more
}

func (w *Worker) list(lost *lostRecord) (more bool) {
	if lost.cause != nil {
		return w.reject(lost.at, w.ledger.text(lost.raw), lost.cause)
	}
	w.droppedBy = Grown(w.droppedBy, lost.rule)
	w.droppedBy[lost.rule]++
	if w.pool.config.KeepDropped {
		cause := w.cause(lost.at)
		cause.Kind, cause.Message = rejects.Dropped, w.pool.Spec.Keep[lost.rule].Name
		w.dropped.Add(cause, lost.at.N, "", w.ledger.text(lost.raw))
	}
	return true
}
