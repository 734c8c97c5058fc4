package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/storage/decompress"
	"github.com/recordmill/recordmill/internal/storage/seekable"
	"github.com/recordmill/recordmill/internal/support/display"
)

const tarBlockSize = 512

// IsTar reports whether a file begins with a tar header.
func IsTar(head []byte) bool {
	const magicAt = 257
	return len(head) >= magicAt+5 && string(head[magicAt:magicAt+5]) == "ustar" && head[magicAt-1] == 0
}

// A Tar reads a tar stream's files in its own order.
// It notices a stream that is cut off between two of them, and one that goes on after its end mark.
type Tar struct {
	*tar.Reader
	in *countingReader
	// Start is the offset of the current file's headers, and end that after its content.
	Start, end int64
	last       string
}

// NewTar takes a stream that is at an offset. If that can seek, contents that are not read are skipped.
func NewTar(r io.Reader, offset int64) *Tar {
	t := &Tar{in: &countingReader{r, offset}, end: offset}
	t.Reader = tar.NewReader(t.in)
	if isSeeker(r) {
		t.Reader = tar.NewReader(countingSeeker{t.in})
	}
	return t
}

func isSeeker(r io.Reader) bool {
	_, ok := r.(io.Seeker)
	return ok
}

// Next returns the next entry that is not a folder, or io.EOF.
func (t *Tar) Next() (*tar.Header, error) {
	for {
		t.Start = (t.end + tarBlockSize - 1) / tarBlockSize * tarBlockSize
		header, err := t.Reader.Next()
		switch {
		case err == io.ErrUnexpectedEOF, err == io.EOF && t.in.offset < t.Start+tarBlockSize:
			return nil, t.Damage("is cut off")
		case err == io.EOF:
			return nil, t.checkEnd()
		case errors.Is(err, tar.ErrHeader), errors.Is(err, tar.ErrFieldTooLong):
			return nil, t.Damage("is damaged")
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return nil, err
		case header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.map"] != "":
			return nil, fmt.Errorf("the member %s is stored as a sparse file, which cannot be read in place", display.Quote(header.Name))
		}
		t.end, t.last = t.in.offset, header.Name
		if !header.FileInfo().IsDir() && header.Typeflag != tar.TypeXGlobalHeader {
			t.end += header.Size
			if header.Typeflag != tar.TypeReg {
				t.end = t.in.offset
			}
			return header, nil
		}
	}
}

// checkEnd returns io.EOF if only zeros follow the end mark. The mark is itself just zeros, so damage can look like one.
func (t *Tar) checkEnd() error {
	buffer := make([]byte, 32<<10)
	for {
		start := t.in.offset
		n, err := t.in.Read(buffer)
		if i := slices.IndexFunc(buffer[:n], func(c byte) bool { return c != 0 }); i >= 0 {
			return fmt.Errorf("the tar file has an end mark at offset %d, but more data at offset %d: "+
				"it is damaged, or is several tar files joined, which are not read", t.Start, start+int64(i))
		}
		if err != nil {
			return err
		}
	}
}

// Damage words a fault that was met after the last header.
func (t *Tar) Damage(what string) error {
	if t.last == "" {
		return errors.New("the file is no zip or tar archive, or " + what)
	}
	return errors.New("the tar file " + what + " in or after the member " + display.Quote(t.last))
}

type countingReader struct {
	io.Reader
	offset int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.offset += int64(n)
	return n, err
}

// A countingSeeker takes only what package tar asks for: steps from where it is.
type countingSeeker struct{ *countingReader }

func (r countingSeeker) Seek(step int64, whence int) (int64, error) {
	r.offset += step
	return r.Reader.(io.Seeker).Seek(step, whence)
}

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

func readTar(source Source, codec *decompress.Codec) (members Archive, err error) {
	stream, content := io.Reader(newSkipper(source)), source.ReaderAt
	open := func() (io.ReadCloser, error) {
		return codec.Open(bufio.NewReaderSize(io.NewSectionReader(source, 0, source.Size), 256<<10))
	}
	if codec != nil {
		decompressed, err := open()
		if err != nil {
			return nil, err
		}
		defer func() { _ = decompressed.Close() }() // it has been read to its end
		stream, source.Access = decompressed, InOrder
	}
	t := NewTar(stream, 0)
	// numbers has those of the members before the latest hard link, by name.
	numbers, numbered := map[string]int{}, 0
	for {
		header, err := t.Next()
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
