package decide

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/samples"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/provenance"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// OrderSamples has the build take samples of its files, and look for those of the missing inputs.
// A feature that comes later stays out of them, or old records would no longer be known.
func (r Request) OrderSamples(ctx context.Context, notes operator.Notes, m *shards.Manifest, missing []shards.Input) error {
	features := map[string][]string{}
	for _, own := range r.BySource() {
		keys := m.Sampled[own.SourceName()]
		if keys == nil {
			keys = keysOf(own)
		}
		if !own.Input.Spool {
			features[own.SourceName()] = keys
		}
	}
	m.Sampled = merged(m.Sampled, features)
	var wanted []int64
	for _, input := range missing {
		wanted = append(wanted, samples.Decode(m.Samples[input.Name])...)
	}
	return samples.Order(ctx, notes, features, wanted)
}

func keysOf(spec *schema.Spec) (keys []string) {
	for _, leaf := range spec.Leaves() {
		keys = append(keys, leaf.Key)
	}
	return keys
}

// AddSamples notes those of the files that were read. It refuses files that hold the records of an input which is gone,
// as one does that was moved and edited, converted, or packed with others.
func (r Request) AddSamples(ctx context.Context, m *shards.Manifest, missing []shards.Input, taken, met map[provenance.ID][]int64) error {
	if len(taken) == 0 {
		return nil
	}
	all, holders := merged(m.Samples), map[int64][]shards.Input{}
	for _, input := range m.Inputs {
		id := ledger.IDOf(input)
		if sample, isTaken := taken[id]; isTaken {
			all[input.Name] = samples.Encode(sample)
		}
		for _, hash := range met[id] {
			holders[hash] = append(holders[hash], input)
		}
	}
	for _, former := range missing {
		if next, isRepeated := findRepeat(former, samples.Decode(m.Samples[former.Name]), holders); isRepeated && r.isGone(ctx, former.Name) {
			return r.refuse("cannot append: %s seems to repeat records of %s, which is gone; %s",
				display.Escape(next.Name), display.Escape(former.Name), syncOrSpool)
		}
	}
	m.Samples = all
	return nil
}

// findRepeat returns one of the new inputs, if together they hold a quarter of a former one's sample.
// Fewer are taken for chance, since some records of any two days are alike.
func findRepeat(former shards.Input, sample []int64, holders map[int64][]shards.Input) (next shards.Input, isRepeated bool) {
	count := 0
	for _, hash := range sample {
		if i := slices.IndexFunc(holders[hash], func(holder shards.Input) bool { return !isOtherPartition(former.Name, holder.Name) }); i >= 0 {
			next, count = holders[hash][i], count+1
		}
	}
	return next, count > 0 && 4*count >= len(sample)
}
