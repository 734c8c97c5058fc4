// Package feed is the contract between the input formats and whatever takes their records.
//
// A format's Reader does the part of the work that must be done in order, and
// hands out Chunks that do the rest on any goroutine.
package feed

import (
	"errors"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/storage/seekable"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// ChunkSize is how much input a chunk aims to hold: with its output it fits a core's cache.
const ChunkSize = 128 << 10

// A Reader cuts a piece of one file into chunks.
type Reader interface {
	// Next reads the next chunk into w, or returns io.EOF. Calls do not overlap,
	// but chunks from earlier calls may still be running, each on its own Workspace.
	// Any other error ends the build; it need not name the file.
	Next(w *Workspace) (Chunk, error)
	// Close is called after every chunk has returned.
	Close() error
}

// A Chunk sends its records to a sink, in order, and returns how many lines it
// spans if their places count from the chunk's start.
type Chunk func(Sink) (lines int64, err error)

// A Sink takes records. Its arguments are borrowed for the call. A false result
// asks the chunk to return at once.
type Sink interface {
	JSON(at Place, text []byte) bool
	// Rows takes a table's rows from first up to end.
	Rows(block *Block, first, end int) bool
	Tape(at Place, record *values.Tape) bool
	// Example takes a serialized Example or SequenceExample.
	Example(at Place, record []byte) bool
	// Reject takes a record that the format could not read. Raw may be nil.
	Reject(at Place, raw []byte, cause error) bool
	// BlankRow counts a row of empty cells, or a topic's tombstone, that was skipped.
	BlankRow()
}

// A Block is some rows of a table, as columns.
type Block struct {
	values.Columns
	Place func(row int) Place
	// Raw returns a row as the file has it, or else as JSON. That is valid until the next call.
	Raw func(row int) []byte
}

// BlockRows returns how many rows of so many columns are worth a loop over each, and still fit a core's cache.
func BlockRows(columns int) int { return min(max(16<<10/max(columns, 1), 32), 1024) }

// ChunkSizeFor returns a chunk's size for rows of so many columns, of which a chunk should hold a good many.
func ChunkSizeFor(columns int) int { return min(max(256*columns, ChunkSize), 1<<20) }

// A Unit is what a Place counts.
type Unit string

// Lines and rows count from 1, offsets from 0.
const (
	Line      Unit = "line"
	Row       Unit = "row"
	Offset    Unit = "offset"
	WholeFile Unit = ""
)

// A Place is where a record stands in its file.
type Place struct {
	Unit Unit
	// N is the position for messages. To a line, the lines of earlier chunks are added.
	N int64
	// Key differs for each record of a file and does not depend on how the file was cut. Shuffles hash it.
	Key int64
}

// After returns a place that was counted from a chunk's start, when so many lines come before the chunk.
func (p Place) After(lines int64) Place {
	if p.Unit == Line {
		p.N += lines
	}
	return p
}

// In returns the place as a message's prefix.
func (p Place) In(file string) string {
	file = display.Escape(file)
	switch p.Unit {
	case Line:
		return fmt.Sprintf("%s:%d", file, p.N)
	case WholeFile:
		return file
	}
	return fmt.Sprintf("%s: %s %d", file, p.Unit, p.N)
}

// AppendJSON appends the place as members of a JSON object.
func (p Place) AppendJSON(dst []byte, file string) []byte {
	dst = values.AppendString(append(dst, `"file":`...), values.View(file))
	if p.Unit == WholeFile {
		return dst
	}
	return fmt.Appendf(dst, `,"%s":%d`, p.Unit, p.N)
}

// A File is random access to one version of an input.
type File struct {
	Size int64
	// Open reads length bytes from offset, or to the end if length is negative.
	// In a bucket each call is a request.
	Open func(offset, length int64) (io.ReadCloser, error)
	// IsLocal says that Open costs next to nothing, and works on any goroutine at any time.
	IsLocal bool
	// IsReadInOrder says that it is dear to read this file after a later one.
	IsReadInOrder bool
}

// ReadAt implements io.ReaderAt with one Open a call.
func (f File) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fmt.Errorf("negative offset %d", offset)
	}
	length := min(int64(len(p)), f.Size-offset)
	if length <= 0 {
		return 0, io.EOF
	}
	r, err := f.Open(offset, length)
	if err != nil {
		return 0, err
	}
	n, err := io.ReadFull(r, p[:length])
	if closeErr := r.Close(); err == nil {
		err = closeErr
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// Seekable returns a reader for many reads, which must be closed.
func (f File) Seekable() *seekable.Reader {
	return seekable.New(f.Size, f.IsLocal, func(offset int64) (io.ReadCloser, error) { return f.Open(offset, -1) })
}

// A Span is the part of a file from byte Start up to End. It owns the records,
// row groups or blocks that begin in it.
type Span struct {
	Start, End int64
	// If EndRow is above 0, the span is a Parquet file's rows from FirstRow up to it, counted from 0, and the bytes only estimate it.
	FirstRow, EndRow int64
}

// An Input is a piece of a binary file, decompressed. It stays open until its Reader is closed.
type Input interface {
	// Head returns the first bytes of the whole file.
	Head() []byte
	// Stream reads the file from its start. It may be called once.
	Stream() io.Reader
	// IsDirect reports whether the stored bytes can be read from anywhere. Only then is the piece less than the whole file.
	IsDirect() bool
	// RandomAccess returns the file and the piece. Unless the input is direct, that is a temporary copy of the stream.
	RandomAccess() (File, Span, error)
}

// Options are what every format needs to know.
type Options struct {
	MaxRecordSize int
	// TextChunkSize, if set, replaces ChunkSize for text, where a record can stand for far more than its own bytes.
	TextChunkSize int
	// Columns is how many the records become, for a format that does not say how wide they are.
	Columns int
	// TableChunkSize, if set, is the least size of a chunk of Parquet.
	TableChunkSize int
	// KeptOfTooLarge is how much of a JSON value above the limit a sink gets, if more than an excerpt.
	KeptOfTooLarge int
	// IsDecoded says that the text has been turned into UTF-8 from another encoding.
	IsDecoded bool
	// Wants reports whether any feature reads the field at path, or reads inside
	// it, or reads a value that holds it. Lists add nothing to a path.
	Wants func(path ...string) bool
}

// A Fault is damage at a known place that ends the reading of a file.
type Fault struct {
	Place Place
	Err   error
}

func (f *Fault) Error() string { return fmt.Sprintf("%s %d: %v", f.Place.Unit, f.Place.N, f.Err) }

func (f *Fault) Unwrap() error { return f.Err }

// Causes of bad records that are counted apart.
var (
	ErrTooLarge = errors.New("the record is larger than")
	ErrRestLost = errors.New("the rest of the file cannot be read")
)

// TooLarge is the cause for a record above the size limit.
func TooLarge(limit int) error {
	return fmt.Errorf("%w %s; --max_record_size raises the limit", ErrTooLarge, display.Bytes(int64(limit)))
}
