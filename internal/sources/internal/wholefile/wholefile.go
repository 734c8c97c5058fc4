// Package wholefile reads a file as one record.
package wholefile

import (
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// Names are a record's fields beside its content.
type Names struct{ Path, Name, Folder string }

// More writes further members of the record, or returns why that is bad, or an error that ends the build.
type More func(*values.Tape) (cause, err error)

type reader struct {
	file    *feed.File
	names   Names
	options feed.Options
	more    More
	done    bool
}

// Open reads the fields path, name, folder and content of a file unless that is nil, and then more unless that is.
func Open(file *feed.File, names Names, options feed.Options, more More) feed.Reader {
	return &reader{file: file, names: names, options: options, more: more}
}

func (r *reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	if r.done {
		return nil, io.EOF
	}
	r.done = true
	var cause error
	isUnread := r.file != nil && r.file.Size > 0 && r.options.Wants("content")
	if isUnread && r.file.Size > int64(r.options.MaxRecordSize) {
		cause, isUnread = feed.TooLarge(r.options.MaxRecordSize), false
	} else if isUnread {
		w.Reserve(int(r.file.Size))
		w.Buffer = w.Buffer[:r.file.Size]
	}
	read := func() (err error) {
		if isUnread {
			_, err = r.file.ReadAt(w.Buffer, 0)
		}
		isUnread = false
		return err
	}
	if r.file != nil && r.file.IsReadInOrder {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return func(sink feed.Sink) (_ int64, err error) {
		if err = read(); err == nil && cause == nil {
			cause, err = r.write(&w.Tape, w.Buffer)
		}
		if err == nil && cause != nil {
			sink.Reject(feed.Place{}, nil, cause)
		} else if err == nil {
			sink.Tape(feed.Place{}, &w.Tape)
		}
		return 0, err
	}, nil
}

func (r *reader) write(tape *values.Tape, content []byte) (cause, err error) {
	tape.Reset()
	tape.BeginObject()
	if r.file != nil {
		for _, field := range [][2]string{{"path", r.names.Path}, {"name", r.names.Name}, {"folder", r.names.Folder}} {
			tape.Key(field[0])
			tape.String(values.View(field[1]))
		}
		tape.Key("content")
		tape.Bytes(content)
	}
	if r.more != nil {
		cause, err = r.more(tape)
	}
	tape.End()
	return cause, err
}

func (r *reader) Close() error { return nil }
