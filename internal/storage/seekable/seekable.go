// Package seekable gives random access to what is dear to open: an object in a bucket, or the content of a compressed file.
package seekable

import (
	"cmp"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

// An Opener returns a stream from an offset to the end.
type Opener func(offset int64) (io.ReadCloser, error)

// A Reader keeps its streams open between reads, so that reads which follow one another share one.
// It is safe for concurrent use. What it holds is released once it has been idle for a while, or by Close.
type Reader struct {
	size int64
	open Opener
	// mostSkipped is how many bytes are cheaper to read past than a new stream is to open.
	mostSkipped  int64
	isSequential bool

	mu      sync.Mutex
	idle    []*cursor
	lastUse time.Time
	timer   *time.Timer
	// skipped counts the bytes that were read to no use. Once they are many, a sequential source is copied to a file.
	skipped int64
	copy    *os.File
}

type cursor struct {
	io.ReadCloser
	offset int64
}

const mostIdle = 16

// New is for a source that can be opened at any offset.
func New(size int64, isLocal bool, open Opener) *Reader {
	if isLocal {
		return &Reader{size: size, open: open, mostSkipped: 16 << 10}
	}
	return &Reader{size: size, open: open, mostSkipped: 1 << 20}
}

// NewDirect is for a source whose streams are also io.ReaderAts.
func NewDirect(size int64, open Opener) *Reader {
	return &Reader{size: size, open: open, mostSkipped: size}
}

// NewSequential is for a source that can only be read from its start.
func NewSequential(size int64, open func() (io.ReadCloser, error)) *Reader {
	return &Reader{size: size, open: func(int64) (io.ReadCloser, error) { return open() }, mostSkipped: size, isSequential: true}
}

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	wanted := p[:max(min(int64(len(p)), r.size-offset), 0)]
	if len(wanted) > 0 {
		n, err = r.readAt(wanted, offset)
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (r *Reader) readAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.touch()
	c := r.take(offset)
	r.skipped += offset - c.offset
	if r.isSequential && r.copy == nil && r.skipped > r.size+r.size/2 {
		c.close()
		if r.copy, err = r.copyToFile(); err != nil {
			return 0, err
		}
	}
	if r.copy != nil {
		return r.copy.ReadAt(p, offset)
	}
	// A second stream of a sequential source would cost more than waiting for this one.
	if !r.isSequential {
		r.mu.Unlock()
	}
	n, err = c.read(r.open, p, offset)
	if !r.isSequential {
		r.mu.Lock()
	}
	if err != nil || c.offset == r.size {
		c.close()
	} else if r.idle = append(r.idle, c); len(r.idle) > mostIdle {
		r.idle[0].close()
		r.idle = r.idle[1:]
	}
	return n, err
}

// take returns the idle cursor that is nearest before an offset, or else one that is still to be opened.
func (r *Reader) take(offset int64) *cursor {
	best := -1
	for i, c := range r.idle {
		if c.offset <= offset && offset-c.offset <= r.mostSkipped && (best < 0 || c.offset > r.idle[best].offset) {
			best = i
		}
	}
	if best < 0 && r.isSequential {
		return new(cursor)
	} else if best < 0 {
		return &cursor{offset: offset}
	}
	c := r.idle[best]
	r.idle = slices.Delete(r.idle, best, best+1)
	return c
}

func (c *cursor) read(open Opener, p []byte, offset int64) (n int, err error) {
	if c.ReadCloser == nil {
		stream, err := open(c.offset)
		if err != nil {
			return 0, err
		}
		c.ReadCloser = stream
	}
	if direct, ok := c.ReadCloser.(io.ReaderAt); ok {
		n, err = direct.ReadAt(p, offset)
	} else if _, err = io.CopyN(io.Discard, c, offset-c.offset); err == nil {
		n, err = io.ReadFull(c, p)
	}
	c.offset = offset + int64(n)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (c *cursor) close() {
	if c.ReadCloser != nil {
		_ = c.Close() // it was read only in part, so that says nothing
	}
}

func (r *Reader) copyToFile() (*os.File, error) {
	r.release()
	stream, err := r.open(0)
	if err != nil {
		return nil, err
	}
	file, _, err := Spool(io.LimitReader(stream, r.size))
	return file, cmp.Or(err, stream.Close())
}

func (r *Reader) touch() {
	patience := time.Second
	if r.isSequential {
		patience = time.Minute
	}
	r.lastUse = time.Now()
	if r.timer != nil {
		return
	}
	r.timer = time.AfterFunc(patience, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if time.Since(r.lastUse) < patience {
			r.timer.Reset(patience)
		} else {
			r.release()
			r.timer = nil
		}
	})
}

func (r *Reader) release() {
	for _, c := range r.idle {
		c.close()
	}
	if r.copy != nil {
		_ = r.copy.Close() // it was only a copy
	}
	r.idle, r.copy, r.skipped = nil, nil, 0
}

// Close releases the streams. A later read opens another.
func (r *Reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release()
	return nil
}

// Spool copies a stream to a temporary file that has no name, and so goes even if the process is killed.
func Spool(stream io.Reader) (_ *os.File, size int64, _ error) {
	file, err := os.CreateTemp("", "recordmill-")
	if err != nil {
		return nil, 0, err
	}
	_ = os.Remove(file.Name()) // where that cannot be done, the system clears its temporary folder
	if size, err = io.Copy(file, stream); err != nil {
		_ = file.Close()
		return nil, 0, err
	}
	return file, size, nil
}
