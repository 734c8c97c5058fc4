package partition

import (
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/support/display"
)

// weights deal hashes to splits in proportion, in the order of their names.
type weights struct {
	names []string
	// bounds holds the share of hashes up to and including each split.
	bounds []float64
}

func newWeights(byName map[string]float64) (w weights) {
	w.names = slices.Sorted(maps.Keys(byName))
	total := 0.0
	for _, name := range w.names {
		total += byName[name]
		w.bounds = append(w.bounds, total)
	}
	for i := range w.bounds {
		w.bounds[i] /= total
	}
	return w
}

// split returns the index of a hash's split.
func (w weights) split(hash uint64) (index int) {
	share := float64(hash>>11) / (1 << 53)
	for share >= w.bounds[index] {
		index++
	}
	return index
}

// leastShare returns the least that is above 0.
func (w weights) leastShare() float64 {
	least, before := 1.0, 0.0
	for _, bound := range w.bounds {
		if bound > before {
			least, before = min(least, bound-before), bound
		}
	}
	return least
}

func (w weights) ids(splits *operator.SplitNames) (ids []int64) {
	for _, name := range w.names {
		ids = append(ids, splits.Add(name))
	}
	return ids
}

func (p *partition) byWeights() operator.Phase {
	w := newWeights(p.settings.Weights)
	start := func(c *operator.Context) (operator.Processor, error) {
		ids := w.ids(c.Task.Env.Splits)
		return operator.ProcessorFunc(func(r *operator.Records) error {
			splits := r.Ints(operator.Split)
			for record, hash := range r.Ints(p.hash) {
				if splits[record] == operator.Train {
					splits[record] = ids[w.split(uint64(hash))]
				}
			}
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{Reads: []operator.Column{operator.Split, p.hash}, Divides: true, Start: start}
}

// hashing says what a record's key is: some columns, or else the Example of some fields.
type hashing struct {
	*partition
	columns []operator.Column
	example []operator.Field
}

// newHashing goes by the key of a later group, if by is not given, so that no group is torn apart.
// Windows that overlap go by the key of the group that they came from.
func (p *partition) newHashing(later *operator.Later) *hashing {
	site := p.site
	h := &hashing{partition: p, columns: p.by}
	switch key := operator.ColumnsOf(later.Key); {
	case len(key) == 0 && p.by == nil && (site.In.Origin.Overlaps || site.In.Origin.IsMixed):
		if h.columns = operator.ColumnsOf(site.In.Origin.Key); len(h.columns) == 0 || site.In.Origin.IsMixed {
			site.Problem("", "the windows overlap, so dealing them one by one would put the same elements in two splits; "+
				"give by, such as the id of their record, or put the partition before the windows")
		}
	case len(key) == 0:
	case p.by == nil:
		h.columns = key
		if i := slices.IndexFunc(later.Key, func(f operator.Field) bool { return !p.hasScalar(f.Column) }); i >= 0 {
			site.Problem("", "it would tear apart the groups by %s, which is not there yet; give by, or put the partition after that is made",
				display.Quote(later.Key[i].Key))
			h.columns = nil
		}
	case site.Number == 0 && site.Spec.Group != nil && !slices.Equal(p.settings.By, site.Spec.Group.By):
		site.Problem("by", "with group, a partition goes by group.by, so that no group is torn apart; leave this out")
	}
	if h.columns == nil {
		h.example = site.WholeRecord(later)
	}
	return h
}

func (p *partition) hasScalar(c operator.Column) bool {
	return int(c) < p.site.In.Columns() && len(p.site.In.Leaf(c).Shape) == 0
}

// A keyHasher is one thread's means to hash keys. The result is part of the format: see docs/splits.md.
type keyHasher struct {
	*hashing
	examples *operator.Examples
	values   record.KeyHasher
	key      []*batch.Column
	hashes   []uint64
}

func (h *hashing) newHasher() *keyHasher {
	return &keyHasher{hashing: h, examples: operator.NewExamples(h.site.Spec, h.example)}
}

func (h *hashing) reads() []operator.Column {
	return slices.Concat(h.columns, operator.ColumnsOf(h.example))
}

func (h *keyHasher) hashesOf(r *operator.Records) []uint64 {
	h.hashes = h.hashes[:0]
	if h.columns != nil {
		h.key = r.Pick(h.key, h.columns)
		h.hashes = h.values.AppendHashes(h.hashes, h.key, r.Len)
		return h.hashes
	}
	h.examples.Take(r)
	for record := range r.Len {
		h.hashes = append(h.hashes, xxhash.Sum64(h.examples.At(record)))
	}
	h.examples.Release()
	return h.hashes
}

func (h *hashing) phase() operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		hasher, column := h.newHasher(), batch.NewColumn(h.out.Leaf(h.hash))
		return operator.ProcessorFunc(func(r *operator.Records) error {
			hashes := column.ResetInts(r.Len)
			for record, hash := range hasher.hashesOf(r) {
				hashes[record] = int64(hash)
			}
			r.Columns[h.hash] = column
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{Reads: h.reads(), Makes: []operator.Column{h.hash}, IsPure: true, Start: start}
}
