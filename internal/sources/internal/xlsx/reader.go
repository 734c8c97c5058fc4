package xlsx

import (
	"bytes"
	"cmp"
	stdcsv "encoding/csv"
	"io"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/csv"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Reader is a feed.Reader.
type Reader struct {
	// Guesses words what was assumed about the header.
	Guesses []string

	sheet   *sheet
	table   values.Table
	options feed.Options
	// ahead has the rows that were read to find the header, and come after it.
	ahead []row
}

// Open reads the sheet of a name, or the only one. Its header is found as that of a CSV file is.
func Open(file feed.File, name string, settings csv.Settings, options feed.Options) (*Reader, error) {
	s, err := openSheet(file, name, cmp.Or(settings.Decimal, "."))
	if err != nil {
		return nil, err
	}
	s.passesErrors = settings.IsField == nil
	r := &Reader{sheet: s, options: options}
	if err := r.findHeader(settings); err != nil {
		_ = s.close() // the first error says more
		return nil, err
	}
	return r, nil
}

func (r *Reader) findHeader(settings csv.Settings) error {
	const sampleRows = 200
	width := 0
	for len(r.ahead) < sampleRows {
		next, err := r.sheet.next()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if len(r.ahead) > 0 || len(next.cells) > 0 {
			r.ahead, width = append(r.ahead, next), max(width, len(next.cells))
		}
	}
	var text []byte
	var ends []int
	for _, own := range r.ahead {
		text = append(appendAsCSV(text, own.cells, width), '\n')
		ends = append(ends, len(text))
	}
	settings.Usual, settings.Delimiter, settings.Spaced, settings.IsStatedCSV = ',', ",", new(false), true
	dialect, err := csv.Detect(text, true, settings)
	if err != nil {
		return err
	}
	skipped, _ := slices.BinarySearch(ends, dialect.Preamble+1)
	r.table, r.Guesses, r.ahead = dialect.Table, dialect.Guesses, r.ahead[skipped:]
	r.table.Point = r.sheet.decimalMark[0]
	return nil
}

func appendAsCSV(dst []byte, cells []string, width int) []byte {
	line := bytes.NewBuffer(dst)
	w := stdcsv.NewWriter(line)
	_ = w.Write(append(slices.Clip(cells), make([]string, max(width-len(cells), 0))...)) // a buffer takes all
	w.Flush()
	return bytes.TrimSuffix(line.Bytes(), []byte("\n"))
}

func (r *Reader) nextRow() (next row, _ error) {
	if len(r.ahead) == 0 {
		return r.sheet.next()
	}
	next, r.ahead = r.ahead[0], r.ahead[1:]
	return next, nil
}

// Next implements feed.Reader.
func (r *Reader) Next(*feed.Workspace) (feed.Chunk, error) {
	var rows []row
	var causes []error
	for size := 0; size < feed.ChunkSize && len(rows) < feed.BlockRows(len(r.table.Columns)); {
		next, err := r.nextRow()
		if err == io.EOF && rows != nil {
			break
		} else if err != nil {
			return nil, err
		}
		own := len(strings.Join(next.cells, ""))
		rows, causes, size = append(rows, next), append(causes, r.check(next, own)), size+own
	}
	return func(sink feed.Sink) (int64, error) {
		block := r.newBlock(rows)
		for i, more := 0, true; more && i < len(rows); i++ {
			switch {
			case causes[i] != nil:
				more = sink.Reject(block.Place(i), block.Raw(i), causes[i])
			case !slices.ContainsFunc(rows[i].cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }):
				sink.BlankRow()
			default:
				more = sink.Rows(block, i, i+1)
			}
		}
		return 0, nil
	}, nil
}

func (r *Reader) check(own row, size int) error {
	if size > r.options.MaxRecordSize {
		return feed.TooLarge(r.options.MaxRecordSize)
	}
	for column, name := range r.table.Columns {
		if column >= len(own.kinds) {
			break
		}
		if err := r.sheet.checkCell(own, column, r.table.Nulls); err != nil && r.options.Wants(strings.TrimSpace(name)) {
			return err
		}
	}
	return nil
}

func (r *Reader) newBlock(rows []row) *feed.Block {
	block := &feed.Block{
		Columns: values.Columns{Table: &r.table, Vectors: make([]values.Vector, len(r.table.Columns))},
		Place: func(i int) feed.Place {
			return feed.Place{Unit: feed.Row, N: int64(rows[i].number), Key: int64(rows[i].number)}
		},
		Raw: func(i int) []byte { return appendAsCSV(nil, rows[i].cells, len(r.table.Columns)) },
	}
	for column := range block.Vectors {
		v := &block.Vectors[column]
		v.Kind = values.Cell
		for _, own := range rows {
			start := len(v.Text)
			if column < len(own.cells) {
				v.Text = append(v.Text, own.cells[column]...)
			}
			v.Spans = append(v.Spans, simd.Span{Start: uint32(start), Length: uint32(len(v.Text) - start)})
		}
	}
	return block
}

// Close implements feed.Reader.
func (r *Reader) Close() error { return r.sheet.close() }
