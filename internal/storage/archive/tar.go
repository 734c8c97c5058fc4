package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/support/display"
)

const tarBlockSize = 512

var typesWithoutContent = []byte{tar.TypeLink, tar.TypeSymlink, tar.TypeChar, tar.TypeBlock, tar.TypeDir, tar.TypeFifo}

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
	t := &Tar{in: &countingReader{Reader: r, offset: offset}, end: offset}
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
		t.Start = paddedEnd(t.end)
		t.in.watched, t.in.atWatched = t.Start, 0
		header, err := t.Reader.Next()
		switch {
		// Package tar also takes it for the end if nothing follows a long name or PAX records.
		case err == io.ErrUnexpectedEOF, err == io.EOF && (t.in.offset < t.Start+tarBlockSize || t.in.atWatched != 0):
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
		if !slices.Contains(typesWithoutContent, header.Typeflag) {
			t.end += header.Size
		}
		if !header.FileInfo().IsDir() && header.Typeflag != tar.TypeXGlobalHeader {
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
	// atWatched is the byte at the offset watched, once that has been read.
	watched   int64
	atWatched byte
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if i := r.watched - r.offset; i >= 0 && i < int64(n) {
		r.atWatched = p[i]
	}
	r.offset += int64(n)
	return n, err
}

// A countingSeeker takes only what package tar asks for: steps from where it is.
type countingSeeker struct{ *countingReader }

func (r countingSeeker) Seek(step int64, whence int) (int64, error) {
	r.offset += step
	return r.Reader.(io.Seeker).Seek(step, whence)
}

func paddedEnd(offset int64) int64 { return (offset + tarBlockSize - 1) / tarBlockSize * tarBlockSize }
