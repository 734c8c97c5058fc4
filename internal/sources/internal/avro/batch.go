package avro

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

// keyShift gives a block this many bits' worth of keys for each of its bytes.
const keyShift = 20

var errLeftover = errors.New("the block goes on after its last record")

// A block is a run of records. It is a block of the file, or a part of a large one.
type block struct {
	// offset is where the file's block begins, and first is the index in it of the first of count records.
	offset, first, count int64
	// start and end bound its bytes in the workspace's buffer.
	start, end int
	codec      codec
	// isDropped marks one record that was too large to be kept.
	isDropped bool
}

func (b *block) place(i int64) feed.Place {
	return feed.Place{Unit: feed.Offset, N: b.offset, Key: b.offset<<keyShift + b.first + i}
}

func inBlock(offset int64, err error) error { return fmt.Errorf("block at offset %d: %w", offset, err) }

func inRecord(index int64, err error) error { return fmt.Errorf("record %d: %w", index+1, err) }

// A batch is the blocks of one chunk, and the memory that decoding them reuses.
type batch struct {
	workspace     *feed.Workspace
	root          *node
	maxRecordSize int
	blocks        []block
	expander      expander
	decoder       decoder
}

// send is the batch's feed.Chunk.
func (b *batch) send(sink feed.Sink) (int64, error) {
	defer b.expander.shrink()
	for i := range b.blocks {
		more, err := b.sendBlock(sink, &b.blocks[i])
		if err != nil {
			return 0, inBlock(b.blocks[i].offset, err)
		}
		if !more {
			break
		}
	}
	return 0, nil
}

func (b *batch) sendBlock(sink feed.Sink, block *block) (more bool, err error) {
	if block.isDropped {
		return sink.Reject(block.place(0), nil, feed.TooLarge(b.maxRecordSize)), nil
	}
	data, err := b.expander.expand(block.codec, b.workspace.Buffer[block.start:block.end], b.maxRecordSize)
	if err != nil {
		return false, err
	}
	d := &b.decoder
	d.tape = &b.workspace.Tape
	for i := range block.count {
		d.tape.Reset()
		// A record above the limit runs out of data, before it can fill the tape.
		d.cursor, d.emptyValues = cursor{data: data[:min(len(data), b.maxRecordSize)]}, 0
		d.decode(b.root, 0)
		if cause := d.err; cause == nil {
			more = sink.Tape(block.place(i), d.tape)
		} else {
			// If its end can be found, a bad record costs only itself.
			d.cursor = cursor{data: data}
			d.skip(b.root, 0)
			if d.err != nil {
				return false, inRecord(block.first+i, damaged(d.err))
			}
			if d.at > b.maxRecordSize {
				cause = feed.TooLarge(b.maxRecordSize)
			}
			more = sink.Reject(block.place(i), nil, cause)
		}
		if !more {
			return false, nil
		}
		data = data[d.at:]
	}
	if len(data) > 0 {
		return false, damaged(errLeftover)
	}
	return true, nil
}
