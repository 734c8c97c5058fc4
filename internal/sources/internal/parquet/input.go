package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

// maxMetadata bounds a schema, a row group's description and a page header.
const maxMetadata = 64 << 20

// An extent is the bytes of a file from start up to end.
type extent struct{ start, end int64 }

func (e extent) size() int64 { return e.end - e.start }

// An input reads an extent from front to back. Its start moves on as it does.
type input struct {
	extent
	// ready is what has been fetched from start on.
	ready  []byte
	buffer []byte
	source io.ReadCloser
	// local is the file, if source can be opened again at no cost.
	local *feed.File
	// lender is where ready lies, if the extent was fetched with others.
	lender *request
	walker walker
}

// parse passes the next bytes to read, again with more of them if they ran out, and returns those that it used.
func (in *input) parse(read func(*walker)) ([]byte, error) {
	for {
		in.walker = walker{data: in.ready}
		read(&in.walker)
		have := len(in.ready)
		if in.walker.err == nil {
			used := in.ready[:in.walker.at]
			in.ready, in.start = in.ready[len(used):], in.start+int64(len(used))
			return used, nil
		}
		if !errors.Is(in.walker.err, errThriftShort) || int64(have) == in.size() || have >= maxMetadata {
			return nil, damaged("%w", in.walker.err)
		}
		if err := in.fetch(int(min(int64(max(2*have, len(in.buffer), 8<<10)), in.size()))); err != nil {
			return nil, err
		}
	}
}

// fetch makes n bytes ready.
func (in *input) fetch(n int) error {
	in.buffer = resize(in.buffer, n)
	have := copy(in.buffer, in.ready)
	in.ready = in.buffer
	return readFull(in.source, in.buffer[have:])
}

// largePage is the size from which a page is worth a read of its own.
const largePage = 128 << 10

// readPage fills p.stored, which must not reach past the extent. Where it can, it leaves a
// large page for whoever decompresses it to read, so that other threads need not wait.
func (in *input) readPage(p *storedPage) (err error) {
	n := copy(p.stored, in.ready)
	rest, from := p.stored[n:], in.start+int64(n)
	in.ready, in.start, p.readRest = in.ready[n:], in.start+int64(len(p.stored)), nil
	file := in.local
	if file == nil || len(rest) < largePage {
		return readFull(in.source, rest)
	}
	p.readRest = func() error { return readFull(io.NewSectionReader(file, from, int64(len(rest))), rest) }
	if err = in.close(); err == nil && in.size() > 0 {
		in.source, err = file.Open(in.start, in.size())
		in.local = file
	}
	return err
}

func (in *input) close() error {
	source := in.source
	if in.lender != nil {
		in.lender.borrowers--
	}
	in.source, in.ready, in.lender, in.local = nil, nil, nil, nil
	if source == nil {
		return nil
	}
	return source.Close()
}

var errShrunk = errors.New("the file ends before its stated size; it may have changed while being read")

// readFull never returns io.EOF, which would pass for the end of the records.
func readFull(r io.Reader, dst []byte) error {
	_, err := io.ReadFull(r, dst)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errShrunk
	}
	return err
}

func readExtent(file feed.File, e extent) ([]byte, error) {
	data := make([]byte, e.size())
	return data, readFull(io.NewSectionReader(file, e.start, e.size()), data)
}

// padding is the spare capacity that lets bit unpacking load whole words at the end of a buffer.
const padding = 64

// resize returns s with length n and room for padding. What it held may be lost.
func resize[T any](s []T, n int) []T {
	if n+padding > cap(s) {
		// Pages differ a little in size, and each new largest should not cost an allocation.
		return make([]T, n, n+min(n/8, 1<<20)+padding)
	}
	return s[:n]
}

func damaged(format string, arguments ...any) error {
	return fmt.Errorf("the file is damaged: "+format, arguments...)
}
