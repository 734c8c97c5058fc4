// Package decompress tells a compressed stream by its start, and opens it.
package decompress

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// MaxWindow is the most that the zstd command accepts without being asked, and what its highest level uses.
const MaxWindow = 128 << 20

// MagicSize is how much of a stream Detect needs.
const MagicSize = 10

// Extensions are what the names of compressed files end in.
var Extensions = []string{".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"}

// A Codec is one kind of compression.
type Codec struct {
	Name string
	// NewReader gives the library's own errors.
	NewReader func(io.Reader) (io.ReadCloser, error)
	hasMagic  func(head []byte) bool
}

func beginsWith(magics ...string) func([]byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
	}
}

var codecs = []Codec{
	{"gzip", func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }, beginsWith("\x1f\x8b")},
	// Parallel compressors begin with a skippable frame.
	{"zstd", openZstd, beginsWith("\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18")},
	{"bzip2", func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }, isBzip2},
	{"xz", openXZ, beginsWith("\xfd7zXZ\x00")},
}

func openZstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func openXZ(r io.Reader) (io.ReadCloser, error) {
	content, err := xz.NewReader(r)
	return io.NopCloser(content), err
}

func isBzip2(head []byte) bool {
	return len(head) >= MagicSize && string(head[:3]) == "BZh" && (string(head[4:10]) == "1AY&SY" || head[4] == 0x17)
}

// Detect returns the codec of a stream that begins with head, or nil.
func Detect(head []byte) *Codec {
	if i := slices.IndexFunc(codecs, func(c Codec) bool { return c.hasMagic(head) }); i >= 0 {
		return &codecs[i]
	}
	return nil
}

// Open returns the content of r, whose own errors are passed on as they are. Any other says that the stream is damaged or cut off.
func (c *Codec) Open(r io.Reader) (io.ReadCloser, error) {
	s := &stream{source: source{r: r}, name: c.Name}
	var err error
	if s.content, err = c.NewReader(&s.source); err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return s, s.explain(err)
}

type source struct {
	r       io.Reader
	failure error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if err != nil && err != io.EOF {
		s.failure = err
	}
	return n, err
}

type stream struct {
	source
	content io.ReadCloser
	name    string
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.content.Read(p)
	return n, s.explain(err)
}

// Close frees the decompressor. Any error of its stream has been met by Read.
func (s *stream) Close() error {
	_ = s.content.Close()
	return nil
}

func (s *stream) explain(err error) error {
	switch {
	case err == nil, err == io.EOF:
		return err
	case s.failure != nil:
		return s.failure
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s stream is cut off", s.name)
	}
	return fmt.Errorf("the %s stream is damaged: %s", s.name, err.Error())
}
