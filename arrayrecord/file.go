package arrayrecord

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
)

// A File reads records by their index. It holds 16 bytes for each chunk, and is safe for concurrent use.
type File struct {
	// MaxRecordSize is as in [Reader].
	MaxRecordSize int

	r io.ReaderAt
	// offsets and firsts give each chunk's place and first record, and then the footer's place and the number of records.
	offsets, firsts []int64
	readers         sync.Pool
}

func findFooter(r io.ReaderAt, size int64) (int64, error) {
	block, offset := make([]byte, blockSize), size-blockSize
	if offset > 0 {
		if _, err := io.ReadFull(io.NewSectionReader(r, offset, blockSize), block); err != nil {
			return 0, err
		}
		if footer, ok := parsePostscript(block, offset); ok {
			return footer, nil
		}
	}
	return 0, &DamageError{Offset: max(offset, 0), Cause: "the file has no postscript: it is cut off, or it is no ArrayRecord file"}
}

// Open reads the footer of a file of the given size.
func Open(r io.ReaderAt, size int64) (*File, error) {
	offset, err := findFooter(r, size)
	if err != nil {
		return nil, err
	}
	c := chunkReader{in: io.NewSectionReader(r, offset, size-offset), offset: offset}
	// An entry is smaller than the header of the chunk that it stands for.
	footer, err := c.readGroup(size)
	if err != nil {
		return nil, err
	}
	f := &File{MaxRecordSize: defaultMaxRecordSize, r: r, firsts: []int64{0}}
	f.readers.New = func() any { return new(chunkReader) }
	if !f.readEntries(footer, offset) {
		return nil, c.fatal("the footer does not describe the file, or is of a newer version")
	}
	return f, nil
}

func (f *File) readEntries(footer group, end int64) bool {
	if footer.records == 0 {
		return false
	}
	_, inner, _ := parseNumbers(footer.next())
	metadata, _, _ := parseNumbers(inner)
	for last := int64(0); footer.records > 0; {
		entry, _, ok := parseNumbers(footer.next())
		offset, records := entry[0], entry[2]
		if !ok || offset <= last || offset >= end || records < 0 || records > end {
			return false
		}
		f.offsets, f.firsts, last = append(f.offsets, offset), append(f.firsts, f.Len()+records), offset
	}
	chunks := int64(len(f.offsets))
	f.offsets = append(f.offsets, end)
	return metadata == [3]int64{formatVersion, chunks, f.Len()}
}

// Len returns the number of records.
func (f *File) Len() int64 { return f.firsts[len(f.firsts)-1] }

// Offset returns where the chunk starts that holds the record at an index, which must be below Len.
func (f *File) Offset(index int64) int64 { return f.offsets[f.chunkOf(index)] }

func (f *File) chunkOf(index int64) int {
	after, _ := slices.BinarySearch(f.firsts, index+1)
	return after - 1
}

// AppendRecord appends the record at an index, from 0. It reads and decompresses that record's whole group.
func (f *File) AppendRecord(dst []byte, index int64) ([]byte, error) {
	if index < 0 || index >= f.Len() {
		return dst, fmt.Errorf("there is no record %d among %d", index, f.Len())
	}
	chunk := f.chunkOf(index)
	start, size, records := f.offsets[chunk], f.offsets[chunk+1]-f.offsets[chunk], f.firsts[chunk+1]-f.firsts[chunk]
	c := f.readers.Get().(*chunkReader)
	defer f.readers.Put(c)
	// One read serves a chunk of any usual size.
	c.ahead = slices.Grow(c.ahead[:0], int(min(size, 4<<20)))[:min(size, 4<<20)]
	if n, err := f.r.ReadAt(c.ahead, start); n < len(c.ahead) {
		return dst, err
	}
	c.in, c.offset = bytes.NewReader(c.ahead), start
	if size > int64(len(c.ahead)) {
		c.in = io.MultiReader(c.in, io.NewSectionReader(f.r, start+int64(len(c.ahead)), size-int64(len(c.ahead))))
	}
	g, err := c.readGroup(groupLimit(f.MaxRecordSize, records))
	if err != nil {
		return dst, err
	} else if g.records != records {
		return dst, c.fatal("the chunk does not have the records that the footer says")
	}
	for range index - f.firsts[chunk] {
		g.next()
	}
	record, err := checkSize(g.next(), f.MaxRecordSize, start)
	return append(dst, record...), err
}
