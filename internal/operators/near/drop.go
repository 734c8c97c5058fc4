package near

import (
	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
)

// A dropper applies the verdicts, and keeps the signatures for later appends.
type dropper struct {
	*near
	context  *operator.Context
	judge    *operator.Judge
	excerpts excerpter
	// displacing is the column displaces, and hasLost marks the batch's duplicates.
	displacing *batch.Column
	hasLost    []bool
	buffer     []byte
}

func (n *near) startDropping(c *operator.Context) (operator.Processor, error) {
	d := &dropper{near: n, context: c, judge: c.NewJudgeOf(operator.DetailedVerdictLayout)}
	d.excerpts.columns, d.displacing = operator.ColumnsOf(n.texts), batch.NewColumn(n.out.Leaf(n.displaces))
	d.judge.Begin, d.judge.Apply = d.begin, d.apply
	if c.Task.Env.Appendable && !c.IsRepeat() {
		d.judge.End = d.storeSignatures
	}
	return d.judge, nil
}

func (d *dropper) begin(r *operator.Records) {
	clear(d.displacing.ResetInts(r.Len))
	r.Columns[d.displaces] = d.displacing
	d.hasLost = append(d.hasLost[:0], make([]bool, r.Len)...)
}

func (d *dropper) apply(r *operator.Records, record int, verdict int64) {
	switch verdict {
	case hasDisplaced:
		d.displacing.Ints[record] = 1
	case isDuplicate:
		d.hasLost[record], d.buffer = true, d.buffer[:0]
		if winner := d.judge.Detail(); len(winner) > 0 {
			d.buffer = append(append(d.excerpts.append(d.buffer, r, record), ','), winner...)
		}
		d.context.DropWith(r, record, Rule, d.buffer)
	default:
		d.context.Count(accounts.ClustersOf(verdict), 1)
	}
}

// storeSignatures stores those of duplicates too, since a later text may resemble only one of them.
func (d *dropper) storeSignatures(r *operator.Records) {
	table := d.context.Task.Table(d.store.Table(), d.store.Layout())
	table.Lock()
	defer table.Unlock()
	for record, hasLost := range d.hasLost {
		e := keystore.Entry{High: r.Ints(d.high)[record], Low: r.Ints(d.low)[record], Mark: keystore.LostEarlier}
		if e.High == 0 && e.Low == 0 {
			continue
		}
		if !hasLost {
			e.Mark = byte(d.ranker.Published(r.Ints(operator.Split)[record]))
		}
		d.buffer = appendPayload(d.buffer[:0], r.Columns[d.signature].Texts.At(record))
		if d.context.Task.Env.KeepsDropped && !hasLost {
			d.buffer = d.context.AppendOrigin(d.buffer, d.site.In, r, record)
		}
		e.Payload = d.buffer
		d.context.Fail(d.store.Add(table, e))
	}
}
