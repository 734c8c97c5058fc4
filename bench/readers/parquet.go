package main

import (
	"io"
	"os"

	"github.com/parquet-go/parquet-go"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// readParquetGo reads flat tables only.
func readParquetGo(path string, s *sink) {
	file := must(parquet.OpenFile(must(os.Open(path)), must(os.Stat(path)).Size(), parquet.ReadBufferSize(256<<10)))
	block, buffer := newBlock(), make([]parquet.Value, blockRows)
	for _, field := range file.Schema().Fields() {
		addColumn(block, field.Name())
	}
	for _, group := range file.RowGroups() {
		var columns []parquet.ColumnChunkValueReader
		for _, chunk := range group.ColumnChunks() {
			columns = append(columns, parquet.NewColumnChunkValueReader(chunk))
		}
		for left := int(group.NumRows()); left > 0; left -= blockRows {
			rows := min(left, blockRows)
			for i, column := range columns {
				v := &block.Vectors[i]
				v.Nulls, v.Ints, v.Floats, v.Spans, v.Text = v.Nulls[:0], v.Ints[:0], v.Floats[:0], v.Spans[:0], v.Text[:0]
				for len(v.Nulls) < rows {
					n, err := column.ReadValues(buffer[:rows-len(v.Nulls)])
					if err != io.EOF || n == 0 {
						must(0, err)
					}
					addValues(v, group.ColumnChunks()[i].Type(), buffer[:n])
				}
			}
			s.Rows(block, 0, rows)
		}
	}
}

func addValues(v *values.Vector, of parquet.Type, list []parquet.Value) {
	kind := of.Kind()
	for i := range list {
		switch value := &list[i]; kind {
		case parquet.Double:
			v.Kind, v.Floats = values.Float, append(v.Floats, value.Double())
		case parquet.ByteArray:
			v.Spans = append(v.Spans, simd.Span{Start: uint32(len(v.Text)), Length: uint32(len(value.ByteArray()))})
			v.Kind, v.Text = values.String, append(v.Text, value.ByteArray()...)
		default:
			v.Kind, v.Ints = values.Int, append(v.Ints, value.Int64())
		}
		v.Nulls = append(v.Nulls, list[i].IsNull())
	}
}
