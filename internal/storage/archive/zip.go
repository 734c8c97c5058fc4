package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/recordmill/recordmill/internal/storage/decompress"
	"github.com/recordmill/recordmill/internal/support/display"
)

// IsZip reports whether a file begins as a zip file does, with a member or with none.
func IsZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func readZip(source Source) (members Archive, err error) {
	const bzip2Method = 12
	if err := checkNotJoined(source); err != nil {
		return nil, err
	}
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
		name, mayBeUTF8, err := zipName(file, source.NameEncoding)
		if err != nil {
			return nil, err
		}
		if file.Mode().IsDir() || strings.HasSuffix(name, `\`) {
			if file.UncompressedSize64 > 0 {
				return nil, fmt.Errorf("the zip file is damaged: the folder %s has content", display.Quote(name))
			}
			continue
		}
		content := &zipMember{archive: source.ReaderAt, file: file}
		member := Member{
			given:     name,
			Size:      int64(min(file.UncompressedSize64, 1<<60)),
			Access:    source.Access,
			IsSpecial: !file.Mode().IsRegular(),
			MayBeUTF8: mayBeUTF8,
			open:      content.open,
			verify:    content.verify,
		}
		if file.Method != zip.Store {
			member.Access = max(member.Access, FromStart)
		}
		members = append(members, member)
	}
	if source.Access != Anywhere {
		return members, nil // going back would mean decompressing it again
	}
	return members, checkOddNames(source, r.File)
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
