package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/recordmill/recordmill/internal/python"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/sources/internal/csv"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/support/panics"
	"github.com/recordmill/recordmill/internal/values"
)

// Settings are what reading needs from the spec and the build.
type Settings struct {
	Input         schema.Input
	MaxRecordSize int
	// These are as in feed.Options.
	TextChunkSize, TableChunkSize, Columns int
	// Wants reports whether any feature reads the field at a path.
	Wants func(path ...string) bool
	// IsField reports whether a feature reads a column of this name. It is nil where there is no spec yet.
	IsField func(name string) bool
	// OnlyField is the input field of a spec that reads just one.
	OnlyField string
	// Python runs the function of Input.Python, and IsImage is as in a wire.Reader.
	Python  *python.Pool
	IsImage func(path []string) bool
	// NoHeader makes up the names of columns.
	NoHeader bool
	// OnRead, if set, is told of the bytes read from storage.
	OnRead func(n int)
}

func withoutProgress(settings *Settings) *Settings {
	quiet := *settings
	quiet.OnRead = nil
	return &quiet
}

// An Opened piece gives its records through a feed.Reader.
type Opened struct {
	feed.Reader
	// Format is the file's, as stated or as told from its name and content.
	Format string
	// Guesses words what was assumed about the file, where that matters.
	Guesses []string
	// NoQuotes says that a table's quotes are plain text, and Backslashes that a backslash escapes them.
	NoQuotes, Backslashes bool

	format   format
	ctx      context.Context
	piece    Piece
	settings *Settings
	closers  []func() error
	// text is the file's content. It is UTF-8 after the first markLength bytes, unless the format is binary.
	text       *peeked
	markLength int
	// isDecoded says that the file has another encoding.
	isDecoded bool
	// isDirect says that text is the stored bytes, so that offsets in it are those of the file.
	isDirect bool
	dialect  *csv.Dialect
	// drain, if set, is what a format leaves unread of a stream whose end must be checked.
	drain io.Reader
	// guess is where the piece's first record was taken to begin, if that was a guess, and offset tells how far the Reader has read.
	guess  int64
	offset func() int64
}

// Open starts reading a piece. Its errors, and its Reader's, are for [Explain].
func Open(ctx context.Context, piece Piece, settings *Settings) (*Opened, error) {
	o := &Opened{ctx: ctx, piece: piece, settings: settings}
	err := panics.Catch(func() (err error) {
		if err = o.probe(); err == nil {
			o.Reader, err = o.start()
		}
		return err
	})
	if err != nil {
		o.Reader = nil
		_ = o.Close() // the first error says more
		return nil, err
	}
	return o, nil
}

// Next implements feed.Reader.
func (o *Opened) Next(w *feed.Workspace) (feed.Chunk, error) {
	chunk, err := o.Reader.Next(w)
	if err == io.EOF && o.drain != nil {
		_, err = io.Copy(io.Discard, o.drain)
		return nil, cmp.Or(err, io.EOF)
	}
	return chunk, err
}

// Close fails if the file has changed since it was planned, or if it is a zip file's member and its checksum is wrong.
// For that it reads a member that was left before its end, unless the context has been cancelled.
func (o *Opened) Close() (err error) {
	if o.Reader != nil {
		err = o.Reader.Close()
	}
	for _, closer := range slices.Backward(o.closers) {
		err = cmp.Or(err, closer())
	}
	return err
}

// Explain puts the file, and the place if known, in front of an error met in reading it.
func Explain(file File, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if stored, ok := errors.AsType[*storage.Error](err); ok {
		return stored
	} else if remote, ok := errors.AsType[*kafka.Error](err); ok {
		return remote
	}
	var at feed.Place
	if fault, ok := errors.AsType[*feed.Fault](err); ok {
		at, err = fault.Place, fault.Err
	}
	if errors.As(err, new(*panics.Error)) {
		return fmt.Errorf("%s: %w", at.In(file.Name()), err)
	}
	return &DataError{schema.InSource(file.Source, at.In(file.Name())+": "+err.Error())}
}

// InSource puts a source's name, if it has one, in front of an error.
func InSource(name string, err error) error {
	if name == "" || err == nil {
		return err
	}
	if own, ok := errors.AsType[schema.Problems](err); ok {
		var named schema.Problems
		named.AddOfSource(name, own)
		return named
	}
	return fmt.Errorf("%s%w", schema.InSource(name, ""), err)
}

// A DataError is a fault in the input itself, which trying again will not mend.
type DataError struct{ Message string }

func (e *DataError) Error() string { return e.Message }

type countingReader struct {
	io.ReadCloser
	onRead func(int)
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.onRead(n)
	return n, err
}

func (o *Opened) openAt(offset, length int64) (r io.ReadCloser, err error) {
	ctx := storage.WithNameEncoding(o.ctx, o.settings.Input.Encoding)
	if o.piece.Path == StandardInput {
		r = io.NopCloser(os.Stdin)
	} else if r, err = storage.Open(ctx, o.piece.Path, o.piece.Version, offset, length); err != nil {
		return nil, err
	}
	if o.settings.OnRead != nil {
		r = countingReader{r, o.settings.OnRead}
	}
	return r, nil
}

func (o *Opened) file() feed.File {
	return feed.File{Size: o.piece.Size, Open: o.openAt, IsLocal: !storage.IsBucket(o.piece.Path), IsReadInOrder: o.piece.Access == archive.InOrder}
}

// Dir returns the folder from which the paths in the piece's records start.
func (o *Opened) Dir() string {
	if o.format.content == rawContent {
		return storage.Clean(o.piece.Path[:o.piece.RootLength])
	}
	return storage.Dir(o.piece.Path)
}

// Prototype writes a made-up record with every field of the file's schema, and reports whether the file has one.
func (o *Opened) Prototype(tape *values.Tape) (bool, error) {
	if !o.isDirect || o.piece.Size == 0 || o.format.prototype == nil {
		return false, nil
	}
	return true, o.format.prototype(o.file(), tape)
}

// IsTyped reports whether the file has a schema that gives its fields' types.
func (o *Opened) IsTyped() bool { return o.format.isTyped }

// Metadata returns what the file's schema holds under a key, or "".
func (o *Opened) Metadata(key string) (string, error) {
	if r, ok := o.Reader.(interface{ Metadata(key string) string }); ok {
		return r.Metadata(key), nil
	}
	if !o.isDirect || o.piece.Size == 0 || o.format.metadata == nil {
		return "", nil
	}
	return o.format.metadata(o.file(), key)
}

// end returns the offset at which no more of the piece's records begin.
func (o *Opened) end() int64 {
	if o.piece.End >= o.piece.Size {
		return math.MaxInt64
	}
	return o.piece.End
}

// lineStream returns the piece's text, which begins after skip bytes of preamble.
func (o *Opened) lineStream(skip int, lineEnd byte) (blocks.Stream, error) {
	first := int64(o.markLength + skip)
	stream := blocks.Stream{Reader: o.text.from(int(first)), Offset: first, End: o.end(), LineEnd: lineEnd}
	if o.piece.Start <= first {
		return stream, nil
	}
	if o.dialect != nil && !o.NoQuotes {
		var err error
		stream.Reader, stream.Offset, err = o.findFirstRecord(0, o.dialect.GuessRowStart)
		return stream, err
	}
	// The byte before the piece tells whether a line begins with it.
	r, err := o.openAt(o.piece.Start-1, -1)
	if err != nil {
		return stream, err
	}
	o.closers = append(o.closers, r.Close)
	stream.Reader, stream.Offset, stream.MidRecord = r, o.piece.Start-1, true
	return stream, nil
}
