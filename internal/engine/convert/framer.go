package convert

import (
	"encoding/binary"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Form is what records are written to parts as, which depends on the stage that reads them next.
type Form int

// A record goes through those of the forms that its spec needs, in this order.
const (
	// RawRows have a whole header, and nothing learned has been applied to them.
	RawRows Form = iota
	// GroupRows are to be sorted by their group's key and their order.
	GroupRows
	// PackRows have no header, and their blocks have weights.
	PackRows
	// Examples are final. In a shuffle each has a key.
	Examples
)

// IsSorted reports whether records of the form have keys.
func (f Form) IsSorted(spec *schema.Spec) bool {
	return f == GroupRows || f == Examples && spec.Output.Shuffle
}

// A Framer writes batches in one form. It is for one goroutine.
type Framer struct {
	Form Form
	// Counter has statistics only of Examples.
	Counter *stats.Counter
	// Starts holds where each record that was appended begins, and where the last ends.
	Starts []int

	output  *schema.Output
	encoder *encode.Encoder
	lead    int
}

// Marks tell a batch's records from all others.
type Marks struct {
	stats.Marks
	// Headers has one for each record, in the forms that need it.
	Headers batch.Lists[byte]
}

// NewFramer takes batches of the given leaves.
func NewFramer(spec *schema.Spec, leaves []schema.Leaf, form Form) *Framer {
	f := &Framer{Form: form, output: &spec.Output, encoder: encode.New(leaves, spec.Output.SequenceExample)}
	f.Counter = stats.NewCounter(leaves, form == Examples && !spec.Output.NoStatistics, form == Examples)
	if form.IsSorted(spec) {
		f.lead = parts.KeySize
	}
	return f
}

// Pack must come before Append in the form Examples. It returns the first record that is too large for one, or -1.
func (f *Framer) Pack(b *batch.Batch) int {
	f.encoder.Pack(b)
	return slices.IndexFunc(f.encoder.Sizes, func(size int) bool { return size > encode.MaxSize })
}

// Append appends the batch's records, framed.
func (f *Framer) Append(dst []byte, b *batch.Batch, marks *Marks) []byte {
	if f.Form == Examples {
		dst = f.encoder.AppendFramed(dst, f.lead)
		f.Starts = f.encoder.Starts
		for i := 0; i < b.Len && f.lead > 0; i++ {
			binary.LittleEndian.PutUint64(dst[f.Starts[i]:], parts.ShuffleKey(f.output.Seed, marks.File, marks.Positions[i]))
		}
		return dst
	}
	f.Starts = f.Starts[:0]
	for record := range b.Len {
		var header []byte
		f.Starts = append(f.Starts, len(dst))
		if f.Form != PackRows {
			header = marks.Headers.At(record)
		}
		dst = append(dst, header[:f.lead]...)
		start := len(dst)
		dst = parts.BeginEntry(dst, header[f.lead:])
		dst = parts.EndEntry(rows.AppendAll(dst, b, record), start)
	}
	f.Starts = append(f.Starts, len(dst))
	return dst
}

// Weight returns that of some of a batch's records, for parts.Records.
func (f *Framer) Weight(b *batch.Batch, start, end int) int64 {
	if f.Form != PackRows {
		return 0
	}
	return int64(b.Columns[0].Start(end) - b.Columns[0].Start(start))
}
