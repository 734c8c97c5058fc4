package encode

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/memory"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
	"github.com/recordmill/recordmill/tfexample"
)

// A form says what a key's payload is.
type form uint8

const (
	packed     form = iota // numbers
	oneString              // its bytes
	stringList             // a whole BytesList
	steps                  // a whole FeatureList
)

// A key is one of a record's, with the part of a column that it stores.
type key struct {
	name   string
	kind   tfexample.Kind
	form   form
	column int
	// depth is that of the lists whose lengths the key stores, if it is above 0. isShape says that it stores tensors' shapes.
	depth   int
	isShape bool
	short   simd.ShortEntry
	rest    simd.Payloads

	// payloads and absent are by record. The payloads are the column's own bytes, or else those in buffer.
	payloads, buffer batch.Lists[byte]
	absent           []bool
	step             []byte
}

// StoredKind returns the kind of list that holds a leaf's values.
func StoredKind(leaf schema.Leaf) tfexample.Kind {
	switch {
	case leaf.DType.IsBytes() || leaf.Feature.Encoding != "":
		return tfexample.BytesKind
	case leaf.DType.IsFloat():
		return tfexample.FloatKind
	}
	return tfexample.Int64Kind
}

func newKeys(column int, leaf schema.Leaf, sequenceExample bool) (keys []*key) {
	for i, names := range leaf.Keys(sequenceExample) {
		k := &key{name: names.Values, kind: StoredKind(leaf), column: column}
		if i == 1 {
			k.kind, k.isShape = tfexample.Int64Kind, true
		}
		switch {
		case sequenceExample && leaf.SequenceRank > 0:
			k.form = steps
		case k.kind == tfexample.BytesKind && len(leaf.Shape) == 0 && leaf.Feature.Encoding == "":
			k.form = oneString
		case k.kind == tfexample.BytesKind:
			k.form = stringList
		}
		keys = append(keys, k)
		for level, name := range names.RowLengths {
			keys = append(keys, &key{name: name, kind: tfexample.Int64Kind, column: column, depth: level + 1})
		}
	}
	for _, k := range keys {
		k.short = newShortEntry(k)
	}
	return keys
}

// storedValues returns what the key stores, as a column with no more than its values and their ends.
func (k *key) storedValues(c *batch.Column, tensors *Tensors) batch.Column {
	switch {
	case k.depth > 0:
		return batch.Column{Ints: c.Lengths[k.depth].Values, Ends: c.Lengths[k.depth].Ends}
	case k.isShape:
		return batch.Column{Ints: c.Shapes.Values, Ends: c.Shapes.Ends}
	}
	tensors.Pack(c)
	return batch.Column{Kind: batch.Text, Texts: tensors.Texts, Ends: tensors.Ends}
}

// pack sets the payloads.
func (k *key) pack(c *batch.Column, tensors *Tensors) {
	list, out := c, &k.buffer
	if k.depth > 0 || c.Leaf.Feature.Encoding != "" {
		stored := k.storedValues(c, tensors)
		list = &stored
	}
	k.absent, out.Values, out.Ends = c.Absent, out.Values[:0], extend(out.Ends[:0], len(c.Absent))
	switch {
	case k.form == oneString:
		out = &c.Texts
	case k.form == steps:
		for record := range out.Ends {
			out.Values = k.appendSteps(out.Values, c.Lengths, list, record)
			out.Ends[record] = len(out.Values)
		}
	case list.Kind == batch.Float:
		out.Values = AppendValues(out.Values, list, 0, len(list.Floats))
		for record := range out.Ends {
			out.Ends[record] = 4 * list.Start(record+1)
		}
	case list.IsScalar:
		out.Values = simd.AppendEachVarint(out.Values, out.Ends, list.Ints)
	default:
		for record := range out.Ends {
			out.Values = AppendValues(out.Values, list, list.Start(record), list.Ends[record])
			out.Ends[record] = len(out.Values)
		}
	}
	k.payloads = *out
}

// AppendValues appends some of a column's values as a list of their kind holds them.
func AppendValues(dst []byte, c *batch.Column, start, end int) []byte {
	switch {
	case c.Kind == batch.Int:
		if 8*(end-start) >= memory.Huge {
			dst = slices.Grow(dst, widestVarint(c.Ints[start:end])*(end-start)+64) // growing by steps would hold it twice
		}
		return simd.AppendVarints(dst, c.Ints[start:end])
	case c.Kind == batch.Text:
		const mostOverhead = 6
		dst = slices.Grow(dst, batch.Start(c.Texts.Ends, end)-batch.Start(c.Texts.Ends, start)+mostOverhead*(end-start))
		for i := start; i < end; i++ {
			dst = appendField(dst, firstField, c.Texts.At(i))
		}
	case c.Width == 32:
		return simd.AppendNarrowed(dst, c.Floats[start:end])
	default:
		for _, v := range c.Floats[start:end] {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(narrow(v, c.Width))))
		}
	}
	return dst
}

// widestVarint returns the most bytes that one of the numbers takes, and at least the four that AppendVarints makes room for.
func widestVarint(numbers []int64) int {
	all := int64(0)
	for _, number := range numbers {
		all |= number
	}
	return max((bits.Len64(uint64(all))+6)/7, 4)
}

// narrow gives every NaN the same bits, so that the input's format does not show in the bytes.
func narrow(v float64, width uint8) float64 {
	if math.IsNaN(v) {
		return math.Float64frombits(0x7ff8 << 48)
	}
	return values.Narrow(v, width)
}

// appendSteps cuts one record's values into a Feature a step.
func (k *key) appendSteps(dst []byte, lengths []batch.Lists[int64], list *batch.Column, record int) []byte {
	start, items, f := list.Start(record), 0, packed
	if list.Kind == batch.Text {
		f = stringList
	}
	for _, length := range lengths[len(lengths)-1].At(record) {
		items += int(length)
	}
	itemSize := (list.Ends[record] - start) / max(items, 1)
	step := func(items int) {
		k.step = AppendValues(k.step[:0], list, start, start+items*itemSize)
		dst, start = k.appendFeature(dst, firstField, f, k.step), start+items*itemSize
	}
	if len(lengths) == 1 {
		for range items {
			step(1)
		}
		return dst
	}
	for _, length := range lengths[1].At(record) {
		step(int(length))
	}
	return dst
}
