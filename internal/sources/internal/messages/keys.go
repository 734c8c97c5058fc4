package messages

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/sources/internal/avro"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfexample"
)

// readKey leaves a message's key as the next value of s.key, decoded if it has a schema.
func (r *Reader) readKey(m *kafka.Message, s *scratch) error {
	s.key.Reset()
	if !hasKeySchema(m) {
		addBytes(&s.key, m.Key)
		return nil
	}
	err := r.decodeKey(m, s)
	if err != nil && !errors.As(err, new(*kafka.Error)) {
		return fmt.Errorf("%w; for a key's bytes as they are, read %s", err, rawKeyField)
	}
	return err
}

func hasKeySchema(m *kafka.Message) bool {
	if m.Key == nil {
		return false
	}
	// No schema has the number 0, with which a small big-endian integer begins.
	id, _, isFramed := cutID(m.Key)
	return isFramed && id != schemaID{} || headerOf(m, keyHeader) != nil
}

func (r *Reader) decodeKey(m *kafka.Message, s *scratch) error {
	schema, data, err := r.keys.unframe(m, m.Key)
	if err != nil {
		return err
	}
	if schema.avro == nil {
		if err := s.scanner.Check(data); err != nil {
			return fmt.Errorf("the key has the JSON schema %s, and is not JSON: %w", schema.id, err)
		}
		s.scanner.Reset(data)
		return s.key.AddAll(&s.scanner)
	}
	if err := s.decoder.decode(&s.key, schema, data); err != nil {
		return err
	}
	// This steps into the record of parseKeySchema.
	s.key.Next(new(values.Token))
	s.key.Member(0)
	return nil
}

// parseKeySchema makes a key the one field of a record, so that keys of all types are decoded alike.
func parseKeySchema(text string) (*avro.Schema, error) {
	const record = `{"type": "record", "name": "recordmill_key", "fields": [{"name": "key", "type": %s}]}`
	return avro.ParseSchema(fmt.Appendf(nil, record, text), nil)
}

// setKey puts the next value of a key into an Example, and each field of a record under a name such as _key/user.
func setKey(example *tfexample.Example, path []string, key *values.Tape, wants func(...string) bool) error {
	if wants != nil && !wants(path...) {
		key.Skip()
		return nil
	}
	var token values.Token
	key.Next(&token)
	name := strings.Join(path, "/")
	switch token.Kind {
	case values.Null:
		return nil
	case values.String, values.Bytes, values.Decimal:
		tfexample.Set(example, name, token.Text)
		return nil
	case values.Int, values.Bool, values.Time:
		tfexample.Set(example, name, int64(token.Bits))
		return nil
	case values.Number:
		if number, err := strconv.ParseInt(string(token.Text), 10, 64); err == nil {
			tfexample.Set(example, name, number)
			return nil
		}
	case values.Object:
		return setKeyFields(example, path, key, wants)
	}
	return fmt.Errorf("%s: beside an Example, a key can give only text, bytes and integers", display.Escape(name))
}

func setKeyFields(example *tfexample.Example, path []string, key *values.Tape, wants func(...string) bool) error {
	for i := 0; ; i++ {
		field, more := key.Member(i)
		if !more {
			return nil
		}
		if err := setKey(example, append(path, string(field)), key, wants); err != nil {
			return err
		}
	}
}
