package record

import (
	"strconv"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A jsonOutput is the output that writes compact JSON, safe to print on a terminal.
type jsonOutput struct {
	text    []byte
	closers []byte
	// isAfterValue says that a comma must come before the next key or value.
	isAfterValue bool
}

func (o *jsonOutput) reset(dst []byte) { o.text, o.closers, o.isAfterValue = dst, o.closers[:0], false }

// next returns the text with any comma that a value needs.
func (o *jsonOutput) next() []byte {
	if o.isAfterValue {
		return append(o.text, ',')
	}
	o.isAfterValue = true
	return o.text
}

func (o *jsonOutput) begin(opener, closer byte) {
	o.text, o.closers = append(o.next(), opener), append(o.closers, closer)
	o.isAfterValue = false
}

func (o *jsonOutput) BeginObject() { o.begin('{', '}') }
func (o *jsonOutput) BeginList()   { o.begin('[', ']') }

func (o *jsonOutput) End() {
	last := len(o.closers) - 1
	o.text, o.closers, o.isAfterValue = append(o.text, o.closers[last]), o.closers[:last], true
}

func (o *jsonOutput) Key(name string) {
	o.text = append(values.AppendPrintedString(o.next(), values.View(name)), ':')
	o.isAfterValue = false
}

func (o *jsonOutput) quotedKey(name []byte) {
	o.text = append(append(o.next(), name...), ':')
	o.isAfterValue = false
}

func (o *jsonOutput) Ints(list []int64) {
	text := append(o.next(), '[')
	for _, v := range list {
		text = append(simd.AppendDecimal(text, v), ',')
	}
	o.text = append(text[:len(text)-min(len(list), 1)], ']')
}

func (o *jsonOutput) Bool(v bool)                  { o.text = strconv.AppendBool(o.next(), v) }
func (o *jsonOutput) Int(v int64, _ uint8)         { o.text = simd.AppendDecimal(o.next(), v) }
func (o *jsonOutput) Uint(v uint64, _ uint8)       { o.text = strconv.AppendUint(o.next(), v, 10) }
func (o *jsonOutput) Float(v float64, width uint8) { o.text = values.AppendFloat(o.next(), v, width) }
func (o *jsonOutput) Text(v []byte)                { o.text = values.AppendPrintedString(o.next(), v) }
func (o *jsonOutput) Bytes(v []byte)               { o.text = values.AppendBase64(o.next(), v) }
func (o *jsonOutput) JSON(v []byte)                { o.text = values.AppendPrintedJSON(o.next(), v) }
