// Package parts holds serialized records in temporary files, between the step that
// makes them and the step that writes shards, and shuffles them on the way.
//
// A part is framed records, one after another. In a shuffle each has an 8-byte
// key in front, and a part is sorted by it. A run is parts to be read in turn: the
// whole split or, in a shuffle, one sorted stream of it.
//
// What passes between stages has the same frames, with the size of a header in place of their first checksum.
// Where such entries are sorted, equal keys go by their headers, and equal headers keep their order.
package parts

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/container"
)

// KeySize is the size of a record's shuffle key.
const KeySize = 8

// maxPartSize is where a part ends, unless one record is larger.
const maxPartSize = 64 << 20

// A block's size trades the length of an index against the bytes read to no use by whoever starts in its middle.
const (
	PlainBlockSize  = 4 << 20
	sortedBlockSize = 256 << 10
	mergedBlockSize = 1 << 20
)

// A Part is a file, or the stretch of one from Offset on.
type Part struct {
	Path   string
	Offset int64 `json:",omitempty"`
	// IsCut says that the file goes on after Blocks.
	IsCut  bool `json:",omitempty"`
	Blocks []Block
	// Contained sums a file that is already in the shards' container. Offset and Blocks then describe its records as if they were framed.
	Contained *checksum.Sum `json:",omitempty"`
}

// A Block is whole records, and the place where reading can start.
type Block struct {
	Records  int64  `json:"n"`
	Bytes    int64  `json:"b"`
	CRC      uint32 `json:"c"`
	FirstKey uint64 `json:"k,omitempty"`
	// Weight counts the values that pack will put into rows.
	Weight int64 `json:"w,omitempty"`
}

// A Run is parts to be read in turn.
type Run []Part

// Size returns the records and bytes in some runs.
func Size(runs ...Run) (records, bytes int64) {
	for _, run := range runs {
		for _, part := range run {
			for _, block := range part.Blocks {
				records, bytes = records+block.Records, bytes+block.Bytes
			}
		}
	}
	return records, bytes
}

// A Writer writes one run. Its parts have names unique to the attempt, and are not synced: Check vouches for them later.
type Writer struct {
	// OnePart keeps the run in one file, however large.
	OnePart bool
	// Container, if set, is what the part is written in, since it is likely to become a shard.
	Container *schema.Output

	ctx       context.Context
	dir       string
	blockSize int64
	run       Run
	file      storage.Writer
	buffer    *bufio.Writer
	contained io.WriteCloser
	block     *Block
	size      int64 // of the part being written
}

// NewWriter starts a run in dir.
func NewWriter(ctx context.Context, dir string, blockSize int64) *Writer {
	return &Writer{ctx: ctx, dir: dir, blockSize: blockSize}
}

// NewShardWriter puts framed records into an output's container, and compresses them on so many threads.
func NewShardWriter(w io.Writer, output schema.Output, threads int) (io.WriteCloser, error) {
	options := container.Options{Compression: output.Compression, GroupSize: output.GroupSize, Threads: threads}
	return container.Named(output.Container).NewWriter(w, options)
}

// Begin announces that so many whole records follow, the first with the given key.
func (w *Writer) Begin(records int64, key uint64) error {
	if w.size >= maxPartSize && !w.OnePart {
		if err := w.EndPart(); err != nil {
			return err
		}
	}
	if w.file == nil {
		path := storage.Join(w.dir, rand.Text())
		file, err := storage.Create(w.ctx, path, storage.Scratch, 0)
		if err != nil {
			return err
		}
		w.file, w.buffer, w.run = file, bufio.NewWriterSize(file, 64<<10), append(w.run, Part{Path: path})
		if w.Container != nil {
			sum := new(checksum.Sum)
			if w.contained, err = NewShardWriter(io.MultiWriter(sum, file), *w.Container, 1); err != nil {
				return err
			}
			w.run[len(w.run)-1].Contained = sum
			w.buffer.Reset(w.contained)
		}
	}
	if w.block == nil || w.block.Bytes >= w.blockSize {
		part := &w.run[len(w.run)-1]
		part.Blocks = append(part.Blocks, Block{FirstKey: key})
		w.block = &part.Blocks[len(part.Blocks)-1]
	}
	w.block.Records += records
	return nil
}

func (w *Writer) Write(p []byte) (int, error) { return w.write(p, checksum.Update(w.block.CRC, p)) }

func (w *Writer) write(p []byte, blockCRC uint32) (int, error) {
	w.block.Bytes, w.block.CRC = w.block.Bytes+int64(len(p)), blockCRC
	w.size += int64(len(p))
	return w.buffer.Write(p)
}

// Records is so many whole records, and their checksum.
type Records struct {
	Data   []byte
	Count  int64
	CRC    uint32
	Weight int64
}

// Sum sets the checksum. Threads do that side by side, and then take turns to Add.
func (r *Records) Sum() { r.CRC = checksum.Update(0, r.Data) }

// Add writes records that have no keys.
func (w *Writer) Add(b Records) error {
	if err := w.Begin(b.Count, 0); err != nil {
		return err
	}
	w.block.Weight += b.Weight
	_, err := w.write(b.Data, checksum.Combine(w.block.CRC, b.CRC, int64(len(b.Data))))
	return err
}

// EndPart closes the file being written, if any. Later records begin another.
func (w *Writer) EndPart() error {
	if w.file == nil {
		return nil
	}
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	if w.contained != nil {
		if err := w.contained.Close(); err != nil {
			return err
		}
	}
	file := w.file
	w.file, w.buffer, w.block, w.size = nil, nil, nil, 0
	return file.Commit()
}

// Close returns the run.
func (w *Writer) Close() (Run, error) {
	err := w.EndPart()
	return w.run, err
}

// Abort drops the part being written, if any.
func (w *Writer) Abort() {
	if w.file != nil {
		w.file.Abort()
	}
}
