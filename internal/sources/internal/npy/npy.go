// Package npy reads NumPy's .npy and .npz files. A record is one index of the arrays' first dimension.
package npy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/storage/seekable"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// Field is that of a .npy file's only array.
const Field = "value"

// An array gives its rows in order.
type array struct {
	header
	name string
	rows io.Reader
}

type reader struct {
	arrays []*array
	// next and end are rows, and rowSize is that of all arrays together.
	next, end, rowSize int64
	options            feed.Options
	closers            []io.Closer
	// verify, if set, holds the arrays to their checksums.
	verify func() error
}

// A source is an array's file. Only one whose access is Anywhere is opened twice.
type source struct {
	name   string
	open   func(offset int64) (io.ReadCloser, error)
	isFile bool
	// member is set for an array of a .npz file.
	member *archive.Member
}

// CanCut reports whether a file can be read in pieces. A .npz file cannot if its arrays are compressed, as the first one shows.
func CanCut(head []byte) bool {
	const methodAt = 8
	return !archive.IsZip(head) || len(head) <= methodAt || head[methodAt] == 0
}

// OpenInput reads a piece of a .npy or .npz file.
func OpenInput(ctx context.Context, in feed.Input, options feed.Options) (feed.Reader, error) {
	isZip := archive.IsZip(in.Head())
	if !in.IsDirect() && !isZip {
		return OpenStream(in.Stream(), options)
	}
	file, span, err := in.RandomAccess()
	if err != nil {
		return nil, err
	}
	return Open(ctx, file, isZip, span, options)
}

// OpenStream reads a .npy file that can be read only once.
func OpenStream(stream io.Reader, options feed.Options) (feed.Reader, error) {
	r := &reader{options: options}
	return r, r.start([]source{{name: Field, open: func(int64) (io.ReadCloser, error) { return io.NopCloser(stream), nil }}}, feed.Span{End: 1}, 1)
}

// Open reads the share of a file's rows that the span is of its bytes.
func Open(ctx context.Context, file feed.File, isZip bool, span feed.Span, options feed.Options) (_ feed.Reader, err error) {
	r := &reader{options: options}
	open := func(offset int64) (io.ReadCloser, error) { return file.Open(offset, -1) }
	sources := []source{{name: Field, open: open, isFile: true}}
	if isZip {
		sources, err = r.members(file)
	}
	if err == nil {
		err = r.start(sources, span, file.Size)
	}
	if err != nil {
		return nil, cmp.Or(err, r.Close())
	}
	// A piece sees only a part of each array. The first one answers for all, so that the file is read twice at most.
	if isZip && span.Start == 0 {
		r.verify = func() error { return verifyMembers(ctx, sources) }
	}
	return r, nil
}

func verifyMembers(ctx context.Context, sources []source) error {
	for _, s := range sources {
		if err := s.member.Verify(ctx); err != nil {
			return fmt.Errorf("%s: %w", display.Excerpt(s.name), err)
		}
	}
	return nil
}

// Names returns those of a .npz file's arrays.
func Names(file feed.File) (names []string, _ error) {
	r := &reader{options: feed.Options{Wants: func(...string) bool { return true }}}
	sources, err := r.members(file)
	for _, s := range sources {
		names = append(names, s.name)
	}
	return names, cmp.Or(err, r.Close())
}

// members returns the arrays that features read.
func (r *reader) members(file feed.File) (sources []source, _ error) {
	content := file.Seekable()
	r.closers = append(r.closers, content)
	members, err := archive.Read(archive.Source{ReaderAt: content, Size: file.Size})
	var names []string
	for _, member := range members {
		name := strings.TrimSuffix(member.Name, ".npy")
		names = append(names, name)
		if r.options.Wants(name) {
			sources = append(sources, source{name, member.Open, member.Access == archive.Anywhere, &member})
		}
	}
	if err == nil && sources == nil {
		err = fmt.Errorf("no feature reads any of the file's arrays (%s); name one with from, or with a split's fields", display.Excerpt(strings.Join(names, ", ")))
	}
	return sources, err
}

func (r *reader) start(sources []source, span feed.Span, size int64) error {
	for _, s := range sources {
		if err := r.add(s, span, size); err != nil && len(sources) == 1 && s.name == Field {
			return err
		} else if err != nil {
			return fmt.Errorf("%s: %w", display.Excerpt(s.name), err)
		}
	}
	return nil
}

func (r *reader) add(s source, span feed.Span, size int64) error {
	stream, err := s.open(0)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, stream)
	a := &array{name: s.name, rows: stream}
	switch a.header, err = readHeader(stream); {
	case err != nil:
		return err
	case len(a.shape) == 0:
		return errors.New("the array is a single value, and so has no rows")
	case a.rowSize() == 0 && a.shape[0] > 0:
		return errors.New("the array's rows hold no values")
	case r.arrays != nil && a.shape[0] != r.arrays[0].shape[0]:
		return fmt.Errorf("the array has %s, and %s has %s; give them to different splits, with fields",
			display.Count(a.shape[0], "row"), display.Excerpt(r.arrays[0].name), display.Number(r.arrays[0].shape[0]))
	}
	rowAt := func(offset int64) int64 {
		high, low := bits.Mul64(uint64(a.shape[0]), uint64(offset))
		row, _ := bits.Div64(high, low, uint64(size))
		return int64(row)
	}
	r.arrays, r.next, r.end, r.rowSize = append(r.arrays, a), rowAt(span.Start), rowAt(span.End), min(r.rowSize+a.rowSize(), 1<<62)
	if a.rowSize() > int64(r.options.MaxRecordSize) {
		return feed.TooLarge(r.options.MaxRecordSize) // every row is, so none is worth listing
	}
	if a.isFortran {
		return r.transpose(a, s)
	} else if r.next > 0 {
		if stream, err = s.open(a.start + r.next*a.rowSize()); err != nil {
			return err
		}
		a.rows, r.closers = stream, append(r.closers, stream)
	}
	return nil
}

// transpose reads a Fortran array, whose rows are spread over all of it.
func (r *reader) transpose(a *array, s source) error {
	t := &transposed{header: &a.header, next: r.next, end: r.end}
	if s.isFile {
		content := seekable.New(a.shape[0]*a.rowSize(), true, func(offset int64) (io.ReadCloser, error) { return s.open(a.start + offset) })
		t.values, r.closers = content, append(r.closers, content)
	} else {
		file, _, err := seekable.Spool(io.LimitReader(bufio.NewReader(a.rows), a.shape[0]*a.rowSize()))
		if err != nil {
			return err
		}
		t.values, r.closers = file, append(r.closers, file)
	}
	a.rows = t
	return nil
}

func (r *reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	first, count := r.next, min(max(feed.ChunkSize/max(r.rowSize, 16), 1), r.end-r.next)
	if count == 0 {
		return nil, io.EOF
	} else if r.rowSize > int64(r.options.MaxRecordSize) {
		return nil, feed.TooLarge(r.options.MaxRecordSize)
	}
	w.Reserve(int(count * r.rowSize))
	w.Claim(int(8 * count * r.rowSize)) // a byte may take a word on the tape
	for _, a := range r.arrays {
		start := len(w.Buffer)
		w.Buffer = w.Buffer[:start+int(count*a.rowSize())]
		if err := readFull(a.rows, w.Buffer[start:]); err != nil {
			return nil, &feed.Fault{Place: feed.Place{Unit: feed.Row, N: first + 1}, Err: err}
		}
	}
	r.next += count
	return func(sink feed.Sink) (int64, error) {
		for row, more := int64(0), true; more && row < count; row++ {
			w.Tape.Reset()
			w.Tape.BeginObject()
			rest := w.Buffer
			for _, a := range r.arrays {
				size := a.rowSize()
				w.Tape.Key(a.name)
				a.write(&w.Tape, a.shape[1:], rest[row*size:][:size])
				rest = rest[count*size:]
			}
			w.Tape.End()
			more = sink.Tape(feed.Place{Unit: feed.Row, N: first + row + 1, Key: first + row}, &w.Tape)
		}
		return 0, nil
	}, nil
}

func (r *reader) Close() (err error) {
	if r.verify != nil {
		err = r.verify()
	}
	for _, closer := range slices.Backward(r.closers) {
		err = cmp.Or(err, closer.Close())
	}
	return err
}

// Write puts all of a .npy file on a tape, as one value.
func Write(tape *values.Tape, file []byte) error {
	h, err := readHeader(strings.NewReader(values.ViewString(file)))
	if err != nil {
		return err
	}
	// It is read as the only row of a larger array.
	h.shape = append([]int64{1}, h.shape...)
	data, lists := file[h.start:], int64(1)
	for _, length := range h.shape {
		if length == 0 {
			break
		}
		lists *= length
	}
	if h.rowSize() > int64(len(data)) || lists > int64(len(file)) {
		return errCutOff
	}
	data = data[:h.rowSize()]
	if h.isFortran && len(data) > 0 {
		if data, err = io.ReadAll(&transposed{header: &h, values: strings.NewReader(values.ViewString(data)), end: 1}); err != nil {
			return err
		}
	}
	h.write(tape, h.shape[1:], data)
	return nil
}
