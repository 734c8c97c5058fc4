// Package wholefile reads a file as one record.
package wholefile

import (
	"io"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// Names are a record's fields beside its content.
type Names struct{ Path, Name, Folder string }

type reader struct {
	file    feed.File
	names   Names
	options feed.Options
	done    bool
}

// Open reads the fields path, name, folder and content.
func Open(file feed.File, names Names, options feed.Options) feed.Reader {
	return &reader{file: file, names: names, options: options}
}

func (r *reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	if r.done {
		return nil, io.EOF
	}
	r.done = true
	wanted := r.options.Wants("content")
	tooLarge := wanted && r.file.Size > int64(r.options.MaxRecordSize)
	if wanted && !tooLarge {
		w.Reserve(int(r.file.Size))
		w.Buffer = w.Buffer[:r.file.Size]
	}
	return func(sink feed.Sink) (int64, error) {
		if tooLarge {
			sink.Reject(feed.Place{}, nil, feed.TooLarge(r.options.MaxRecordSize))
			return 0, nil
		}
		if _, err := r.file.ReadAt(w.Buffer, 0); err != nil && len(w.Buffer) > 0 {
			return 0, err
		}
		w.Tape.Reset()
		w.Tape.BeginObject()
		for _, field := range [][2]string{{"path", r.names.Path}, {"name", r.names.Name}, {"folder", r.names.Folder}} {
			w.Tape.Key(field[0])
			w.Tape.String(values.View(field[1]))
		}
		w.Tape.Key("content")
		w.Tape.Bytes(w.Buffer)
		w.Tape.End()
		sink.Tape(feed.Place{}, &w.Tape)
		return 0, nil
	}, nil
}

func (r *reader) Close() error { return nil }
