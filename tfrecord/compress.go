package tfrecord

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"
)

var errClosed = errors.New("the compressed stream is closed")

const (
	// gzipHeader has no name, time or operating system, which would make equal data differ.
	gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	zlibHeader = "\x78\x9c"
	// lastBlock is an empty deflate block that is marked as final.
	lastBlock = "\x03\x00"
)

// Compress returns a writer that compresses into w, as one gzip member or zlib
// stream, on up to threads goroutines. The output depends only on the bytes
// written: not on threads, nor on how they were split between calls.
//
// Close ends the stream but does not close w. Only Write and Close touch w, and a
// writer may be abandoned without Close. With an unknown c, both fail.
func Compress(w io.Writer, c Compression, threads int) io.WriteCloser {
	z := &compressor{w: w, compression: c, threads: threads}
	switch c {
	case None:
		return uncompressed{w}
	case Gzip:
		z.header, z.sum = gzipHeader, crc32.NewIEEE()
	case Zlib:
		z.header, z.sum = zlibHeader, adler32.New()
	default:
		z.err = fmt.Errorf("unknown compression %q: want %q, %q or %q", c, None, Gzip, Zlib)
	}
	return z
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }

type compressor struct {
	w           io.Writer
	compression Compression
	threads     int
	header      string // until it has been written
	sum         hash.Hash32
	size        uint32   // modulo 2^32, as gzip stores it
	filling     *block   // nil until there is a byte for it
	queue       []*block // started but not yet written, oldest first
	err         error
}

func (z *compressor) Write(p []byte) (n int, err error) {
	for n < len(p) && z.err == nil {
		if z.filling == nil {
			z.filling = newBlock()
		}
		n += z.filling.fill(p[n:])
		if z.filling.isFull() {
			z.submit(z.threads > 1)
		}
	}
	z.drain(len(z.queue))
	return n, z.err
}

func (z *compressor) Close() error {
	if z.err == errClosed {
		return nil
	}
	if z.filling != nil && z.err == nil {
		z.submit(false)
	}
	z.drain(0)
	if z.err != nil {
		return z.err
	}
	z.emit(z.trailer())
	if z.err != nil {
		return z.err
	}
	z.err = errClosed
	return nil
}

// submit starts to compress the block being filled, once the queue has room for it.
func (z *compressor) submit(inBackground bool) {
	z.drain(max(z.threads, 1) - 1)
	if z.err != nil {
		return
	}
	b := z.filling
	z.filling, z.queue = nil, append(z.queue, b)
	z.sum.Write(*b.raw)
	z.size += uint32(len(*b.raw))
	b.start(inBackground)
}

// drain writes finished blocks in order, and waits for others while more than keep are queued.
func (z *compressor) drain(keep int) {
	for len(z.queue) > 0 && z.err == nil && (len(z.queue) > keep || z.queue[0].isDone()) {
		b := z.queue[0]
		z.queue = slices.Delete(z.queue, 0, 1)
		<-b.done
		if b.err != nil {
			z.err = b.err
			return
		}
		z.emit(b.deflated.Bytes())
		b.release()
	}
}

func (z *compressor) emit(data []byte) {
	if z.header != "" {
		_, z.err = io.WriteString(z.w, z.header)
		z.header = ""
	}
	if z.err == nil {
		_, z.err = z.w.Write(data)
	}
}

func (z *compressor) trailer() []byte {
	if z.compression == Zlib {
		return binary.BigEndian.AppendUint32([]byte(lastBlock), z.sum.Sum32())
	}
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte(lastBlock), z.sum.Sum32()), z.size)
}
