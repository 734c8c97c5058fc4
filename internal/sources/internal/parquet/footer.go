package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// trailerSize covers the footer's length and the magic number.
	trailerSize = 8
	// tailSize is the first read from a file's end, which holds most footers whole.
	tailSize = 64 << 10
)

// The fields of FileMetaData that are read.
const (
	schemaField    = 2
	rowCountField  = 3
	rowGroupsField = 4
)

var (
	errNotParquet = errors.New("the file does not end with PAR1: it is cut off, or it is not Parquet")
	errEncrypted  = errors.New("the file is encrypted, which is not supported")
)

// A footer is what a file's metadata says about one span.
type footer struct {
	schema *schema
	groups []rowGroup
	// chunks has an entry for each wanted leaf of each of groups.
	chunks []chunk
}

type rowGroup struct{ rowsBefore, rows int64 }

// readFooter streams the metadata and keeps only the row groups that begin in span.
func readFooter(file feed.File, span feed.Span, wants func(...string) bool) (_ *footer, err error) {
	if file.Size == 0 {
		return &footer{schema: &schema{root: &node{shape: objectShape}}}, nil
	}
	in, err := openFooter(file)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, in.close()) }()
	p := footerParser{in: in, span: span, wants: wants, dataEnd: in.start}
	if err := p.parse(); err != nil {
		return nil, fmt.Errorf("footer, offset %d: %w", in.start, err)
	}
	return &p.footer, nil
}

// Rows returns how many rows a file has, and the most in one row group.
func Rows(file feed.File) (rows, largestGroup int64, err error) {
	f, err := readFooter(file, feed.Span{End: file.Size}, func(...string) bool { return false })
	if err != nil {
		return 0, 0, err
	}
	for _, group := range f.groups {
		rows, largestGroup = rows+group.rows, max(largestGroup, group.rows)
	}
	return rows, largestGroup, nil
}

func openFooter(file feed.File) (*input, error) {
	if file.Size < int64(len(magic))+trailerSize {
		return nil, errNotParquet
	}
	tail, err := readExtent(file, extent{max(file.Size-tailSize, 0), file.Size})
	if err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	if string(trailer[4:]) == encryptedMagic {
		return nil, errEncrypted
	} else if string(trailer[4:]) != magic {
		return nil, errNotParquet
	}
	size, end := int64(binary.LittleEndian.Uint32(trailer)), file.Size-trailerSize
	in := &input{extent: extent{end - size, end}}
	if in.start < int64(len(magic)) {
		return nil, fmt.Errorf("offset %d: %w", end, damaged("a footer of %d bytes does not fit in it", size))
	}
	if size <= int64(len(tail)) {
		in.ready = tail[len(tail)-int(size):]
		return in, nil
	}
	in.buffer = resize(in.buffer, int(min(size, smallExtent)))
	in.source, err = file.Open(in.start, size)
	return in, err
}

type footerParser struct {
	footer
	in      *input
	span    feed.Span
	wants   func(...string) bool
	dataEnd int64
	// rows counts the row groups so far, and begin is where the last of them began.
	rows, begin int64
}

func (p *footerParser) parse() error {
	var statedRows int64
	for id := 0; ; {
		previous, kind := id, byte(0)
		_, err := p.in.parse(func(w *walker) { id, kind = w.field(previous) })
		switch {
		case err != nil:
		case kind == thriftStop, id == rowGroupsField && p.schema == nil:
			return damaged("it lacks the schema or the row groups")
		case id == schemaField:
			err = p.parseSchema(kind)
		case id == rowCountField:
			_, err = p.in.parse(func(w *walker) { statedRows = w.int(kind) })
		case id == rowGroupsField:
			// Some writers leave the total at zero.
			if err = p.parseRowGroups(kind); err == nil && statedRows != 0 && statedRows != p.rows {
				return damaged("it states %d rows and its row groups have %d", statedRows, p.rows)
			}
			return err
		default:
			_, err = p.in.parse(func(w *walker) { w.skip(kind) })
		}
		if err != nil {
			return err
		}
	}
}

func (p *footerParser) parseSchema(kind byte) error {
	data, err := p.in.parse(func(w *walker) { w.skip(kind) })
	if err != nil {
		return err
	}
	var elements []format.SchemaElement
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data, &elements); err != nil {
		// The cause is not wrapped, for it may be io.EOF.
		return damaged("in the schema: %v", err)
	}
	p.schema, err = newSchema(elements, p.wants)
	return err
}

func (p *footerParser) parseRowGroups(kind byte) error {
	var n uint64
	var element byte
	if _, err := p.in.parse(func(w *walker) { n, element = w.list(kind) }); err != nil {
		return err
	}
	var group groupMetadata
	for i := range n {
		_, err := p.in.parse(func(w *walker) { group.read(w, element, p.schema.leafCount) })
		if err == nil {
			err = p.add(&group)
		}
		if err != nil {
			return fmt.Errorf("row group %d: %w", i+1, err)
		}
	}
	return nil
}

func (p *footerParser) add(group *groupMetadata) error {
	switch {
	case group.rows < 0 || group.rows > math.MaxInt64-1-p.rows:
		return damaged("it states %d rows", group.rows)
	case group.rows == 0 && (len(group.chunks) == 0 || group.chunks[0].entries == 0):
		return nil
	case len(group.chunks) != p.schema.leafCount:
		return damaged("it has %d columns and the schema has %d", len(group.chunks), p.schema.leafCount)
	}
	if len(group.chunks) > 0 {
		if err := group.chunks[0].checkPlace(group.rows, p.dataEnd); err != nil {
			return err
		}
		// A group that is stored out of order goes with the one before it, so that no cut changes the order.
		p.begin = max(p.begin, group.chunks[0].start)
	}
	rowsBefore := p.rows
	p.rows += group.rows
	isWanted := p.begin >= p.span.Start && p.begin < p.span.End
	if p.span.EndRow > 0 {
		isWanted = p.rows > p.span.FirstRow && rowsBefore < p.span.EndRow
	}
	if !isWanted {
		return nil
	}
	p.groups = append(p.groups, rowGroup{rowsBefore, group.rows})
	for _, leaf := range p.schema.leaves {
		c := group.chunks[leaf.index]
		if err := c.check(leaf, group.rows, p.dataEnd); err != nil {
			return leaf.wrap(err)
		}
		p.chunks = append(p.chunks, c)
	}
	return nil
}
