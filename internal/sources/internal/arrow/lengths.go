package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
)

// The library allocates whatever lengths a schema or a batch states, and running out of memory cannot be recovered from.
// So those lengths are first held to the size of the bytes that state them. These are their places in Arrow's tables.
const (
	kindOfMessage, headerOfMessage, bodySizeOfMessage     = 6, 8, 10
	schemaOfFooter, dictionariesOfFooter, batchesOfFooter = 6, 8, 10
	fieldsOfSchema, pairsOfSchema                         = 6, 8
	fieldsOfField, pairsOfField                           = 14, 16
	batchOfDictionary, bufferCountsOfBatch                = 6, 12
)

// The kinds of message.
const (
	schemaMessage = iota + 1
	dictionaryMessage
	batchMessage
)

const (
	maxSchemaSize = 64 << 20
	maxDepth      = 64
)

var errLengths = errors.New("it states more than it holds")

// A checkedStream passes a stream on, each message once it is checked.
type checkedStream struct {
	in       io.Reader
	metadata bytes.Buffer
	// bodyLeft is how much of the current message follows its metadata.
	bodyLeft int64
}

func (s *checkedStream) Read(p []byte) (n int, err error) {
	if s.metadata.Len() == 0 && s.bodyLeft <= 0 {
		if s.bodyLeft, err = readMetadata(&s.metadata, s.in); err != nil {
			return 0, err
		}
	}
	if s.metadata.Len() > 0 {
		return s.metadata.Read(p)
	}
	n, err = s.in.Read(p[:min(int64(len(p)), s.bodyLeft)])
	s.bodyLeft -= int64(n)
	return n, err
}

// readMetadata copies a message up to its body into an empty buffer, and checks it. It returns io.EOF only between messages.
func readMetadata(to *bytes.Buffer, in io.Reader) (bodySize int64, err error) {
	size := int64(-1)
	// The mark before the size is -1, and old writers leave it out.
	for i := 0; i < 2 && size == -1 && err == nil; i++ {
		if _, err = io.CopyN(to, in, 4); err == nil {
			size = int64(int32(binary.LittleEndian.Uint32(to.Bytes()[4*i:])))
		}
	}
	start := to.Len()
	if err == nil && size > 0 {
		_, err = io.CopyN(to, in, min(size, maxSchemaSize))
	}
	if err == io.EOF && to.Len() > 0 {
		return 0, io.ErrUnexpectedEOF
	} else if err != nil || size <= 0 {
		return 0, err
	}
	return checkMessage(rootOf(to.Bytes()[start:]))
}

func rootOf(data []byte) flatbuffers.Table {
	return flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
}

// The functions below panic where an offset leads outside the data, as the library does.

func child(t flatbuffers.Table, place flatbuffers.VOffsetT) flatbuffers.Table {
	return flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Pos + flatbuffers.UOffsetT(t.Offset(place)))}
}

func listAt(t flatbuffers.Table, place flatbuffers.VOffsetT) (start flatbuffers.UOffsetT, length int) {
	offset := flatbuffers.UOffsetT(t.Offset(place))
	if offset == 0 {
		return 0, 0
	}
	return t.Vector(offset), t.VectorLen(offset)
}

func checkMessage(message flatbuffers.Table) (bodySize int64, err error) {
	switch header := child(message, headerOfMessage); message.GetByteSlot(kindOfMessage, 0) {
	case schemaMessage:
		err = checkSchema(header)
	case dictionaryMessage:
		err = checkBatch(child(header, batchOfDictionary))
	case batchMessage:
		err = checkBatch(header)
	}
	return message.GetInt64Slot(bodySizeOfMessage, 0), err
}

// checkBatch looks at how many buffers each column of a view type has.
func checkBatch(batch flatbuffers.Table) error {
	start, length := listAt(batch, bufferCountsOfBatch)
	for i := range length {
		if batch.GetUint64(start+flatbuffers.UOffsetT(8*i)) > uint64(len(batch.Bytes)) {
			return errLengths
		}
	}
	return nil
}

func checkSchema(schema flatbuffers.Table) error {
	room := len(schema.Bytes) / 4
	var fits func(t flatbuffers.Table, fields, pairs flatbuffers.VOffsetT, depth int) bool
	fits = func(t flatbuffers.Table, fields, pairs flatbuffers.VOffsetT, depth int) bool {
		_, pairCount := listAt(t, pairs)
		start, fieldCount := listAt(t, fields)
		room -= pairCount + fieldCount
		isSound := room >= 0 && depth < maxDepth
		for i := 0; i < fieldCount && isSound; i++ {
			field := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(start + flatbuffers.UOffsetT(4*i))}
			isSound = fits(field, fieldsOfField, pairsOfField, depth+1)
		}
		return isSound
	}
	if !fits(schema, fieldsOfSchema, pairsOfSchema, 0) {
		return errLengths
	}
	return nil
}

func readFooter(file io.ReaderAt, size int64) ([]byte, error) {
	trailer := make([]byte, 4+len("ARROW1"))
	end := size - int64(len(trailer))
	if _, err := file.ReadAt(trailer, end); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if string(trailer[4:]) != "ARROW1" || length > min(end, maxSchemaSize) {
		return nil, errors.New("it has no footer")
	}
	footer := make([]byte, length)
	_, err := file.ReadAt(footer, end-length)
	return footer, err
}

// checkFile checks a file's schema and dictionaries, and returns the check for the batch of a number.
func checkFile(file io.ReaderAt, size int64) (checkBatchAt func(number int) error, _ error) {
	data, err := readFooter(file, size)
	if err != nil {
		return nil, err
	}
	footer := rootOf(data)
	checkBlock := func(list flatbuffers.VOffsetT, number int) error {
		const blockSize = 24
		start, _ := listAt(footer, list)
		offset := footer.GetInt64(start + flatbuffers.UOffsetT(blockSize*number))
		_, err := readMetadata(new(bytes.Buffer), io.NewSectionReader(file, offset, size))
		return err
	}
	err = checkSchema(child(footer, schemaOfFooter))
	_, dictionaries := listAt(footer, dictionariesOfFooter)
	for i := 0; i < dictionaries && err == nil; i++ {
		err = checkBlock(dictionariesOfFooter, i)
	}
	return func(number int) error { return checkBlock(batchesOfFooter, number) }, err
}
