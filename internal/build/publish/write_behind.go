package publish

import (
	"io"
	"sync"
)

// A writeBehind buffers writes and makes them on another goroutine. One file
// takes one writer at a time, so this is how a second core helps with one shard.
type writeBehind struct {
	buffer     []byte
	full, free chan []byte
	done       sync.WaitGroup
	mu         sync.Mutex
	err        error
}

const writeBehindBuffers = 4

func newWriteBehind(w io.Writer, bufferSize int) *writeBehind {
	b := &writeBehind{buffer: make([]byte, 0, bufferSize), full: make(chan []byte, writeBehindBuffers), free: make(chan []byte, writeBehindBuffers)}
	for range writeBehindBuffers - 1 {
		b.free <- nil // made when first needed
	}
	b.done.Go(func() {
		var err error
		for buffer := range b.full {
			if err == nil && len(buffer) > 0 {
				_, err = w.Write(buffer)
				b.mu.Lock()
				b.err = err
				b.mu.Unlock()
			}
			b.free <- buffer[:0]
		}
	})
	return b
}

// Write may return the error of an earlier write.
func (b *writeBehind) Write(p []byte) (int, error) {
	for rest := p; ; {
		n := min(len(rest), cap(b.buffer)-len(b.buffer))
		b.buffer, rest = append(b.buffer, rest[:n]...), rest[n:]
		if len(rest) == 0 {
			return len(p), nil
		}
		size := cap(b.buffer)
		b.full <- b.buffer
		b.buffer = <-b.free
		if b.buffer == nil {
			b.buffer = make([]byte, 0, size)
		}
		b.mu.Lock()
		err := b.err
		b.mu.Unlock()
		if err != nil {
			return 0, err
		}
	}
}

// Close writes what is left, and returns the first error.
func (b *writeBehind) Close() error {
	b.full <- b.buffer
	close(b.full)
	b.done.Wait()
	return b.err
}
