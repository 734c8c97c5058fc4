package operator

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/memory"
	"github.com/recordmill/recordmill/tfrecord"
)

// WholeRecord returns the fields that make a record what it is: those that are stored, and those that later steps of the list read.
func (s *Site) WholeRecord(later *Later) []Field {
	return slices.DeleteFunc(slices.Clone(s.In.Fields), func(f Field) bool {
		return f.Node.Unstored && (s.Spec.Steps == nil || !later.Reads(f))
	})
}

// Reads reports whether a later step looks at a field.
func (l *Later) Reads(f Field) bool { return slices.ContainsFunc(f.AllColumns(), l.Read.Has) }

// Examples serializes some fields of a batch's records, for those who hash them.
type Examples struct {
	columns []Column
	encoder *encode.Encoder
	view    batch.Batch
	framed  []byte
}

// NewExamples returns one for a thread.
func NewExamples(spec *schema.Spec, fields []Field) *Examples {
	leaves := LeavesOf(fields)
	isDeep := slices.ContainsFunc(leaves, func(l schema.Leaf) bool { return l.SequenceRank > 2 })
	return &Examples{columns: ColumnsOf(fields), encoder: encode.New(leaves, spec.Output.SequenceExample && !isDeep)}
}

// Take serializes a batch.
func (e *Examples) Take(r *Records) {
	e.encoder.Pack(r.View(&e.view, e.columns))
	e.framed = e.encoder.AppendFramed(e.framed[:0], 0)
}

// Release follows the last use of a batch's Examples.
func (e *Examples) Release() { memory.Empty(&e.framed) }

// At returns one record's Example.
func (e *Examples) At(record int) []byte {
	return e.framed[e.encoder.Starts[record]+tfrecord.HeaderSize:][:e.encoder.Sizes[record]]
}
