package decide

import (
	"context"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

const (
	// beginningSize is enough to hold records, and costs one short request in a bucket.
	beginningSize = 64 << 10
	readsAtOnce   = 16
)

// addBeginnings notes how the new files of a dataset that grows begin.
// It refuses one that begins as a missing input did, such as a log that was renamed and has grown.
func (r Request) addBeginnings(ctx context.Context, d *Decision) error {
	base := &d.Target.Base
	known := r.beginningsOf(base, d.missing)
	sums := make([]string, len(d.Files))
	var reading errgroup.Group
	reading.SetLimit(readsAtOnce)
	for i, file := range d.Files {
		input := r.OfSource(file.Source).Input
		if input.Spool || !sources.MayGrow(file, input) {
			continue
		}
		reading.Go(func() error {
			beginning, err := sources.Beginning(ctx, file, beginningSize)
			if beginning == nil {
				return sources.Explain(file, err)
			}
			sums[i] = checksumText(xxh3.Hash(beginning))
			return r.checkNotGrown(ctx, base, file, known.within(beginning))
		})
	}
	err := reading.Wait()
	base.Beginnings = r.withSums(base.Beginnings, d.Files, sums)
	return err
}

// beginnings has some inputs by the hash of how they began, and the lengths that were hashed, in order.
type beginnings struct {
	inputs  map[string][]shards.Input
	lengths []int64
}

func (r Request) beginningsOf(m *shards.Manifest, inputs []shards.Input) beginnings {
	byHash, lengths := map[string][]shards.Input{}, map[int64]bool{}
	for _, input := range inputs {
		if sum := m.Beginnings[input.Name]; sum != "" {
			byHash[sum] = append(byHash[sum], input)
			lengths[min(input.Size, beginningSize)] = true
		}
	}
	return beginnings{byHash, slices.Sorted(maps.Keys(lengths))}
}

// within returns the inputs that began as some bytes do.
func (b beginnings) within(content []byte) (found []shards.Input) {
	hash, hashed := xxh3.New(), int64(0)
	for _, length := range b.lengths {
		if length > int64(len(content)) {
			break
		}
		_, _ = hash.Write(content[hashed:length]) // it cannot fail
		hashed = length
		found = append(found, b.inputs[checksumText(hash.Sum64())]...)
	}
	return found
}

// checkNotGrown refuses a file that would add the records of one of some inputs again, which began as it does.
func (r Request) checkNotGrown(ctx context.Context, old *shards.Manifest, file sources.File, alike []shards.Input) error {
	name := settings.InputName(r.Dir, file.Path)
	for _, former := range alike {
		// A file of the same size has been compared as a whole, but a bucket may list another hash for the copy of a large one.
		isKnownOther := file.Size == former.Size && (!storage.IsBucket(file.Path) || file.Size <= beginningSize)
		isOfOtherSource := former.Source != "" && former.Source != file.Source
		if isKnownOther || isOfOtherSource || meansOtherRecords(old, former.Name, name) || !r.isGone(ctx, former.Name) {
			continue
		}
		return r.refuse("cannot append: %s begins with the records of %s, which is gone, so they would be added twice; "+
			"follow the change with --sync, or set input.spool: true if they are new", display.Escape(name), display.Escape(former.Name))
	}
	return nil
}
