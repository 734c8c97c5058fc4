package decide

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

const syncOrSpool = "follow the change with --sync, or set input.spool: true if its records are new"

// A suspicion is a way in which a new file may hold the records of a missing input, though no checksum shows it.
type suspicion struct {
	// marks gives texts of which the two have one in common, and holds then judges them.
	marks func(input shards.Input, isNew bool) []string
	holds func(former, next shards.Input) bool
	// wording takes the new name and the old.
	wording string
}

func (r Request) suspicions(ctx context.Context, old *shards.Manifest, fresh map[shards.Input]sources.File) []suspicion {
	var lookalikes storage.Lookalikes
	for _, input := range old.Inputs {
		for _, version := range r.versionsOfPartners(input) {
			lookalikes.Add(input.Name, version)
		}
	}
	return []suspicion{
		{
			marks: func(input shards.Input, _ bool) []string {
				return []string{fmt.Sprint(input.Size, " ", storage.Base(input.Name))}
			},
			holds: func(former, next shards.Input) bool {
				return old.Checksums[former.Name] != "" && !isComparable(former, next)
			},
			wording: "%s has the name and size of %s, which is gone, and no checksum tells whether it is that file",
		},
		{
			marks:   func(input shards.Input, _ bool) []string { return []string{sources.Stem(input.Name)} },
			holds:   func(_, _ shards.Input) bool { return true },
			wording: "%s may have been converted from %s, which is gone",
		},
		{
			marks: func(input shards.Input, _ bool) []string {
				return slices.DeleteFunc(r.versionsOfPartners(input), lookalikes.Has)
			},
			holds:   func(former, next shards.Input) bool { return former.Version != next.Version },
			wording: "the record of %s has one of the files of that of %s, which is gone, and another that differs",
		},
		{
			marks: func(input shards.Input, isNew bool) []string {
				if isNew {
					return r.checksumOfMedium(ctx, fresh[input])
				}
				return strings.Split(old.Checksums[input.Name], sources.PartnerMark)
			},
			holds:   func(_, _ shards.Input) bool { return true },
			wording: "the record of %s has the image or largest file of that of %s, which is gone, and another that differs",
		},
		{
			marks:   r.marksOfPacking,
			holds:   func(_, _ shards.Input) bool { return true },
			wording: "%s may hold samples of %s, which is gone, packed or unpacked",
		},
	}
}

// versionsOfPartners has that of each file of a record that may have several.
func (r Request) versionsOfPartners(input shards.Input) []string {
	if !r.of(input.Source).mayHavePartners(input.Name) || storage.ArchiveVersion(input.Version) != "" {
		return nil
	}
	return strings.Split(input.Version, sources.PartnerMark)
}

// checksumOfMedium has that of a record's first image or else its largest file, if it may have several. Its labels may be those of any other.
func (r Request) checksumOfMedium(ctx context.Context, record sources.File) []string {
	if !r.of(record.Source).mayHavePartners(record.Path) || record.IsMember() && storage.IsBucket(record.Path) {
		return nil
	}
	medium := record
	for file := record.Partner; file != nil && !imagehead.HasName(medium.Path); file = file.Partner {
		if file.Size > medium.Size || imagehead.HasName(file.Path) {
			medium = *file
		}
	}
	medium.Partner = nil
	sum, err := r.checksumOf(ctx, medium)
	if err != nil || sum == "" {
		return nil // reading it reports any error
	}
	return []string{sum}
}

// marksOfPacking pairs a WebDataset's shards with its loose samples.
func (r Request) marksOfPacking(input shards.Input, isNew bool) []string {
	if r.OfSource(input.Source).Input.Format != "webdataset" {
		return nil
	}
	isLoose := r.of(input.Source).mayHavePartners(input.Name)
	return []string{fmt.Sprint(isLoose == isNew)}
}

// checkSuspects refuses a new file that may hold the records of an input that is gone.
func (r Request) checkSuspects(ctx context.Context, old *shards.Manifest, c comparison) error {
	if c.missing == nil {
		return nil
	}
	var fresh []shards.Input
	files := map[shards.Input]sources.File{}
	for _, file := range c.fresh {
		if input := r.InputOf(file); r.mayBeCopy(file) {
			fresh, files[input] = append(fresh, input), file
		}
	}
	for _, s := range r.suspicions(ctx, old, files) {
		if former, next, found := r.findSuspect(ctx, s, c.missing, fresh); found {
			return r.refuse("cannot append: "+s.wording+"; %s", display.Escape(next.Name), display.Escape(former.Name), syncOrSpool)
		}
	}
	return nil
}

func (r Request) findSuspect(ctx context.Context, s suspicion, missing, fresh []shards.Input) (former, next shards.Input, found bool) {
	byMark := map[string][]shards.Input{}
	for _, input := range fresh {
		for _, mark := range s.marks(input, true) {
			byMark[mark] = append(byMark[mark], input)
		}
	}
	for _, former := range missing {
		for _, mark := range s.marks(former, false) {
			i := slices.IndexFunc(byMark[mark], func(next shards.Input) bool { return s.holds(former, next) && givesLikeRecords(former, next) })
			if i >= 0 && r.isGone(ctx, former.Name) {
				return former, byMark[mark][i], true
			}
		}
	}
	return former, next, false
}

// givesLikeRecords reports whether a new input would repeat the records of a former one, if it had its content.
func givesLikeRecords(former, next shards.Input) bool {
	return (former.Source == "" || former.Source == next.Source) && !changesKeyedFields(former.Name, next.Name)
}

// isComparable reports whether two inputs would have one checksum if they had one content.
func isComparable(a, b shards.Input) bool {
	if !storage.IsBucket(a.Name) || !storage.IsBucket(b.Name) {
		return storage.IsBucket(a.Name) == storage.IsBucket(b.Name)
	}
	store, _, _ := strings.Cut(a.Name, ":")
	return strings.HasPrefix(b.Name, store+":") && storage.ArchiveVersion(a.Version) == "" && storage.ArchiveVersion(b.Version) == ""
}
