package messages

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfexample"
)

// The fields that a message has beside its value.
const (
	keyField       = "_key"
	rawKeyField    = "_raw_key"
	timestampField = "_timestamp"
	headersField   = "_headers"
	topicField     = "_topic"
	partitionField = "_partition"
	offsetField    = "_offset"
)

var fields = []string{keyField, rawKeyField, timestampField, headersField, topicField, partitionField, offsetField}

// An envelope is those of them that features read.
type envelope []string

func newEnvelope(isField func(string) bool) (e envelope) {
	for _, name := range fields {
		if isField != nil && isField(name) {
			e = append(e, name)
		}
	}
	return e
}

// addTo adds the fields to the object that a tape ends with. The key is as readKey has left it.
func (e envelope) addTo(tape *values.Tape, m *kafka.Message, key *values.Tape) error {
	if e == nil || !tape.Reopen() {
		return nil
	}
	for _, name := range e {
		tape.Key(name)
		switch name {
		case keyField:
			if err := tape.AddAll(key); err != nil {
				return fmt.Errorf("the key: %w", err)
			}
		case rawKeyField:
			addBytes(tape, m.Key)
		case timestampField:
			tape.Time(m.Timestamp.UnixMilli(), values.Milliseconds)
		case topicField:
			tape.Text(values.View(m.Topic))
		case partitionField:
			tape.Int(int64(m.Partition), 32)
		case offsetField:
			tape.Int(m.Offset, 64)
		case headersField:
			tape.BeginObject()
			for i, header := range m.Headers {
				// As in Kafka's own clients, the last of a name counts.
				if !slices.ContainsFunc(m.Headers[i+1:], func(h kgo.RecordHeader) bool { return h.Key == header.Key }) {
					tape.Key(header.Key)
					addBytes(tape, header.Value)
				}
			}
			tape.End()
		}
	}
	tape.End()
	return nil
}

func addBytes(tape *values.Tape, data []byte) {
	if data == nil {
		tape.Null()
		return
	}
	tape.String(data)
}

// appendExample adds the fields to a serialized Example, since two that follow one another read as one.
func (e envelope) appendExample(
	example []byte, m *kafka.Message, key *values.Tape, wants func(...string) bool,
) ([]byte, error) {
	more := new(tfexample.Example)
	for _, name := range e {
		switch name {
		case keyField:
			if err := setKey(more, []string{name}, key, wants); err != nil {
				return example, err
			}
		case rawKeyField:
			if m.Key != nil {
				tfexample.Set(more, name, m.Key)
			}
		case timestampField:
			tfexample.Set(more, name, m.Timestamp.UnixMilli())
		case topicField:
			tfexample.Set(more, name, m.Topic)
		case partitionField:
			tfexample.Set(more, name, int64(m.Partition))
		case offsetField:
			tfexample.Set(more, name, m.Offset)
		case headersField:
			for _, header := range m.Headers {
				if header.Value != nil && utf8.ValidString(header.Key) {
					tfexample.Set(more, name+"/"+header.Key, header.Value)
				}
			}
		}
	}
	return proto.MarshalOptions{}.MarshalAppend(example, more)
}
