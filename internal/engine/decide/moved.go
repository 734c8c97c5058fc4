package decide

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A comparison is how the input's files differ from those that a dataset lists.
type comparison struct {
	fresh []sources.File
	// missing are listed, and are neither among the input nor moved.
	missing []shards.Input
	changes []string
	// moves has the name that a listed input has now, by the one under which it is listed.
	moves map[string]string
	// heirs has, by the index of a listed input, the source that now reads it in place of the listed one.
	heirs map[int]string
}

// newFiles sorts out files, whose entries would be inputs.
func (r Request) newFiles(ctx context.Context, old *shards.Manifest, files []sources.File, inputs []shards.Input) (c comparison, _ error) {
	known, names, present := map[shards.Input]bool{}, map[[2]string]bool{}, map[string]bool{}
	for _, input := range inputs {
		present[input.Name] = true
	}
	c.heirs, c.moves = findHeirs(old.Inputs, inputs), map[string]string{}
	splitOf, partial := map[string]string{}, map[string]bool{}
	unmatched := map[string][]shards.Input{} // by what they keep when they move
	for _, input := range slices.Concat(c.handedOver(old.Inputs), old.Inherited) {
		// What was read by a source that the spec no longer has, or by none, counts as read by all.
		if input.Through != "" || r.Input.SourceNumber(input.Source) < 0 {
			input.Source = ""
		}
		known[asFile(input)] = known[asFile(input)] || !input.Partial
		names[[2]string{input.Source, input.Name}] = true
		partial[input.Name] = partial[input.Name] || input.Partial
		splitOf[input.Name] = input.Split
		if !present[input.Name] {
			kept := r.keptInMove(input, old.Checksums[input.Name])
			unmatched[kept] = append(unmatched[kept], input)
		}
	}
	for i, input := range inputs {
		ofAny := input
		ofAny.Source = ""
		switch {
		case files[i].IsPipe:
			c.changes = append(c.changes, "the input "+display.Escape(input.Name)+" is a pipe")
		case known[input] || known[ofAny]:
		case partial[input.Name]:
			c.changes = append(c.changes, partlyHeld(input.Name))
		case names[[2]string{input.Source, input.Name}] || names[[2]string{"", input.Name}]:
			change := " changed after it was added"
			if was := splitOf[input.Name]; was != input.Split {
				change = " was added to the split " + was + ", and is now in " + input.Split
			}
			c.changes = append(c.changes, "the input "+display.Escape(input.Name)+change)
		default:
			kept := r.keptInMove(input, files[i].Digest())
			former, err := r.formerOf(ctx, old, files[i], input, unmatched[kept])
			if err != nil {
				return c, err
			} else if former < 0 {
				c.fresh = append(c.fresh, files[i])
			} else {
				c.moves[unmatched[kept][former].Name] = input.Name
				unmatched[kept] = slices.Delete(unmatched[kept], former, former+1)
			}
		}
	}
	for _, kept := range slices.Sorted(maps.Keys(unmatched)) {
		c.missing = append(c.missing, unmatched[kept]...)
	}
	c.changes = append(c.changes, r.changesAfterMoves(old, c)...)
	return c, nil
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

// noteMoves lets later appends know a file under its new name, whatever becomes of it.
func (d *Decision) noteMoves(moves map[string]string) {
	if len(moves) == 0 {
		return
	}
	moved := merged(d.Current.Moved, moves)
	d.HasMoves = !maps.Equal(moved, d.Current.Moved)
	d.Current.Moved = moved
}

// keptInMove returns what an input still has under another name. On local disk that is its version, a time and a size.
// A bucket moves by copying, which leaves only the content.
func (r Request) keptInMove(input shards.Input, digest string) string {
	if digest == "" || !storage.IsBucket(r.pathOf(input.Name)) {
		return input.Version
	}
	return fmt.Sprint(digest, " ", input.Size)
}

func partlyHeld(name string) string {
	return "the dataset may hold a part of the input " + display.Escape(name) + ", through one that was built with --limit"
}

// formerOf returns which of some old inputs that are like a file it is, moved, or -1.
func (r Request) formerOf(ctx context.Context, old *shards.Manifest, file sources.File, input shards.Input, alike []shards.Input) (int, error) {
	for i, former := range alike {
		sum, isSameName := old.Checksums[former.Name], storage.Base(former.Name) == storage.Base(input.Name)
		if storage.IsBucket(file.Path) && r.mayRepeat(old, file, former.Name, input.Name) {
			continue
		}
		if !isSameName && (sum == "" || file.IsMember()) || !r.isGone(ctx, former.Name) || differs(ctx, file, sum) {
			continue
		}
		now, was := display.Escape(input.Name), display.Escape(former.Name)
		switch {
		case former.Partial:
			return -1, r.refuse("cannot append: %s; build anew with --append --overwrite", partlyHeld(input.Name))
		case sum == "":
			return -1, r.refuse("cannot %s: %s has the size and time of %s, which is gone, and the dataset has no checksum to tell whether it is that file; "+
				"move it back, or touch it to add it as new", r.command(), now, was)
		case !slices.Equal(keyedNames(former.Name), keyedNames(input.Name)) || former.Split != input.Split || former.Source != "" && former.Source != input.Source:
			return -1, r.refuse("cannot %s: %s is %s, moved to another source, split or key=value folder, so its records would differ; "+
				"move it back, or build anew with --%[1]s --overwrite", r.command(), now, was)
		case r.changesPathFields(file, former.Name, input.Name):
			return -1, r.refuse("cannot %s: %s is %s, moved, and the spec reads its path, name or folder, so its record would differ; "+
				"move it back, or build anew with --%[1]s --overwrite", r.command(), now, was)
		}
		r.Warn(now + " is " + was + ", moved, and is not added again")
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

// mayRepeat reports whether a file in a bucket is new even if a former one had its content. No time tells that there.
func (r Request) mayRepeat(old *shards.Manifest, file sources.File, was, now string) bool {
	return file.Digest() == "" || file.Size == 0 || r.OfSource(file.Source).Input.Spool ||
		meansOtherRecords(old, was, now) || r.changesPathFields(file, was, now)
}

// meansOtherRecords reports whether a table's rows would have other key=value fields under a new name, or name other files.
func meansOtherRecords(old *shards.Manifest, was, now string) bool {
	namesOtherFiles := len(old.NamedFiles) > 0 && storage.Dir(was) != storage.Dir(now)
	return namesOtherFiles || !slices.Equal(keyedNames(was), keyedNames(now))
}

// changesPathFields reports whether a file that is one record has, under its new name, another value in a field that the spec reads.
func (r Request) changesPathFields(file sources.File, was, now string) bool {
	r.Spec = r.OfSource(file.Source)
	if !r.hasPathFields() {
		return false
	}
	below := strings.TrimPrefix(file.Path[file.RootLength:], "/")
	return r.readsField("name") && storage.Base(was) != storage.Base(now) ||
		r.readsField("folder") && storage.Base(storage.Dir(was)) != storage.Base(storage.Dir(now)) ||
		r.readsField("path") && !strings.HasSuffix("/"+was, "/"+below)
}

// hasPathFields reports whether each file is one record, with the fields path, name and folder.
func (r Request) hasPathFields() bool {
	return slices.Contains([]string{"files", "yolo", "voc", "masks"}, r.Input.Format) || r.Input.PerFile
}

func (r Request) readsField(name string) bool {
	return r.Input.Partition != nil && slices.Contains(r.Input.Partition.By, name) ||
		slices.ContainsFunc(r.Input.Lookups, func(l schema.Lookup) bool { return slices.Contains(l.Names(), name) }) ||
		slices.ContainsFunc(r.Features, func(f schema.Feature) bool { return f.Value.Text == "" && f.InputPath()[0] == name })
}

func keyedNames(name string) []string {
	return slices.DeleteFunc(strings.Split(storage.Dir(name), "/"), func(folder string) bool { return !strings.Contains(folder, "=") })
}
