// Package examples reads containers of serialized Examples, or of JSON objects, as input.
package examples

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/tfrecord"
)

// A Reader is a feed.Reader.
type Reader struct {
	records container.Reader
	limit   int
	// key is that of the last record. The records of one chunk share an offset, and each has a byte of it for its key.
	key int64
	// The stream begins at the offset start. Records that begin at end or later are not read, and next is the first of those.
	start, end, next int64
	err              error
}

// A record is a payload in the workspace's buffer, or the damage found in its place.
type record struct {
	at         feed.Place
	start, end int
	damage     error
}

// Open reads records whose offsets count from the given one, up to those that begin at end.
func Open(records container.Reader, offset, end int64, options feed.Options) *Reader {
	reader := &Reader{records: records, limit: options.MaxRecordSize, key: -1, start: offset, end: end, next: math.MaxInt64}
	if offset >= end {
		reader.next, reader.err = offset, io.EOF
	}
	return reader
}

// GuessStart returns the first offset after 0 in data at which a TFRecord's header is sound, or else 0. A payload may hold such bytes too.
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
		offset := r.start + r.records.Offset()
		r.key = max(offset, r.key+1)
		next := record{at: feed.Place{Unit: feed.Offset, N: offset, Key: r.key}, start: len(w.Buffer), end: len(w.Buffer) + len(payload)}
		damage, _ := errors.AsType[*container.Damage](err)
		switch {
		case offset >= r.end:
			r.next, r.err = offset, io.EOF
			continue
		case err == nil:
			w.Append(payload)
		case damage == nil:
			r.err = err
			continue
		case damage.IsTooLarge:
			next.damage = feed.TooLarge(r.limit)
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
			if next := (*batch)[i]; next.damage != nil {
				more = sink.Reject(next.at, nil, next.damage)
			} else if bytes.HasPrefix(w.Buffer[next.start:next.end], []byte("{")) { // no Example begins so
				more = sink.JSON(next.at, w.Buffer[next.start:next.end])
			} else {
				more = sink.Example(next.at, w.Buffer[next.start:next.end])
			}
		}
		return 0, nil
	}, nil
}

// Close implements feed.Reader. The stream is its opener's to close.
func (r *Reader) Close() error { return nil }
