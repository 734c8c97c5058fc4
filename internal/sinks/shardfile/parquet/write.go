package parquet

import (
	"cmp"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// A row group ends at either limit. So where it ends does not depend on the threads.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

var codecs = map[string]compress.Codec{
	"none": &parquet.Uncompressed, "snappy": quickSnappy{&parquet.Snappy}, "zstd": &parquet.Zstd, "gzip": &parquet.Gzip,
}

// quickSnappy works as hard as Snappy itself does. The library's takes twice as long, for slightly smaller pages.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// A Writer takes rows. Each row group is made on a thread of its own.
type Writer struct {
	layout  *layout
	leaves  []schema.Leaf
	file    *parquet.GenericWriter[any]
	threads int
	// open takes the records, and running has the groups before it that are not written yet.
	open    *rowGroup
	running []*rowGroup
}

type rowGroup struct {
	rows    batch.Lists[byte]
	columns *parquet.ConcurrentRowGroupWriter
	done    chan error
}

// NewWriter returns one for the rows of a dataset's spec.
func NewWriter(file io.Writer, spec *schema.Spec, compression string, threads int) *Writer {
	w := &Writer{layout: newLayout(spec), leaves: spec.Leaves(), threads: max(threads, 1)}
	options := []parquet.WriterOption{
		w.layout.schema, parquet.Compression(codecs[compression]), parquet.DataPageVersion(1),
		parquet.CreatedBy("recordmill", "2.0.0", "parquet-go"), parquet.KeyValueMetadata("huggingface", describe(spec)),
	}
	for _, l := range w.layout.leaves {
		// The bounds of texts can be as long as they are, and those of floats go wrong beside NaN.
		if l.DType.IsBytes() || l.DType.IsFloat() {
			options = append(options, parquet.SkipPageBounds(l.path...), parquet.SkipPageStatistics(l.path...))
		}
	}
	w.file = parquet.NewGenericWriter[any](file, options...)
	w.open = w.newGroup()
	return w
}

func (w *Writer) newGroup() *rowGroup {
	return &rowGroup{columns: w.file.BeginRowGroup(), done: make(chan error, 1)}
}

func (w *Writer) Write(row []byte) (err error) {
	w.open.rows.Add(row)
	if len(w.open.rows.Ends) < groupRows && len(w.open.rows.Values) < groupBytes {
		return nil
	}
	w.start()
	if len(w.running) <= w.threads {
		w.open = w.newGroup()
		return nil
	}
	w.open, err = w.finishFirst()
	return err
}

func (w *Writer) start() {
	g := w.open
	w.running = append(w.running, g)
	go func() { g.done <- panics.Catch(func() error { return w.fill(g) }) }()
}

// finishFirst writes the oldest group, and returns it empty.
func (w *Writer) finishFirst() (*rowGroup, error) {
	g := w.running[0]
	w.running = w.running[1:]
	if err := <-g.done; err != nil {
		return g, err
	}
	g.rows.Truncate(0)
	_, err := g.columns.Commit()
	return g, err
}

// Close leaves the file open.
func (w *Writer) Close() error {
	if len(w.open.rows.Ends) > 0 {
		w.start()
	}
	for len(w.running) > 0 {
		if _, err := w.finishFirst(); err != nil {
			return err
		}
	}
	return w.file.Close()
}

func (w *Writer) fill(g *rowGroup) error {
	records, shredders := batch.New(w.leaves), make([]shredder, len(w.layout.leaves))
	for i := range shredders {
		column, _ := w.layout.schema.Lookup(w.layout.leaves[i].path...)
		shredders[i] = shredder{leaf: &w.layout.leaves[i], number: column.ColumnIndex}
	}
	for next := 0; next < len(g.rows.Ends); {
		records.Truncate(0)
		for size := 0; next < len(g.rows.Ends) && size < batch.MostHeld/2; next++ {
			encode.AddRow(records, g.rows.At(next))
			size += len(g.rows.At(next))
		}
		if err := writeColumns(g.columns.ColumnWriters(), shredders, records); err != nil {
			return err
		}
	}
	var err error
	for _, column := range g.columns.ColumnWriters() {
		err = cmp.Or(err, column.Flush())
	}
	return err
}

func writeColumns(columns []*parquet.ColumnWriter, shredders []shredder, b *batch.Batch) error {
	for i := range shredders {
		s := &shredders[i]
		shredded := s.shred(b, i)
		_, err := columns[s.number].WriteRowValues(shredded)
		if err == nil && s.pathOfName != nil {
			_, err = columns[s.number+1].WriteRowValues(withoutValues(shredded))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
