package archive

import (
	"archive/tar"
	"bufio"
	"io"

	"github.com/recordmill/recordmill/internal/storage/decompress"
	"github.com/recordmill/recordmill/internal/storage/seekable"
)

// A skipper reads what lies between two members' contents at once, where package tar asks three times or more.
type skipper struct {
	*bufio.Reader
	section *io.SectionReader
}

func newSkipper(source Source) skipper {
	section := io.NewSectionReader(source, 0, source.Size)
	return skipper{bufio.NewReaderSize(section, 4*tarBlockSize), section}
}

// Seek takes only steps forwards.
func (s skipper) Seek(step int64, _ int) (int64, error) {
	buffered, _ := s.Discard(int(min(step, int64(s.Buffered())))) // so many are there
	offset, err := s.section.Seek(step-int64(buffered), io.SeekCurrent)
	return offset - int64(s.Buffered()), err
}

// A lister reads the headers of an uncompressed tar file, the plain ones by itself.
type lister struct {
	*Tar
	file  skipper
	plain tar.Header
}

// Next is like the Tar's. A header is good until the next call.
func (l *lister) Next() (*tar.Header, error) {
	if l.end < 0 || l.end > l.file.section.Size() {
		return nil, l.Damage("is cut off")
	}
	stream := countingSeeker{l.in}
	if _, err := stream.Seek(paddedEnd(l.end)-l.in.offset, io.SeekCurrent); err != nil {
		return nil, err
	}
	headers, err := l.file.Peek(longestPlain)
	if err != nil && err != io.EOF {
		return nil, err
	}
	name, size, length := plainEntry(headers)
	if length == 0 {
		l.Reader = tar.NewReader(stream)
		return l.Tar.Next()
	}
	_, err = stream.Seek(int64(length), io.SeekCurrent)
	l.plain.Typeflag, l.plain.Name, l.end, l.last = tar.TypeReg, name, l.in.offset+size, name
	return &l.plain, err
}

func readTar(source Source, codec *decompress.Codec) (members Archive, err error) {
	file, content := newSkipper(source), source.ReaderAt
	t := NewTar(file, 0)
	next := (&lister{Tar: t, file: file}).Next
	open := func() (io.ReadCloser, error) {
		return codec.Open(bufio.NewReaderSize(io.NewSectionReader(source, 0, source.Size), 256<<10))
	}
	if codec != nil {
		decompressed, err := open()
		if err != nil {
			return nil, err
		}
		defer func() { _ = decompressed.Close() }() // it has been read to its end
		t, source.Access = NewTar(decompressed, 0), InOrder
		next = t.Next
	}
	// numbers has those of the members before the latest hard link, by name.
	numbers, numbered := map[string]int{}, 0
	for {
		header, err := next()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		start, end := t.in.offset, t.end
		member := Member{
			Size:      end - start,
			Access:    source.Access,
			IsSpecial: header.Typeflag != tar.TypeReg,
			open:      func(offset int64) (io.ReadCloser, error) { return section(content, start+offset, end), nil },
		}
		for ; header.Typeflag == tar.TypeLink && numbered < len(members); numbered++ {
			numbers[members[numbered].given] = numbered
		}
		// A hard link is a file like any other, whose content tar stores only under its first name.
		if number, found := numbers[header.Linkname]; found && header.Typeflag == tar.TypeLink {
			member = members[number]
		}
		member.given = header.Name
		members = append(members, member)
	}
	if codec != nil {
		content = seekable.NewSequential(t.end, open)
	}
	return members, nil
}
