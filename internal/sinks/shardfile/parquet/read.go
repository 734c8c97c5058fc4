package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/support/panics"
	"github.com/recordmill/recordmill/tfrecord"
)

type reader struct {
	groups []parquet.RowGroup
	// rows reads the group before those. It is nil between two.
	rows   parquet.Rows
	buffer []parquet.Row
	// assemblers is by the number of a column in the file, and lacked has those of the features that were added since it was written.
	assemblers map[int]*assembler
	lacked     []*assembler

	records *batch.Batch
	encoder *encode.Encoder
	framed  []byte
	// next is the number of the next record among those that are framed, and row that of the last one in the file.
	next, row int
}

// NewReader gives a shard's records as the Examples of its dataset's spec. It has rows in place of offsets.
func NewReader(file io.ReaderAt, size int64, spec *schema.Spec) (container.Reader, error) {
	var opened *parquet.File
	if err := asDamage(func() (err error) {
		opened, err = parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(256<<10))
		return err
	}); err != nil {
		return nil, err
	}
	r := &reader{groups: opened.RowGroups(), buffer: make([]parquet.Row, 64), assemblers: map[int]*assembler{}, row: -1}
	r.records, r.encoder = batch.New(spec.Leaves()), encode.New(spec.Leaves(), spec.Output.SequenceExample)
	for i, own := range newLayout(spec).leaves {
		a := &assembler{leaf: &own, column: &r.records.Columns[i]}
		if column, ok := opened.Schema().Lookup(own.path...); ok {

			r.assemblers[column.ColumnIndex] = a
		} else {
			r.lacked = append(r.lacked, a)
		}
	}
	return r, nil
}

// asDamage words the library's errors and panics. Those of storage stay as they are.
func asDamage(read func() error) error {
	err := panics.Catch(read)
	if errors.As(err, new(*panics.Error)) {
		err = errors.New("its values do not fit their levels")
	}
	if err == nil || err == io.EOF || errors.As(err, new(*storage.Error)) {
		return err
	}
	return &container.Damage{Cause: "the Parquet file is damaged: " + err.Error()}
}

func (r *reader) Offset() int64 { return int64(r.row) }

func (r *reader) Next() ([]byte, error) {
	for r.next == r.records.Len {
		if err := asDamage(r.readRows); err != nil {
			return nil, err
		}
	}
	start := r.encoder.Starts[r.next] + tfrecord.HeaderSize
	example := r.framed[start : start+r.encoder.Sizes[r.next]]
	r.next++
	r.row++
	return example, nil
}

func (r *reader) readRows() error {
	if r.rows == nil && len(r.groups) == 0 {
		return io.EOF
	} else if r.rows == nil {
		r.rows, r.groups = r.groups[0].Rows(), r.groups[1:]
	}
	count, err := r.rows.ReadRows(r.buffer)
	if err != nil && err != io.EOF {
		return err
	}
	r.encode(r.buffer[:count])
	if err == io.EOF {
		err = r.rows.Close()
		r.rows = nil
	}
	return err
}

func (r *reader) encode(rows []parquet.Row) {
	r.records.Truncate(0)
	for _, row := range rows {
		for number, own := range row.Range {
			if a := r.assemblers[number]; a != nil {
				a.add(own)
			}
		}
		for _, a := range r.lacked {
			a.add(nil)
		}
	}
	r.next, r.records.Len = 0, len(rows)
	r.encoder.Pack(r.records)
	r.framed = r.encoder.AppendFramed(r.framed[:0], 0)
}
