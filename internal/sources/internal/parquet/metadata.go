package parquet

import (
	"errors"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

// The numbers of fields in this file are those of parquet.thrift.

// groupMetadata is a RowGroup.
type groupMetadata struct {
	rows   int64
	chunks []chunk
}

// A chunk is the pages of one column in one row group.
type chunk struct {
	extent
	// entries counts values, nulls and empty lists.
	entries                 int64
	physical                format.Type
	codec                   format.CompressionCodec
	isExternal, isEncrypted bool
}

func (g *groupMetadata) read(w *walker, kind byte, leafCount int) {
	g.rows, g.chunks = -1, g.chunks[:0]
	for id, kind := range w.fields(kind) {
		switch id {
		case 1:
			n, element := w.list(kind)
			if n > uint64(leafCount) {
				w.fail(errors.New("it has more columns than the schema"))
			}
			for g.chunks = g.chunks[:0]; n > 0 && w.err == nil; n-- {
				g.chunks = append(g.chunks, readChunk(w, element))
			}
		case 3:
			g.rows = w.int(kind)
		default:
			w.skip(kind)
		}
	}
}

func readChunk(w *walker, kind byte) (c chunk) {
	for id, kind := range w.fields(kind) {
		switch id {
		case 1:
			pathLength := w.uvarint()
			w.discard(pathLength)
			c.isExternal = pathLength > 0
		case 3:
			c.readColumnMetadata(w, kind)
		case 8:
			c.isEncrypted = true
			w.skip(kind)
		default:
			w.skip(kind)
		}
	}
	return c
}

func (c *chunk) readColumnMetadata(w *walker, kind byte) {
	var size, dictionaryStart int64
	for id, kind := range w.fields(kind) {
		switch id {
		case 1:
			c.physical = format.Type(w.int(kind))
		case 4:
			c.codec = format.CompressionCodec(w.int(kind))
		case 5:
			c.entries = w.int(kind)
		case 7:
			size = w.int(kind)
		case 9:
			c.start = w.int(kind)
		case 11:
			dictionaryStart = w.int(kind)
		default:
			w.skip(kind)
		}
	}
	// Some writers say "no dictionary" with a zero.
	if dictionaryStart > 0 && dictionaryStart < c.start {
		c.start = dictionaryStart
	}
	c.end = c.start + size
}

func (c *chunk) checkPlace(rows, dataEnd int64) error {
	switch {
	case c.isExternal:
		return errors.New("the rows are in other files, as with a _metadata summary; read those instead")
	case c.start < int64(len(magic)) || c.end <= c.start || c.end > dataEnd:
		return damaged("a column from offset %d to %d lies outside its data", c.start, c.end)
	case c.entries < rows || rows == 0:
		return damaged("a column has %d values for %d rows", c.entries, rows)
	}
	return nil
}

func (c *chunk) check(l *leaf, rows, dataEnd int64) error {
	switch {
	case c.isEncrypted:
		return errEncrypted
	case c.physical != l.physical:
		return damaged("it holds %s and the schema says %s", c.physical, l.physical)
	case l.maxRepetition == 0 && c.entries != rows:
		return damaged("it has %d values for %d rows", c.entries, rows)
	}
	return c.checkPlace(rows, dataEnd)
}

// A pageHeader is a PageHeader, merged with the header for its type of page.
type pageHeader struct {
	kind             format.PageType
	size, storedSize int
	entries          int
	encoding         format.Encoding
	checksum         uint32
	hasChecksum      bool

	// Version 1 compresses the levels with the values, and names their encodings.
	repetitionEncoding, definitionEncoding format.Encoding
	// Version 2 stores the levels in front, as they are.
	repetitionSize, definitionSize int
	isRaw                          bool
}

func (h *pageHeader) read(w *walker) {
	*h = pageHeader{}
	for id, kind := range w.fields(thriftStruct) {
		switch id {
		case 1:
			h.kind = format.PageType(w.int(kind))
		case 2:
			h.size = w.count(kind)
		case 3:
			h.storedSize = w.count(kind)
		case 4:
			h.checksum, h.hasChecksum = uint32(w.int(kind)), true
		case 5, 7:
			h.readVersion1(w, kind, id == 7)
		case 8:
			h.readVersion2(w, kind)
		default:
			w.skip(kind)
		}
	}
}

func (h *pageHeader) readVersion1(w *walker, kind byte, isDictionary bool) {
	for id, kind := range w.fields(kind) {
		switch {
		case id == 1:
			h.entries = w.count(kind)
		case id == 2:
			h.encoding = format.Encoding(w.int(kind))
		case id == 3 && !isDictionary:
			h.definitionEncoding = format.Encoding(w.int(kind))
		case id == 4 && !isDictionary:
			h.repetitionEncoding = format.Encoding(w.int(kind))
		default:
			w.skip(kind)
		}
	}
}

func (h *pageHeader) readVersion2(w *walker, kind byte) {
	for id, kind := range w.fields(kind) {
		switch id {
		case 1:
			h.entries = w.count(kind)
		case 4:
			h.encoding = format.Encoding(w.int(kind))
		case 5:
			h.definitionSize = w.count(kind)
		case 6:
			h.repetitionSize = w.count(kind)
		case 7:
			h.isRaw = kind == thriftFalse
			w.skip(kind)
		default:
			w.skip(kind)
		}
	}
}

var errCount = errors.New("a size in the header is out of range")

func (w *walker) count(kind byte) int {
	n := w.int(kind)
	if n < 0 || n > math.MaxInt32 {
		w.fail(errCount)
	}
	return int(n)
}

// Metadata returns the file's value for a key, or "".
func Metadata(file feed.File, key string) (value string, err error) {
	const pairsField, keyField = 5, 1
	in, err := openFooter(file)
	if err != nil {
		return "", err
	}
	_, err = in.parse(func(w *walker) {
		for id, kind := range w.fields(thriftStruct) {
			if id != pairsField {
				w.skip(kind)
				continue
			}
			for n, element := w.list(kind); n > 0 && w.err == nil; n-- {
				isWanted := false
				for id := range w.fields(element) {
					size := w.uvarint()
					start := w.at
					w.discard(size)
					if id == keyField {
						isWanted = string(w.data[start:w.at]) == key
					} else if isWanted {
						value = string(w.data[start:w.at])
					}
				}
			}
		}
	})
	return value, errors.Join(err, in.close())
}
