package tfrecord

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// Decompress returns the uncompressed bytes of r, whose compression it finds with
// [Detect]. Concatenated gzip members or zlib streams are read as one. Reading a
// compressed stream that was cut off gives an error that wraps [io.ErrUnexpectedEOF].
func Decompress(r io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(r, readBufferSize)
	head, err := in.Peek(HeaderSize)
	if err != nil && err != io.EOF {
		return nil, err
	}
	compression := Detect(head)
	if compression == None {
		return in, nil
	}
	return &decompressor{in: in, compression: compression}, nil
}

// A decompressor steps from member to member itself, so that only the end of the
// input between two members can pass for a clean end.
type decompressor struct {
	in          *bufio.Reader
	compression Compression
	gzip        gzip.Reader
	member      io.Reader // nil between members
	err         error
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && d.err == nil {
		if d.member == nil {
			d.err = d.openMember()
			continue
		}
		if n, err = d.member.Read(p); err == io.EOF {
			d.member = nil
		} else {
			d.err = d.explain(err)
		}
	}
	return n, d.err
}

func (d *decompressor) openMember() (err error) {
	if _, err := d.in.Peek(1); err != nil {
		return err
	}
	if d.compression == Zlib {
		d.member, err = zlib.NewReader(d.in)
	} else {
		d.member, err = &d.gzip, d.gzip.Reset(d.in)
		d.gzip.Multistream(false)
	}
	return d.explain(err)
}

func (d *decompressor) explain(err error) error {
	if err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the %s stream is cut off: %w", d.compression, io.ErrUnexpectedEOF)
	}
	return err
}

// Compression names the wrapping of a whole file.
type Compression string

// The compressions that TensorFlow reads.
const (
	None Compression = "none"
	Gzip Compression = "gzip"
	Zlib Compression = "zlib"
)

// Detect tells a file's compression from its first [HeaderSize] bytes, or from
// all of a shorter file. What it does not recognize is None.
func Detect(head []byte) Compression {
	// This comes first because a record's length can look like either magic number.
	if _, ok := ParseHeader(head); ok || len(head) < 2 {
		return None
	}
	const (
		gzipMagic = 0x1f8b
		// A zlib header says deflate, a window of up to 32 KiB and no dictionary, and is a multiple of 31.
		zlibMask, zlibBits = 0x8f20, 0x0800
	)
	switch magic := binary.BigEndian.Uint16(head); {
	case magic == gzipMagic:
		return Gzip
	case magic&zlibMask == zlibBits && magic%31 == 0:
		return Zlib
	}
	return None
}
