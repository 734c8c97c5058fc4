package record

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/recordmill/recordmill/internal/batch"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// fileContext is what the file that a record comes from adds to it.
type fileContext struct {
	ctx   context.Context
	dir   string
	limit int64
	// cells describes the file's cells, if it has any.
	cells      *values.Table
	pathFields []pathField
	tape       values.Tape
	// skipPaths is set while defaults are checked, when there is no folder to read from.
	skipPaths bool
	// failure is an error of storage met while reading a file that a record names.
	failure error
}

type pathField struct {
	binding *binding
	value   []byte
}

var plainCells = &values.Table{Point: '.'}

func (f *fileContext) table() *values.Table {
	if f.cells == nil {
		return plainCells
	}
	return f.cells
}

// SetFile says where the next records come from: the folder that their paths
// start in, the fields that the file's own path gives, and the limit on files that they name.
func (c *Converter) SetFile(ctx context.Context, dir string, fields map[string]string, limit int64) {
	f := &c.file
	f.ctx, f.dir, f.limit, f.cells, f.failure, f.pathFields = ctx, dir, limit, nil, nil, f.pathFields[:0]
	for name, value := range fields {
		if b := c.root.fields.bindings[name]; b != nil {
			f.pathFields = append(f.pathFields, pathField{b, []byte(value)})
		}
	}
}

// Failure returns the error of storage, if any, behind the last bad record. Such a record must not be skipped.
func (c *Converter) Failure() error { return c.file.failure }

// readPathFields fills what the record itself did not give.
func (c *Converter) readPathFields() *Error {
	for _, field := range c.file.pathFields {
		for _, n := range field.binding.nodes {
			if c.nodes[n.number].filled == c.instance || c.nodes[n.number].touched == c.instance {
				continue
			}
			if fault := c.member(c.cellTape(field.value), n, 0); fault != nil {
				return fault
			}
		}
	}
	return nil
}

// putFile stores bytes given as such, or those of the file that a string names.
func (c *Converter) putFile(r values.Reader, l *column) *Error {
	isPath := (c.token.Kind == values.String || c.token.Kind == values.Cell) && !l.feature.Base64
	if isPath && c.file.skipPaths {
		return nil
	}
	data, fault := c.bytesValue(r, l)
	if fault != nil {
		return fault
	}
	if isPath {
		ctx := c.file.ctx
		if ctx == nil {
			ctx = context.Background()
		}
		room := cmp.Or(c.file.limit, feed.DefaultMaxRecordSize) - int64(len(l.Texts.Values)-batch.Start(l.Texts.Ends, l.Start(len(l.Absent))))
		content, file, err := storage.ReadInside(ctx, cmp.Or(l.feature.Root, c.file.dir, "."), string(data), room)
		if c.NamedFiles != nil && (file.Version != "" || errors.Is(err, fs.ErrNotExist)) {
			c.NamedFiles[file.Path] = file.Version
		}
		data = content
		if err != nil {
			if !storage.IsRefusal(err) {
				c.file.failure = err
			}
			return l.fault(kindFile, "%v", err)
		}
	}
	if l.feature.Type == specs.Image {
		if fault := c.checkImage(l, data); fault != nil {
			return fault
		}
	}
	l.putBytes(data)
	return nil
}
