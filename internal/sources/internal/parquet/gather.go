package parquet

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/recordmill/recordmill/internal/feed"
)

// gather copies the values at some indices to dst, and reports whether known has them all.
func gather(dst, known []byte, indices []int32, size int) bool {
	if size == 4 {
		return gather32(quads(dst), quads(known), indices)
	}
	count := uint(len(known) / size)
	// A whole word is moved for any size: the excess is overwritten, or lands in the padding.
	for i, index := range indices {
		if uint(index) >= count {
			return false
		}
		from, to := int(index)*size, i*size
		binary.LittleEndian.PutUint64(dst[to:to+8], binary.LittleEndian.Uint64(known[from:from+8]))
	}
	return true
}

func gather32(dst, known [][4]byte, indices []int32) bool {
	dst = dst[:len(indices)]
	for i, index := range indices {
		if uint(index) >= uint(len(known)) {
			return false
		}
		dst[i] = known[index]
	}
	return true
}

// quads views bytes four at a time, which spares a loop most checks of bounds.
func quads(data []byte) [][4]byte {
	return unsafe.Slice((*[4]byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/4)
}

// gatherWords copies short strings out of their dictionaries. Those of a wide table do not
// fit the cache, and a loop that only fetches waits for many at once where a row waits for each.
func (b *batch) gatherWords() {
	const word = 16
	count := 0
	for i := range b.columns {
		count += len(b.columns[i].refs)
	}
	if count > feed.ChunkSize {
		return
	}
	b.gathered = resize(b.gathered, word*count)
	end := uint32(0)
	for i := range b.columns {
		c := &b.columns[i]
		if c.dictionary == nil || slices.ContainsFunc(c.refs, func(ref textRef) bool { return ref.length > word || ref.start&inDictionary == 0 }) {
			continue
		}
		known, gathered := c.words[:cap(c.words)], b.gathered
		for k, ref := range c.refs {
			*(*[word]byte)(gathered[end:]) = [word]byte(known[ref.start&^inDictionary:])
			c.refs[k].start, end = end|inDictionary, end+ref.length
		}
		c.words = gathered
	}
}
