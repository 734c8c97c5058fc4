package main

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

func readArrow(path string, s *sink) {
	reader := must(pqarrow.NewFileReader(must(file.OpenParquetFile(path, false)), pqarrow.ArrowReadProperties{BatchSize: blockRows}, memory.DefaultAllocator))
	batches, block := must(reader.GetRecordReader(context.Background(), nil, nil)), newBlock()
	for _, field := range batches.Schema().Fields() {
		addColumn(block, field.Name)
	}
	var tape values.Tape
	for batches.Next() {
		tape.Reset()
		for i, column := range batches.RecordBatch().Columns() {
			fillVector(&block.Vectors[i], column, &tape)
		}
		s.Rows(block, 0, int(batches.RecordBatch().NumRows()))
	}
	must(0, batches.Err())
}

func newBlock() *feed.Block {
	return &feed.Block{Columns: values.Columns{Table: &values.Table{IsTyped: true}}}
}

func addColumn(block *feed.Block, name string) {
	block.Table.Columns, block.Vectors = append(block.Table.Columns, name), append(block.Vectors, values.Vector{Width: 64, Unit: values.Milliseconds})
}

func fillVector(v *values.Vector, column arrow.Array, tape *values.Tape) {
	v.Nulls, v.Spans, v.Marks, v.Tape = v.Nulls[:0], v.Spans[:0], v.Marks[:0], tape
	for i := 0; i < column.Len() && column.NullN() > 0; i++ {
		v.Nulls = append(v.Nulls, column.IsNull(i))
	}
	switch c := column.(type) {
	case *array.Int64:
		v.Kind, v.Ints = values.Int, c.Int64Values()
	case *array.Timestamp:
		v.Kind, v.Ints = values.Time, arrow.GetData[int64](arrow.GetBytes(c.TimestampValues()))
	case *array.Float64:
		v.Kind, v.Floats = values.Float, c.Float64Values()
	case *array.Boolean:
		v.Kind, v.Ints = values.Bool, append(v.Ints[:0], make([]int64, c.Len())...)
		for i := range v.Ints {
			if c.Value(i) {
				v.Ints[i] = 1
			}
		}
	case *array.String:
		offsets := c.ValueOffsets()
		v.Kind, v.Text = values.String, c.ValueBytes()
		for i := range c.Len() {
			v.Spans = append(v.Spans, simd.Span{Start: uint32(offsets[i] - offsets[0]), Length: uint32(offsets[i+1] - offsets[i])})
		}
	default:
		for i := range c.Len() {
			v.Marks = append(v.Marks, tape.Len())
			writeValue(tape, c, i)
		}
	}
}

// writeValue knows only the nested types of the workloads.
func writeValue(tape *values.Tape, column arrow.Array, i int) {
	if column.IsNull(i) {
		tape.Null()
		return
	}
	switch c := column.(type) {
	case *array.String:
		tape.Text(values.View(c.Value(i)))
	case *array.Float32:
		tape.Float(float64(c.Value(i)), 32)
	case *array.Struct:
		tape.BeginObject()
		for member := range c.NumField() {
			tape.Key(c.DataType().(*arrow.StructType).Field(member).Name)
			writeValue(tape, c.Field(member), i)
		}
		tape.End()
	case *array.List:
		start, end := c.ValueOffsets(i)
		switch elements := c.ListValues().(type) {
		case *array.Float32:
			tape.Float32List(arrow.GetBytes(elements.Float32Values()[start:end]))
		case *array.Int32:
			writeInts(tape, elements.Int32Values()[start:end])
		default:
			tape.BeginList()
			for ; start < end; start++ {
				writeValue(tape, elements, int(start))
			}
			tape.End()
		}
	}
}

func writeInts(tape *values.Tape, list []int32) {
	out := tape.IntList(len(list), 32)
	for i, v := range list {
		out[i] = int64(v)
	}
}
