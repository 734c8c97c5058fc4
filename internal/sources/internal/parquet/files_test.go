package parquet

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/testkit/feedtest"
)

var defaults = feed.Options{MaxRecordSize: 64 << 20}

func read(file feed.File, options feed.Options, cuts ...int64) ([]feedtest.Record, error) {
	return feedtest.ReadCut(Open, file, options, cuts)
}

func expect(t *testing.T, data []byte, options feed.Options, want ...string) {
	t.Helper()
	records, err := read(feedtest.File(data), options)
	if err != nil || len(records) != len(want) {
		t.Fatalf("got %d records and error %v, want %d", len(records), err, len(want))
	}
	for i, r := range records {
		if r.Text != want[i] {
			t.Fatalf("row %d:\n got %.900s\nwant %.900s", i+1, r.Text, want[i])
		}
	}
}

func expectError(t *testing.T, data []byte, want string) {
	t.Helper()
	if _, err := read(feedtest.File(data), defaults); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

var pyarrowForms = []string{"default", "spark", "encoded"}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pyarrowFile(form string) []byte { return must(os.ReadFile("testdata/" + form + ".parquet")) }

func write[T any](rows []T, options ...library.WriterOption) []byte {
	var out bytes.Buffer
	w := library.NewGenericWriter[T](&out, options...)
	for part := range slices.Chunk(rows, 7) {
		must(w.Write(part))
	}
	must(0, w.Close())
	return out.Bytes()
}

// The rest builds by hand what no library will write.

const required, optional, repeated = format.Required, format.Optional, format.Repeated

func group(name string, repetition format.FieldRepetitionType, children int32, annotation ...deprecated.ConvertedType) format.SchemaElement {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(children)}
	if len(annotation) > 0 {
		e.ConvertedType = thrift.New(annotation[0])
	}
	return e
}

func int32Field(name string, repetition format.FieldRepetitionType) format.SchemaElement {
	return format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), Type: thrift.New(format.Int32)}
}

type rawPage struct {
	header format.PageHeader
	stored []byte
}

// plainPage has a run for each level. Levels that the column lacks are nil.
func plainPage(repetitions, definitions []byte, numbers ...int32) rawPage {
	var data []byte
	for _, levels := range [][]byte{repetitions, definitions} {
		if levels != nil {
			data = binary.LittleEndian.AppendUint32(data, uint32(2*len(levels)))
		}
		for _, level := range levels {
			data = append(data, 2, level)
		}
	}
	data = must(binary.Append(data, binary.LittleEndian, numbers))
	return rawPage{stored: data, header: format.PageHeader{
		UncompressedPageSize: int32(len(data)), CompressedPageSize: int32(len(data)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(max(len(definitions), len(numbers))), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		}),
	}}
}

// rawFile is one row group of int32 columns. Its fields are all inside the first.
type rawFile struct {
	fields  []format.SchemaElement
	rows    int64
	codec   format.CompressionCodec
	columns [][]rawPage
}

func (f rawFile) bytes() []byte {
	data, rowGroup := []byte(magic), format.RowGroup{NumRows: f.rows}
	for _, pages := range f.columns {
		c := format.ColumnMetaData{Type: format.Int32, Codec: f.codec, DataPageOffset: int64(len(data))}
		for _, p := range pages {
			data = slices.Concat(data, must(thrift.Marshal(new(thrift.CompactProtocol), &p.header)), p.stored)
			c.NumValues += int64(p.header.DataPageHeader.V.NumValues)
		}
		c.TotalCompressedSize = int64(len(data)) - c.DataPageOffset
		rowGroup.Columns = append(rowGroup.Columns, format.ColumnChunk{MetaData: c})
	}
	footer := must(thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Schema:  append([]format.SchemaElement{group("root", required, 1)}, f.fields...),
		NumRows: f.rows, RowGroups: []format.RowGroup{rowGroup},
	}))
	return withFooter(data, footer)
}

func withFooter(data, footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(data, footer...), uint32(len(footer))), magic...)
}

func oneColumn(repetition format.FieldRepetitionType, rows int64, pages ...rawPage) rawFile {
	return rawFile{fields: []format.SchemaElement{int32Field("a", repetition)}, rows: rows, columns: [][]rawPage{pages}}
}
