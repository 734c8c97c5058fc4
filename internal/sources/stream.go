package sources

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/storage/decompress"
	"github.com/recordmill/recordmill/internal/storage/seekable"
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

// zlibRecords reads all of a file's streams, where zlib's own reader would stop after the first.
var zlibRecords = decompress.Codec{Name: "zlib", NewReader: func(r io.Reader) (io.ReadCloser, error) {
	streams, err := tfrecord.Decompress(r)
	return io.NopCloser(streams), err
}}

// decompressed returns the content of a compressed stream, or nil for any other. Only a TFRecord file can be zlib.
func decompressed(p *peeked, mayBeZlib bool) (content io.ReadCloser, err error) {
	codec := decompress.Detect(p.head)
	if mayBeZlib && tfrecord.Detect(p.head) == tfrecord.Zlib {
		codec = &zlibRecords
	}
	if codec == nil || isTFRecord(p.head) {
		return nil, nil
	}
	return codec.Open(bufio.NewReaderSize(p.from(0), min(len(p.head), headSize)))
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

// spool copies the content to a temporary file, for a format that cannot be read in one pass.
func (o *Opened) spool() (feed.File, error) {
	file, size, err := seekable.Spool(o.text.from(0))
	if err != nil {
		return feed.File{}, err
	}
	o.closers = append(o.closers, file.Close)
	return feed.File{Size: size, IsLocal: true, Open: func(offset, length int64) (io.ReadCloser, error) {
		if length < 0 {
			length = size - offset
		}
		return io.NopCloser(io.NewSectionReader(file, offset, length)), nil
	}}, nil
}

// binaryInput is the feed.Input of a piece.
type binaryInput struct{ *Opened }

// fromInput adapts a format that needs no more than a feed.Input.
func fromInput(open func(feed.Input, feed.Options) (feed.Reader, error)) func(*Opened, feed.Options) (feed.Reader, error) {
	return func(o *Opened, options feed.Options) (feed.Reader, error) { return open(binaryInput{o}, options) }
}

func (o binaryInput) Head() []byte   { return o.head() }
func (o binaryInput) IsDirect() bool { return o.isDirect }

// Stream is read to its end even if the format stops short of that, since a compressed stream has its checksum there.
func (o binaryInput) Stream() io.Reader {
	stream := o.text.from(0)
	if !o.isDirect {
		o.drain = stream
	}
	return stream
}

func (o binaryInput) RandomAccess() (feed.File, feed.Span, error) {
	if o.isDirect {
		return o.file(), o.span(), nil
	}
	file, err := o.spool()
	return file, feed.Span{End: file.Size}, err
}
