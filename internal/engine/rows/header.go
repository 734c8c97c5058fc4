package rows

import (
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"
	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
)

// A Layout says what a row's header holds for later stages, in this order.
type Layout struct {
	// Origin is where the record stood in the input, for a stage that may reject or list it.
	Origin bool
	// Stratum is the hash of its class, and then its partition hash.
	Stratum bool
	// Group is the hash of its group's key, and then bytes that sort as order_by does.
	Group bool
}

// The sizes of a hash and of the parts of a header.
const (
	HashSize    = 16
	originSize  = 16
	stratumSize = HashSize + 8
)

// Split returns the parts of a header.
func (l Layout) Split(header []byte) (origin, stratum, group []byte) {
	if l.Origin {
		origin, header = header[:originSize], header[originSize:]
	}
	if l.Stratum {
		stratum, header = header[:stratumSize], header[stratumSize:]
	}
	return origin, stratum, header
}

// AppendHash appends the 128-bit hash by which keys are compared. Dedup stores it, so it is part of the format.
func AppendHash(dst, key []byte) []byte {
	hash := xxh3.Hash128(key)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, hash.Hi), hash.Lo)
}

// AppendKey appends a record's values in some columns.
func AppendKey(dst []byte, columns []*batch.Column, record int) []byte {
	for _, c := range columns {
		dst = Append(dst, c, record)
		// Zero has two signs, and NaN many forms.
		if c.IsScalar && c.Kind == batch.Float && !c.Absent[record] {
			if v, stored := c.Floats[record], dst[len(dst)-8:]; v == 0 {
				clear(stored)
			} else if math.IsNaN(v) {
				binary.LittleEndian.PutUint64(stored, math.MaxUint64)
			}
		}
	}
	return dst
}

// AppendOrder appends bytes that sort as a scalar does. NaN comes last.
func AppendOrder(dst []byte, c *batch.Column, record int) []byte {
	const sign = 1 << 63
	switch {
	case c.Kind == batch.Text:
		return append(dst, c.Texts.At(record)...)
	case c.Leaf.DType == schema.Uint64:
		return binary.BigEndian.AppendUint64(dst, uint64(c.Ints[record]))
	case c.Kind == batch.Int:
		return binary.BigEndian.AppendUint64(dst, uint64(c.Ints[record])^sign)
	case c.Floats[record] < 0:
		return binary.BigEndian.AppendUint64(dst, ^math.Float64bits(c.Floats[record]))
	case math.IsNaN(c.Floats[record]):
		return binary.BigEndian.AppendUint64(dst, math.MaxUint64)
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(c.Floats[record])|sign)
}

var units = [4]feed.Unit{feed.Line, feed.Row, feed.Offset, feed.WholeFile}

// PieceID names a piece in an origin. It leaves out the piece's start, which may be corrected after the plan.
func PieceID(piece sources.Piece) uint64 {
	return (xxhash.Sum64String(piece.Split+"/"+piece.Path) + parts.ShuffleKey(piece.End, piece.Ordinal, piece.EndRow)) &^ 3
}

// AppendOrigin appends a record's place in a piece.
func AppendOrigin(dst []byte, piece uint64, at feed.Place) []byte {
	for i, unit := range units {
		if unit == at.Unit {
			piece |= uint64(i)
		}
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, piece), uint64(at.N))
}

// ParseOrigin is the inverse of AppendOrigin.
func ParseOrigin(origin []byte) (piece uint64, at feed.Place) {
	piece = binary.LittleEndian.Uint64(origin)
	return piece &^ 3, feed.Place{Unit: units[piece&3], N: int64(binary.LittleEndian.Uint64(origin[8:]))}
}

// AddLines moves the origins of some framed rows on by the lines of earlier chunks.
func AddLines(framed []byte, lines int64) {
	for len(framed) > 0 {
		header, _, size := parts.Unframe(framed)
		if _, at := ParseOrigin(header); at.Unit == feed.Line {
			binary.LittleEndian.PutUint64(header[8:], uint64(at.N+lines))
		}
		framed = framed[size:]
	}
}
