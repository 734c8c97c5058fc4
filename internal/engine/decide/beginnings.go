package decide

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// addBeginnings notes how the new files of a dataset that grows begin.
// It refuses one that begins as a missing input did, such as a log that was renamed and has grown.
func (r Request) addBeginnings(ctx context.Context, d *Decision) error {
	base := &d.Target.Base
	known := beginningsOf(base, d.missing)
	sums := make([]string, len(d.Files))
	const readsAtOnce = 8 // each may hold a decompressor
	err := eachFile(d.Files, readsAtOnce, func(i int, file sources.File) error {
		input := r.OfSource(file.Source).Input
		if input.Spool || !sources.MayGrow(file, input) {
			return nil
		}
		beginning, err := sources.Beginning(ctx, file, input)
		if beginning == nil {
			return err
		}
		sums[i] = beginningText(len(beginning), xxh3.Hash(beginning))
		if input.Format == "webdataset" {
			return r.checkNotRepacked(ctx, file, known)
		}
		return r.checkNotGrown(ctx, r.InputOf(file), known.within(beginning))
	})
	base.Beginnings = r.withSums(base.Beginnings, d.Files, sums)
	return err
}

func beginningText(length int, hash uint64) string {
	return strconv.Itoa(length) + " " + checksumText(hash)
}

// beginnings has some inputs by the text of how they began, and the lengths in those, in order.
type beginnings struct {
	inputs  map[string][]shards.Input
	lengths []int
}

func beginningsOf(m *shards.Manifest, inputs []shards.Input) beginnings {
	byText, lengths := map[string][]shards.Input{}, map[int]bool{}
	for _, input := range inputs {
		text := m.Beginnings[input.Name]
		digits, _, _ := strings.Cut(text, " ")
		if length, err := strconv.Atoi(digits); err == nil && length > 0 {
			byText[text], lengths[length] = append(byText[text], input), true
		}
	}
	return beginnings{byText, slices.Sorted(maps.Keys(lengths))}
}

// within returns the inputs that began as some bytes do.
func (b beginnings) within(content []byte) (found []shards.Input) {
	hash, hashed := xxh3.New(), 0
	for _, length := range b.lengths {
		if length > len(content) {
			break
		}
		_, _ = hash.Write(content[hashed:length]) // it cannot fail
		hashed = length
		found = append(found, b.inputs[beginningText(length, hash.Sum64())]...)
	}
	return found
}

// checkNotGrown refuses a file that would add the records of one of some inputs again, which began as it does.
func (r Request) checkNotGrown(ctx context.Context, next shards.Input, alike []shards.Input) error {
	for _, former := range alike {
		// A local file of the same size has been compared as a whole. A bucket may list another hash for a copy.
		isKnownOther := next.Size == former.Size && !storage.IsBucket(next.Name) && isComparable(former, next)
		if !isKnownOther && givesLikeRecords(former, next) && r.isGone(ctx, former.Name) {
			return r.refuse("cannot append: %s begins with the records of %s, which is gone, so they would be added twice; %s",
				display.Escape(next.Name), display.Escape(former.Name), syncOrSpool)
		}
	}
	return nil
}

// checkNotRepacked refuses a WebDataset's tar that holds, anywhere, the member by which a missing one is known.
func (r Request) checkNotRepacked(ctx context.Context, file sources.File, known beginnings) error {
	if len(known.inputs) == 0 {
		return nil
	}
	next := r.InputOf(file)
	var refusal error
	err := sources.MemberBeginnings(ctx, file, r.OfSource(file.Source).Input, func(_ int64, beginning []byte) bool {
		for _, former := range known.inputs[beginningText(len(beginning), xxh3.Hash(beginning))] {
			if givesLikeRecords(former, next) && r.isGone(ctx, former.Name) {
				refusal = r.refuse("cannot append: %s holds a sample of %s, which is gone, so it would be added twice; %s",
					display.Escape(next.Name), display.Escape(former.Name), syncOrSpool)
			}
		}
		return refusal == nil
	})
	return cmp.Or(refusal, err)
}
