// Package tfrecords reads TFRecord files as input.
package tfrecords

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/tfrecord"
)

// A Reader is a feed.Reader.
type Reader struct {
	records *tfrecord.Reader
	// The stream begins at the offset start. Records that begin at end or later are not read, and next is the first of those.
	start, end, next int64
	err              error
}

// A record is a payload in the workspace's buffer, or the damage found in its place.
type record struct {
	offset     int64
	start, end int
	damage     error
}

// Open reads the records of a stream that is already decompressed and begins at an offset, up to those that begin at end.
func Open(r io.Reader, offset, end int64, options feed.Options) *Reader {
	records := tfrecord.NewReader(r)
	records.MaxRecordSize = options.MaxRecordSize
	reader := &Reader{records: records, start: offset, end: end, next: math.MaxInt64}
	if offset >= end {
		reader.next, reader.err = offset, io.EOF
	}
	return reader
}

// GuessStart returns the first offset after 0 in data at which a record's header is sound, or else 0. A payload may hold such bytes too.
func GuessStart(data []byte) int {
	for i := 1; i+tfrecord.HeaderSize <= len(data); i++ {
		// The last bytes of a length are zero, which is quicker to see than its checksum.
		if data[i+7] == 0 && isHeader(data[i:]) {
			return i
		}
	}
	return 0
}

func isHeader(data []byte) bool {
	_, ok := tfrecord.ParseHeader(data)
	return ok
}

// Offset returns, once all records are read, where the next begins. It is past any file if none can be found.
func (r *Reader) Offset() int64 { return r.next }

// Next implements feed.Reader.
func (r *Reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	batch := feed.StateOf[[]record](w)
	for *batch = (*batch)[:0]; r.err == nil && len(w.Buffer)+len(*batch)*tfrecord.Overhead < feed.ChunkSize; {
		payload, err := r.records.Next()
		next := record{offset: r.start + r.records.Offset(), start: len(w.Buffer), end: len(w.Buffer) + len(payload)}
		damage, _ := errors.AsType[*tfrecord.DamageError](err)
		switch {
		case next.offset >= r.end:
			r.next, r.err = next.offset, io.EOF
			continue
		case err == nil:
			w.Append(payload)
		case damage == nil:
			r.err = err
			continue
		case errors.Is(err, tfrecord.ErrTooLarge):
			next.damage = feed.TooLarge(r.records.MaxRecordSize)
		case damage.Recoverable:
			next.damage = errors.New(damage.Cause)
		default:
			cause := damage.Cause
			if r.start > 0 {
				cause, _, _ = strings.Cut(cause, "; this may not be") // only a file's first header casts that doubt
			}
			next.damage, r.err = fmt.Errorf("%s; %w", cause, feed.ErrRestLost), io.EOF
		}
		*batch = append(*batch, next)
	}
	if len(*batch) == 0 {
		return nil, r.err
	}
	return func(sink feed.Sink) (int64, error) {
		for i, more := 0, true; more && i < len(*batch); i++ {
			next := (*batch)[i]
			if at := (feed.Place{Unit: feed.Offset, N: next.offset, Key: next.offset}); next.damage != nil {
				more = sink.Reject(at, nil, next.damage)
			} else {
				more = sink.Example(at, w.Buffer[next.start:next.end])
			}
		}
		return 0, nil
	}, nil
}

// Close implements feed.Reader. The stream is its opener's to close.
func (r *Reader) Close() error { return nil }
