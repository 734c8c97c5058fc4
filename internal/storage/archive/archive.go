// Package archive reads the members of zip and tar files where they are, in any order.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/storage/decompress"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Access says how a member's bytes can be reached.
type Access int

// The kinds of access, from the cheapest.
const (
	Anywhere Access = iota
	// FromStart is for a member that is compressed by itself.
	FromStart
	// InOrder is for a member of an archive that is compressed as a whole.
	InOrder
)

// A Member is a file in an archive.
type Member struct {
	// Name is a clean path that stays inside the archive.
	Name   string
	Size   int64
	Access Access
	// IsSpecial marks a symbolic link or a device, which cannot be read.
	IsSpecial bool
	// MayBeUTF8 marks a name that was read as CP437, by zip's rule, although it is valid as UTF-8.
	MayBeUTF8 bool

	// given is the name as the archive has it.
	given string
	open  func(offset int64) (io.ReadCloser, error)
	// verify is nil for a member without a checksum.
	verify func(context.Context) error
}

// An Archive is its members, sorted by name.
type Archive []Member

// HasName reports whether a file's name says that it is an archive.
func HasName(name string) bool {
	name = strings.ToLower(name)
	if extension := path.Ext(name); slices.Contains(decompress.Extensions, extension) {
		return strings.HasSuffix(name, ".tar"+extension)
	}
	return slices.Contains([]string{".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tzst"}, path.Ext(name))
}

// A Source is an archive's own bytes.
type Source struct {
	io.ReaderAt
	Size   int64
	Access Access
	// NameEncoding, if set, replaces CP437 for the names that a zip file does not mark as UTF-8.
	NameEncoding string
}

// Read lists an archive of either kind. For a tar file it passes over all of that.
func Read(source Source) (members Archive, err error) {
	head := make([]byte, decompress.MagicSize)
	n, err := source.ReadAt(head, 0)
	head = head[:n]
	switch {
	case err != nil && err != io.EOF:
		return nil, err
	case IsZip(head):
		members, err = readZip(source)
	default:
		members, err = readTar(source, decompress.Detect(head))
	}
	if err != nil {
		return nil, err
	}
	return members.sorted(IsZip(head))
}

// sorted keeps the last of a tar file's members with one name, since that is how tar updates one.
func (a Archive) sorted(isZip bool) (sorted Archive, err error) {
	for i := range a {
		a[i].Name = path.Clean("/" + strings.ReplaceAll(a[i].given, `\`, "/"))[1:]
	}
	slices.SortStableFunc(a, func(x, y Member) int { return cmp.Compare(x.Name, y.Name) })
	sorted = a[:0]
	for i, member := range a {
		isRepeated := i+1 < len(a) && a[i+1].Name == member.Name
		switch {
		case member.Name == "":
			return nil, fmt.Errorf("the archive has a member named %s", display.Quote(member.given))
		case isRepeated && (isZip || path.Clean(a[i+1].given) != path.Clean(member.given)):
			return nil, fmt.Errorf("the members %s and %s have one name", display.Quote(member.given), display.Quote(a[i+1].given))
		case !isRepeated:
			sorted = append(sorted, member)
		}
	}
	return sorted, nil
}

// From returns the number of the first member whose name is not before the given one.
func (a Archive) From(name string) int {
	i, _ := slices.BinarySearchFunc(a, name, func(m Member, name string) int { return cmp.Compare(m.Name, name) })
	return i
}

// Open reads a member from an offset to its end. Only a stream that is read from the start to the end is held to the
// member's checksum: whoever reads less must call Verify.
func (m *Member) Open(offset int64) (io.ReadCloser, error) {
	if m.IsSpecial {
		return nil, errors.New("it is a link or a device in an archive, and those are not followed")
	}
	return m.open(min(offset, m.Size))
}

// Verify holds all of a member to its checksum, if it has one. That reads it, unless an earlier call or stream has.
func (m *Member) Verify(ctx context.Context) error {
	if m.verify == nil {
		return nil
	}
	return m.verify(ctx)
}

func section(r io.ReaderAt, start, end int64) io.ReadCloser {
	return io.NopCloser(io.NewSectionReader(r, start, end-start))
}
