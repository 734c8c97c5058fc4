package decide

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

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
	return checksumText(hash.Sum64()), cmp.Or(err, r.Close())
}

func checksumText(hash uint64) string { return fmt.Sprintf("%016x", hash) }

// addChecksums notes those of the new files of a dataset that grows.
func (r Request) addChecksums(ctx context.Context, d *Decision) error {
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
	err := hashing.Wait()
	d.Target.Base.Checksums = r.withSums(d.Target.Base.Checksums, d.Files, sums)
	return err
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
