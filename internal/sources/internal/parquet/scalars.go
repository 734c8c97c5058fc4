package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"sync"

	"github.com/recordmill/recordmill/internal/values"
)

// assembleValue writes the column's next value.
func (b *batch) assembleValue(tape *values.Tape, c *entries) {
	b.size += c.entrySize()
	c.value++
	if c.isText() {
		b.assembleText(tape, c, c.refs[c.value-1])
		return
	}
	switch number := c.numbers[(c.value-1)*c.size:][:c.size]; c.meaning {
	case asInt:
		tape.Int(signed(number), c.width)
	case asUint:
		tape.Uint(uint64(signed(number))&(math.MaxUint64>>(64-8*c.size)), c.width)
	case asFloat:
		tape.Float(floating(number), c.width)
	case asBool:
		tape.Bool(number[0] != 0)
	case asTime:
		tape.Time(signed(number), c.unit)
	case asIntDecimal:
		b.formatter.IntDecimal(tape, signed(number), c.scale)
	default:
		tape.Null()
	}
}

func signed(number []byte) int64 {
	if len(number) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(number)))
	}
	return int64(binary.LittleEndian.Uint64(number))
}

// textBuffer returns what a ref points into, and whether all its strings are known to be UTF-8.
func (b *batch) textBuffer(c *entries, ref textRef) (buffer []byte, isValidText bool) {
	switch {
	case ref.start&inDictionary != 0:
		return c.dictionary.data, c.dictionary.isValidText
	case c.text == nil:
		return b.workspace.Buffer, false
	}
	return c.text, false
}

func (b *batch) assembleText(tape *values.Tape, c *entries, ref textRef) {
	buffer, isValidText := b.textBuffer(c, ref)
	start := ref.start &^ inDictionary
	text := buffer[start : start+ref.length]
	var err error
	b.size += len(text)
	switch {
	case isValidText:
		tape.Text(text)
	case b.size > int(b.limit):
		tape.Null() // the row will be rejected, and a dictionary could make it take any time
	case c.meaning == asString:
		tape.StatedText(text)
	case c.meaning == asDecimal:
		err = b.formatter.Decimal(tape, text, c.scale)
	case c.meaning == asUUID:
		b.formatter.UUID(tape, text)
	case c.meaning == asInt96:
		err = assembleInt96(tape, text)
	default:
		tape.Bytes(text)
	}
	if err != nil && b.cause == nil {
		b.cause = c.wrap(err)
	}
}

// takeNumbers returns the column's next n values, which are of a fixed size.
func (b *batch) takeNumbers(c *entries, n int) []byte {
	c.value += n
	b.size += n * c.entrySize()
	return c.numbers[(c.value-n)*c.size : c.value*c.size]
}

// assembleNumbers writes the column's next n values, which are signed integers or floats, as a list.
func (b *batch) assembleNumbers(tape *values.Tape, c *entries, n int) {
	switch numbers := b.takeNumbers(c, n); {
	case c.meaning == asInt:
		widenInts(tape.IntList(n, c.width), numbers, c.size)
	case c.size == 4:
		tape.Float32List(numbers)
	default:
		appendFloats(tape.FloatList(n, c.width)[:0], numbers, c.size)
	}
}

func widenInts(dst []int64, src []byte, size int) {
	if size == 8 {
		for i := range dst {
			dst[i] = int64(binary.LittleEndian.Uint64(src[8*i : 8*i+8]))
		}
		return
	}
	if size == 1 {
		for i := range dst {
			dst[i] = int64(src[i])
		}
		return
	}
	for i := range dst {
		dst[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i : 4*i+4])))
	}
}

func floating(number []byte) float64 {
	switch len(number) {
	case 2:
		return float64(halves()[binary.LittleEndian.Uint16(number)])
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(number)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(number))
}

// halves has the value of every float16, each of which a float32 holds exactly.
var halves = sync.OnceValue(func() *[1 << 16]float32 {
	table := new([1 << 16]float32)
	for i := range table {
		table[i] = float32(values.HalfFromBits(uint16(i)))
	}
	return table
})

const julianDayOf1970 = 2440588

var errInt96 = errors.New("the INT96 time is too far from 1970 for int64 to hold it exactly")

// assembleInt96 writes the nanoseconds of a Julian day in the finest unit that can count them.
func assembleInt96(tape *values.Tape, stored []byte) error {
	nanoseconds := signed(stored[:8])
	seconds := (signed(stored[8:]) - julianDayOf1970) * 86400
	perSecond := int64(1e9)
	for unit := values.Nanoseconds; unit >= values.Seconds; unit, perSecond = unit-1, perSecond/1000 {
		if nanoseconds%(1e9/perSecond) != 0 {
			break
		}
		if count, ok := multiplyAdd(seconds, perSecond, nanoseconds/(1e9/perSecond)); ok {
			token := values.Token{Kind: values.Time, Bits: uint64(count), Unit: unit}
			if unit != values.Nanoseconds {
				token.Width = values.BeyondNanoseconds
			}
			tape.Add(token)
			return nil
		}
	}
	return errInt96
}

// multiplyAdd returns a*b + c for a positive b, if that fits. The product alone need not.
func multiplyAdd(a, b, c int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	low, carry := bits.Add64(low, uint64(c), 0)
	return int64(low), int64(high+carry)-a>>63&b+c>>63 == int64(low)>>63
}
