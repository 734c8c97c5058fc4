package decide

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/engine/settings"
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
	// heirs has, by the index of a listed input, the source that now reads it in place of the listed one.
	heirs map[int]string
}

// newFiles sorts out files, whose entries would be inputs.
func (r Request) newFiles(ctx context.Context, old *shards.Manifest, files []sources.File, inputs []shards.Input) (c comparison, _ error) {
	known, names, present := map[shards.Input]bool{}, map[[2]string]bool{}, map[string]bool{}
	for _, input := range inputs {
		present[input.Name] = true
	}
	c.heirs = findHeirs(old.Inputs, inputs)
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
				unmatched[kept] = slices.Delete(unmatched[kept], former, former+1)
			}
		}
	}
	for _, kept := range slices.Sorted(maps.Keys(unmatched)) {
		c.missing = append(c.missing, unmatched[kept]...)
	}
	return c, nil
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
			return -1, r.refuse("cannot append: %s has the size and time of %s, which is gone, and the dataset has no checksum to tell whether it is that file; "+
				"move it back, or touch it to add it as new", now, was)
		case !slices.Equal(keyedNames(former.Name), keyedNames(input.Name)) || former.Split != input.Split || former.Source != "" && former.Source != input.Source:
			return -1, r.refuse("cannot append: %s is %s, moved to another source, split or key=value folder, so its records would differ; "+
				"move it back, or build anew with --append --overwrite", now, was)
		case r.changesPathFields(file, former.Name, input.Name):
			return -1, r.refuse("cannot append: %s is %s, moved, and the spec reads its path, name or folder, so its record would differ; "+
				"move it back, or build anew with --append --overwrite", now, was)
		}
		r.Warn(now + " is " + was + ", moved, and is not added again")
		return i, nil
	}
	return -1, nil
}

// mayRepeat reports whether a file in a bucket is new even if a former one had its content. No time tells that there.
func (r Request) mayRepeat(old *shards.Manifest, file sources.File, was, now string) bool {
	namesOtherFiles := len(old.NamedFiles) > 0 && storage.Dir(was) != storage.Dir(now)
	return namesOtherFiles || file.Digest() == "" || file.Size == 0 || r.OfSource(file.Source).Input.Spool ||
		!slices.Equal(keyedNames(was), keyedNames(now)) || r.changesPathFields(file, was, now)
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

// differs reports whether a file's content is known not to have a checksum, which may be "".
func differs(ctx context.Context, file sources.File, sum string) bool {
	if sum == "" {
		return false
	}
	own, err := checksumOf(ctx, file)
	return err != nil || own != sum // reading the file as a new one reports the error
}

// checksums holds those of archives and of moved files by path and version, since a watch meets them in every round.
var checksums sync.Map

// checksumOf hashes a file or, for a member, its archive. A bucket has done so already.
func checksumOf(ctx context.Context, file sources.File) (string, error) {
	if file.Digest() != "" {
		return file.Digest(), nil
	}
	path, version := storage.Outermost(file.Path, file.Version), file.Version
	for storage.ArchiveVersion(version) != "" {
		version = storage.ArchiveVersion(version)
	}
	once, _ := checksums.LoadOrStore([2]string{path, version}, sync.OnceValues(func() (string, error) { return hashFile(ctx, path, version) }))
	sum, err := once.(func() (string, error))()
	if err != nil {
		checksums.Delete([2]string{path, version})
	}
	return sum, err
}

// hashFile fails with storage.ErrChanged unless the file still has the version.
func hashFile(ctx context.Context, path, version string) (string, error) {
	r, err := storage.Open(ctx, path, version, 0, -1)
	if err != nil {
		return "", err
	}
	hash := xxh3.New()
	_, err = io.Copy(hash, r)
	return checksumText(hash), cmp.Or(err, r.Close())
}

func checksumText(hash *xxh3.Hasher) string { return fmt.Sprintf("%016x", hash.Sum64()) }

// addChecksums notes those of the new files of a dataset that grows.
func (r Request) addChecksums(ctx context.Context, d *Decision) error {
	if !r.Append {
		return nil
	}
	sums := make([]string, len(d.Files))
	var hashing errgroup.Group
	hashing.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range d.Files {
		if file.IsPipe || file.Partition != nil || storage.IsBucket(file.Path) {
			sums[i] = file.Digest()
			continue
		}
		hashing.Go(func() (err error) {
			if file.IsMember() {
				sums[i], err = checksumOf(ctx, file)
			} else {
				sums[i], err = hashFile(ctx, file.Path, file.Version)
			}
			return sources.Explain(file, err)
		})
	}
	if err := hashing.Wait(); err != nil {
		return err
	}
	all := map[string]string{}
	maps.Copy(all, d.Target.Base.Checksums)
	for i, sum := range sums {
		if sum != "" {
			all[settings.PathName(r.Dir, d.Files[i].Path)] = sum
		}
	}
	d.Target.Base.Checksums = all
	return nil
}
