// Package parts holds records in temporary files, between one stage of a build and the next.
//
// A part is a file of blocks, whose sizes and checksums are in an index that travels apart from it. A run is parts to be
// read in turn. Blocks of columns are opaque here. Records that are ready for their shard are framed as in a TFRecord
// file, and this package can also shuffle those:
//
//	key      8 bytes, in a shuffle only; the part is then sorted by it
//	length   4 bytes, and 8 that are not looked at
//	record   that many bytes, and 4 that are not looked at
package parts

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/values/crc32c"
	"github.com/recordmill/recordmill/tfrecord"
)

// KeySize is the size of a record's shuffle key.
const KeySize = 8

// maxPartSize is where a part ends, unless one record is larger.
const maxPartSize = 64 << 20

const bufferSize = 32 << 10

// A block's size trades the length of an index against the bytes read to no use by whoever starts in its middle.
const (
	PlainBlockSize  = 4 << 20
	sortedBlockSize = 256 << 10
	mergedBlockSize = 1 << 20
)

// MostBlocks is about how many a build's records are stored in, since its serial steps hold the index of them all.
const MostBlocks = 1 << 19

// LeastBlock returns the size at which so many bytes make so many blocks.
func LeastBlock(bytes, blocks int64) int64 { return min(bytes/blocks, maxPartSize) }

// A Part is a file, or the stretch of one from Offset on.
type Part struct {
	Path   string
	Offset int64 `json:",omitempty"`
	// IsCut says that the file goes on after Blocks.
	IsCut  bool `json:",omitempty"`
	Blocks []Block
	// Contained sums a file that is already in the shards' container. Offset and Blocks then describe its records as if they were framed.
	Contained *checksum.Sum `json:",omitempty"`
	// Index is the second file of a container that has one.
	Index *File `json:",omitempty"`
}

// A Block is whole records, and the place where reading can start.
type Block struct {
	Records  int64  `json:"n"`
	Bytes    int64  `json:"b"`
	CRC      uint32 `json:"c"`
	FirstKey uint64 `json:"k,omitempty"`
	// HasOneKey says that its records all have that. It is set where it saves reading much.
	HasOneKey bool `json:"o,omitempty"`
	// Weight is whatever its writer counts beside the records.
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

// A Writer writes one run. Its parts are not synced: their checksums vouch for them later.
type Writer struct {
	// OnePart keeps the run in one file, however large.
	OnePart bool
	// Contain, if set, puts framed records into the shards' container, since the part is likely to become a shard.
	Contain func(file, index io.Writer) (io.WriteCloser, error)
	// HasIndex says that the container writes one, which it may do only as it is closed.
	HasIndex bool

	folder    *Folder
	blockSize int64
	run       Run
	file      storage.Writer
	out       io.Writer // the file or its container
	buffer    *bufio.Writer
	contained io.WriteCloser
	index     struct{ io.Writer }
	block     *Block
	size      int64 // of the part being written
}

// NewWriter starts a run. A block ends once it has so many bytes.
func (f *Folder) NewWriter(blockSize int64) *Writer { return &Writer{folder: f, blockSize: blockSize} }

func (w *Writer) beginPart() (err error) {
	part := Part{Path: w.folder.NewPath()}
	if w.file, err = storage.Create(w.folder.ctx, part.Path, storage.Scratch, 0); err != nil {
		return err
	}
	w.out = w.file
	if w.Contain != nil {
		part.Contained = new(checksum.Sum)
		if w.contained, err = w.Contain(io.MultiWriter(part.Contained, w.file), &w.index); err != nil {
			return err
		}
		w.out = w.contained
	}
	w.buffer = bufio.NewWriterSize(w.out, bufferSize)
	w.run = append(w.run, part)
	return nil
}

// Sum returns the checksum of a whole part's file.
func (p Part) Sum() (sum checksum.Sum) {
	if p.Contained != nil {
		return *p.Contained
	}
	for _, block := range p.Blocks {
		sum.CRC32C = crc32c.Combine(sum.CRC32C, block.CRC, block.Bytes)
		sum.Bytes += block.Bytes
	}
	return sum
}

// EndBlock makes the next records begin another.
func (w *Writer) EndBlock() { w.block = nil }

// Begin announces that so many whole records follow, the first with the given key.
func (w *Writer) Begin(records int64, key uint64) error {
	if w.size >= maxPartSize && !w.OnePart {
		if err := w.EndPart(); err != nil {
			return err
		}
	}
	if w.file == nil {
		if err := w.beginPart(); err != nil {
			return err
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

// SetOneKey says that the records of the current block all have its first key.
func (w *Writer) SetOneKey() { w.block.HasOneKey = true }

func (w *Writer) Write(p []byte) (int, error) { return w.write(p, crc32c.Update(w.block.CRC, p)) }

func (w *Writer) write(p []byte, blockCRC uint32) (int, error) {
	w.block.Bytes, w.block.CRC = w.block.Bytes+int64(len(p)), blockCRC
	w.size += int64(len(p))
	if len(p) < bufferSize/4 {
		return w.buffer.Write(p)
	}
	// The buffer would cut this in two, and copy most of it.
	if err := w.buffer.Flush(); err != nil {
		return 0, err
	}
	return w.out.Write(p)
}

// Records is so many whole records, and their checksum.
type Records struct {
	Data   []byte
	Count  int64
	CRC    uint32
	Weight int64
}

// Sum sets the checksum. Threads do that side by side, and then take turns to Add.
func (r *Records) Sum() { r.CRC = crc32c.Update(0, r.Data) }

// SumFramed is Sum for records in TFRecord's frames. Large ones are not read again, since each frame has its payload's checksum.
func (r *Records) SumFramed() {
	const largeRecord = 8 << 10
	if int64(len(r.Data)) < r.Count*largeRecord {
		r.Sum()
		return
	}
	r.CRC = 0
	for rest := r.Data; len(rest) > 0; {
		size := int(binary.LittleEndian.Uint64(rest))
		header, footer := rest[:tfrecord.HeaderSize], rest[tfrecord.HeaderSize+size:tfrecord.Overhead+size]
		r.CRC = crc32c.Update(r.CRC, header)
		r.CRC = crc32c.Combine(r.CRC, crc32c.Unmask(binary.LittleEndian.Uint32(footer)), int64(size))
		r.CRC = crc32c.Update(r.CRC, footer)
		rest = rest[tfrecord.Overhead+size:]
	}
}

// Add writes records that have no keys.
func (w *Writer) Add(b Records) error {
	if err := w.Begin(b.Count, 0); err != nil {
		return err
	}
	w.block.Weight += b.Weight
	_, err := w.write(b.Data, crc32c.Combine(w.block.CRC, b.CRC, int64(len(b.Data))))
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
		if err := w.closeContainer(); err != nil {
			return err
		}
	}
	file, part := w.file, w.run[len(w.run)-1]
	w.folder.Add(File{part.Path, part.Sum()})
	w.file, w.buffer = nil, nil
	w.block, w.size = nil, 0
	return file.Commit()
}

func (w *Writer) closeContainer() error {
	if !w.HasIndex {
		return w.contained.Close()
	}
	index, err := w.folder.Write(0, func(file io.Writer) error {
		w.index.Writer = file
		return w.contained.Close()
	})
	w.run[len(w.run)-1].Index = &index
	return err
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
