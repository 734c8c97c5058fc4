package dedup

import (
	"io"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// keysLayout has the halves of a hash, and then a keystore.Ranked.
var keysLayout = spill.Ints(3, 3).OfHashes()

func (d *dedup) startRanking(c *operator.Context) (operator.Processor, error) {
	table := c.Table(d.table("keys"), keysLayout)
	return operator.ProcessorFunc(func(r *operator.Records) error {
		high, low := r.Ints(d.high), r.Ints(d.low)
		for record := range r.Len {
			if high[record] == blank && low[record] == blank {
				continue
			}
			if err := table.AddInts(high[record], low[record], int64(d.ranker.Of(r, record))); err != nil {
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
		return operator.None{}, source.File.Each(t.Ctx, func(e keystore.Entry) error {
			return table.AddInts(e.High, e.Low, int64(keystore.NewRanked(int64(e.Mark), 0)))
		})
	}
	ranked := keystore.NewRanked(d.ranker.Published(operator.SplitID(source.Shard.Split)), 0)
	var hasher batch.KeyHasher
	return operator.None{}, source.EachRecord(t.Ctx, operator.LeavesOf(d.by), func(b *batch.Batch) error {
		key := b.Pointers()
		if isAnyBlank(key, 0) {
			return nil
		}
		high, low := hasher.Hash(nil, key, 0)
		return table.AddInts(high, low, int64(ranked))
	})
}

// A finder goes through sorted keys.
type finder struct {
	env              *operator.Env
	store            keystore.Store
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
	f := &finder{env: t.Env, verdicts: t.Table(d.table("verdicts"), operator.VerdictLayout), stored: t.Table(d.store.Table(), d.store.Layout())}
	f.store = d.store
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
			own := keystore.Ranked(ranked[i])
			if err := f.take(high[i], low[i], own.Rank(), own.Number()); err != nil {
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
		return f.store.Add(f.stored, keystore.Entry{High: high, Low: low, Mark: markOf(rank)})
	}
	if rank <= keystore.PublishedInTrain {
		return nil // several stored records have one key
	}
	if f.winnerRank == keystore.PublishedInTrain && rank == keystore.NewInOther {
		f.found.ForTrain++
	}
	mayFareBetter := !f.isOfWholeRecords || rank != f.winnerRank
	if f.env.SkipsBad && f.winnerRank >= keystore.NewInOther && rank < keystore.PartlyDoomed && mayFareBetter && !f.hasDisplaced {
		f.hasDisplaced, f.found.HasDisplaced = true, true
		if err := f.verdicts.AddInts(f.winner, hasDisplaced); err != nil {
			return err
		}
	}
	if rank == keystore.Doomed {
		return f.verdicts.AddInts(number, isBadDuplicate)
	}
	return f.verdicts.AddInts(number, isDuplicate)
}

func markOf(rank int64) byte {
	if rank == keystore.PublishedInOther || rank == keystore.NewInOther {
		return keystore.PublishedInOther
	}
	return keystore.PublishedInTrain
}

func (d *dedup) collect(r *operator.Round, results []findings) error {
	total := int64(0)
	for _, found := range results {
		total += found.ForTrain
		if found.HasDisplaced {
			r.Notes.Set(d.table("displaces"), "true")
		}
	}
	keystore.WarnOfLosses(r, total)
	return nil
}
