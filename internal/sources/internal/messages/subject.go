package messages

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/recordmill/recordmill/internal/sources/internal/avro"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A subject finds the schemas of a topic's keys, or those of its values.
type subject struct {
	registry *registry
	topic    string
	// part is "key" or "value", and header names the one that may hold its schema's id.
	part, header string
	parseAvro    func(text string) (*avro.Schema, error)
	// schemas holds a function for each id, which asks once.
	schemas sync.Map
}

func (r *registry) values(topic string, wants func(...string) bool) *subject {
	parse := func(text string) (*avro.Schema, error) { return avro.ParseSchema([]byte(text), wants) }
	return &subject{registry: r, topic: topic, part: "value", header: valueHeader, parseAvro: parse}
}

func (r *registry) keys(topic string) *subject {
	return &subject{registry: r, topic: topic, part: "key", header: keyHeader, parseAvro: parseKeySchema}
}

// A schema is one of Avro or else of JSON.
type schema struct {
	part string
	id   schemaID
	avro *avro.Schema
	// isBytes says that the type is Avro's bytes, which Confluent's serializers write without a length.
	isBytes bool
}

// unframe returns the schema and the data of a message's key or value.
// A failure of the registry is a *kafka.Error, and any other error is the message's fault.
func (s *subject) unframe(m *kafka.Message, framed []byte) (*schema, []byte, error) {
	id, data, err := s.cut(m, framed)
	if err != nil {
		return nil, nil, err
	}
	known, ok := s.schemas.Load(id)
	if !ok {
		known, _ = s.schemas.LoadOrStore(id, sync.OnceValues(func() (*schema, error) { return s.find(id) }))
	}
	found, err := known.(func() (*schema, error))()
	return found, data, err
}

func (s *subject) cut(m *kafka.Message, framed []byte) (schemaID, []byte, error) {
	if header := headerOf(m, s.header); header != nil {
		id, _, ok := cutID(header)
		if !ok {
			return id, nil, fmt.Errorf("the header %s holds neither the number nor the GUID of a schema", s.header)
		}
		return id, framed, nil
	}
	id, data, ok := cutID(framed)
	if !ok {
		return id, nil, fmt.Errorf("the %s does not begin with the id of its schema, and no header %s has it",
			s.part, s.header)
	}
	return id, data, nil
}

func (s *subject) find(id schemaID) (*schema, error) {
	if s.registry.url == "" {
		return nil, fmt.Errorf("the %s has the schema %s, in Confluent's frame; %s", s.part, id, registryAdvice)
	}
	told, err := s.registry.ask(id, s.topic+"-"+s.part)
	if err != nil {
		return nil, err
	}
	found := &schema{part: s.part, id: id}
	switch {
	case told.isMissing():
		err = errors.New("the registry has none of that id")
	case told.SchemaType == "JSON":
	case cmp.Or(told.SchemaType, "AVRO") != "AVRO":
		err = fmt.Errorf("it is of the type %s, and only Avro and JSON are read", display.Quote(told.SchemaType))
	case len(told.References) > 0:
		err = errors.New("it refers to other schemas, which is not supported")
	default:
		found.isBytes = isBytes(told.Schema)
		found.avro, err = s.parseAvro(told.Schema)
	}
	if err != nil {
		return nil, fmt.Errorf("the %s has the schema %s: %w", s.part, id, err)
	}
	return found, nil
}

func isBytes(text string) bool {
	var parsed any
	if json.Unmarshal([]byte(text), &parsed) != nil {
		return false
	}
	if object, ok := parsed.(map[string]any); ok {
		parsed = object["type"]
	}
	return parsed == "bytes"
}

// A decoder reads Avro. It is the memory that one goroutine reuses.
type decoder struct{ avro avro.MessageDecoder }

func (d *decoder) decode(tape *values.Tape, s *schema, data []byte) error {
	if s.isBytes {
		data = append(binary.AppendVarint(nil, int64(len(data))), data...)
	}
	if err := d.avro.Decode(tape, s.avro, data); err != nil {
		return fmt.Errorf("the %s does not fit the Avro schema %s: %w", s.part, s.id, err)
	}
	return nil
}
