package avro

import (
	"bytes"
	"errors"
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

// A splitter streams a block that is too large for one chunk, and cuts it between records.
// Some writers put a whole file in one block.
type splitter struct {
	// rest is the records that have not been handed out.
	rest     block
	stored   storedBytes
	expander expander
	content  io.Reader
	// carried is the content that was read beyond the last record handed out.
	carried []byte

	cursor    cursor
	batch     *batch
	readError error
	// recordStart is where the record being passed begins in the buffer, unless isDropping it.
	recordStart int
	isDropping  bool
}

// storedBytes reads a block as the file has it, and tells the file's errors from a decompressor's.
type storedBytes struct {
	io.LimitedReader
	err error
}

func (s *storedBytes) Read(p []byte) (int, error) {
	n, err := s.LimitedReader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

func newSplitter(in *input, whole block, size int64, maxRecordSize int) (_ *splitter, err error) {
	s := &splitter{rest: whole, stored: storedBytes{LimitedReader: io.LimitedReader{R: in, N: size}}}
	if whole.codec != snappyCodec {
		if s.content, err = s.expander.stream(whole.codec, &s.stored); err != nil {
			return nil, s.explain(err)
		}
		return s, nil
	}
	if err := checkBlockSize(size, maxRecordSize); err != nil {
		return nil, err
	}
	data, err := readUpTo(nil, in, int(size))
	if err == nil {
		data, err = s.expander.expandSnappy(data, maxRecordSize)
	}
	s.content, s.stored.N = bytes.NewReader(data), 0
	return s, err
}

func (s *splitter) explain(err error) error {
	if s.stored.err != nil {
		return s.stored.err
	}
	return s.rest.codec.explain(err)
}

// cut moves the next records to b, which is empty, and reports whether they were the last.
func (s *splitter) cut(b *batch) (isDone bool, err error) {
	b.workspace.Append(s.carried)
	s.batch, s.isDropping = b, false
	s.cursor = cursor{data: b.workspace.Buffer, refill: s.refill}
	part := block{offset: s.rest.offset, first: s.rest.first, codec: nullCodec}
	for s.rest.count > 0 && part.end < feed.ChunkSize && part.count < maxBatchRecords && !s.isDropping {
		s.recordStart = s.cursor.at
		s.cursor.skip(b.root, 0)
		if s.readError != nil {
			return false, s.readError
		} else if s.cursor.err != nil {
			return false, inRecord(s.rest.first, damaged(s.cursor.err))
		}
		if !s.isDropping {
			part.count, part.end = part.count+1, s.cursor.at
		}
		s.rest.first, s.rest.count = s.rest.first+1, s.rest.count-1
	}
	b.blocks = append(b.blocks, part)
	if s.isDropping {
		b.blocks = append(b.blocks, block{offset: part.offset, first: part.first + part.count, isDropped: true})
	}
	s.carried = append(s.carried[:0], s.cursor.data[s.cursor.at:]...)
	if s.rest.count > 0 {
		return false, nil
	}
	return true, s.finish()
}

func (s *splitter) refill() {
	w := s.batch.workspace
	if s.isDropping || len(w.Buffer)-s.recordStart > s.batch.maxRecordSize {
		w.Buffer, s.isDropping = w.Buffer[:s.recordStart], true
	}
	w.Reserve(readStep)
	start := len(w.Buffer)
	n, err := io.ReadAtLeast(s.content, w.Buffer[start:start+readStep], 1)
	if err != nil && !errors.Is(err, io.EOF) {
		s.readError = s.explain(err)
	}
	w.Buffer = w.Buffer[:start+n]
	s.cursor.data, s.cursor.at = w.Buffer, start
}

// finish reads to the end of the content, which has the decompressor check it, and of the stored bytes.
func (s *splitter) finish() error {
	excess, err := readUpTo(nil, s.content, 1)
	if err != nil {
		return s.explain(err)
	}
	if len(s.carried)+len(excess) > 0 {
		return damaged(errLeftover)
	}
	_, err = io.Copy(io.Discard, &s.stored)
	return err
}
