package sources

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/tfrecord"
)

// headSize is how much of a file its encoding, format and dialect are told from.
const headSize = 64 << 10

// A peeked stream has its start in memory, still to be read.
type peeked struct {
	head []byte
	rest io.Reader
	// whole says that nothing follows head.
	whole bool
}

// peek reads until head holds size bytes.
func (p *peeked) peek(size int) error {
	if p.whole || size <= len(p.head) {
		return nil
	}
	grown := append(make([]byte, 0, size), p.head...)
	n, err := blocks.Fill(p.rest, grown[len(p.head):size])
	p.head, p.whole = grown[:len(p.head)+n], err == io.EOF
	if p.whole {
		return nil
	}
	return err
}

// from returns the stream from an offset in head on.
func (p *peeked) from(offset int) io.Reader {
	if p.whole {
		return bytes.NewReader(p.head[offset:])
	}
	return io.MultiReader(bytes.NewReader(p.head[offset:]), p.rest)
}

// decompress returns the content of a compressed stream, or nil for any other. Only a TFRecord file can be zlib.
func decompress(p *peeked, mayBeZlib bool) (content io.ReadCloser, err error) {
	var name string
	source := func() io.Reader { return bufio.NewReaderSize(p.from(0), min(len(p.head), headSize)) }
	switch kind := tfrecord.Detect(p.head); {
	case isTFRecord(p.head):
		return nil, nil
	case kind == tfrecord.Gzip:
		name = "gzip"
		content, err = gzip.NewReader(source())
	case kind == tfrecord.Zlib && mayBeZlib:
		var streams io.Reader // all of them, where zlib's own reader would stop after the first
		streams, err = tfrecord.Decompress(source())
		name, content = "zlib", io.NopCloser(streams)
	case isZstd(p.head):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(source(), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(feed.MaxZstdWindow)); err == nil {
			content = decoder.IOReadCloser()
		}
		name = "zstd"
	case len(p.head) > 9 && string(p.head[:3]) == "BZh" && (string(p.head[4:10]) == "1AY&SY" || p.head[4] == 0x17):
		name, content = "bzip2", io.NopCloser(bzip2.NewReader(source()))
	default:
		return nil, nil
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return compressed{content, name}, streamError(name, err)
}

// isZstd also knows the skippable frame that parallel compressors begin with.
func isZstd(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")) || bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18"))
}

// holdsZlibRecords tells a zlib TFRecord file from text that begins like zlib.
func holdsZlibRecords(head []byte) bool {
	if tfrecord.Detect(head) != tfrecord.Zlib {
		return false
	}
	r, err := zlib.NewReader(bytes.NewReader(head))
	if err != nil {
		return false
	}
	start := make([]byte, tfrecord.HeaderSize)
	n, _ := io.ReadFull(r, start)
	return isTFRecord(start[:n])
}

type compressed struct {
	content io.ReadCloser
	name    string
}

func (c compressed) Read(p []byte) (int, error) {
	n, err := c.content.Read(p)
	return n, streamError(c.name, err)
}

// Close frees the decompressor. Any error of its stream has been met by Read.
func (c compressed) Close() error {
	_ = c.content.Close()
	return nil
}

func streamError(name string, err error) error {
	switch {
	case err == nil, err == io.EOF, errors.As(err, new(*storage.Error)):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s stream is cut off", name)
	}
	return fmt.Errorf("the %s stream is damaged: %s", name, err.Error())
}

// spool copies the content to a temporary file, for a format that cannot be read in one pass.
func (o *Opened) spool() (feed.File, error) {
	file, err := os.CreateTemp("", "recordmill-")
	if err != nil {
		return feed.File{}, err
	}
	// Unlinked at once, the file goes even if the process is killed. Windows needs it closed first.
	_ = os.Remove(file.Name())
	o.closers = append(o.closers, func() error { _ = os.Remove(file.Name()); return nil }, file.Close)
	size, err := io.Copy(file, o.text.from(0))
	return feed.File{Size: size, Open: func(offset, length int64) (io.ReadCloser, error) {
		if length < 0 {
			length = size - offset
		}
		return io.NopCloser(io.NewSectionReader(file, offset, length)), nil
	}}, err
}
