package arrow

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
)

// The library allocates whatever lengths a schema states, and running out of memory cannot be recovered from.
// So the lists of a schema are first held to the size of its bytes. These are their places in its tables.
const (
	schemaOfMessage, schemaOfFooter = 8, 6
	fieldsOfSchema, pairsOfSchema   = 6, 8
	fieldsOfField, pairsOfField     = 14, 16
)

const (
	maxSchemaSize = 64 << 20
	maxDepth      = 64
)

var errSchema = errors.New("its schema states more than it holds")

// checkStream returns the stream as it was.
func checkStream(in *bufio.Reader) (io.Reader, error) {
	var start bytes.Buffer
	size := int64(-1)
	// The mark before the size is -1, and old writers leave it out.
	for i := 0; i < 2 && size == -1; i++ {
		if _, err := io.CopyN(&start, in, 4); err != nil {
			return nil, io.ErrUnexpectedEOF
		}
		size = int64(int32(binary.LittleEndian.Uint32(start.Bytes()[4*i:])))
	}
	before := start.Len()
	if _, err := io.CopyN(&start, in, min(size, maxSchemaSize)); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	return io.MultiReader(&start, in), checkSchema(start.Bytes()[before:], schemaOfMessage)
}

func checkFile(file io.ReaderAt, size int64) error {
	trailer := make([]byte, 4+len("ARROW1"))
	end := size - int64(len(trailer))
	if _, err := file.ReadAt(trailer, end); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if string(trailer[4:]) != "ARROW1" || length > min(end, maxSchemaSize) {
		return errors.New("it has no footer")
	}
	footer := make([]byte, length)
	if _, err := file.ReadAt(footer, end-length); err != nil {
		return err
	}
	return checkSchema(footer, schemaOfFooter)
}

// checkSchema panics where an offset leads outside the data, as the library does.
func checkSchema(data []byte, place flatbuffers.VOffsetT) error {
	root := flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
	room := len(data) / 4
	var fits func(position flatbuffers.UOffsetT, fields, pairs flatbuffers.VOffsetT, depth int) bool
	fits = func(position flatbuffers.UOffsetT, fields, pairs flatbuffers.VOffsetT, depth int) bool {
		table := flatbuffers.Table{Bytes: data, Pos: root.Indirect(position)}
		list := func(place flatbuffers.VOffsetT) (start flatbuffers.UOffsetT, length int) {
			if offset := flatbuffers.UOffsetT(table.Offset(place)); offset != 0 {
				start, length = table.Vector(offset), table.VectorLen(offset)
			}
			room -= length
			return start, length
		}
		list(pairs)
		start, length := list(fields)
		isSound := room >= 0 && depth < maxDepth
		for i := 0; i < length && isSound; i++ {
			isSound = fits(start+flatbuffers.UOffsetT(4*i), fieldsOfField, pairsOfField, depth+1)
		}
		return isSound
	}
	if offset := root.Offset(place); offset == 0 || !fits(root.Pos+flatbuffers.UOffsetT(offset), fieldsOfSchema, pairsOfSchema, 0) {
		return errSchema
	}
	return nil
}
