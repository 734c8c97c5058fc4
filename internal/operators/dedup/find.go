package dedup

import (
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Of equal records, the first of the least rank wins. The first two are also the marks of stored keys.
// A split that was dealt by weight ranks as train does, since to favour it would change its share.
const (
	publishedInOther = iota
	publishedInTrain
	newInOther
	newInTrain
	// A later step will reject some pieces of a record that is partlyDoomed, and all that is left of one that is doomed.
	partlyDoomed
	doomed
)

// keysLayout has the halves of a hash, and then the rank above the record's number.
var keysLayout = spill.Ints(3, 3).OfHashes()

const numberBits = 56

func (d *dedup) startRanking(c *operator.Context) (operator.Processor, error) {
	likeTrain := []int64{operator.Train}
	for _, name := range d.site.In.Weighted {
		likeTrain = append(likeTrain, operator.SplitID(name))
	}
	table := c.Table(d.table("keys"), keysLayout)
	return operator.ProcessorFunc(func(r *operator.Records) error {
		high, low, splits, isDoomed := r.Ints(d.high), r.Ints(d.low), r.Ints(operator.Split), r.Columns[operator.Doomed]
		for record, number := range r.Ints(operator.Number) {
			rank := int64(newInOther)
			switch {
			case high[record] == blank && low[record] == blank:
				continue
			case isDoomed != nil && isDoomed.Ints[record] == operator.WillBeRejected:
				rank = doomed
			case isDoomed != nil && isDoomed.Ints[record] == operator.WillBeRejected|operator.WillBeStored:
				rank = partlyDoomed
			case slices.Contains(likeTrain, splits[record]):
				rank = newInTrain
			}
			if err := table.AddInts(high[record], low[record], rank<<numberBits|number); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

func (d *dedup) findingStages(env *operator.Env) (stages []operator.Stage) {
	if env.Appendable {
		stages = append(stages, operator.NewStage("ReadKeys", d.findPublished, d.addPublished, nil))
	}
	divide := func(r *operator.Round) ([]parts.Slice, error) { return r.Slices(r.TakeTable(d.table("keys"))), nil }
	stages = append(stages, operator.Merging("Keys", d.table("keys"), keysLayout)...)
	stages = append(stages, operator.NewStage("FindDuplicates", divide, d.find, d.collect))
	return append(stages, operator.Merging("Duplicates", d.table("verdicts"), operator.VerdictLayout)...)
}

func (d *dedup) findPublished(r *operator.Round) ([]keystore.Source, error) {
	if d.store.Files(r.Earlier) == nil {
		return nil, nil // no record has had a key
	}
	return d.store.Sources(r.Earlier), nil
}

func (d *dedup) addPublished(t *operator.Task, source keystore.Source) (operator.None, error) {
	table := t.Table(d.table("keys"), keysLayout)
	if source.File.Path != "" {
		return operator.None{}, source.File.Each(t.Ctx, func(high, low int64, mark byte) error {
			return table.AddInts(high, low, int64(mark)<<numberBits)
		})
	}
	rank := int64(publishedInOther)
	if d.ranksAsTrain(source.Shard.Split) {
		rank = publishedInTrain
	}
	var hasher batch.KeyHasher
	return operator.None{}, source.EachRecord(t.Ctx, operator.LeavesOf(d.by), func(b *batch.Batch) error {
		key := b.Pointers()
		if isAnyBlank(key, 0) {
			return nil
		}
		high, low := hasher.Hash(nil, key, 0)
		return table.AddInts(high, low, rank<<numberBits)
	})
}

// A finder goes through sorted keys.
type finder struct {
	env              *operator.Env
	verdicts, stored *operator.Table
	// isOfWholeRecords says that records with equal keys are equal, and so meet the same fate in one split.
	isOfWholeRecords bool
	// The winner is the first record of the current hash.
	high, low, winnerRank, winner int64
	hasDisplaced                  bool
	found                         findings
}

type findings struct {
	// ForTrain counts the records of other splits that lost to one which train has published.
	ForTrain int64
	// HasDisplaced says that some record has the verdict hasDisplaced.
	HasDisplaced bool
}

func (d *dedup) find(t *operator.Task, slice parts.Slice) (findings, error) {
	f := &finder{env: t.Env, verdicts: t.Table(d.table("verdicts"), operator.VerdictLayout), stored: t.Table(d.store.Table(), keystore.Layout)}
	f.isOfWholeRecords = d.by == nil
	merger := spill.NewMerger(t.Ctx, keysLayout, slice)
	defer merger.Close()
	for {
		keys, order, err := merger.NextUnsorted()
		if err == io.EOF {
			return f.found, nil
		} else if err != nil {
			return f.found, err
		}
		high, low, ranked := keys.Columns[0].Ints, keys.Columns[1].Ints, keys.Columns[2].Ints
		for _, i := range order {
			if err := f.take(high[i], low[i], ranked[i]>>numberBits, ranked[i]&(1<<numberBits-1)); err != nil {
				return f.found, err
			}
		}
	}
}

func (f *finder) take(high, low, rank, number int64) error {
	if high != f.high || low != f.low {
		f.high, f.low = high, low
		f.winner, f.winnerRank = number, rank
		f.hasDisplaced = false
		if !f.env.Appendable {
			return nil
		}
		return keystore.Add(f.stored, high, low, markOf(rank))
	}
	if rank <= publishedInTrain {
		return nil // several stored records have one key
	}
	if f.winnerRank == publishedInTrain && rank == newInOther {
		f.found.ForTrain++
	}
	mayFareBetter := !f.isOfWholeRecords || rank != f.winnerRank
	if f.env.SkipsBad && f.winnerRank >= newInOther && rank < partlyDoomed && mayFareBetter && !f.hasDisplaced {
		f.hasDisplaced, f.found.HasDisplaced = true, true
		if err := f.verdicts.AddInts(f.winner, hasDisplaced); err != nil {
			return err
		}
	}
	return f.verdicts.AddInts(number, isDuplicate)
}

func markOf(rank int64) byte {
	if rank == publishedInOther || rank == newInOther {
		return publishedInOther
	}
	return publishedInTrain
}

func (d *dedup) collect(r *operator.Round, results []findings) error {
	total := int64(0)
	for _, found := range results {
		total += found.ForTrain
		if found.HasDisplaced {
			r.Notes.Set(d.table("displaces"), "true")
		}
	}
	if total > 0 {
		r.Warn("dedup dropped " + display.Count(total, "new record") + " of other splits for a copy that train has had since an earlier append")
	}
	return nil
}
