package avro

import (
	"errors"

	"github.com/recordmill/recordmill/internal/values"
)

// A Schema reads values that stand alone, as in a message.
type Schema struct{ root *node }

// ParseSchema takes wants as feed.Options has it.
func ParseSchema(text []byte, wants func(...string) bool) (*Schema, error) {
	root, err := compileSchema(text, wants)
	return &Schema{root}, err
}

// A MessageDecoder is the memory that one goroutine reuses.
type MessageDecoder struct{ decoder decoder }

// Decode writes a whole message's value to a tape.
func (m *MessageDecoder) Decode(tape *values.Tape, schema *Schema, data []byte) error {
	d := &m.decoder
	d.tape, d.cursor, d.emptyValues = tape, cursor{data: data}, 0
	d.decode(schema.root, 0)
	if d.err == nil && d.at < len(data) {
		return errors.New("it goes on after its value")
	}
	return d.err
}
