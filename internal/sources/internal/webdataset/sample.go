package webdataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/npy"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// ImageField holds a sample's only image, whatever its format.
const ImageField = "image"

// IsImage reports whether a field is an image's extension and no more.
func IsImage(field string) bool {
	return !strings.Contains(field, ".") && imagehead.HasName("x."+field)
}

// Options say how samples are read.
type Options struct {
	feed.Options
	// HasImage asks for ImageField.
	HasImage bool
	// Encoding is that of texts without a byte-order mark, if it is not UTF-8.
	Encoding string
}

func (o *Options) wants(field string) bool { return o.Wants(field) || o.HasImage && IsImage(field) }

// A sample is a record, whose members' contents are in the workspace's buffer.
type sample struct {
	key     string
	members []member
	cause   error
	place   feed.Place
}

type member struct {
	field      string
	start, end int
}

const mostMembers = 10_000

// add makes room for a member in the buffer, or returns nil if the sample is bad.
func (s *sample) add(w *feed.Workspace, field string, size int64, limit int) []byte {
	start, first := len(w.Buffer), len(w.Buffer)
	if s.members != nil {
		first = s.members[0].start
	}
	switch {
	case s.cause != nil:
	case slices.ContainsFunc(s.members, func(m member) bool { return m.field == field }):
		s.cause = fmt.Errorf("it has two files that end in .%s", display.Excerpt(field))
	case size > int64(limit-(start-first)) || len(s.members) == mostMembers:
		s.cause = feed.TooLarge(limit)
	default:
		w.Reserve(int(size))
		w.Buffer, s.members = w.Buffer[:start+int(size)], append(s.members, member{field, start, start + int(size)})
		return w.Buffer[start:]
	}
	return nil
}

func (s *sample) send(sink feed.Sink, w *feed.Workspace, options *Options) (more bool) {
	if s.cause == nil {
		s.cause = s.write(w, options)
	}
	if s.cause != nil {
		return sink.Reject(s.place, nil, fmt.Errorf("the key %s: %w", display.Quote(s.key), s.cause))
	}
	return sink.Tape(s.place, &w.Tape)
}

func (s *sample) write(w *feed.Workspace, options *Options) error {
	tape := &w.Tape
	tape.Reset()
	tape.BeginObject()
	tape.Key(KeyField)
	tape.String(values.View(s.key))
	var images []member
	for _, m := range s.members {
		if IsImage(m.field) {
			images = append(images, m)
		}
		if !options.Wants(m.field) {
			continue
		}
		tape.Key(m.field)
		if err := writeMember(w, m.field, w.Buffer[m.start:m.end], options); err != nil {
			return fmt.Errorf("its .%s file: %w", display.Excerpt(m.field), err)
		}
	}
	if options.HasImage && images != nil && !slices.ContainsFunc(s.members, func(m member) bool { return m.field == ImageField }) {
		if len(images) > 1 {
			return fmt.Errorf("it has both a .%s and a .%s file; say with from which is the image", images[0].field, images[1].field)
		}
		tape.Key(ImageField)
		tape.Bytes(w.Buffer[images[0].start:images[0].end])
	}
	tape.End()
	return nil
}

// writeMember decodes one by its last extension, as the webdataset package does.
func writeMember(w *feed.Workspace, field string, content []byte, options *Options) (err error) {
	switch tape := &w.Tape; path.Ext("." + field) {
	case ".gz":
		if content, err = inflate(content, options.MaxRecordSize); err == nil {
			err = writeMember(w, strings.TrimSuffix(strings.TrimSuffix(field, "gz"), "."), content, options)
		}
	case ".cls", ".cls2", ".class", ".count", ".index", ".inx", ".id":
		content = bytes.TrimSpace(content)
		if !jsonscan.IsNumber(content) {
			return errors.New("want an integer, got " + display.Quote(content))
		}
		tape.Add(values.Token{Kind: values.Number, Text: content})
	case ".txt", ".text", ".transcript", ".caption":
		if decoded, err := textenc.DecodeInput(content, options.Encoding); err == nil {
			content = decoded
		}
		tape.StatedText(content) // what is not UTF-8 can still fill bytes
	case ".json", ".jsn":
		scanner := feed.StateOf[jsonscan.Scanner](w)
		content = bytes.TrimPrefix(content, []byte("\ufeff"))
		if err = scanner.Check(content); err == nil {
			scanner.Reset(content)
			err = tape.AddAll(scanner)
		}
	case ".npy":
		err = npy.Write(tape, content)
	default:
		tape.Bytes(content)
	}
	return err
}

func inflate(content []byte, limit int) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	content, err = io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(content) > limit {
		return nil, feed.TooLarge(limit)
	}
	return content, err
}
