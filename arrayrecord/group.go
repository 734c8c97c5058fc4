package arrayrecord

import (
	"encoding/binary"
	"slices"
)

// A group is the records of one chunk: a varint for the size of each, and their bytes one after another.
type group struct {
	sizes, values []byte
	records       int64
}

func (g *group) add(record []byte) {
	g.sizes, g.values = binary.AppendUvarint(g.sizes, uint64(len(record))), append(g.values, record...)
	g.records++
}

// next takes the first record off a group that has one.
func (g *group) next() (record []byte) {
	size, n := binary.Uvarint(g.sizes)
	record, g.sizes, g.values = g.values[:size:size], g.sizes[n:], g.values[size:]
	g.records--
	return record
}

// appendPlain and appendCompressed append the group as a chunk, and leave its hashes to sealChunk.
func (g group) appendPlain(dst []byte) []byte {
	start := len(dst)
	dst = slices.Grow(dst, chunkHeaderSize+1+binary.MaxVarintLen64+len(g.sizes)+len(g.values))
	return g.endChunk(append(beginChunk(dst, plainMark, g.sizes), g.values...), start)
}

func (g group) appendCompressed(dst []byte, c codec, scratch *[]byte) []byte {
	*scratch = c.appendSized((*scratch)[:0], g.sizes)
	return g.endChunk(c.appendSized(beginChunk(dst, c.mark, *scratch), g.values), len(dst))
}

func beginChunk(dst []byte, mark byte, sizes []byte) []byte {
	dst = append(append(dst, make([]byte, chunkHeaderSize)...), mark)
	return append(binary.AppendUvarint(dst, uint64(len(sizes))), sizes...)
}

func (g group) endChunk(dst []byte, start int) []byte {
	dataSize := int64(len(dst) - start - chunkHeaderSize)
	chunkHeader{kind: recordsChunk, dataSize: dataSize, records: g.records, decodedSize: int64(len(g.values))}.put(dst[start:])
	return dst
}

// parseGroup checks a chunk's data against its header. The group borrows the data, or else the buffers.
func parseGroup(h chunkHeader, data []byte, buffers *[2][]byte) (g group, err error) {
	if len(data) == 0 {
		return g, errMalformed
	}
	mark, data := data[0], data[1:]
	length, n := binary.Uvarint(data)
	if n <= 0 || length > uint64(len(data)-n) {
		return g, errMalformed
	}
	data = data[n:]
	if g.sizes, err = decompress(mark, data[:length], h.records*binary.MaxVarintLen64, &buffers[0]); err != nil {
		return g, err
	}
	if g.values, err = decompress(mark, data[length:], h.decodedSize, &buffers[1]); err != nil {
		return g, err
	}
	left := uint64(len(g.values))
	for sizes := g.sizes; len(sizes) > 0; g.records++ {
		size, n := binary.Uvarint(sizes)
		if n <= 0 || size > left {
			return group{}, errMalformed
		}
		sizes, left = sizes[n:], left-size
	}
	if left > 0 || g.records != h.records || int64(len(g.values)) != h.decodedSize {
		return group{}, errMalformed
	}
	return g, nil
}
