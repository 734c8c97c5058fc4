package megatron

import (
	"bufio"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
)

type reader struct {
	file         io.Reader
	index        *index
	offset, next int64

	record         *batch.Batch
	encoder        *encode.Encoder
	bytes, example []byte
}

// NewReader gives a shard's records as an encoder for its one leaf writes them.
func NewReader(file io.Reader, size int64, indexFile io.Reader, leaves []schema.Leaf, encoder *encode.Encoder) (container.Reader, error) {
	x, err := readIndex(indexFile, size)
	if err != nil {
		return nil, err
	}
	r := &reader{file: bufio.NewReaderSize(file, 64<<10), index: x, record: batch.New(leaves), encoder: encoder}
	r.record.Columns[0].Leaf.DType = x.dtype // it is that of the bytes which are added
	return r, nil
}

func (r *reader) Offset() int64 { return r.offset }

func (r *reader) Next() ([]byte, error) {
	if len(r.index.lengths) == 0 {
		return nil, io.EOF
	}
	size := int(r.index.lengths[0]) * r.index.width()
	r.index.lengths = r.index.lengths[1:]
	r.offset, r.next = r.next, r.next+int64(size)
	r.bytes = slices.Grow(r.bytes[:0], size)[:size]
	if _, err := io.ReadFull(r.file, r.bytes); err == io.EOF || err == io.ErrUnexpectedEOF {
		return nil, &container.Damage{Cause: "the file is cut short"}
	} else if err != nil {
		return nil, err
	}
	r.record.Truncate(0)
	column := &r.record.Columns[0]
	encode.AppendTensor(column, r.bytes)
	if length := int64(len(column.Ints)); column.Dims > 0 {
		column.Shapes.Push(length)
	} else {
		column.Lengths[0].Push(length)
	}
	column.Close(false)
	r.record.Len = 1
	r.encoder.Pack(r.record)
	r.example = r.encoder.AppendExample(r.example[:0])
	return r.example, nil
}
