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
	key := [3]string{file.Path, file.WholeVersion(), stampText(file.WholeStamp())}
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

// eachFile visits one on each core, but the members of a compressed tar in turn.
func eachFile(files []sources.File, visit func(int, sources.File) error) error {
	var visiting errgroup.Group
	visiting.SetLimit(runtime.GOMAXPROCS(0))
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

// merged returns a new map. Of entries with one key, it has the last.
func merged[T any](some ...map[string]T) map[string]T {
	all := map[string]T{}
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
	for _, notes := range []*map[string]string{&m.Checksums, &m.Stamps, &m.Moved} {
		*notes = merged(*notes)
		maps.DeleteFunc(*notes, func(name, _ string) bool { return !isListed[name] })
	}
	m.Samples = merged(m.Samples)
	maps.DeleteFunc(m.Samples, func(name string, _ []byte) bool { return !isListed[name] })
}
