package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

var errLevels = damaged("the columns' levels do not fit the schema or each other")

// send is the batch's feed.Chunk. It turns each field into a vector: a scalar by a loop over its column, and any other by way of the tape.
func (b *batch) send(sink feed.Sink) (int64, error) {
	defer b.giveBack()
	if b.isDropped() {
		sink.Reject(b.place(0), nil, feed.TooLarge(int(b.limit)))
		return 0, nil
	}
	if b.block.Place == nil {
		b.block.Place, b.block.Raw = b.place, b.raw
	}
	b.block.Vectors = slices.Grow(b.block.Vectors[:0], len(b.root.children))[:len(b.root.children)]
	b.sizes, b.causes = zeros(b.sizes, b.rows), zeros(b.causes, b.rows)
	b.workspace.Tape.Reset()
	sound, fixedSize := b.rows, 0
	for i, field := range b.root.children {
		if c, v := &b.columns[field.first], &b.block.Vectors[i]; field.shape == leafShape && b.spread(v, c) {
			fixedSize += c.entrySize()
		} else {
			sound = b.assembleField(v, field, sound)
		}
	}
	first, held := 0, 0
	for row := range sound {
		size, cause := fixedSize+b.sizes[row], b.causes[row]
		if size > int(b.limit) {
			cause = feed.TooLarge(int(b.limit))
		}
		// A dictionary can make rows far larger than they are here.
		held += size
		if cause == nil && held < feed.LargeSize {
			continue
		}
		if first < row && !sink.Rows(&b.block, first, row) || cause != nil && !sink.Reject(b.place(row), nil, cause) {
			return 0, nil
		}
		first, held = row, size
		if cause != nil {
			first, held = row+1, 0
		}
	}
	if (first == sound || sink.Rows(&b.block, first, sound)) && sound < b.rows {
		return 0, fmt.Errorf("near row %d: %w", b.place(sound).N, errLevels)
	}
	return 0, nil
}

func zeros[T any](s []T, n int) []T {
	s = resize(s, n)
	clear(s)
	return s
}

func (b *batch) place(row int) feed.Place {
	n := b.firstRow + int64(row)
	return feed.Place{Unit: feed.Row, N: n, Key: n}
}

func (b *batch) raw(row int) []byte {
	b.block.WriteRow(&b.rowTape, row, &b.valueTape)
	b.rowText = b.printer.Append(b.rowText[:0], &b.rowTape)
	return b.rowText
}

// assembleField writes so many rows of a field to the tape, and returns how many come before any damage.
func (b *batch) assembleField(v *values.Vector, field *node, rows int) (sound int) {
	v.Kind, v.Tape, v.Marks, v.Nulls = values.Invalid, &b.workspace.Tape, resize(v.Marks, rows), v.Nulls[:0]
	for row := range rows {
		v.Marks[row], b.size, b.cause, b.isDamaged = v.Tape.Len(), b.sizes[row], b.causes[row], false
		b.assemble(v.Tape, field, 0)
		if b.isDamaged || row == b.rows-1 && b.hasLeftovers(field) {
			return row
		}
		b.sizes[row], b.causes[row] = b.size, b.cause
	}
	return rows
}

func (b *batch) hasLeftovers(field *node) bool {
	return slices.ContainsFunc(b.columns[field.first:field.last], func(c entries) bool { return c.entry < len(c.definitions) })
}

var vectorKinds = map[meaning]values.Kind{
	asBool: values.Bool, asInt: values.Int, asUint: values.Uint, asFloat: values.Float, asTime: values.Time, asString: values.String, asBytes: values.Bytes,
}

// spread fills a vector from a column of scalars, and reports whether it could.
func (b *batch) spread(v *values.Vector, c *entries) bool {
	count, nulls := len(c.refs), 0
	if !c.isText() {
		count = len(c.numbers) / c.size
	}
	if count < b.rows {
		nulls = countLevel(c.definitions, 0)
	}
	v.Kind, v.Width, v.Unit, v.Nulls = vectorKinds[c.meaning], c.width, c.unit, v.Nulls[:0]
	if v.Kind == values.Invalid || len(c.definitions) != b.rows || count+nulls != b.rows {
		return false
	}
	if nulls > 0 {
		v.Nulls = resize(v.Nulls, b.rows)
		for row, definition := range c.definitions {
			v.Nulls[row] = definition == 0
		}
	}
	switch v.Kind {
	case values.String, values.Bytes:
		return b.spreadTexts(v, c)
	case values.Float:
		v.Floats = spreadOverNulls(appendFloats(resize(v.Floats, b.rows)[:0], c.numbers, c.size), v.Nulls)
	default:
		v.Ints = resize(v.Ints, b.rows)[:count]
		widenInts(v.Ints, c.numbers, c.size)
		for i := 0; i < count && c.meaning == asUint && c.size == 4; i++ {
			v.Ints[i] &= math.MaxUint32
		}
		for i := 0; i < count && c.meaning == asBool; i++ {
			v.Ints[i] = min(v.Ints[i], 1)
		}
		v.Ints = spreadOverNulls(v.Ints, v.Nulls)
	}
	return true
}

func (b *batch) spreadTexts(v *values.Vector, c *entries) bool {
	v.Spans = resize(v.Spans, b.rows)[:len(c.refs)]
	for i, ref := range c.refs {
		v.Spans[i] = simd.Span{Start: ref.start &^ inDictionary, Length: ref.length}
	}
	if len(c.refs) > 0 {
		var isValid bool
		v.Text, isValid = b.textBuffer(c, c.refs[0])
		if !isValid && c.meaning == asString && !areUTF8(v.Text, v.Spans, c.refs[0].start&inDictionary != 0) {
			return false
		}
	}
	v.Spans = spreadOverNulls(v.Spans, v.Nulls)
	for row, span := range v.Spans {
		b.sizes[row] += int(span.Length)
	}
	return true
}

// areUTF8 does not look into a dictionary, whose words could make it take any time.
func areUTF8(text []byte, spans []simd.Span, isDictionary bool) bool {
	first, last := spans[0], spans[len(spans)-1]
	return !isDictionary && (isASCII(text[first.Start:last.Start+last.Length]) ||
		!slices.ContainsFunc(spans, func(span simd.Span) bool { return !utf8.Valid(span.In(text)) }))
}

// spreadOverNulls moves each value to its row, and puts zeros between them. It needs the capacity for all rows.
func spreadOverNulls[T any](list []T, nulls []bool) []T {
	if len(nulls) == 0 {
		return list
	}
	var choice [2]T
	left, list := len(list), list[:len(nulls)]
	for row := len(nulls) - 1; row >= 0; row-- {
		// Nulls come at random, so an index and not a branch chooses.
		isValue := 1
		if nulls[row] {
			isValue = 0
		}
		left -= isValue
		choice[1] = list[left]
		list[row] = choice[isValue]
	}
	return list
}

func appendFloats(dst []float64, numbers []byte, size int) []float64 {
	if size == 4 {
		return simd.AppendWidened(dst, numbers)
	}
	for ; size == 8 && len(numbers) >= 8; numbers = numbers[8:] {
		dst = append(dst, math.Float64frombits(binary.LittleEndian.Uint64(numbers)))
	}
	for ; len(numbers) > 0; numbers = numbers[size:] {
		dst = append(dst, floating(numbers[:size]))
	}
	return dst
}
