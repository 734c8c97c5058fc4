// Package tfrecords reads TFRecord files as input.
package tfrecords

import (
	"errors"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/tfrecord"
)

type reader struct {
	records *tfrecord.Reader
	err     error
}

// A record is a payload in the workspace's buffer, or the damage found in its place.
type record struct {
	offset     int64
	start, end int
	damage     error
}

// Open reads the records of a stream that is already decompressed.
func Open(r io.Reader, options feed.Options) feed.Reader {
	records := tfrecord.NewReader(r)
	records.MaxRecordSize = options.MaxRecordSize
	return &reader{records: records}
}

func (r *reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	batch := feed.StateOf[[]record](w)
	for *batch = (*batch)[:0]; r.err == nil && len(w.Buffer)+len(*batch)*tfrecord.Overhead < feed.ChunkSize; {
		payload, err := r.records.Next()
		next := record{offset: r.records.Offset(), start: len(w.Buffer), end: len(w.Buffer) + len(payload)}
		var damage *tfrecord.DamageError
		switch {
		case err == nil:
			w.Append(payload)
		case !errors.As(err, &damage):
			r.err = err
			continue
		case errors.Is(err, tfrecord.ErrTooLarge):
			next.damage = feed.TooLarge(r.records.MaxRecordSize)
		case damage.Recoverable:
			next.damage = errors.New(damage.Cause)
		default:
			next.damage, r.err = fmt.Errorf("%s; %w", damage.Cause, feed.ErrRestLost), io.EOF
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

func (r *reader) Close() error { return nil }
