package decide

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// findMoves takes the files that have moved out of those that are fresh, and out of those that are missing.
// A rename keeps a file's version, which is its time and size. A copy keeps only its content, and a bucket moves by copying.
func (r Request) findMoves(ctx context.Context, old *shards.Manifest, c *comparison) error {
	if c.missing == nil {
		return nil
	}
	renamed := likeness{
		ofListed: func(input shards.Input) string { return input.Version },
		ofFile: func(file sources.File) string {
			if storage.IsBucket(file.Path) {
				return ""
			}
			return file.WholeVersion()
		},
	}
	if err := r.matchMoves(ctx, old, c, renamed); err != nil {
		return err
	}
	isMissingSize := map[int64]bool{}
	for _, input := range c.missing {
		isMissingSize[input.Size] = true
	}
	return r.matchMoves(ctx, old, c, likeness{
		isCopy:   true,
		ofListed: func(input shards.Input) string { return fmt.Sprint(input.Size, " ", old.Checksums[input.Name]) },
		ofFile: func(file sources.File) string {
			if !isMissingSize[file.Size] || !r.mayBeCopy(file) {
				return ""
			}
			sum, err := r.checksumOf(ctx, file)
			if err != nil || sum == "" {
				return "" // reading it as a new file reports any error
			}
			return fmt.Sprint(file.Size, " ", sum)
		},
	})
}

// A likeness is a text that a file shares with the listed input that it may be. It is "" for a file that can be none.
type likeness struct {
	ofListed func(shards.Input) string
	ofFile   func(sources.File) string
	isCopy   bool
}

func (r Request) matchMoves(ctx context.Context, old *shards.Manifest, c *comparison, by likeness) (err error) {
	unmatched := map[string][]shards.Input{}
	for _, input := range c.missing {
		unmatched[by.ofListed(input)] = append(unmatched[by.ofListed(input)], input)
	}
	var fresh []sources.File
	for _, file := range c.fresh {
		key, former := by.ofFile(file), -1
		if key != "" {
			if former, err = r.formerOf(ctx, old, file, unmatched[key], by.isCopy); err != nil {
				return err
			}
		}
		if former < 0 {
			fresh = append(fresh, file)
			continue
		}
		c.moves[unmatched[key][former].Name] = r.InputOf(file).Name
		unmatched[key] = slices.Delete(unmatched[key], former, former+1)
	}
	c.fresh, c.missing = fresh, nil
	for _, key := range slices.Sorted(maps.Keys(unmatched)) {
		c.missing = append(c.missing, unmatched[key]...)
	}
	return nil
}

// mayBeCopy reports whether a file's content tells that its records are old ones.
// A spool may get the same content twice, and a table's log says itself which files are new.
func (r Request) mayBeCopy(file sources.File) bool {
	return file.Size > 0 && file.Table.Dir == "" && !r.OfSource(file.Source).Input.Spool
}

// isOnlyTouched reports whether a file has the content that the dataset has read under its name, whatever its time.
func (r Request) isOnlyTouched(ctx context.Context, old *shards.Manifest, file sources.File, listed shards.Input) bool {
	sum := old.Checksums[listed.Name]
	return sum != "" && listed.Size == file.Size && r.mayBeCopy(file) && !r.differs(ctx, file, sum)
}

// changesAfterMoves words the files that seem new, but stand where a missing input was last seen.
func (r Request) changesAfterMoves(old *shards.Manifest, c comparison) (changes []string) {
	var names storage.RealNames
	listedAs := map[string]string{}
	for _, input := range c.missing {
		if name, hasMoved := old.Moved[input.Name]; hasMoved {
			listedAs[names.File(r.pathOf(name))] = input.Name
		}
	}
	for i := 0; i < len(c.fresh) && len(listedAs) > 0; i++ {
		if was, isListed := listedAs[names.File(c.fresh[i].Path)]; isListed {
			now := r.InputOf(c.fresh[i]).Name
			changes = append(changes, "the input "+display.Escape(now)+" changed after it was added as "+display.Escape(was))
		}
	}
	return changes
}

func (r Request) warnOfMoves(moves map[string]string) {
	if len(moves) == 0 {
		return
	}
	was := slices.Min(slices.Collect(maps.Keys(moves)))
	warning := display.Escape(moves[was]) + " is " + display.Escape(was) + ", moved, and is not added again"
	if len(moves) > 1 {
		warning += "; the same holds for " + display.Count(len(moves)-1, "more file")
	}
	r.Warn(warning)
}

// noteMoves lets later appends know a file under its new name, whatever becomes of it.
func (d *Decision) noteMoves(moves map[string]string) {
	if len(moves) == 0 {
		return
	}
	moved := merged(d.Current.Moved, moves)
	d.IsAmended = d.IsAmended || !maps.Equal(moved, d.Current.Moved)
	d.Current.Moved = moved
}

// formerOf returns which of some old inputs that are like a file it is, moved, or -1.
func (r Request) formerOf(ctx context.Context, old *shards.Manifest, file sources.File, alike []shards.Input, isCopy bool) (int, error) {
	for i, former := range alike {
		input := r.InputOf(file)
		sum, isSameName := old.Checksums[former.Name], storage.Base(former.Name) == storage.Base(input.Name)
		// No time tells a copy from a new file with the same content, and another key=value folder says that it is new.
		if isCopy && changesKeyedFields(former.Name, input.Name) {
			continue
		}
		// A member without a checksum of its own is known by its name alone.
		isOtherMember := file.IsMember() && !isSameName && (sum == "" || storage.IsBucket(file.Path))
		if isOtherMember || !r.isGone(ctx, former.Name) || r.differs(ctx, file, sum) {
			continue
		}
		now, was := display.Escape(input.Name), display.Escape(former.Name)
		remedy := "move it back, or build anew with --" + r.command() + " --overwrite"
		if !r.OfSource(file.Source).Input.Spool {
			remedy = "follow that with --sync, " + remedy
		}
		if isCopy {
			remedy += "; input.spool: true adds it as new"
		}
		isOfOtherSplit := former.Split != input.Split || former.Source != "" && former.Source != input.Source
		switch {
		case isCopy && isOfOtherSplit && old.Sampled[former.Source] != nil && old.Samples[former.Name] == nil:
			continue // tables without rows are all alike
		case former.Partial:
			return -1, r.refuse("cannot append: %s; build anew with --append --overwrite", partlyHeld(input.Name))
		case sum == "":
			return -1, r.refuse("cannot %s: %s has the size and time of %s, which is gone, and the dataset has no checksum to tell whether it is that file; "+
				"move it back, or touch it to add it as new", r.command(), now, was)
		case changesKeyedFields(former.Name, input.Name) || isOfOtherSplit:
			return -1, r.refuse("cannot %s: %s is %s, moved to another source, split or key=value folder, so its records would differ; %s",
				r.command(), now, was, remedy)
		case len(old.NamedFiles) > 0 && storage.Dir(former.Name) != storage.Dir(input.Name):
			return -1, r.refuse("cannot %s: %s is like %s, which is gone, but from another folder it may name other files; "+
				"touch it and set input.spool: true to add it as new, or %s", r.command(), now, was, remedy)
		case r.changesPathFields(file, former.Name, input.Name):
			return -1, r.refuse("cannot %s: %s is %s, moved, and the spec reads its path, name, folder or key, so its record would differ; %s",
				r.command(), now, was, remedy)
		}
		return i, nil
	}
	return -1, nil
}

func (r Request) command() string {
	if r.Sync {
		return "sync"
	}
	return "append"
}
