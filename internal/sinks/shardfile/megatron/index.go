// Package megatron writes and reads the indexed datasets of Megatron-LM. A record is one document of one sequence.
//
// The .bin file has the ids end to end. The .idx file is little-endian, like them:
//
//	"MMIDIDX\0\0" | version 1: u64 | code of the dtype: u8 | n: u64 | n+1: u64
//	each sequence's length: n × i32 | each one's offset in bytes: n × i64 | each document's first sequence: n+1 × i64
package megatron

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
)

type header struct {
	Magic                [9]byte
	Version              uint64
	Code                 uint8
	Sequences, Documents uint64
}

var magic = [9]byte([]byte("MMIDIDX\x00\x00"))

// dtypes is by code.
var dtypes = []schema.DType{1: schema.Uint8, 2: schema.Int8, 3: schema.Int16, 4: schema.Int32, 5: schema.Int64, 8: schema.Uint16}

// smallVocabulary is the size below which Megatron stores ids as uint16.
const smallVocabulary = 65500

func dtypeFor(declared schema.DType, vocabulary int) schema.DType {
	if declared == schema.Int32 && vocabulary > 0 && vocabulary < smallVocabulary {
		return schema.Uint16
	}
	return declared
}

type index struct {
	dtype   schema.DType
	lengths []int32
}

func (x *index) width() int { return x.dtype.Bits() / 8 }

func (x *index) write(file io.Writer) error {
	w, count := bufio.NewWriter(file), uint64(len(x.lengths))
	head := header{Magic: magic, Version: 1, Code: uint8(slices.Index(dtypes, x.dtype)), Sequences: count, Documents: count + 1}
	_ = binary.Write(w, binary.LittleEndian, head) // the buffer keeps its error
	var word [8]byte
	put := func(v uint64, size int) {
		binary.LittleEndian.PutUint64(word[:], v)
		_, _ = w.Write(word[:size])
	}
	for _, length := range x.lengths {
		put(uint64(length), 4)
	}
	offset := 0
	for _, length := range x.lengths {
		put(uint64(offset), 8)
		offset += int(length) * x.width()
	}
	for document := range count + 1 {
		put(document, 8)
	}
	return w.Flush()
}

var errIndex = errors.New("its .idx file is damaged, or is that of another shard")

// readIndex takes only an index that write would give for a shard of the size.
func readIndex(r io.Reader, shardSize int64) (*index, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	var head header
	n, err := binary.Decode(data, binary.LittleEndian, &head)
	if err != nil || int(head.Code) >= len(dtypes) || dtypes[head.Code] == "" || head.Sequences > uint64(len(data))/20 {
		return nil, errIndex
	}
	x := &index{dtype: dtypes[head.Code], lengths: make([]int32, head.Sequences)}
	if _, err := binary.Decode(data[n:], binary.LittleEndian, x.lengths); err != nil {
		return nil, errIndex
	}
	for _, length := range x.lengths {
		shardSize -= int64(uint32(length)) * int64(x.width())
		if length < 0 {
			return nil, errIndex
		}
	}
	again := bytes.NewBuffer(make([]byte, 0, len(data)))
	if shardSize != 0 || x.write(again) != nil || !bytes.Equal(again.Bytes(), data) {
		return nil, errIndex
	}
	return x, nil
}
