package parts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/crc32c"
)

// A BlockReader gives a run's blocks, each once it has passed its checksum.
type BlockReader struct {
	reader *runReader
	left   []Block
}

// NewBlockReader starts reading. The caller closes it, unless it has reached the end.
func NewBlockReader(ctx context.Context, run Run) *BlockReader {
	r := &BlockReader{reader: &runReader{ctx: ctx, parts: run}}
	for _, part := range run {
		r.left = append(r.left, part.Blocks...)
	}
	return r
}

// Next reads the next block into a buffer, which it may replace. After the last it returns io.EOF.
func (r *BlockReader) Next(buffer []byte) ([]byte, error) {
	if len(r.left) == 0 {
		r.Close()
		return buffer, io.EOF
	}
	if err := r.reader.ctx.Err(); err != nil {
		return buffer, err
	}
	size := int(r.left[0].Bytes)
	r.left = r.left[1:]
	if cap(buffer) < size {
		buffer = make([]byte, size+min(size/2, 1<<20)) // the next is likely to be about as large
	}
	buffer = buffer[:size]
	_, err := io.ReadFull(r.reader, buffer)
	return buffer, err
}

// Close gives up the file.
func (r *BlockReader) Close() { r.reader.abandon() }

// ReadBlocks lends each block of a run to visit, while that asks for more.
func ReadBlocks(ctx context.Context, run Run, visit func(block []byte) (more bool, err error)) (err error) {
	r := NewBlockReader(ctx, run)
	defer r.Close()
	var block []byte
	for {
		if block, err = r.Next(block); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if more, err := visit(block); !more || err != nil {
			return err
		}
	}
}

// ErrDamaged is the error for a part that is not as it was written.
var ErrDamaged = errors.New("a temporary file is damaged; run the build again")

// A runReader reads a run's bytes, and checks each block as it ends.
type runReader struct {
	ctx    context.Context
	parts  Run
	path   string
	file   io.ReadCloser
	frames io.Reader
	blocks []Block
	// done and crc cover what has been read of blocks[0].
	done int64
	crc  uint32

	openIndexed IndexedOpener
}

func (r *runReader) damaged() error { return fmt.Errorf("%s: %w", display.Escape(r.path), ErrDamaged) }

func (r *runReader) open(part Part) (err error) {
	r.path = part.Path
	if part.Contained == nil {
		_, length := Size(Run{part})
		r.file, err = storage.Open(r.ctx, part.Path, "", part.Offset, length)
		r.frames = r.file
		return err
	}
	if r.file, err = storage.Open(r.ctx, part.Path, "", 0, -1); err != nil {
		return err
	}
	records, err := r.records(part)
	if err == nil {
		r.frames = container.Frames(records)
		_, err = io.CopyN(io.Discard, r.frames, part.Offset)
	}
	return err
}

func (r *runReader) records(part Part) (container.Reader, error) {
	if part.Index == nil {
		return container.Open(r.file)
	}
	index, err := storage.ReadFile(r.ctx, part.Index.Path)
	if err != nil {
		return nil, err
	}
	return r.openIndexed(r.file, part.Contained.Bytes, bytes.NewReader(index))
}

func (r *runReader) Read(p []byte) (n int, err error) {
	if len(r.blocks) == 0 {
		r.abandon()
		if len(r.parts) == 0 {
			return 0, io.EOF
		}
		part := r.parts[0]
		if err := r.open(part); err != nil {
			return 0, err
		}
		r.blocks, r.parts = part.Blocks, r.parts[1:]
	}
	block := r.blocks[0]
	n, err = r.frames.Read(p[:min(int64(len(p)), block.Bytes-r.done)])
	r.done, r.crc = r.done+int64(n), crc32c.Update(r.crc, p[:n])
	switch {
	case r.done == block.Bytes && r.crc == block.CRC:
		r.blocks, r.done, r.crc = r.blocks[1:], 0, 0
		return n, nil
	case r.done == block.Bytes || err == io.EOF || err != nil && errors.As(err, new(*container.Damage)):
		return 0, r.damaged()
	}
	return n, err
}

// finishBlock reads to the end of the current block, so that all that was used has been checked.
func (r *runReader) finishBlock() error {
	if r.done == 0 {
		return nil
	}
	_, err := io.CopyN(io.Discard, r, max(r.blocks[0].Bytes-r.done, 1))
	return err
}

func (r *runReader) abandon() {
	if r.file != nil {
		_ = r.file.Close() // checksums vouch for what was read
		r.file = nil
	}
}
