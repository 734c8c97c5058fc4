package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/recordmill/recordmill/internal/storage/decompress"
)

// IsZip reports whether a file begins as a zip file does, with a member or with none.
func IsZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func readZip(source Source) (members Archive, err error) {
	const bzip2Method = 12
	r, err := zip.NewReader(source, source.Size)
	if errors.Is(err, zip.ErrFormat) || err == io.ErrUnexpectedEOF {
		return nil, errors.New("the zip file is cut off or damaged: its list of members cannot be read")
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	r.RegisterDecompressor(zip.Deflate, newInflater)
	r.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(decompress.MaxWindow)))
	r.RegisterDecompressor(bzip2Method, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	for _, file := range r.File {
		if file.Mode().IsDir() || strings.HasSuffix(file.Name, `\`) {
			continue
		}
		member := Member{given: file.Name, Size: int64(min(file.UncompressedSize64, 1<<60)), Access: source.Access, IsSpecial: !file.Mode().IsRegular()}
		if file.Method != zip.Store {
			member.Access = max(member.Access, FromStart)
		}
		member.open = func(offset int64) (io.ReadCloser, error) { return openZipped(source, file, offset) }
		members = append(members, member)
	}
	return members, nil
}

func openZipped(source Source, file *zip.File, offset int64) (io.ReadCloser, error) {
	const encryptedFlag = 1
	if file.Flags&encryptedFlag != 0 {
		return nil, errors.New("the member is encrypted")
	}
	if offset > 0 && file.Method == zip.Store {
		start, err := file.DataOffset()
		return section(source, start+offset, start+int64(file.UncompressedSize64)), explainZip(err)
	}
	content, err := file.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("the member has zip's compression method %d; only deflate, bzip2 and zstd can be read", file.Method)
	} else if err != nil {
		return nil, explainZip(err)
	}
	r := &zipped{ReadCloser: content, left: file.UncompressedSize64}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		return nil, cmp.Or(err, r.Close())
	}
	return r, nil
}

// A zipped member has its checksum compared with its last byte, since a caller who knows the size reads no further.
type zipped struct {
	io.ReadCloser
	left uint64
}

func (z *zipped) Read(p []byte) (int, error) {
	n, err := z.ReadCloser.Read(p)
	z.left -= uint64(n)
	if z.left == 0 && err == nil {
		_, err = io.CopyN(io.Discard, z.ReadCloser, 1)
	}
	if err != nil && err != io.EOF {
		return 0, explainZip(err) // bytes beside an error would let io.ReadFull drop it
	}
	return n, err
}

func explainZip(err error) error {
	switch {
	case errors.Is(err, zip.ErrChecksum):
		return errors.New("the member is damaged: its checksum is wrong")
	case errors.Is(err, zip.ErrFormat), err == io.ErrUnexpectedEOF, errors.As(err, new(flate.CorruptInputError)):
		return errors.New("the member is damaged, or is not of the size that the archive states")
	}
	return err
}

// An inflater is reused, since setting one up takes longer than a small member does.
type inflater struct {
	io.Reader
	in *bufio.Reader
}

var inflaters = sync.Pool{New: func() any { return &inflater{flate.NewReader(nil), bufio.NewReaderSize(nil, 64<<10)} }}

func newInflater(r io.Reader) io.ReadCloser {
	f := inflaters.Get().(*inflater)
	f.in.Reset(r)
	_ = f.Reader.(flate.Resetter).Reset(f.in, nil) // it never fails
	return f
}

func (f *inflater) Close() error {
	inflaters.Put(f)
	return nil
}
