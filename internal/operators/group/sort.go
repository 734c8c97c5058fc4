package group

import (
	"encoding/json"
	"io"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// The first columns of the sorted rows. The key of their order follows, if they have one.
const (
	highColumn = iota
	lowColumn
	splitColumn
	orderColumn
)

// sorting is how the rows are stored.
type sorting struct {
	spill.Layout
	// carried are the columns after the keys.
	carried []operator.Column
	// restored are made once the rows are sorted, from their codes or from the key of their order.
	restored []operator.Column
}

func (g *group) sortingFor(live operator.Set) sorting {
	s := sorting{Layout: spill.Ints(orderColumn, orderColumn)}
	if g.order.Column != operator.NoColumn {
		s.Layout = spill.Ints(orderColumn+1, orderColumn+1)
		if g.order.DType.IsBytes() {
			s.Leaves[orderColumn] = batch.Scalar(schema.Bytes)
		}
	}
	s.IsHashed = true
	carried := live.Clone()
	carried.Add(operator.ColumnsOf(slices.Concat(g.by, g.once))...)
	carried.Add(g.watched...)
	carried.Remove(append(g.made().List(), operator.Split, operator.Number)...)
	// The key of an integer order is as good as its values, which saves moving them too.
	if order := g.order; carried.Has(order.Column) && order.Column != operator.NoColumn && batch.NewColumn(order.Leaf).Kind == batch.Int && !order.Optional {
		carried.Remove(order.Column)
		s.restored = append(s.restored, order.Column)
	}
	for _, c := range live.Among(g.coded) {
		carried.Remove(c)
		carried.Add(g.site.In.Coded[c].Codes)
		s.restored = append(s.restored, c)
	}
	s.carried = carried.List()
	s.Leaves = append(s.Leaves, g.site.In.Leaves(s.carried)...)
	return s
}

// hashKeys decides the order of the groups in their shards, so it is part of the format.
func hashKeys(hasher *batch.KeyHasher, high, low []int64, key []*batch.Column) {
	hasher.HashAll(high, low, key)
	for row, hash := range high {
		high[row] = int64(bits.ReverseBytes64(uint64(hash)))
	}
}

func (g *group) table(name string) string { return g.site.ID() + " " + name }

// NewOutlet implements operator.Exchange.
func (g *group) NewOutlet(task *operator.Task, live operator.Set) operator.Outlet {
	s := g.sortingFor(live)
	return &outlet{group: g, sorting: s, rows: task.Table(g.table("rows"), s.Layout)}
}

// An outlet leaves its table for the task to close.
type outlet struct {
	*group
	sorting
	rows   *operator.Table
	spares sync.Pool
}

func (o *outlet) Close() error { return nil }
func (o *outlet) Abort()       {}

func (o *outlet) NewWriter(*operator.Context) operator.Writer { return &writer{outlet: o} }

type writer struct {
	*outlet
	held   *batch.Batch
	hasher batch.KeyHasher
	key    []*batch.Column
}

func (w *writer) Process(r *operator.Records) error {
	if w.held == nil {
		w.held, _ = w.spares.Get().(*batch.Batch)
	}
	if w.held == nil {
		w.held = batch.New(w.Leaves)
	}
	columns := w.held.Columns
	w.key = r.Pick(w.key, operator.ColumnsOf(w.by))
	high, low := columns[highColumn].GrowInts(r.Len), columns[lowColumn].GrowInts(r.Len)
	hashKeys(&w.hasher, high, low, w.key)
	columns[splitColumn].AppendRange(r.Columns[operator.Split], 0, r.Len)
	if w.Keys > orderColumn {
		appendOrder(&columns[orderColumn], r.Columns[w.order.Column])
	}
	for i, c := range w.carried {
		columns[w.Keys+i].Take(r.Columns[c])
	}
	w.held.Len += r.Len
	return nil
}

func (w *writer) Held() int {
	if w.held == nil {
		return 0
	}
	return w.held.SizeBetween(0, w.held.Len)
}

func (w *writer) Take() operator.Flush {
	held := w.held
	w.held = nil
	return func(int64) error {
		if held == nil {
			return nil
		}
		err := w.rows.Add(held)
		held.Empty()
		w.spares.Put(held)
		return err
	}
}

// Stages implements operator.Exchange.
func (g *group) Stages(live operator.Set) []operator.Stage {
	return operator.Merging("Groups", g.table("rows"), g.sortingFor(live).Layout)
}

type task struct {
	Rows parts.Slice
	// Totals has the rows of each whole split, which say how sparse the sample of the statistics may be.
	Totals map[string]int64
	// IsAppend says that keys are to be compared with those of an earlier dataset.
	IsAppend bool
}

// Divide implements operator.Exchange.
func (g *group) Divide(r *operator.Round) (tasks []any, _ error) {
	for _, slice := range r.Slices(r.TakeTable(g.table("rows"))) {
		tasks = append(tasks, task{slice, maps.Clone(r.State.Records), r.Earlier != nil})
	}
	return tasks, nil
}

// Read implements operator.Exchange.
func (g *group) Read(c *operator.Context, body json.RawMessage) error {
	var own task
	if err := json.Unmarshal(body, &own); err != nil {
		return err
	}
	s := g.sortingFor(c.Live())
	gatherer, err := g.newGatherer(c, g.withRestored(s), own)
	if err != nil {
		return err
	}
	merger := spill.NewMerger(c.Task.Ctx, s.Layout, own.Rows)
	defer merger.Close()
	restorer := g.newRestorer(s)
	for {
		rows, err := merger.Next()
		if err == io.EOF {
			return gatherer.close()
		} else if err != nil {
			return err
		}
		if err := restorer.each(rows, gatherer.take); err != nil {
			return err
		}
	}
}
