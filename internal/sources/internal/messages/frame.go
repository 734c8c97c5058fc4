package messages

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/sources/kafka"
)

// Confluent's serializers write a schema's id in one of two forms:
//
//	0x00  number, 4 bytes, big-endian
//	0x01  GUID, 16 bytes
//
// The id stands before the data, or else in a header, and the key or value is then the data alone.
const (
	numberMark = 0
	guidMark   = 1

	keyHeader   = "__key_schema_id"
	valueHeader = "__value_schema_id"
)

// A schemaID is a number or a GUID.
type schemaID struct {
	isGUID bool
	number uint32
	guid   [16]byte
}

// cutID reads the id that data begins with.
func cutID(data []byte) (id schemaID, rest []byte, ok bool) {
	switch {
	case len(data) >= 5 && data[0] == numberMark:
		return schemaID{number: binary.BigEndian.Uint32(data[1:])}, data[5:], true
	case len(data) >= 17 && data[0] == guidMark:
		return schemaID{isGUID: true, guid: [16]byte(data[1:17])}, data[17:], true
	}
	return id, nil, false
}

// String returns the id as the registry's paths have it.
func (id schemaID) String() string {
	if !id.isGUID {
		return strconv.FormatUint(uint64(id.number), 10)
	}
	g := id.guid
	return fmt.Sprintf("%x-%x-%x-%x-%x", g[:4], g[4:6], g[6:8], g[8:10], g[10:])
}

// headerOf returns the last header of a name, or nil. A serializer adds its own after any that a message came with.
func headerOf(m *kafka.Message, name string) []byte {
	for _, header := range slices.Backward(m.Headers) {
		if header.Key == name {
			return header.Value
		}
	}
	return nil
}
