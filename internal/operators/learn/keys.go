package learn

// A scale by key is learned by sorting each key's numbers together, so that one exact sum serves any number of keys.

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A step learns the scales of so many keys at most, which may have so many bytes in all.
const (
	mostKeys     = 2_000_000
	mostKeyBytes = 256 << 20
)

var (
	// keyedLayout has the halves of a hash of a feature and a key; the number of that feature;
	// the key's size; and the key, followed by some of its numbers at 8 bytes each.
	keyedLayout = spill.Ints(4, 2).WithText().OfHashes()
	// momentsLayout has the number of a feature; a count; the bits of Mean, Std, Min, Max and MeanRounding; and a key.
	momentsLayout = spill.Ints(7, 1).WithText()
)

// findKey notes the feature that one is scaled by.
func (l *learn) findKey(f *feature) {
	name, seen := f.asked.ScaleBy, l.site.In.Seen()
	problem := func(format string, args ...any) {
		cause := fmt.Sprintf(format, args...)
		l.site.Problems.Add(f.asked.Position("scale.by"), "feature %s: scale.by: %s", display.Quote(f.read.Key), cause)
	}
	switch fields := seen.FieldsNamed(name); {
	case fields == nil:
		problem("there is no feature %s%s", display.Quote(name), l.site.Advice(seen, name))
	case len(fields) > 1 || len(fields[0].Shape) > 0:
		problem("the feature %s must be one value, not a list or a group", display.Quote(name))
	case fields[0].Node.Pending != nil && fields[0].Node.Pending.Asked.Quantiles > 0:
		problem("the buckets of %s are not learned yet; scale in a later features step", display.Quote(name))
	case fields[0].DType.IsFloat() || fields[0].DType == schema.Bytes:
		problem("the feature %s must be text, a label, an integer, a bool or a time", display.Quote(name))
	default:
		f.by = fields[0].Column
	}
}

// keyTexts holds a batch's keys as learned.json has them. One that is missing or blank is empty.
type keyTexts struct{ batch.Lists[byte] }

func (t *keyTexts) take(column *batch.Column) {
	t.Truncate(0)
	for record := range column.Absent {
		t.Values = appendKey(t.Values, column, record)
		t.Close()
	}
}

func appendKey(dst []byte, column *batch.Column, record int) []byte {
	switch leaf := &column.Leaf; {
	case column.IsBlank(record):
		return dst
	case column.Kind == batch.Text:
		return append(dst, column.Texts.At(record)...)
	case leaf.Feature.Names != nil:
		return append(dst, leaf.Feature.Names[column.Ints[record]]...)
	case leaf.DType == schema.Bool:
		return strconv.AppendBool(dst, column.Ints[record] != 0)
	case leaf.DType == schema.Uint64:
		return strconv.AppendUint(dst, uint64(column.Ints[record]), 10)
	}
	return strconv.AppendInt(dst, column.Ints[record], 10)
}

// keyedNumbers holds one feature's finite numbers until they are written.
type keyedNumbers struct {
	keys textset.Set
	// owners has the number of each value's key.
	owners []int32
	values []float64
	// texts and numbers are buffers for one batch's keys.
	texts   keyTexts
	numbers []int64
}

func (k *keyedNumbers) add(keys, column *batch.Column) {
	k.texts.take(keys)
	k.numbers = k.keys.AddAll(k.numbers[:0], k.texts.Values, k.texts.Ends, math.MaxInt)
	for record, owner := range k.numbers {
		if column.Absent[record] || len(k.texts.At(record)) == 0 {
			continue
		}
		for _, v := range column.Floats[column.Start(record):column.Start(record+1)] {
			if math.Abs(v) <= math.MaxFloat64 {
				k.owners = append(k.owners, int32(owner))
				k.values = append(k.values, v)
			}
		}
	}
}

// size includes what writing takes.
func (k *keyedNumbers) size() int { return k.keys.Size() + 8*k.keys.Len() + 20*len(k.values) }

// write adds the numbers to a table, each key's together, and forgets them.
func (k *keyedNumbers) write(table *operator.Table, feature int) error {
	const mostRowBytes = 32 << 10
	// next is where each key's next number goes, and so at last where its numbers end.
	next := make([]int, k.keys.Len()+1)
	for _, owner := range k.owners {
		next[owner+1] += 8
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	sorted := make([]byte, 8*len(k.values))
	for i, owner := range k.owners {
		binary.LittleEndian.PutUint64(sorted[next[owner]:], math.Float64bits(k.values[i]))
		next[owner] += 8
	}
	var row []byte
	for owner := range k.keys.Len() {
		key := k.keys.At(owner)
		hash := xxh3.Hash128Seed(key, uint64(feature))
		for some := range slices.Chunk(sorted[batch.Start(next, owner):next[owner]], mostRowBytes) {
			row = append(append(row[:0], key...), some...)
			if err := table.AddWithText(row, int64(hash.Hi), int64(hash.Lo), int64(feature), int64(len(key))); err != nil {
				return err
			}
		}
	}
	*k = keyedNumbers{}
	return nil
}

func (l *learn) divideKeyed(r *operator.Round) ([]parts.Slice, error) {
	return r.Slices(r.TakeTable(l.table("keyed"))), nil
}

// sumKeys finds the moments of some keys. It leaves out those whose numbers never varied.
func (l *learn) sumKeys(t *operator.Task, slice parts.Slice) (_ operator.None, err error) {
	table, sum := t.Table(l.table("moments"), momentsLayout), new(stats.ExactSum)
	c := spill.NewCursor(t.Ctx, keyedLayout, slice)
	var key []byte
	var numbers batch.Column
	varied := 0
	for c.Valid() && err == nil {
		high, low, feature := c.Int(0), c.Int(1), c.Int(2)
		key = append(key[:0], c.Text(4)[:c.Int(3)]...)
		sum.Reset()
		for ; c.Valid() && c.Int(0) == high && c.Int(1) == low; c.Next() {
			numbers.Floats = numbers.Floats[:0]
			for data := range slices.Chunk(c.Text(4)[len(key):], 8) {
				numbers.Floats = append(numbers.Floats, math.Float64frombits(binary.LittleEndian.Uint64(data)))
			}
			sum.Add(&numbers)
		}
		if !sum.Varies() {
			continue
		}
		if varied++; areSurelyTooMany(varied, uint64(high)-slice.First) {
			return operator.None{}, cmp.Or(c.Close(), l.features[feature].tooManyKeys())
		}
		m := momentsOf(sum.Total())
		row := []int64{feature, m.Count}
		for _, v := range m.floats() {
			row = append(row, int64(math.Float64bits(*v)))
		}
		err = table.AddWithText(key, row...)
	}
	return operator.None{}, cmp.Or(err, c.Close())
}

// areSurelyTooMany spares the work on all the others, given so many keys in a stretch of the hashes. Its margin is twenty deviations.
func areSurelyTooMany(keys int, stretch uint64) bool {
	return keys > 10_000 && float64(keys) > 1.25*mostKeys*float64(stretch)/math.MaxUint64
}

func (m *Moments) floats() []*float64 {
	return []*float64{&m.Mean, &m.Std, &m.Min, &m.Max, &m.MeanRounding}
}

// readKeys returns each feature's moments by key.
func (l *learn) readKeys(r *operator.Round) ([]map[string]*Moments, error) {
	all := make([]map[string]*Moments, len(l.features))
	var keys, bytes int
	for _, run := range r.TakeTable(l.table("moments")) {
		c := spill.NewCursor(r.Ctx, momentsLayout, parts.Slice{Runs: []parts.Run{run}})
		for ; c.Valid(); c.Next() {
			feature, key := c.Int(0), c.Text(7)
			keys++
			bytes += len(key)
			if keys > mostKeys || bytes > mostKeyBytes {
				return nil, cmp.Or(c.Close(), l.features[feature].tooManyKeys())
			}
			m := &Moments{Count: c.Int(1)}
			for i, v := range m.floats() {
				*v = math.Float64frombits(uint64(c.Int(2 + i)))
			}
			if all[feature] == nil {
				all[feature] = map[string]*Moments{}
			}
			all[feature][string(key)] = m
		}
		if err := c.Close(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (f *feature) tooManyKeys() error {
	const format = "feature %s: a step learns the scales of at most %s keys, of 256 MiB in all; " +
		"scale by a feature with fewer values than %s"
	message := fmt.Sprintf(format, display.Quote(f.read.Key), display.Number(mostKeys), display.Quote(f.asked.ScaleBy))
	return &sources.DataError{Message: message}
}
