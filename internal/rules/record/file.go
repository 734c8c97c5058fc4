package record

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/ffmpeg"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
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
	// isInline says that the last file was given as its bytes, and inlineName is the path that came with them, if any.
	isInline   bool
	inlineName []byte
	// localPath is that of the last video, if it was left unread.
	localPath string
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

// putFile stores an image, an audio file or any other file.
func (c *Converter) putFile(r values.Reader, l *column, mark int) *Error {
	c.file.isInline = false
	switch {
	case c.token.Kind == values.List && l.feature.Type == schema.Image:
		return c.putPixels(r, l)
	case c.token.Kind == values.Bytes && c.token.Width == values.Pixels && l.feature.Type == schema.Image:
		height, width := int(c.token.Bits>>32), int(uint32(c.token.Bits))
		c.file.isInline = true
		return c.putRows(l, c.token.Text, height, width, len(c.token.Text)/max(height*width, 1))
	case l.feature.Type == schema.Mask && c.isDrawing(r, mark):
		return c.putJSON(r, l, mark)
	case l.feature.Type == schema.Video:
		return c.putVideo(r, l)
	}
	data, isSkipped, fault := c.fileBytes(r, l)
	if fault != nil || isSkipped {
		return fault
	}
	switch l.feature.Type {
	case schema.Image:
		data, fault = c.imageFile(l, data)
	case schema.Audio:
		data, fault = c.audioFile(l, data)
	}
	if fault == nil {
		l.putBytes(data)
	}
	return fault
}

// isDrawing reports whether the current token begins a mask that is no file: polygons, run lengths or rows of ids.
func (c *Converter) isDrawing(r values.Reader, mark int) bool {
	switch c.token.Kind {
	case values.List, values.JSON:
		return true
	case values.Cell, values.String:
		text := c.token.Text
		if (bytes.HasPrefix(text, []byte("[")) || bytes.Contains(text, []byte(`"counts"`))) && c.innerText.Check(text) == nil {
			c.token.Kind = values.JSON
			return true
		}
	case values.Object:
		key, _ := r.Member(0)
		isFile := slices.Contains([]string{"b64", "bytes", "path"}, string(key))
		r.Rewind(mark)
		r.Next(&c.token)
		return !isFile
	}
	return false
}

// A video's value begins with one of these, and goes on with the path of a local file or with its content.
const videoPath, videoContent = 'p', 'c'

func (c *Converter) putVideo(r values.Reader, l *column) *Error {
	c.file.localPath = ""
	data, isSkipped, fault := c.fileBytes(r, l)
	if fault != nil || isSkipped {
		return fault
	}
	if c.file.localPath != "" {
		l.putBytes(append([]byte{videoPath}, c.file.localPath...))
	} else {
		l.putBytes(append([]byte{videoContent}, data...))
	}
	return nil
}

// VideoInput returns the file for a value that a converter has given a video.
func VideoInput(value []byte) ffmpeg.Input {
	if value[0] == videoPath {
		return ffmpeg.Input{Path: string(value[1:])}
	}
	return ffmpeg.Input{Data: value[1:]}
}

// fileBytes returns bytes given as such, or those of the file that a string names.
func (c *Converter) fileBytes(r values.Reader, l *column) (data []byte, isSkipped bool, fault *Error) {
	isPath := (c.token.Kind == values.String || c.token.Kind == values.Cell) && !l.feature.Base64
	c.file.inlineName = nil
	if c.token.Kind == values.Object {
		data, isPath, fault = c.fileObject(r, l)
	} else {
		data, fault = c.bytesValue(r, l)
	}
	c.file.isInline = fault == nil && !isPath
	if fault != nil || !isPath || c.file.skipPaths {
		return data, isPath, fault
	}
	root, name := cmp.Or(l.feature.Root, c.file.dir, "."), string(data)
	file, path, err := storage.FindInside(c.context(), root, name)
	c.file.localPath = ""
	if err == nil && l.feature.Type == schema.Video && !storage.IsBucket(path) && storage.ArchiveVersion(file.Version) == "" {
		c.file.localPath = path // it may be far larger than the frames that are wanted
	} else if err == nil {
		data, err = storage.ReadFound(c.context(), file, path, c.roomFor(l))
	}
	if c.NamedFiles != nil && (file.Version != "" || errors.Is(err, fs.ErrNotExist)) {
		c.NamedFiles[file.Path] = file.Version
	}
	if err == nil {
		return data, false, nil
	} else if !storage.IsBadPath(err) {
		c.file.failure = err
	}
	return nil, false, l.fault(kindFile, "%v", err)
}

// quote adds a leaf's value to its fault. The bytes of a file would tell a reader nothing.
func (c *Converter) quote(fault *Error, l *column, r values.Reader, mark int) *Error {
	if !l.feature.NamesFiles() || !c.file.isInline {
		return fault.quoting(r, mark)
	}
	if len(c.file.inlineName) > 0 {
		fault.Value = display.Quote(c.file.inlineName)
	}
	return fault
}

// fileObject reads {"b64": ...}, or Hugging Face's {bytes, path}, whose path counts only if it has no bytes.
func (c *Converter) fileObject(r values.Reader, l *column) (data []byte, isPath bool, fault *Error) {
	var path []byte
	isGiven := false
	for i := 0; fault == nil; i++ {
		key, more := r.Member(i)
		if !more {
			break
		}
		isBase64, isBytes, namesFile := string(key) == "b64", string(key) == "bytes", string(key) == "path"
		r.Next(&c.token)
		switch {
		case isBase64 && c.token.Kind == values.String:
			var err error
			if c.decoded, err = values.DecodeBase64(c.decoded[:0], c.token.Text); err != nil {
				return nil, false, l.fault(kindType, "%v", err)
			}
			data, isGiven = c.decoded, true
		case (isBytes || namesFile) && c.token.Kind == values.Null:
		case isBytes:
			data, fault = c.bytesValue(r, l)
			c.decoded = append(c.decoded[:0], data...) // the next token may reuse them
			data, isGiven = c.decoded, true
		case namesFile && c.token.Kind == values.String:
			path = bytes.Clone(c.token.Text)
		default:
			return nil, false, l.wrongType(l.wanted()+` as text or {"b64": "..."}`, values.Object)
		}
	}
	if isGiven || fault != nil {
		c.file.inlineName = path
		return data, false, fault
	} else if path == nil {
		return nil, false, l.wrongType(l.wanted()+` as text or {"b64": "..."}`, values.Object)
	}
	return path, true, nil
}

func (c *Converter) context() context.Context { return cmp.Or(c.file.ctx, context.Background()) }

// roomFor returns how many more bytes the record may give a feature.
func (c *Converter) roomFor(l *column) int64 {
	limit, start := cmp.Or(c.file.limit, schema.DefaultMaxRecordSize), l.Start(len(l.Absent))
	if l.Kind != batch.Text {
		return limit - 4*int64(len(l.Ints)-start)
	}
	return limit - int64(len(l.Texts.Values)-batch.Start(l.Texts.Ends, start))
}
