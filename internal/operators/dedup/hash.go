package dedup

import (
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/support/display"
)

// hashing says what makes two records equal.
type hashing struct {
	*dedup
	// Without by, the hash is of the Example of these fields, and then of the exact values in some columns.
	example []operator.Field
	exact   []operator.Column
}

func (d *dedup) newHashing(later *operator.Later) *hashing {
	h := &hashing{dedup: d}
	if d.by != nil {
		return h
	}
	for _, f := range d.site.In.Fields {
		if !f.Node.Unstored {
			h.example = append(h.example, f)
		}
		// An Example narrows floats, and a later step sees all their digits.
		if later.Reads(f) && (f.Node.Unstored || f.DType.IsFloat()) {
			h.exact = append(h.exact, f.Column)
		}
	}
	return h
}

func (h *hashing) phase() operator.Phase {
	reads := slices.Concat(operator.ColumnsOf(h.by), operator.ColumnsOf(h.example), h.exact)
	return operator.Phase{Reads: reads, Makes: []operator.Column{h.high, h.low}, IsPure: true, Start: h.start}
}

// blank stands for both halves of the hash of a key that equals no other.
const blank = 0

func (h *hashing) start(c *operator.Context) (operator.Processor, error) {
	hashes := batch.New(h.out.Leaves([]operator.Column{h.high, h.low}))
	examples := operator.NewExamples(h.site.Spec, h.example)
	keyColumns := slices.Concat(operator.ColumnsOf(h.by), h.exact)
	var hasher batch.KeyHasher
	var key []*batch.Column
	return operator.ProcessorFunc(func(r *operator.Records) error {
		high, low := hashes.Columns[0].ResetInts(r.Len), hashes.Columns[1].ResetInts(r.Len)
		key = r.Pick(key, keyColumns)
		if h.by == nil {
			examples.Take(r)
		}
		for record := range r.Len {
			switch {
			case h.by == nil:
				high[record], low[record] = hasher.Hash(examples.At(record), key, record)
			case isAnyBlank(key, record):
				high[record], low[record] = blank, blank
			default:
				high[record], low[record] = hasher.Hash(nil, key, record)
			}
		}
		examples.Release()
		r.Put([]operator.Column{h.high, h.low}, hashes)
		return c.Emit(r)
	}), nil
}

func isAnyBlank(key []*batch.Column, record int) bool {
	for _, column := range key {
		if column.IsBlank(record) {
			return true
		}
	}
	return false
}

// exactFact names that of a dataset whose stored keys cover exact values. Those of the first release cover only the Example.
func (h *hashing) exactFact() string { return h.site.ID() + " compares exact values" }

func (h *hashing) noteForm(r *operator.Report) {
	if h.exact != nil {
		r.Facts[h.exactFact()] = "true"
	}
}

func (h *hashing) checkEarlier(p *operator.Preparation) error {
	if h.exact == nil || h.store.Files(p.Earlier) == nil || p.Earlier.Facts[h.exactFact()] != "" {
		return nil
	}
	return &operator.Refusal{Message: fmt.Sprintf(
		"%s: cannot append: the dataset's keys for dedup do not tell records apart by the exact value of %s; build it anew with --append --overwrite",
		display.Escape(p.Earlier.Dir), display.Quote(h.site.In.Leaf(h.exact[0]).Key))}
}
