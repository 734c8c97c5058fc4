package storage

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/recordmill/recordmill/internal/storage/archive"
)

func (a *archiveInUse) open(name, version string, offset, length int64) (io.ReadCloser, error) {
	number, err := a.numberOf(name, version)
	if err != nil {
		return nil, err
	}
	member := &a.members[number]
	if isPart := offset > 0 || length >= 0 && length < member.Size; isPart {
		if err := member.Verify(a.ctx); err != nil {
			return nil, cmp.Or(a.checkUnchanged(), err)
		}
	}
	content, err := member.Open(offset)
	if err != nil {
		return nil, err
	}
	r := &memberReader{Reader: content, content: content, member: member, archive: a}
	if length >= 0 {
		r.Reader = io.LimitReader(content, length)
	}
	return r, nil
}

// numberOf finds a member by its version, or by its name if that is "".
func (a *listedArchive) numberOf(name, version string) (int, error) {
	if version == "" {
		if number, ok := a.find(name); ok {
			return number, nil
		}
		return 0, fs.ErrNotExist
	}
	own := ArchiveVersion(version)
	number, err := strconv.Atoi(strings.TrimPrefix(version[len(own):], memberMark))
	if own != a.Version || err != nil || number < 0 || number >= len(a.members) || a.members[number].Name != name {
		return 0, ErrChanged
	}
	return number, nil
}

type lateChecksKey struct{}

// WithLateChecks returns a context under which closing a member does not look for a change to its archive.
// Check does that once for each archive, and must pass before anything that was read counts.
func WithLateChecks(ctx context.Context) (_ context.Context, check func() error) {
	read := new(sync.Map)
	return context.WithValue(ctx, lateChecksKey{}, read), func() error {
		for key := range read.Range {
			a := key.(*listedArchive)
			if err := a.checkUnchanged(); err != nil {
				return describe("read", a.Path, err)
			}
		}
		return nil
	}
}

// checkUnchanged looks for a change to a local archive, whose streams stay open. A bucket's hold to their version.
func (a *listedArchive) checkUnchanged() error {
	if IsBucket(a.Path) || strings.Contains(a.Version, memberMark) {
		return nil
	}
	if info, err := os.Stat(a.Path); err != nil || info.Size() != a.Size || !info.ModTime().Equal(a.Modified) {
		return ErrChanged
	}
	return nil
}

type memberReader struct {
	io.Reader
	content io.Closer
	member  *archive.Member
	archive *archiveInUse
}

// Close holds a member that was left before its end to its checksum. Cancelling the context first spares that reading.
func (r *memberReader) Close() error {
	closeErr := r.content.Close()
	damage := r.member.Verify(r.archive.ctx)
	read, isLate := r.archive.ctx.Value(lateChecksKey{}).(*sync.Map)
	if !isLate {
		return cmp.Or(r.archive.checkUnchanged(), damage, closeErr)
	}
	if _, isNoted := read.Load(r.archive.listedArchive); !isNoted {
		read.Store(r.archive.listedArchive, true)
	}
	return cmp.Or(damage, closeErr)
}
