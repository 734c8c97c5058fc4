package sources

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/recordmill/recordmill/internal/python"
	"github.com/recordmill/recordmill/internal/python/wire"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// formatPython is that of any file of an input with a function to read it.
const formatPython = "python"

// A pythonReader gives the records that the function yields for one file.
type pythonReader struct {
	*Opened
	interpreter *python.Interpreter
	records     int64
	hasEnded    bool
}

func openPython(o *Opened, _ feed.Options) (feed.Reader, error) {
	if o.settings.Python == nil {
		return nil, errors.New("input.python is for builds, checks and previews")
	}
	path, err := o.localPath()
	if err != nil {
		return nil, err
	}
	r := &pythonReader{Opened: o}
	if r.interpreter, err = o.settings.Python.Acquire(o.ctx); err == nil {
		err = r.interpreter.Send(o.ctx, wire.Of('p', path))
	}
	return r, err
}

// localPath returns that of the file, or of a copy with the same name. Either is checked to be the version that was planned.
func (o *Opened) localPath() (string, error) {
	content, err := o.openAt(0, -1)
	if err != nil {
		return "", err
	}
	o.closers = append(o.closers, content.Close)
	if !storage.IsBucket(o.piece.Path) && !o.piece.IsMember() && !o.piece.IsPipe {
		o.closers = append(o.closers, o.checkUnchanged)
		return storage.Abs(o.piece.Path)
	}
	dir, err := os.MkdirTemp("", "recordmill-python-")
	if err != nil {
		return "", err
	}
	o.closers = append(o.closers, func() error { return os.RemoveAll(dir) })
	file, err := os.Create(filepath.Join(dir, storage.Base(o.piece.Path)))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	return file.Name(), cmp.Or(err, file.Close())
}

// checkUnchanged is for a file that another process has read.
func (o *Opened) checkUnchanged() error {
	again, err := o.openAt(0, 0)
	if err != nil {
		return err
	}
	if o.settings.OnRead != nil {
		o.settings.OnRead(int(o.piece.Size))
	}
	return again.Close()
}

// answers are a chunk's frames, and the means to read them.
type answers struct {
	frames []*wire.Frame
	reader wire.Reader
}

func (r *pythonReader) Next(w *feed.Workspace) (feed.Chunk, error) {
	const mostRecords = 256
	own, count, first := feed.StateOf[answers](w), 0, r.records
	for size := 0; !r.hasEnded && size < feed.ChunkSize && count < mostRecords; {
		if count == len(own.frames) {
			own.frames = append(own.frames, new(wire.Frame))
		}
		f := own.frames[count]
		if err := r.interpreter.Receive(r.ctx, f); err != nil {
			return nil, &feed.Fault{Place: rowPlace(r.records), Err: fmt.Errorf("%s: %w", display.Escape(r.settings.Input.Python), err)}
		}
		if r.hasEnded = f.Kind == python.End; r.hasEnded {
			r.settings.Python.Release(r.interpreter, true)
		} else {
			count, size, r.records = count+1, size+len(f.Text)+len(f.Data), r.records+1
		}
	}
	if count == 0 {
		return nil, io.EOF
	}
	own.reader.IsImage = r.settings.IsImage
	return func(sink feed.Sink) (int64, error) {
		for i := 0; i < count && r.send(sink, rowPlace(first+int64(i)), own.frames[i], &own.reader, &w.Tape); i++ {
		}
		// Only the first may keep a large buffer.
		own.frames = slices.DeleteFunc(own.frames, func(f *wire.Frame) bool { return f != own.frames[0] && cap(f.Data) > feed.ChunkSize })
		return 0, nil
	}, nil
}

func rowPlace(index int64) feed.Place { return feed.Place{Unit: feed.Row, N: index + 1, Key: index} }

func (r *pythonReader) send(sink feed.Sink, at feed.Place, f *wire.Frame, reader *wire.Reader, tape *values.Tape) (more bool) {
	switch {
	case f.Kind == python.Raised:
		return sink.Reject(at, nil, errors.New(display.Escape(f.Message())))
	case f.Kind == python.RaisedInFile:
		return sink.Reject(at, nil, fmt.Errorf("%s; %w", display.Escape(f.Message()), feed.ErrRestLost))
	case len(f.Text)+len(f.Data) > r.settings.MaxRecordSize:
		return sink.Reject(at, nil, feed.TooLarge(r.settings.MaxRecordSize))
	}
	tape.Reset()
	reader.Reset(f)
	if err := reader.AddValue(tape); err != nil {
		return sink.Reject(at, f.Text, err)
	}
	return sink.Tape(at, tape)
}

func (r *pythonReader) Close() error {
	if !r.hasEnded {
		r.settings.Python.Release(r.interpreter, false)
	}
	return nil
}
