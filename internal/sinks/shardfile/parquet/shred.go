package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// A shredder turns a leaf's column of a batch into Parquet's values, each with its levels of repetition and definition.
type shredder struct {
	*leaf
	column *batch.Column
	// number is that of the column in the file.
	number int
	out    []parquet.Value

	// What is left of the column: its values from next on, the lengths at each depth of its sequence, and its shapes.
	next    int
	lengths [][]int64
	shapes  []int64
	halves  []byte
}

func (s *shredder) shred(b *batch.Batch, column int) []parquet.Value {
	s.column, s.out, s.halves, s.next = &b.Columns[column], s.out[:0], s.halves[:0], 0
	if s.column.IsScalar && s.optionals == nil && s.DType == schema.Float32 {
		for _, v := range s.column.Floats {
			s.out = append(s.out, parquet.FloatValue(float32(v)).Level(0, s.levels[0], s.number))
		}
		return s.out
	}
	for record, isAbsent := range s.column.Absent {
		if isAbsent {
			s.out = append(s.out, parquet.NullValue().Level(0, s.levelOfNull(b, record), s.number))
			continue
		}
		s.next, s.lengths = s.column.Start(record), s.lengths[:0]
		for depth := range s.column.Lengths {
			s.lengths = append(s.lengths, s.column.Lengths[depth].At(record))
		}
		if s.column.Dims > 0 {
			s.shapes = s.column.Shapes.At(record)
		}
		s.addElement(0, 0)
	}
	return s.out
}

// levelOfNull returns that of the outermost optional feature around an absent value in which nothing is present.
func (s *shredder) levelOfNull(b *batch.Batch, record int) int {
	isAbsent := func(own span) bool {
		for i := own.first; i < own.end; i++ {
			if !b.Columns[i].Absent[record] {
				return false
			}
		}
		return true
	}
	return s.optionals[slices.IndexFunc(s.optionals, isAbsent)].level
}

// addElement adds the list or the value that is inside so many lists.
func (s *shredder) addElement(depth, repetition int) {
	definition := s.levels[depth]
	if depth == len(s.Shape) {
		s.out = append(s.out, s.value(s.next).Level(repetition, definition, s.number))
		s.next++
		return
	}
	length := s.nextLength(depth)
	if length <= 0 {
		s.out = append(s.out, parquet.NullValue().Level(repetition, definition, s.number))
	}
	for range length {
		s.addElement(depth+1, repetition)
		repetition = depth + 1
	}
	// With an encoding, each tensor has a shape of its own.
	if depth == s.SequenceRank && s.Feature.Encoding != "" {
		s.shapes = s.shapes[s.column.Dims:]
	}
}

func (s *shredder) nextLength(depth int) int64 {
	if depth >= s.SequenceRank {
		return s.shapes[depth-s.SequenceRank]
	}
	length := s.lengths[depth][0]
	s.lengths[depth] = s.lengths[depth][1:]
	return length
}

func (s *shredder) value(i int) parquet.Value {
	switch c := s.column; {
	case c.Kind == batch.Text:
		return parquet.ByteArrayValue(c.Texts.At(i))
	case s.DType == schema.Float64:
		return parquet.DoubleValue(c.Floats[i])
	case s.DType == schema.Float16:
		s.halves = binary.LittleEndian.AppendUint16(s.halves, values.HalfBits(c.Floats[i]))
		return parquet.FixedLenByteArrayValue(s.halves[len(s.halves)-2:])
	case c.Kind == batch.Float:
		return parquet.FloatValue(float32(c.Floats[i]))
	case s.DType == schema.Bool:
		return parquet.BooleanValue(c.Ints[i] != 0)
	case s.DType == schema.Int64 || s.DType == schema.Uint64:
		return parquet.Int64Value(c.Ints[i])
	}
	return parquet.Int32Value(int32(s.column.Ints[i]))
}

// withoutValues turns the values of images into those of their paths, which are null.
func withoutValues(images []parquet.Value) []parquet.Value {
	for i, v := range images {
		level := v.DefinitionLevel()
		if !v.IsNull() {
			level--
		}
		images[i] = parquet.NullValue().Level(v.RepetitionLevel(), level, v.Column()+1)
	}
	return images
}
