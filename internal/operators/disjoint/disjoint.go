// Package disjoint finds the values that expect.disjoint forbids: those that are in two splits. It changes no record.
package disjoint

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// Kind takes no settings: they are in the spec's expect.
var Kind = operator.Kind{Name: "disjoint", New: newDisjoint}

// valuesLayout has the halves of a value's hash, its split, whether its record is new, the number of its feature, and the value in words.
var valuesLayout = spill.Ints(5, 3).WithText().OfHashes()

const (
	table      = "disjoint values"
	leaksShown = 5
	// mostRemembered bounds the values that a thread knows to have sorted already.
	mostRemembered = 1 << 16
)

type disjoint struct {
	in     *operator.Schema
	fields []operator.Field
}

func newDisjoint(site *operator.Site) operator.Operator {
	d := &disjoint{in: site.In}
	for _, f := range site.In.Stored().Fields {
		if site.Spec.Expect != nil && slices.Contains(site.Spec.Expect.Disjoint, f.Key) && len(f.Shape) == 0 {
			d.fields = append(d.fields, f)
		}
	}
	if d.fields == nil {
		return nil
	}
	return d
}

func (d *disjoint) Output() *operator.Schema { return d.in }

func (d *disjoint) Plan(*operator.Later) operator.Plan {
	earlier := func(r *operator.Round) ([]keystore.Source, error) {
		if r.State.Total() == 0 {
			return nil, nil
		}
		return keystore.Shards(r.Earlier), nil
	}
	divide := func(r *operator.Round) ([]parts.Slice, error) { return r.Slices(r.TakeTable(table)), nil }
	phase := operator.Phase{Reads: append(operator.ColumnsOf(d.fields), operator.Split), Start: d.start}
	phase.Then = slices.Concat(
		[]operator.Stage{operator.NewStage("SortValues", earlier, d.addEarlier, nil)},
		operator.Merging("Values", table, valuesLayout),
		[]operator.Stage{operator.NewStage("FindLeaks", divide, d.findLeaks, collectLeaks)},
	)
	return operator.Plan{Phases: []operator.Phase{phase}}
}

// A lister adds values to the table.
type lister struct {
	table *operator.Table
	// leaves has one for each field, with the names of a learned label.
	leaves     []schema.Leaf
	isNew      int64
	seen       map[[3]int64]bool
	key, words []byte
}

func (d *disjoint) newLister(t *operator.Task, isNew bool) (*lister, error) {
	l := &lister{table: t.Table(table, valuesLayout), seen: map[[3]int64]bool{}}
	if isNew {
		l.isNew = 1
	}
	for _, f := range d.fields {
		leaf, err := f.LeafWithNames(t.Ctx, t.Notes)
		if err != nil {
			return nil, err
		}
		l.leaves = append(l.leaves, leaf)
	}
	return l, nil
}

func (l *lister) add(feature int, column *batch.Column, record int, split int64) error {
	if column.Absent[record] {
		return nil
	}
	l.key = appendStored(l.key[:0], column, record)
	hash := xxh3.Hash128Seed(l.key, uint64(feature))
	entry := [3]int64{int64(hash.Hi), int64(hash.Lo), split}
	if l.seen[entry] {
		return nil
	}
	if len(l.seen) == mostRemembered {
		clear(l.seen)
	}
	l.seen[entry] = true
	l.words = appendWords(l.words[:0], l.leaves[feature], column, record)
	l.table.Lock()
	defer l.table.Unlock()
	return l.table.AddWithText(l.words, entry[0], entry[1], split, l.isNew, int64(feature))
}

// appendStored appends bytes that are equal for values which are stored alike.
func appendStored(dst []byte, column *batch.Column, record int) []byte {
	switch column.Kind {
	case batch.Text:
		return append(dst, column.Texts.At(record)...)
	case batch.Float:
		return strconv.AppendFloat(dst, values.Narrow(column.Floats[record], column.Width)+0, 'b', -1, 64) // -0 is 0
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(column.Ints[record]))
}

func appendWords(dst []byte, leaf schema.Leaf, column *batch.Column, record int) []byte {
	switch names := leaf.Feature.Names; {
	case column.Kind == batch.Text:
		text := column.Texts.At(record)
		return append(dst, text[:min(len(text), display.ExcerptLimit)]...)
	case column.Kind == batch.Float:
		return strconv.AppendFloat(dst, values.Narrow(column.Floats[record], column.Width), 'g', -1, max(int(column.Width), 32))
	case uint64(column.Ints[record]) < uint64(len(names)):
		return append(dst, names[column.Ints[record]]...)
	case leaf.DType == schema.Uint64:
		return strconv.AppendUint(dst, uint64(column.Ints[record]), 10)
	}
	return strconv.AppendInt(dst, column.Ints[record], 10)
}

func (d *disjoint) start(c *operator.Context) (operator.Processor, error) {
	if c.IsRepeat() {
		return operator.ProcessorFunc(c.Emit), nil
	}
	l, err := d.newLister(c.Task, true)
	return operator.ProcessorFunc(func(r *operator.Records) error {
		for feature, f := range d.fields {
			for record, split := range r.Ints(operator.Split) {
				c.Fail(l.add(feature, r.Columns[f.Column], record, split))
			}
		}
		return c.Emit(r)
	}), err
}

func (d *disjoint) addEarlier(t *operator.Task, source keystore.Source) (operator.None, error) {
	l, err := d.newLister(t, false)
	if err != nil {
		return operator.None{}, err
	}
	split := operator.SplitID(source.Shard.Split)
	return operator.None{}, source.EachRecord(t.Ctx, operator.LeavesOf(d.fields), func(b *batch.Batch) error {
		for feature := range b.Columns {
			if err := l.add(feature, &b.Columns[feature], 0, split); err != nil {
				return err
			}
		}
		return nil
	})
}

// findLeaks finds the values that a new record has in one split, and any record in another.
func (d *disjoint) findLeaks(t *operator.Task, slice parts.Slice) (map[string]operator.Leak, error) {
	leaks := map[string]operator.Leak{}
	c := spill.NewCursor(t.Ctx, valuesLayout, slice)
	var splits []int64
	var words []byte
	for c.Valid() {
		high, low, key := c.Int(0), c.Int(1), d.fields[c.Int(4)].Key
		splits, words = splits[:0], append(words[:0], c.Text(5)...)
		isNew := false
		for ; c.Valid() && c.Int(0) == high && c.Int(1) == low; c.Next() {
			splits = slices.Compact(append(splits, c.Int(2)))
			isNew = isNew || c.Int(3) == 1
		}
		if len(splits) < 2 || !isNew {
			continue
		}
		leak := leaks[key]
		if leak.Values++; len(leak.Examples) < leaksShown {
			leak.Examples = append(leak.Examples, wordLeak(words, splits, t.Env.Splits))
		}
		leaks[key] = leak
	}
	return leaks, c.Close()
}

func wordLeak(value []byte, splits []int64, known *operator.SplitNames) string {
	var names []string
	for _, split := range splits {
		names = append(names, known.Of(split))
	}
	slices.Sort(names)
	return display.Quote(value) + " is in " + strings.Join(names, " and ")
}

func collectLeaks(r *operator.Round, results []map[string]operator.Leak) error {
	all := map[string]operator.Leak{}
	for _, leaks := range results {
		for key, leak := range leaks {
			examples := append(all[key].Examples, leak.Examples...)
			all[key] = operator.Leak{Values: all[key].Values + leak.Values, Examples: examples[:min(len(examples), leaksShown)]}
		}
	}
	r.State.Leaks = all
	return nil
}
