package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/sources/internal/logical"
	"github.com/recordmill/recordmill/internal/values"
)

const (
	// maxDepth bounds the records of a recursive schema.
	maxDepth = 200
	// maxEmptyValues bounds the values in a record that take no bytes, which no size limit would.
	maxEmptyValues = 1 << 20
)

var (
	errBool        = errors.New("a boolean is neither 0 nor 1")
	errSymbol      = errors.New("an enum has no such symbol")
	errInt         = errors.New("an int is longer than 32 bits")
	errBigDecimal  = errors.New("a big-decimal is not valid")
	errEmptyValues = fmt.Errorf("the record has more than %d values that take no bytes", maxEmptyValues)
)

// A decoder writes encoded values to a tape, which is not to be used if it fails.
type decoder struct {
	cursor
	tape        *values.Tape
	emptyValues int
	ints        []int64
	floats      []float64
	formatter   logical.Formatter
}

func (d *decoder) decode(n *node, depth int) {
	if n.kind == unionKind {
		n = d.branch(n)
	} else if n.isEmpty {
		d.emptyValues++
		if d.emptyValues > maxEmptyValues {
			d.fail(errEmptyValues)
		}
	}
	switch n.kind {
	case nullKind:
		d.tape.Null()
	case boolKind:
		b := d.byte()
		if b > 1 {
			d.fail(errBool)
		}
		d.tape.Bool(b == 1)
	case intKind:
		if n.unit != 0 {
			d.tape.Time(d.int(n), n.unit)
		} else {
			d.tape.Int(d.int(n), n.width)
		}
	case floatKind:
		d.tape.Float(d.float(n), n.width)
	case bytesKind:
		d.decodeBytes(n, d.take(d.long()))
	case fixedKind:
		d.decodeBytes(n, d.take(int64(n.size)))
	case enumKind:
		if i := d.long(); uint64(i) < uint64(len(n.symbols)) {
			d.tape.String(values.View(n.symbols[i]))
		} else {
			d.fail(errSymbol)
		}
	default:
		d.decodeContainer(n, depth+1)
	}
}

func (d *decoder) int(n *node) int64 {
	v := d.long()
	if n.width == 32 && v != int64(int32(v)) {
		d.fail(errInt)
	}
	return v
}

func (d *decoder) float(n *node) float64 {
	switch b := d.take(int64(n.size)); len(b) {
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	case 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

func (d *decoder) decodeBytes(n *node, data []byte) {
	if d.err != nil {
		return
	}
	switch n.meaning {
	case asString:
		d.tape.StatedText(data)
	case asBytes:
		d.tape.Bytes(data)
	case asUUID:
		d.formatter.UUID(d.tape, data)
	case asDecimal:
		d.decodeDecimal(data, n.scale)
	case asBigDecimal:
		inner := cursor{data: data}
		unscaled, scale := inner.take(inner.long()), inner.long()
		if inner.err != nil || inner.at != len(data) || scale != int64(int32(scale)) {
			d.fail(errBigDecimal)
		}
		d.decodeDecimal(unscaled, int(scale))
	}
}

func (d *decoder) decodeDecimal(unscaled []byte, scale int) {
	if err := d.formatter.Decimal(d.tape, unscaled, scale); err != nil {
		d.fail(err)
	}
}

func (d *decoder) decodeContainer(n *node, depth int) {
	switch {
	case d.err != nil:
	case depth > maxDepth:
		d.fail(tooDeep(maxDepth))
	case n.kind == recordKind:
		d.tape.BeginObject()
		for i := range n.fields {
			if f := &n.fields[i]; f.isIgnored {
				d.skip(f.node, depth)
			} else {
				d.tape.Key(f.name)
				d.decode(f.node, depth)
			}
		}
		d.tape.End()
	case n.kind == mapKind || !d.decodeNumbers(n.element):
		d.tape.BeginList()
		for count := d.count(); count > 0; count = d.count() {
			for ; count > 0 && d.err == nil; count-- {
				d.decodeItem(n, depth)
			}
		}
		d.tape.End()
	}
}

func (d *decoder) decodeItem(n *node, depth int) {
	if n.kind == arrayKind {
		d.decode(n.element, depth)
		return
	}
	d.tape.BeginObject()
	d.tape.Key("key")
	d.tape.StatedText(d.take(d.long()))
	d.tape.Key("value")
	d.decode(n.element, depth)
	d.tape.End()
}

func (n *node) isNumber() bool { return n.kind == floatKind || n.kind == intKind && n.unit == 0 }

// decodeNumbers writes an array whose items are all numbers of one type, in a
// union or not. For any other it reports false and leaves the cursor as it was.
func (d *decoder) decodeNumbers(item *node) bool {
	number, start := item, d.at
	if i := slices.IndexFunc(item.branches, (*node).isNumber); i >= 0 {
		number = item.branches[i]
	}
	if !number.isNumber() {
		return false
	}
	d.ints, d.floats = d.ints[:0], d.floats[:0]
	for count := d.count(); count > 0; count = d.count() {
		if item.kind == floatKind && count <= int64(len(d.data)) {
			d.floats = appendFloats(d.floats, d.take(count*int64(item.size)), item.size)
			continue
		}
		for ; count > 0 && d.err == nil; count-- {
			switch {
			case item != number && d.branch(item) != number && d.err == nil:
				d.at = start
				return false
			case number.kind == intKind:
				d.ints = append(d.ints, d.int(number))
			default:
				d.floats = append(d.floats, d.float(number))
			}
		}
	}
	if number.kind == intKind {
		copy(d.tape.IntList(len(d.ints), number.width), d.ints)
	} else {
		copy(d.tape.FloatList(len(d.floats), number.width), d.floats)
	}
	return true
}

func appendFloats(dst []float64, src []byte, size int) []float64 {
	for ; size == 4 && len(src) >= 4; src = src[4:] {
		dst = append(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(src))))
	}
	for ; len(src) >= 8; src = src[8:] {
		dst = append(dst, math.Float64frombits(binary.LittleEndian.Uint64(src)))
	}
	return dst
}
