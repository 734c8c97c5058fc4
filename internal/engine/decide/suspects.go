package decide

import (
	"context"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

const syncOrSpool = "follow the change with --sync, or set input.spool: true if its records are new"

// A suspicion is a way in which a new file may hold the records of a missing input, though it is no copy of that.
type suspicion struct {
	// marks gives texts of which the two have one in common. If there is marksOfNew, that gives those of the new file.
	marks      func(shards.Input) []string
	marksOfNew func(sources.File) []string
	// isCleared, if set, tells two with a mark in common apart.
	isCleared func(former, next shards.Input) bool
	// wording takes the new name and the old.
	wording string
}

func (r Request) suspicions(ctx context.Context, old *shards.Manifest) []suspicion {
	owners := map[string]int{}
	for _, input := range old.Inputs {
		for _, version := range r.versionsOfPartners(input) {
			owners[version]++
		}
	}
	return []suspicion{
		{
			marks:   func(input shards.Input) []string { return []string{sources.Stem(input.Name)} },
			wording: "%s may have been converted from %s, which is gone",
		},
		{
			marks: func(input shards.Input) []string {
				return slices.DeleteFunc(r.versionsOfPartners(input), func(version string) bool { return owners[version] > 1 || storage.HasMadeUpTime(version) })
			},
			isCleared: func(former, next shards.Input) bool { return former.Version == next.Version },
			wording:   "the record of %s has one of the files of that of %s, which is gone, and another that differs",
		},
		{
			marks: func(input shards.Input) []string {
				return strings.Split(old.Checksums[input.Name], sources.PartnerMark)
			},
			marksOfNew: func(file sources.File) []string { return r.checksumOfMedium(ctx, file) },
			wording:    "the record of %s has the image or largest file of that of %s, which is gone, and another that differs",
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

// checksumOfMedium is for a record that may have several files, whose labels may be those of any other.
func (r Request) checksumOfMedium(ctx context.Context, record sources.File) []string {
	if !r.of(record.Source).mayHavePartners(record.Path) || record.IsMember() && storage.IsBucket(record.Path) {
		return nil
	}
	sum, err := r.checksumOf(ctx, record.Medium())
	if err != nil || sum == "" {
		return nil // reading it reports any error
	}
	return []string{sum}
}

// checkSuspects refuses a new file that may hold the records of an input that is gone.
func (r Request) checkSuspects(ctx context.Context, old *shards.Manifest, c comparison) error {
	if c.missing == nil {
		return nil
	}
	fresh := slices.DeleteFunc(slices.Clone(c.fresh), func(file sources.File) bool { return !r.mayBeCopy(file) })
	for _, s := range r.suspicions(ctx, old) {
		if former, next, found := r.findSuspect(ctx, s, c.missing, fresh); found {
			return r.refuse("cannot append: "+s.wording+"; %s", display.Escape(next.Name), display.Escape(former.Name), syncOrSpool)
		}
	}
	return nil
}

func (r Request) findSuspect(ctx context.Context, s suspicion, missing []shards.Input, fresh []sources.File) (former, next shards.Input, found bool) {
	if s.marksOfNew == nil {
		s.marksOfNew = func(file sources.File) []string { return s.marks(r.InputOf(file)) }
	}
	byMark := map[string][]shards.Input{}
	for _, file := range fresh {
		for _, mark := range s.marksOfNew(file) {
			byMark[mark] = append(byMark[mark], r.InputOf(file))
		}
	}
	for _, former := range missing {
		for _, mark := range s.marks(former) {
			i := slices.IndexFunc(byMark[mark], func(next shards.Input) bool {
				return (s.isCleared == nil || !s.isCleared(former, next)) && givesLikeRecords(former, next)
			})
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
