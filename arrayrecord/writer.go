package arrayrecord

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Options say how a file is written. The zero value gives what Grain reads fastest.
type Options struct {
	// Compression is None unless set.
	Compression Compression
	// GroupSize is the number of records in a chunk, 1 unless set. A larger one compresses better, and makes reading by index slower.
	GroupSize int
	// Threads is how many goroutines may compress at once. The bytes do not depend on it.
	Threads int
}

// batchSize is how many bytes of chunks are compressed by one goroutine, and written with one call.
const batchSize = 256 << 10

// A Writer writes one file. It holds about 12 bytes for each chunk until it is closed.
type Writer struct {
	options Options
	codec   codec
	out     io.Writer
	err     error

	group   group
	filling *batch
	// queue holds the batches that are being compressed, in order.
	queue []*batch

	// placed holds the bytes before offset that are still to be written.
	placed  []byte
	offset  int64
	entries group
	records int64
}

// A batch is whole chunks, without block headers. They are not compressed and have no hashes until it is finished.
type batch struct {
	chunks, spare, scratch []byte
	done                   chan struct{}
}

var errClosed = errors.New("the writer is closed")

// NewWriter returns a Writer to w. The file is whole only after Close.
func NewWriter(w io.Writer, options Options) (*Writer, error) {
	options.Compression, options.GroupSize = cmp.Or(options.Compression, None), max(options.GroupSize, 1)
	codec, isKnown := codecs[options.Compression]
	if !isKnown {
		return nil, fmt.Errorf("unknown compression %q", options.Compression)
	}
	writer := &Writer{options: options, codec: codec, out: w, filling: new(batch)}
	writer.placeEmpty(signatureChunk, 0)
	return writer, nil
}

// Write adds a record, and does not keep the slice.
func (w *Writer) Write(record []byte) error {
	if w.err != nil {
		return w.err
	}
	if w.options.GroupSize == 1 {
		var size [binary.MaxVarintLen64]byte
		w.addChunk(group{sizes: binary.AppendUvarint(size[:0], uint64(len(record))), values: record, records: 1})
	} else if w.group.add(record); w.group.records == int64(w.options.GroupSize) {
		w.endGroup()
	}
	return w.err
}

func (w *Writer) endGroup() {
	w.addChunk(w.group)
	w.group = group{sizes: w.group.sizes[:0], values: w.group.values[:0]}
}

func (w *Writer) addChunk(g group) {
	w.filling.chunks = g.appendPlain(w.filling.chunks)
	if len(w.filling.chunks) >= batchSize {
		w.endBatch()
	}
}

func (w *Writer) endBatch() {
	b := w.filling
	// Hashing alone is done here, while the bytes are in this core's cache. A huge record is not held beside others.
	if w.codec.mark == plainMark || w.options.Threads <= 1 || len(b.chunks) > 32*batchSize {
		w.drain()
		b.finish(w.codec)
		w.placeBatch(b)
		return
	}
	b.done = make(chan struct{})
	go func() {
		b.finish(w.codec)
		close(b.done)
	}()
	w.queue = append(w.queue, b)
	if len(w.queue) > w.options.Threads {
		w.filling = w.placeOldest()
	} else {
		w.filling = new(batch)
	}
}

func (w *Writer) placeOldest() (emptied *batch) {
	emptied, w.queue = w.queue[0], w.queue[1:]
	<-emptied.done
	w.placeBatch(emptied)
	return emptied
}

func (w *Writer) drain() {
	for len(w.queue) > 0 {
		w.placeOldest()
	}
}

// cutChunk returns the first of some chunks.
func cutChunk(chunks []byte) (h chunkHeader, chunk, rest []byte) {
	h = parseChunkHeader(chunks)
	return h, chunks[:chunkHeaderSize+h.dataSize], chunks[chunkHeaderSize+h.dataSize:]
}

func (b *batch) finish(c codec) {
	b.spare = b.spare[:0]
	for rest := b.chunks; len(rest) > 0; {
		h, chunk, after := cutChunk(rest)
		rest = after
		if c.mark != plainMark {
			g, _ := parseGroup(h, chunk[chunkHeaderSize:], new([2][]byte)) // the writer made it
			start := len(b.spare)
			b.spare = g.appendCompressed(b.spare, c, &b.scratch)
			chunk = b.spare[start:]
		}
		sealChunk(chunk)
	}
	if c.mark != plainMark {
		b.chunks, b.spare = b.spare, b.chunks
	}
}

func (w *Writer) placeBatch(b *batch) {
	var entry [3 * (1 + binary.MaxVarintLen64)]byte
	for rest := b.chunks; len(rest) > 0; {
		h, chunk, after := cutChunk(rest)
		w.entries.add(appendNumbers(entry[:0], w.offset, h.decodedSize, h.records))
		w.place(h, chunk)
		rest, w.records = after, w.records+h.records
	}
	b.chunks = b.chunks[:0]
}

// place puts a chunk at the file's end, with its padding and the block headers that interrupt it.
func (w *Writer) place(h chunkHeader, chunk []byte) {
	for start, end := w.offset, h.end(w.offset); w.offset < end; {
		if w.offset%blockSize == 0 {
			if len(w.placed) >= batchSize {
				w.flush()
			}
			header := blockHeader(w.offset, start, end)
			w.placed, w.offset = append(w.placed, header[:]...), w.offset+blockHeaderSize
		}
		room := int(min(end-w.offset, blockSize-w.offset%blockSize))
		taken := min(room, len(chunk))
		w.placed, chunk = append(append(w.placed, chunk[:taken]...), make([]byte, room-taken)...), chunk[taken:]
		w.offset += int64(room)
	}
}

func (w *Writer) flush() {
	if w.err == nil {
		_, w.err = w.out.Write(w.placed)
	}
	w.placed = w.placed[:0]
}

// placeEmpty places a chunk whose data is zeros.
func (w *Writer) placeEmpty(kind byte, dataSize int64) {
	h, chunk := chunkHeader{kind: kind, dataSize: dataSize}, make([]byte, chunkHeaderSize+dataSize)
	h.put(chunk)
	sealChunk(chunk)
	w.place(h, chunk)
}

// placePadded places a chunk that the footer does not list, and fills up its last block.
func (w *Writer) placePadded(g group, c codec) {
	b := batch{chunks: g.appendPlain(nil)}
	b.finish(c)
	w.place(parseChunkHeader(b.chunks), b.chunks)
	if room := -w.offset & (blockSize - 1); room >= chunkHeaderSize {
		w.placeEmpty(paddingChunk, room-chunkHeaderSize)
	} else if room > 0 {
		w.placeEmpty(paddingChunk, room+blockRoom-chunkHeaderSize)
	}
}

// Close writes the footer and the postscript. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	if w.group.records > 0 {
		w.endGroup()
	}
	w.endBatch()
	w.drain()
	options := fmt.Sprintf("group_size:%d,transpose:false,pad_to_block_boundary:false,%s,max_parallelism:1", w.options.GroupSize, w.codec.options)
	var footer group
	footer.add(footerMetadata(w.entries.records, w.records, options))
	footer = group{append(footer.sizes, w.entries.sizes...), append(footer.values, w.entries.values...), 1 + w.entries.records}
	footerOffset := w.offset
	w.entries = group{}
	w.placePadded(footer, w.codec)
	w.placePadded(postscript(footerOffset), codecs[None])
	w.flush()
	err := w.err
	w.err = cmp.Or(err, errClosed)
	return err
}
