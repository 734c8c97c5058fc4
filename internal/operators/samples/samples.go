// Package samples keeps hashes of a few records of each input, by which an append knows those records when they come again in another file.
//
// A sample is the lowest hashes of a file's records. So it does not depend on their order, their format, or how the file was cut into ranges.
// A record is hashed as it is read, and counts only if no step drops it.
package samples

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/provenance"
)

// Hashing makes the column Content from the features that a source reads, and from the other fields that its records go by.
func Hashing(source string, in *operator.Schema, features, fields []operator.Column) operator.Phase {
	keysBySource := &note[map[string]map[string]bool]{name: featuresNote}
	start := func(c *operator.Context) (operator.Processor, error) {
		keys, err := keysBySource.load(c)
		h := &hashing{context: c, made: batch.NewColumn(batch.Scalar(schema.Int64))}
		for _, column := range features {
			if keys[source][in.Leaf(column).Key] {
				h.columns = append(h.columns, column)
			}
		}
		if keys[source] != nil {
			h.columns = append(h.columns, fields...)
		}
		return h, err
	}
	return operator.Phase{Reads: slices.Concat(features, fields), Makes: []operator.Column{operator.Content}, IsPure: true, Start: start}
}

type hashing struct {
	context *operator.Context
	columns []operator.Column
	picked  []*batch.Column
	made    *batch.Column
}

func (h *hashing) Process(r *operator.Records) error {
	hashes := h.made.ResetInts(r.Len)
	if clear(hashes); r.Source.IsSampled {
		h.picked = r.Pick(h.picked, h.columns)
		batch.AddContentHashes(hashes, h.picked)
	}
	r.Columns[operator.Content] = h.made
	return h.context.Emit(r)
}

// Exempting is for a step that knows a record again by the two halves of a hash, unless both are 0. The samples are then of the other records alone.
func Exempting(env *operator.Env, in *operator.Schema, high, low operator.Column) []operator.Phase {
	if !env.Appendable || in.Origin.Noun != "" {
		return nil
	}
	start := func(c *operator.Context) (operator.Processor, error) {
		return operator.ProcessorFunc(func(r *operator.Records) error {
			hashes, highs, lows := r.Ints(operator.Content), r.Ints(high), r.Ints(low)
			for i := range hashes {
				if highs[i]|lows[i] != 0 && hashes[i] != stats.Unsampled {
					hashes[i] = stats.Exempt
				}
			}
			return c.Emit(r)
		}), nil
	}
	return []operator.Phase{{Reads: []operator.Column{operator.Content, high, low}, IsCheap: true, Start: start}}
}

// Taking notes the samples, and the records that are wanted.
func Taking() operator.Phase {
	wanted := &note[map[int64]bool]{name: wantedNote}
	start := func(c *operator.Context) (operator.Processor, error) {
		if c.IsRepeat() {
			return operator.ProcessorFunc(c.Emit), nil
		}
		isWanted, err := wanted.load(c)
		return operator.ProcessorFunc(func(r *operator.Records) error {
			take(c, r.Ints(operator.Input), r.Ints(operator.Content), isWanted)
			return c.Emit(r)
		}), err
	}
	return operator.Phase{Reads: []operator.Column{operator.Input, operator.Content}, IsCheap: true, Start: start}
}

func take(c *operator.Context, inputs, hashes []int64, isWanted map[int64]bool) {
	found := &c.Findings().Samples
	for start, end := 0, 0; start < len(inputs); start = end {
		for end < len(inputs) && inputs[end] == inputs[start] {
			end++
		}
		found.Take(provenance.ID(inputs[start]), hashes[start:end])
	}
	for i := 0; i < len(hashes) && len(isWanted) > 0; i++ {
		if isWanted[hashes[i]] {
			found.Meet(provenance.ID(inputs[i]), hashes[i])
		}
	}
}
