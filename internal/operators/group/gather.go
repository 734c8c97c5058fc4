package group

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/window"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/support/memory"
)

// A gatherer finds the groups in sorted rows, and the stretches of them that become records.
// It copies rows only for a group that goes on in the next batch, and then only those that a record may still need.
type gatherer struct {
	*group
	context *operator.Context
	maker   *maker
	keys    *keyList
	// previous has the keys of the last row. Its split is 0 before the first.
	previous struct{ high, low, split, order int64 }
	current  openGroup
	// pending holds the current group's rows from number base on, and always one at least once it has any.
	pending *batch.Batch
	hasher  batch.KeyHasher
}

type openGroup struct {
	// before counts the rows of the key's earlier groups, and seen its own so far.
	before, seen, base int
	windows            window.Cursor
	// covered counts the rows that are in a window, and windowEnd those up to the end of the last.
	covered, windowEnd int
	// once has the hashes of the first row's values for that key, where the whole group must agree with them.
	once []int64
	// fault is set once the whole group is known to be bad.
	fault *record.Error
}

// rows are some of the current group's in a batch. The one at start has the number base.
type rows struct {
	*batch.Batch
	start, end, base int
}

func (r rows) at(number int) int { return r.start + number - r.base }

func (g *group) newGatherer(c *operator.Context, s sorting, own task) (*gatherer, error) {
	m, err := g.newMaker(c, s, own.Totals)
	return &gatherer{group: g, context: c, maker: m, keys: g.newKeyList(c, own.IsAppend), pending: batch.New(s.Leaves)}, err
}

// take takes the next batch.
func (g *gatherer) take(b *batch.Batch) error {
	high, low, splits := b.Columns[highColumn].Ints, b.Columns[lowColumn].Ints, b.Columns[splitColumn].Ints
	p, start := &g.previous, 0
	for row := range b.Len {
		isSameKey := high[row] == p.high && low[row] == p.low && splits[row] == p.split
		if isSameKey && (g.gap == nil || !g.isAfterGap(b, row)) {
			continue
		}
		if err := g.add(b, start, row, true); err != nil {
			return err
		}
		before := g.current.before + g.current.seen
		if !isSameKey {
			before = 0
			p.high, p.low = high[row], low[row]
			p.split = splits[row]
			g.context.Fail(g.keys.add(g.maker, b, row))
		}
		if g.gap != nil {
			p.order = b.Columns[orderColumn].Ints[row]
		}
		start, g.current = row, openGroup{before: before, windows: window.NewCursor(g.settings.Window), once: g.current.once[:0]}
	}
	return g.add(b, start, b.Len, false)
}

func (g *gatherer) isAfterGap(b *batch.Batch, row int) bool {
	before := g.previous.order
	g.previous.order = b.Columns[orderColumn].Ints[row]
	return g.gap.isExceeded(before, g.previous.order)
}

func (g *gatherer) close() error {
	if err := g.add(g.pending, 0, 0, true); err != nil {
		return err
	}
	return g.maker.flush()
}

// add takes more rows of the current group. IsEnd says that they are its last.
func (g *gatherer) add(b *batch.Batch, start, end int, isEnd bool) (err error) {
	c := &g.current
	given := rows{b, start, end, c.seen}
	if c.seen += end - start; c.seen == 0 {
		return nil
	}
	if g.settings.Window.Size == 0 {
		g.link(given, 0, given.base == 0)
		given = g.inspect(given)
	}
	held := given
	if g.pending.Len > 0 || !isEnd {
		g.hold(given)
		held = rows{g.pending, 0, g.pending.Len, c.base}
	}
	switch {
	case g.settings.Window.Size > 0:
		err = g.makeWindows(held, isEnd)
	case isEnd:
		err = g.makeWhole(held)
	}
	if !isEnd {
		g.trim()
	} else if held.Batch == g.pending {
		g.pending.Empty() // before a huge record is serialized
	}
	if err != nil {
		return err
	}
	return g.maker.flushIfFull()
}

// keepsFirstRows reports whether a group's record always begins with its first row.
func (g *gatherer) keepsFirstRows() bool {
	return g.settings.Window.Size == 0 && g.settings.Length.Truncate != "start"
}

// hold adds rows to pending. Where only the first row's keys will be looked at, it holds no others: they may be most of a row.
func (g *gatherer) hold(given rows) {
	pending, before := g.pending, g.pending.Capacity()
	for i := range pending.Columns {
		end := given.end
		if g.keepsFirstRows() && !g.maker.readsEveryRow(i) {
			end = min(end, given.start+1-len(pending.Columns[i].Absent))
		}
		pending.Columns[i].MakeRoom(&given.Columns[i], g.context.Task.Env.MaxRecordSize)
		pending.Columns[i].AppendRange(&given.Columns[i], given.start, end)
	}
	pending.Len += given.end - given.start
	if pending.Capacity() > before {
		memory.Dropped(before)
	}
}

// inspect looks for faults in new rows of a group that makes one record, and returns those of them that it may need.
func (g *gatherer) inspect(given rows) rows {
	c, length := &g.current, g.settings.Length
	if c.fault == nil && g.once != nil {
		c.fault = g.checkOnce(given, &c.once)
	}
	if c.fault == nil && length.Truncate == "error" && c.seen > length.Max {
		c.fault = tooLong(length.Max, c.seen)
	}
	if c.fault != nil {
		g.checkGuards(given, c.fault)
	}
	switch {
	case c.fault != nil && given.base > 0:
		given.end = given.start
	case length.Max > 0 && length.Truncate != "start":
		given.end = max(min(given.end, given.at(length.Max)), given.start)
	}
	return given
}

func tooLong(most, length int) *record.Error {
	return &record.Error{Kind: "shape", Cause: fmt.Sprintf("want at most %s, got %d", display.Count(most, "row"), length)}
}

// checkOnce compares some rows with the hashes of the first, which it fills in if there are none.
func (g *gatherer) checkOnce(given rows, first *[]int64) *record.Error {
	for row := given.start; row < given.end; row++ {
		for i, f := range g.once {
			column := g.maker.columnIn(given.Batch, f.Column)
			hash, _ := g.hasher.Hash(nil, []*batch.Column{column}, row)
			if i == len(*first) {
				*first = append(*first, hash)
			} else if hash != (*first)[i] {
				cause := "once needs it to be the same in all the rows, and a later one has another value"
				return &record.Error{Feature: f.Key, Kind: "shape", Cause: cause, Value: display.Excerpt(column.AppendJSON(nil, row))}
			}
		}
	}
	return nil
}

func (g *gatherer) checkGuards(given rows, fault *record.Error) {
	if g.site.In.Guards == nil || given.start >= given.end {
		return
	}
	view := g.maker.view(given.Batch)
	loss := operator.Loss{Subject: "the group " + display.Excerpt(operator.AppendJSON(nil, g.by, view, given.start)), Fault: fault}
	for row := given.start; row < given.end; row++ {
		g.context.CheckGuards(g.site.In.Guards, view, row, loss)
	}
}

// trim drops the pending rows that no record can have: those before the next, and those that would make it too large.
func (g *gatherer) trim() {
	c, pending := &g.current, g.pending
	needed := c.windows.Start()
	if length := g.settings.Length; length.Truncate == "start" {
		needed = c.seen - length.Max
	}
	first := min(max(needed-c.base, 0), pending.Len-1)
	fitting := first + sort.Search(pending.Len-first, func(i int) bool { return g.maker.fits(pending, first+i, pending.Len) })
	if fitting > first && g.keepsFirstRows() {
		c.fault = cmp.Or(c.fault, g.tooLarge(c.seen))
		g.checkGuards(rows{pending, 0, pending.Len, c.base}, c.fault)
		pending.Truncate(1)
		return
	}
	// Moving the rest is worth its time only once half can go.
	if first = min(fitting, pending.Len-1); first > 0 && first >= pending.Len/2 || first > 0 && !g.maker.fits(pending, first/2, pending.Len) {
		if g.settings.Window.Size > 0 {
			g.noteTooLarge(rows{pending, min(max(needed-c.base, 0), first), first, c.base})
		}
		pending.Keep(batch.Numbers(pending.Len)[first:])
		c.base += first
	}
}

func (g *gatherer) tooLarge(length int) *record.Error {
	limit := display.Bytes(int64(g.context.Task.Env.MaxRecordSize))
	cause := fmt.Sprintf("its %s take more than %s; cut it with window or max_length, or raise --max_record_size", display.Count(length, "row"), limit)
	if most := cmp.Or(g.settings.Window.Size, g.settings.Length.Max); most > 0 {
		cause = fmt.Sprintf("%s of it take more than %s; make the window or max_length smaller, or raise --max_record_size", display.Count(min(most, length), "row"), limit)
	}
	return &record.Error{Kind: "size", Cause: cause}
}

func (g *gatherer) fits(held rows, start, end int) bool {
	return start >= held.base && held.at(end) <= held.end && g.maker.fits(held.Batch, held.at(start), held.at(end))
}

// reject lists the group by its key alone, since which of its rows are at hand depends on where batches end.
func (g *gatherer) reject(held rows, end int, fault *record.Error) {
	g.noteRejected(end)
	g.context.RejectUnmade(&operator.Schema{Fields: g.by, Origin: g.out.Origin}, g.maker.view(held.Batch), held.start, fault)
}

func (g *gatherer) makeWhole(held rows) error {
	c, length := &g.current, g.settings.Length
	start, end := 0, min(c.seen, cmp.Or(length.Max, c.seen))
	if length.Truncate == "start" {
		start, end = c.seen-end, c.seen
	}
	// The messages are worded only now, so that they do not depend on where batches end.
	switch {
	case length.Truncate == "error" && c.seen > length.Max:
		c.fault = tooLong(length.Max, c.seen)
	case c.fault != nil && c.fault.Feature != "":
	case c.fault != nil || !g.fits(held, start, end):
		c.fault = g.tooLarge(c.seen)
	}
	if c.fault != nil {
		g.checkGuards(held, c.fault)
		g.context.Count(rowsRejected, c.seen)
		g.reject(held, end, c.fault)
		return g.context.Err()
	}
	g.context.Count(rowsCut, c.seen-(end-start))
	g.make(held, start, end, c.seen)
	return nil
}

// make makes a record of the rows from number start up to end. Place tells it from the group's other records.
func (g *gatherer) make(held rows, start, end, place int) {
	g.maker.add(held, start, end, g.current.before+place, end == g.current.seen)
	if g.heirs != nil {
		high, low := g.number(end)
		g.maker.owned[g.lineage.High].AddInt(high)
		g.maker.owned[g.lineage.Low].AddInt(low)
	}
}

// makeWindows holds back a window that ends with the latest row, which may turn out to be the group's last.
func (g *gatherer) makeWindows(held rows, isEnd bool) error {
	c, known := &g.current, g.current.seen-1
	if isEnd {
		known = c.seen
	}
	for {
		start, end, ok := c.windows.Next(known, isEnd)
		if !ok {
			break
		}
		fresh := end - max(start, c.windowEnd)
		c.covered, c.windowEnd = c.covered+fresh, end
		inside := rows{held.Batch, max(held.at(start), held.start), held.at(end), start}
		g.link(inside, end, true)
		if fault := g.checkWindow(held, start, end); fault != nil {
			g.checkGuards(inside, fault)
			g.context.Count(rowsRejected, fresh)
			g.reject(held, end, fault)
			continue
		}
		g.make(held, start, end, end)
		if err := g.maker.flushIfFull(); err != nil {
			return err
		}
	}
	if isEnd {
		g.context.Count(rowsUncovered, c.seen-c.covered)
	}
	return nil
}

func (g *gatherer) checkWindow(held rows, start, end int) *record.Error {
	if !g.fits(held, start, end) {
		return g.tooLarge(end - start)
	}
	if g.once == nil {
		return nil
	}
	g.current.once = g.current.once[:0]
	return g.checkOnce(rows{held.Batch, held.at(start), held.at(end), start}, &g.current.once)
}
