package wire

import (
	"slices"
	"strconv"
	"unsafe"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Leaf tells Python what a column holds.
type Leaf struct {
	// Path leads to it through its groups, of which the first so many may be absent as a whole.
	Path         []string     `json:"path"`
	DType        schema.DType `json:"dtype"`
	Type         schema.Type  `json:"type"`
	Shape        []int        `json:"shape"`
	SequenceRank int          `json:"sequence_rank"`
	// With a Unit, its integers become times, and with Names, those.
	Unit  string   `json:"unit"`
	Names []string `json:"names"`
}

// LeafOf describes one whose times and labels stay integers.
func LeafOf(l schema.Leaf) Leaf {
	return Leaf{Path: l.Path, DType: l.DType, Type: l.Feature.Type, Shape: append([]int{}, l.Shape...), SequenceRank: l.SequenceRank}
}

// Describe returns the frame for the leaves of a dataset.
func Describe(spec *schema.Spec) *Frame {
	var leaves []Leaf
	for _, l := range spec.Leaves() {
		leaves = append(leaves, LeafOf(l))
	}
	return Of(Described, leaves)
}

// SetColumns makes the frame some records. Its text lists how many, and then the size of each array, which begins at a multiple of 8.
// A column has these: a byte for each record if any is absent; the lengths of its lists at each depth;
// its int64s, float32s or float64s, or else where each text ends and their bytes.
func (f *Frame) SetColumns(columns []*batch.Column, records int) {
	f.Kind, f.Data = Columns, f.Data[:0]
	f.Text = strconv.AppendInt(append(f.Text[:0], '['), int64(records), 10)
	var lengths []int64
	for _, c := range columns {
		if slices.Contains(c.Absent, true) {
			addArray(f, c.Absent)
		} else {
			addArray[byte](f, nil)
		}
		for depth := range c.Leaf.Shape {
			lengths = c.AppendLengths(lengths[:0], depth)
			addArray(f, lengths)
		}
		switch {
		case c.Kind == batch.Int:
			addArray(f, c.Ints)
		case c.Kind == batch.Float && c.Leaf.DType != schema.Float64:
			f.narrowed = simd.AppendNarrowed(f.narrowed[:0], c.Floats)
			addArray(f, f.narrowed)
		case c.Kind == batch.Float:
			addArray(f, c.Floats)
		default:
			addArray(f, c.Texts.Ends)
			addArray(f, c.Texts.Values)
		}
	}
	f.Text = append(f.Text, ']')
}

// addArray copies memory, since both sides run on one machine of 64 bits.
func addArray[T bool | byte | int | int64 | float64](f *Frame, list []T) {
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), len(list)*int(unsafe.Sizeof(*new(T))))
	f.Text = strconv.AppendInt(append(f.Text, ','), int64(len(data)), 10)
	f.Data = append(append(f.Data, data...), make([]byte, -len(data)&7)...)
}
