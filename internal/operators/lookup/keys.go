package lookup

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// keyColumns are the keys of some records or rows, in as many parts as the lookup goes by.
type keyColumns struct {
	parts  []*batch.Column
	joined *batch.Column
}

// whole returns them as one column. A key that is blank in part is absent there.
func (k *keyColumns) whole() *batch.Column {
	if len(k.parts) == 1 {
		return k.parts[0]
	}
	if k.joined == nil {
		k.joined = batch.NewColumn(batch.Scalar(schema.Bytes))
	}
	k.joined.Truncate(0)
	var buffer [8]byte
	for record := range k.parts[0].Absent {
		isBlank := slices.ContainsFunc(k.parts, func(part *batch.Column) bool { return part.IsBlank(record) })
		if texts := &k.joined.Texts; !isBlank {
			for _, part := range k.parts {
				own := keyOf(part, record, &buffer)
				texts.Values = append(binary.LittleEndian.AppendUint32(texts.Values, uint32(len(own))), own...)
			}
			texts.Close()
		}
		k.joined.Close(isBlank)
	}
	return k.joined
}

// keyOf returns the bytes by which a record's key is found, which may be in the buffer.
func keyOf(keys *batch.Column, record int, buffer *[8]byte) []byte {
	switch keys.Kind {
	case batch.Int:
		binary.LittleEndian.PutUint64(buffer[:], uint64(keys.Ints[record]))
	case batch.Float:
		binary.LittleEndian.PutUint64(buffer[:], math.Float64bits(keys.Floats[record]+0)) // -0 is 0
	default:
		return keys.Texts.At(record)
	}
	return buffer[:]
}

func (k *keyColumns) quote(record int) string {
	var texts []string
	for _, part := range k.parts {
		texts = append(texts, string(bytes.Trim(part.AppendJSON(nil, record), `"`)))
	}
	return quoteAll(texts)
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = display.Quote(text)
	}
	return strings.Join(quoted, ", ")
}
