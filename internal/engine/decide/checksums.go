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
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// differs reports whether a file's content is known not to have a checksum, which may be "".
func (r Request) differs(ctx context.Context, file sources.File, sum string) bool {
	if sum == "" {
		return false
	}
	own, err := r.checksumOf(ctx, file)
	return err != nil || own != sum // reading the file as a new one reports the error
}

// checksums holds those of files that may have moved by path, version and stamp, since a watch meets them in every round.
var checksums sync.Map

func (r Request) checksumOf(ctx context.Context, file sources.File) (string, error) {
	key := [3]string{file.Path, file.WholeVersion(), wholeStamp(file)}
	if sum, ok := checksums.Load(key); ok {
		return sum.(string), nil
	}
	sum, err := r.hashFile(ctx, file)
	if err == nil && !storage.IsBucket(file.Path) {
		checksums.Store(key, sum)
	}
	return sum, err
}

// hashFile joins the checksums of a file and its partners. A bucket lists them, though for a member only that of its whole archive.
// It fails with storage.ErrChanged unless the file still has its version.
func (r Request) hashFile(ctx context.Context, file sources.File) (string, error) {
	if file.IsPipe || file.Partition != nil || storage.IsBucket(file.Path) {
		return file.Digest(), nil
	}
	ctx = storage.WithNameEncoding(ctx, r.OfSource(file.Source).Input.Encoding)
	var sums []string
	for next := &file; next != nil; next = next.Partner {
		content, err := storage.Open(ctx, next.Path, next.Version, 0, -1)
		if err != nil {
			return "", err
		}
		hash := xxh3.New()
		_, err = io.Copy(hash, content)
		if err = cmp.Or(err, content.Close()); err != nil {
			return "", err
		}
		sums = append(sums, checksumText(hash.Sum64()))
	}
	return strings.Join(sums, sources.PartnerMark), nil
}

func checksumText(hash uint64) string { return fmt.Sprintf("%016x", hash) }

// addChecksums notes those of the new files of a dataset that grows.
func (r Request) addChecksums(ctx context.Context, d *Decision) error {
	sums := make([]string, len(d.Files))
	err := eachFile(d.Files, runtime.GOMAXPROCS(0), func(i int, file sources.File) (err error) {
		if sums[i] = d.Checksums[file.Path]; sums[i] == "" {
			sums[i], err = r.hashFile(ctx, file)
		}
		return sources.Explain(file, err)
	})
	d.Target.Base.Checksums = r.withSums(d.Target.Base.Checksums, d.Files, sums)
	return err
}

// eachFile visits so many at once, but the members of a compressed tar in turn.
func eachFile(files []sources.File, atOnce int, visit func(int, sources.File) error) error {
	var visiting errgroup.Group
	visiting.SetLimit(atOnce)
	for next := 0; next < len(files); {
		first, end := next, next+1
		for end < len(files) && files[end].FollowsInArchive(files[end-1]) {
			end++
		}
		visiting.Go(func() (err error) {
			for i := first; i < end && err == nil; i++ {
				err = visit(i, files[i])
			}
			return err
		})
		next = end
	}
	return visiting.Wait()
}

// withSums returns some hashes by name, with those of the files that have one.
func (r Request) withSums(old map[string]string, files []sources.File, sums []string) map[string]string {
	all := merged(old)
	for i, sum := range sums {
		if sum != "" {
			all[settings.PathName(r.Dir, files[i].Path)] = sum
		}
	}
	return all
}

// merged returns a new map. Of entries with one key, it has the last.
func merged(some ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, one := range some {
		maps.Copy(all, one)
	}
	return all
}

// forgetUnlisted takes out of a manifest what it notes of files that it no longer lists.
func forgetUnlisted(m *shards.Manifest) {
	isListed := map[string]bool{}
	for _, input := range slices.Concat(m.Inputs, m.Inherited) {
		isListed[input.Name] = true
	}
	for _, notes := range []*map[string]string{&m.Checksums, &m.Beginnings, &m.Moved} {
		*notes = merged(*notes)
		maps.DeleteFunc(*notes, func(name, _ string) bool { return !isListed[name] })
	}
}
