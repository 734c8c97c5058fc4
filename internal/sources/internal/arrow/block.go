package arrow

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/logical"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A block is some rows of a batch. Columns of plain numbers become vectors, and all others go to the tape.
type block struct {
	feed.Block
	first           int64
	tape, row, cell values.Tape
	decimals        logical.Formatter
	// sizes has about the bytes of each row, and size is those of the value being written, which ends once that is above limit.
	sizes       []int
	size, limit int
}

func (b *block) fill(batch arrow.RecordBatch, numbers []int, start, end, limit int) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case arrow.DataType:
			err = fmt.Errorf("the Arrow file cannot be read: a column has the type %s, which no feature can hold",
				display.Excerpt(cause.String()))
		default:
			err = damaged(fmt.Sprint(cause))
		}
	}()
	b.Place = func(row int) feed.Place {
		return feed.Place{Unit: feed.Row, N: b.first + int64(row) + 1, Key: b.first + int64(row)}
	}
	b.Raw = func(row int) []byte {
		b.WriteRow(&b.row, row, &b.cell)
		return b.row.Source(0)
	}
	b.tape.Reset()
	b.Vectors, b.sizes, b.limit = slices.Grow(b.Vectors[:0], len(numbers))[:len(numbers)], append(b.sizes[:0], make([]int, end-start)...), limit
	for i, number := range numbers {
		v, column := &b.Vectors[i], batch.Column(number)
		*v = values.Vector{Ints: v.Ints[:0], Floats: v.Floats[:0], Marks: v.Marks[:0], Tape: &b.tape}
		if column.NullN() == 0 && fillVector(v, column, start, end) {
			continue
		}
		for row := start; row < end; row++ {
			v.Marks, b.size = append(v.Marks, b.tape.Len()), b.sizes[row-start]
			b.write(column, row)
			b.sizes[row-start] = b.size
		}
	}
	return nil
}

func (b *block) send(sink feed.Sink, limit int) {
	for first, more := 0, true; more && first < len(b.sizes); {
		end := first
		for end < len(b.sizes) && b.sizes[end] <= limit {
			end++
		}
		more = end == first || sink.Rows(&b.Block, first, end)
		if more && end < len(b.sizes) {
			more = sink.Reject(b.Place(end), nil, feed.TooLarge(limit))
		}
		first = end + 1
	}
}

func converted[To, From int64 | int32 | int16 | int8 | uint32 | uint16 | uint8 | float64 | float32](dst []To, list []From) []To {
	for _, v := range list {
		dst = append(dst, To(v))
	}
	return dst
}

// fillVector takes a stretch of plain numbers, and reports whether the column has those.
func fillVector(v *values.Vector, column arrow.Array, start, end int) bool {
	switch c := column.(type) {
	case *array.Int64:
		v.Kind, v.Ints = values.Int, converted(v.Ints, c.Values()[start:end])
	case *array.Int32:
		v.Kind, v.Ints = values.Int, converted(v.Ints, c.Values()[start:end])
	case *array.Int16:
		v.Kind, v.Ints = values.Int, converted(v.Ints, c.Values()[start:end])
	case *array.Int8:
		v.Kind, v.Ints = values.Int, converted(v.Ints, c.Values()[start:end])
	case *array.Uint32:
		v.Kind, v.Ints = values.Uint, converted(v.Ints, c.Values()[start:end])
	case *array.Uint16:
		v.Kind, v.Ints = values.Uint, converted(v.Ints, c.Values()[start:end])
	case *array.Uint8:
		v.Kind, v.Ints = values.Uint, converted(v.Ints, c.Values()[start:end])
	case *array.Float64:
		v.Kind, v.Floats = values.Float, converted(v.Floats, c.Values()[start:end])
	case *array.Float32:
		v.Kind, v.Floats = values.Float, converted(v.Floats, c.Values()[start:end])
	default:
		return false
	}
	v.Width = uint8(column.DataType().(arrow.FixedWidthDataType).BitWidth())
	return true
}

var timeUnits = map[arrow.TimeUnit]values.Unit{
	arrow.Second: values.Seconds, arrow.Millisecond: values.Milliseconds, arrow.Microsecond: values.Microseconds, arrow.Nanosecond: values.Nanoseconds,
}

// write puts one value on the tape. It panics with the type, if no feature can hold that.
func (b *block) write(column arrow.Array, i int) {
	t := &b.tape
	b.size++
	if column.IsNull(i) || column.DataType().ID() == arrow.NULL {
		t.Null()
		return
	}
	var integer [1]int64
	var float [1]float64
	number := values.Vector{Ints: integer[:0], Floats: float[:0]}
	if fillVector(&number, column, i, i+1) && number.Kind == values.Float {
		t.Float(number.Floats[0], number.Width)
		return
	} else if number.Kind != values.Invalid {
		t.Add(values.Token{Kind: number.Kind, Width: number.Width, Bits: uint64(number.Ints[0])})
		return
	}
	switch c := column.(type) {
	case *array.Boolean:
		t.Bool(c.Value(i))
	case *array.Uint64:
		t.Uint(c.Value(i), 64)
	case *array.Float16:
		t.Float(values.HalfFromBits(c.Value(i).Uint16()), 16)
	case *array.Timestamp:
		t.Time(int64(c.Value(i)), timeUnits[c.DataType().(*arrow.TimestampType).Unit])
	case *array.Date32:
		t.Time(int64(c.Value(i)), values.Days)
	case *array.Date64:
		t.Time(int64(c.Value(i)), values.Milliseconds)
	case *array.Time32:
		t.Int(int64(c.Value(i)), 32)
	case *array.Time64:
		t.Int(int64(c.Value(i)), 64)
	case *array.Duration:
		t.Int(int64(c.Value(i)), 64)
	case *array.Decimal128, *array.Decimal256, *array.Decimal64, *array.Decimal32:
		b.writeDecimal(column, i)
	case *array.Dictionary:
		b.write(c.Dictionary(), c.GetValueIndex(i))
	case array.ExtensionArray:
		b.write(c.Storage(), i)
	case array.ListLike:
		start, end := c.ValueOffsets(i)
		b.writeList(c.ListValues(), int(start), int(end))
	case *array.Struct:
		t.BeginObject()
		for number := range c.NumField() {
			t.Key(c.DataType().(*arrow.StructType).Field(number).Name)
			b.write(c.Field(number), i)
		}
		t.End()
	case interface{ Value(int) string }:
		b.size += len(c.Value(i))
		t.StatedText(values.View(c.Value(i)))
	case interface{ Value(int) []byte }:
		b.size += len(c.Value(i))
		t.Bytes(c.Value(i))
	default:
		panic(column.DataType())
	}
}

func (b *block) writeDecimal(column arrow.Array, i int) {
	kind := column.DataType().(arrow.DecimalType)
	size := kind.BitWidth() / 8
	unscaled := slices.Clone(column.Data().Buffers()[1].Bytes()[(column.Data().Offset()+i)*size:][:size])
	slices.Reverse(unscaled)
	_ = b.decimals.Decimal(&b.tape, unscaled, int(kind.GetScale())) // it is short enough
}

func (b *block) writeList(elements arrow.Array, start, end int) {
	b.size += end - start
	if b.size > b.limit {
		b.tape.Null()
		return
	}
	switch c := elements.(type) {
	case *array.Float32:
		if c.NullN() == 0 {
			b.tape.Float32List(arrow.Float32Traits.CastToBytes(c.Values()[start:end]))
			return
		}
	case *array.Int64, *array.Int32, *array.Int16, *array.Int8:
		if width := c.DataType().(arrow.FixedWidthDataType).BitWidth(); c.NullN() == 0 {
			fillVector(&values.Vector{Ints: b.tape.IntList(end-start, uint8(width))[:0]}, c, start, end)
			return
		}
	}
	b.tape.BeginList()
	for i := start; i < end; i++ {
		b.write(elements, i)
	}
	b.tape.End()
}
