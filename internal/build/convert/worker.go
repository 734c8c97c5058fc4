package convert

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/rejects"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/record"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfrecord"
)

// A Worker is one thread's buffers. It is the feed.Sink of the chunk that it runs.
type Worker struct {
	pool      *Pool
	workspace *feed.Workspace
	converter *record.Converter

	// What follows describes the current chunk.
	job *rangeJob
	*result
	// place is that of the last record that was begun, for the error if converting it panics.
	place feed.Place
	// quota is how many more records may be taken, and rejectQuota how many more bad ones, if not negative.
	quota, rejectQuota int64
	// target is the split whose buffer the current record is written to, from start on.
	target, start int
}

// Release returns the worker's thread to its pool.
func (w *Worker) Release() { w.pool.idle <- w }

var placeholder [parts.KeySize + tfrecord.HeaderSize]byte

// begin returns the buffer to append a record to, with room before it for its header.
func (w *Worker) begin(at feed.Place) []byte {
	w.place = at
	w.target = max(w.piece.split, 0)
	buffer := w.out[w.target].Data
	w.start = len(buffer)
	if w.pool.Spec().Output.Shuffle {
		return append(buffer, placeholder[:]...)
	}
	return append(buffer, placeholder[:tfrecord.HeaderSize]...)
}

// keep frames the record at the end of buffer, and moves it to its split.
func (w *Worker) keep(at feed.Place, buffer []byte) bool {
	frame, split := w.start, w.target
	if output := &w.pool.Spec().Output; output.Shuffle {
		binary.LittleEndian.PutUint64(buffer[frame:], parts.ShuffleKey(output.Seed, w.piece.Ordinal, at.Key))
		frame += parts.KeySize
	}
	if w.piece.split < 0 {
		split = w.pool.partition.split(w.converter.PartitionHash(buffer[frame+tfrecord.HeaderSize:]))
	}
	buffer = tfrecord.Seal(buffer, frame)
	w.held += len(buffer) - w.start
	if split != w.target {
		w.out[split].Data, buffer = append(w.out[split].Data, buffer[w.start:]...), buffer[:w.start]
	}
	w.out[w.target].Data = buffer
	w.out[split].Count++
	w.converter.Keep(split)
	w.quota--
	return w.quota != 0 && w.hasRoom()
}

// hasRoom passes on what a chunk has made so far, if records that name files have made that large.
func (w *Worker) hasRoom() bool {
	if w.held < feed.LargeSize {
		return true
	}
	w.sum()
	return w.job.deliver(w.result)
}

// JSON implements feed.Sink.
func (w *Worker) JSON(at feed.Place, text []byte) bool {
	buffer, err := w.converter.AppendJSON(w.begin(at), text)
	if err != nil {
		return w.Reject(at, text, err)
	}
	return w.keep(at, buffer)
}

// Row implements feed.Sink.
func (w *Worker) Row(at feed.Place, table *values.Table, row *values.Row, raw []byte) bool {
	if w.err = w.converter.BindColumns(table); w.err != nil {
		return false
	}
	buffer, err := w.converter.AppendRow(w.begin(at), row)
	if err != nil {
		return w.Reject(at, raw, err)
	}
	return w.keep(at, buffer)
}

// Tape implements feed.Sink.
func (w *Worker) Tape(at feed.Place, record *values.Tape) bool {
	buffer, err := w.converter.AppendTape(w.begin(at), record)
	if err != nil {
		return w.Reject(at, record.Source(0), err)
	}
	return w.keep(at, buffer)
}

// Example implements feed.Sink.
func (w *Worker) Example(at feed.Place, example []byte) bool {
	buffer, err := w.converter.AppendExample(w.begin(at), example)
	if err != nil {
		return w.Reject(at, example, err)
	}
	return w.keep(at, buffer)
}

// Reject implements feed.Sink.
func (w *Worker) Reject(at feed.Place, raw []byte, cause error) bool {
	if w.err = w.converter.Failure(); w.err != nil {
		return false
	}
	reject := rejects.Reject{File: w.piece.Name(), Place: at, IsMidFile: w.piece.Start > 0, Kind: "unreadable", Message: cause.Error(), Raw: slices.Clone(raw)}
	var fault *record.Error
	switch {
	case errors.As(cause, &fault):
		reject.Feature, reject.Kind = fault.Feature, fault.Kind
	case errors.Is(cause, feed.ErrTooLarge):
		reject.Kind = "size"
	case errors.Is(cause, feed.ErrRestLost):
		reject.Kind = RestLost
	}
	w.rejects, w.held = append(w.rejects, reject), w.held+len(raw)+len(reject.Message)
	w.rejectQuota--
	return w.rejectQuota != 0 && w.hasRoom()
}

// RestLost is the kind of a reject that stands for the rest of its file.
const RestLost = "rest_of_file"

// BlankRow implements feed.Sink.
func (w *Worker) BlankRow() { w.blank++ }
