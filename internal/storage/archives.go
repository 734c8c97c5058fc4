package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/storage/seekable"
)

// A path may lead through a zip or tar file as it would through a folder, for reading.
// A member's version is its archive's, and its own number after this mark.
const memberMark = "#"

// ArchiveVersion returns that of a member's archive, from its own.
func ArchiveVersion(member string) string {
	return member[:max(strings.LastIndex(member, memberMark), 0)]
}

type nameEncodingKey struct{}

// WithNameEncoding returns a context under which the names that a zip file does not mark as UTF-8 are read in an
// encoding. The empty name stands for zip's own, CP437.
func WithNameEncoding(ctx context.Context, name string) context.Context {
	if nameEncoding(ctx) == name {
		return ctx
	}
	return context.WithValue(ctx, nameEncodingKey{}, name)
}

func nameEncoding(ctx context.Context) string {
	name, _ := ctx.Value(nameEncodingKey{}).(string)
	return name
}

// A listedArchive is one version of a file, whose members are listed once in a process.
type listedArchive struct {
	Info
	key     archiveKey
	once    sync.Once
	members archive.Archive
	// doubtfulName is that of the first member that may be meant as UTF-8, and was not read so.
	doubtfulName string
	err          error
}

// An archiveKey has the encoding too, since the members' names and their order depend on it.
type archiveKey struct{ path, nameEncoding string }

var archives = struct {
	sync.Mutex
	listed  map[archiveKey]*listedArchive
	members int
}{listed: map[archiveKey]*listedArchive{}}

// An archiveInUse is an archive with the context of one caller.
type archiveInUse struct {
	*listedArchive
	ctx context.Context
}

// mostMembers is how many are kept listed, unless one archive has more.
const mostMembers = 2 << 20

// cutAtArchive returns the longest folder of a path that has an archive's name, and what follows it.
func cutAtArchive(path string) (outer, member string, found bool) {
	slashed := filepath.ToSlash(path)
	for end := strings.LastIndexByte(slashed, '/'); end > 0; end = strings.LastIndexByte(slashed[:end], '/') {
		if archive.HasName(Base(slashed[:end])) && !strings.HasSuffix(slashed[:strings.LastIndexByte(slashed[:end], '/')+1], "://") {
			return path[:end], slashed[end+1:], true
		}
	}
	return "", "", false
}

// Outermost returns the first archive that a member's path leads through. Its version tells archives from folders with such names.
func Outermost(path, version string) string {
	if outer, _, found := cutAtArchive(path); found && ArchiveVersion(version) != "" {
		return Outermost(outer, ArchiveVersion(version))
	}
	return path
}

// archiveAround returns the innermost archive that a path leads through and the name in it, or nil.
// If the version is that of one of its members, it does not ask storage whether the archive is still the same.
func archiveAround(ctx context.Context, path, version string) (_ *archiveInUse, member string, err error) {
	outer, member, found := cutAtArchive(path)
	if !found {
		return nil, "", nil
	}
	key := archiveKey{outer, nameEncoding(ctx)}
	archives.Lock()
	a := archives.listed[key]
	archives.Unlock()
	if a == nil || ArchiveVersion(version) != a.Version {
		info, err := Stat(ctx, outer)
		if IsBadPath(err) || err == nil && (info.IsDir || info.IsPipe) {
			// It only has such a name. An archive may still lie above it.
			a, above, err := archiveAround(ctx, outer, version)
			return a, above + "/" + member, err
		} else if err != nil {
			return nil, "", err
		}
		a = remembered(info, key.nameEncoding)
	}
	a.once.Do(func() { a.load(ctx) })
	return &archiveInUse{a, ctx}, member, a.err
}

// CountMembers returns how many an archive has, or 0 for any other path.
func CountMembers(ctx context.Context, path string) int {
	if a, folder, err := archiveAround(ctx, path+"/", ""); a != nil && folder == "" && err == nil {
		return len(a.members)
	}
	return 0
}

// DoubtfulName returns the path of a member whose name was read as CP437 although it is valid as UTF-8, or "".
// It looks in each archive that a path leads through. The version may be empty.
func DoubtfulName(ctx context.Context, path, version string) string {
	a, _, err := archiveAround(ctx, path, version)
	if a == nil || err != nil {
		return ""
	}
	if a.doubtfulName != "" {
		return Join(a.Path, a.doubtfulName)
	}
	return DoubtfulName(ctx, a.Path, a.Version)
}

func remembered(info Info, nameEncoding string) *listedArchive {
	key := archiveKey{info.Path, nameEncoding}
	archives.Lock()
	defer archives.Unlock()
	if a := archives.listed[key]; a == nil || a.Version != info.Version || a.Stamp != info.Stamp {
		archives.listed[key] = &listedArchive{Info: info, key: key}
	}
	return archives.listed[key]
}

func (a *listedArchive) load(ctx context.Context) {
	source := seekableFile(context.WithoutCancel(ctx), a.Info)
	listing := &cancellable{ReaderAt: source, ctx: ctx}
	members, err := archive.Read(archive.Source{
		ReaderAt: listing, Size: a.Size, Access: a.Access, NameEncoding: a.key.nameEncoding,
	})
	listing.ctx = context.Background()
	a.members = members
	a.err = describe("read", a.Path, cmp.Or(err, source.Close()))
	if i := slices.IndexFunc(members, func(m archive.Member) bool { return m.MayBeUTF8 }); i >= 0 {
		a.doubtfulName = members[i].Name
	}

	archives.Lock()
	defer archives.Unlock()
	archives.members += len(members) + 100
	if archives.members > max(mostMembers, 2*len(members)) {
		archives.listed = map[archiveKey]*listedArchive{a.key: a}
		archives.members = len(members)
	}
	if a.err != nil {
		delete(archives.listed, a.key)
	}
}

// A cancellable reader lets a long listing be interrupted, although the archive outlives that call.
type cancellable struct {
	io.ReaderAt
	ctx context.Context
}

func (c *cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.ReaderAt.ReadAt(p, offset)
}

func seekableFile(ctx context.Context, file Info) *seekable.Reader {
	open := func(offset int64) (io.ReadCloser, error) { return Open(ctx, file.Path, file.Version, offset, -1) }
	if file.Access == archive.FromStart {
		return seekable.NewSequential(file.Size, func() (io.ReadCloser, error) { return open(0) })
	}
	if IsBucket(file.Path) || ArchiveVersion(file.Version) != "" {
		return seekable.New(file.Size, !IsBucket(file.Path), open)
	}
	return seekable.NewDirect(file.Size, func(offset int64) (io.ReadCloser, error) {
		stream, err := open(offset)
		if err != nil {
			return nil, err
		}
		return directReader{stream.(*reader)}, nil
	})
}

// A directReader is one of a local file.
type directReader struct{ *reader }

func (r directReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if err = intercept(r.ctx, "read", r.path); err == nil {
		n, err = r.source.(*localReader).file.ReadAt(p, offset)
		CountRead(r.ctx, int64(n))
	}
	return n, describe("read", r.path, err)
}

func (a *listedArchive) memberVersion(number int) string {
	return a.Version + memberMark + strconv.Itoa(number)
}

func (a *listedArchive) info(number int) Info {
	m := &a.members[number]
	return Info{
		Path: Join(a.Path, m.Name), Size: m.Size, Version: a.memberVersion(number), Digest: a.Digest, Stamp: a.Stamp,
		Modified: a.Modified, IsPipe: m.IsSpecial, Access: m.Access,
	}
}

func (a *listedArchive) find(name string) (number int, ok bool) {
	number = a.members.From(name)
	return number, number < len(a.members) && a.members[number].Name == name
}

func (a *listedArchive) stat(name string) (Info, error) {
	if number, ok := a.find(name); ok {
		return a.info(number), nil
	}
	if below := a.members.From(name + "/"); below < len(a.members) && strings.HasPrefix(a.members[below].Name, name+"/") {
		return Info{Path: Join(a.Path, name), IsDir: true}, nil
	}
	return Info{}, fs.ErrNotExist
}

// list takes a folder's name with its slash, or "". It visits files alone, as a bucket's listing does.
func (a *listedArchive) list(dir, prefix string, deep bool, visit func(Info) error) error {
	for i := a.members.From(dir + prefix); i < len(a.members) && strings.HasPrefix(a.members[i].Name, dir+prefix); i++ {
		if !deep && strings.Contains(a.members[i].Name[len(dir):], "/") {
			continue
		}
		if err := visit(a.info(i)); err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// withoutLinks is filepath.EvalSymlinks for a path that may lead through an archive.
func withoutLinks(path string) (string, error) {
	real, err := filepath.EvalSymlinks(path)
	if outer, member, found := cutAtArchive(path); found && isNotAFolder(err) {
		real, err = withoutLinks(outer)
		return Join(real, member), err
	}
	return real, err
}
