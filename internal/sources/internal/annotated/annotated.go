// Package annotated reads an image and the file that describes it as one record: its objects in the layout of Pascal VOC or YOLO, or its mask.
package annotated

import (
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/wholefile"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// A Layout writes the members that a file of objects adds to its record. Without such a file the text is empty.
type Layout func(text []byte, tape *values.Tape) error

// Open reads the fields of a whole file for the image, and those of the layout. Either file may be nil.
// The name is that of the file of objects, where errors would not otherwise show it.
func Open(image, objects *feed.File, names wholefile.Names, layout Layout, name, encoding string, options feed.Options) feed.Reader {
	return wholefile.Open(image, names, options, func(tape *values.Tape) (cause, err error) {
		text, cause, err := readAll(objects, options)
		if cause != nil || err != nil {
			return cause, err
		}
		text, cause = decode(text, encoding)
		if cause == nil {
			cause = layout(text, tape)
		}
		if cause != nil && name != "" {
			cause = &inFile{name, cause}
		}
		return cause, nil
	})
}

// OpenWithMask reads the fields of a whole file for the image, and the field mask unless that file is nil.
func OpenWithMask(image, mask *feed.File, names wholefile.Names, options feed.Options) feed.Reader {
	return wholefile.Open(image, names, options, func(tape *values.Tape) (cause, err error) {
		content, cause, err := readAll(mask, options)
		if content != nil {
			tape.Key("mask")
			tape.Bytes(content)
		}
		return cause, err
	})
}

// readAll returns nil for no file.
func readAll(file *feed.File, options feed.Options) (content []byte, cause, err error) {
	if file == nil {
		return nil, nil, nil
	} else if file.Size > int64(options.MaxRecordSize) {
		return nil, feed.TooLarge(options.MaxRecordSize), nil
	}
	content = make([]byte, file.Size)
	if _, err := file.ReadAt(content, 0); err != nil && (err != io.EOF || len(content) > 0) {
		return nil, nil, err
	}
	return content, nil, nil
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([^"']+)`)

// decode heeds an XML file's declaration only where the text is not UTF-8, since tools write that whatever they declare.
func decode(text []byte, stated string) ([]byte, error) {
	if declared := declaredEncoding.FindSubmatch(text); stated == "" && declared != nil && !utf8.Valid(text) {
		stated = string(declared[1])
	}
	return textenc.DecodeInput(text, stated)
}

type inFile struct {
	name  string
	cause error
}

func (e *inFile) Error() string { return e.name + ": " + e.cause.Error() }

// number writes text that should be one. The feature that reads it words what is wrong with any other.
func number(tape *values.Tape, text string) {
	if values.IsNumber(values.View(text)) {
		tape.Add(values.Token{Kind: values.Decimal, Text: values.View(text)})
	} else {
		tape.String(values.View(text))
	}
}
