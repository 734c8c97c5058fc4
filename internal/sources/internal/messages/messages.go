// Package messages reads the messages of a Kafka topic as records.
package messages

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// An Encoding is what a message's value is in.
type Encoding int

// The encodings. With Any, each value's first bytes tell.
const (
	Any Encoding = iota
	JSON
	// Registered values have a schema in a registry, whose id stands before them or in a header.
	Registered
	Example
	Text
)

// Options are what reading needs.
type Options struct {
	feed.Options
	Encoding Encoding
	// Registry is the URL of the schema registry, if the spec has one.
	Registry string
	// TextField takes a value that is Text.
	TextField string
	// IsField, if set, reports whether a feature reads the field.
	IsField func(name string) bool
	// OnRead is told of the offsets that have been passed.
	OnRead func(offsets int64)
}

// A Reader is a feed.Reader.
type Reader struct {
	options Options
	source  *kafka.Reader
	// values finds the schemas of values, and keys those of keys. The latter is nil unless a feature reads the key.
	values, keys *subject
	envelope     envelope
	pending      []*kafka.Message
	next         int64
}

// Open reads a partition from the offset first up to end.
func Open(ctx context.Context, partition kafka.Partition, first, end int64, options Options) (_ *Reader, err error) {
	registry := newRegistry(ctx, options.Registry)
	r := &Reader{options: options, envelope: newEnvelope(options.IsField), next: first}
	r.values = registry.values(partition.Topic, options.Wants)
	if slices.Contains(r.envelope, keyField) {
		r.keys = registry.keys(partition.Topic)
	}
	if options.Encoding == Registered && registry.url == "" {
		return nil, errors.New("Avro messages need their schemas; " + registryAdvice) //nolint:staticcheck // It is a name.
	}
	r.source, err = kafka.Open(ctx, partition, first, end)
	return r, err
}

// scratch is what a goroutine reuses.
type scratch struct {
	decoder decoder
	scanner jsonscan.Scanner
	example []byte
	// key holds the message's key as the next value to be read, if a feature reads it.
	key values.Tape
}

// Next implements feed.Reader.
func (r *Reader) Next(w *feed.Workspace) (_ feed.Chunk, err error) {
	for len(r.pending) == 0 {
		if r.pending, err = r.source.Next(); err != nil {
			return nil, err
		}
	}
	const leastSize = 16
	count := 0
	for size := 0; count < len(r.pending) && size < feed.ChunkSize; count++ {
		size += len(r.pending[count].Value) + leastSize
	}
	messages, next := r.pending[:count], r.pending[count-1].Offset+1
	r.options.OnRead(next - r.next)
	r.pending, r.next = r.pending[count:], next
	return func(sink feed.Sink) (_ int64, err error) {
		s := feed.StateOf[scratch](w)
		for i, more := 0, true; more && err == nil && i < len(messages); i++ {
			more, err = r.send(sink, messages[i], &w.Tape, s)
		}
		return 0, err
	}, nil
}

func (r *Reader) encodingOf(m *kafka.Message) Encoding {
	const firstField, secondField = 0x0a, 0x12
	value := m.Value
	switch {
	case r.options.Encoding != Any:
		return r.options.Encoding
	case headerOf(m, valueHeader) != nil:
		if r.values.registry.url == "" && len(value) > 0 && value[0] == '{' && json.Valid(value) {
			return JSON // which needs no schema
		}
		return Registered
	case len(value) == 0:
		return JSON
	case value[0] == numberMark, value[0] == guidMark:
		return Registered
	case value[0] == secondField, value[0] == firstField && !json.Valid(value): // that byte is also a line end
		return Example
	}
	return JSON
}

var errNotUTF8 = errors.New("the value is not UTF-8")

// send fails only if the registry does.
func (r *Reader) send(sink feed.Sink, m *kafka.Message, tape *values.Tape, s *scratch) (more bool, _ error) {
	if m.Value == nil {
		sink.BlankRow()
		return true, nil
	}
	at := feed.Place{Unit: feed.Offset, N: m.Offset, Key: m.Offset}
	if len(m.Value) > r.options.MaxRecordSize {
		return sink.Reject(at, nil, feed.TooLarge(r.options.MaxRecordSize)), nil
	}
	more, err := r.trySend(sink, at, m, tape, s)
	if err != nil && !errors.As(err, new(*kafka.Error)) {
		return sink.Reject(at, m.Value, err), nil
	}
	return more, err
}

// trySend returns a *kafka.Error for a failure of the registry. Any other error makes the record bad.
func (r *Reader) trySend(sink feed.Sink, at feed.Place, m *kafka.Message, tape *values.Tape, s *scratch) (bool, error) {
	if r.keys != nil {
		if err := r.readKey(m, s); err != nil {
			return false, err
		}
	}
	tape.Reset()
	switch r.encodingOf(m) {
	case Example:
		return r.sendExample(sink, at, m, s)
	case JSON:
		return r.sendJSON(sink, at, m, textenc.TrimMark(m.Value), tape, s)
	case Text:
		if !utf8.Valid(m.Value) {
			return false, errNotUTF8
		}
		tape.BeginObject()
		tape.Key(r.options.TextField)
		tape.Text(m.Value)
		tape.End()
	default:
		schema, data, err := r.values.unframe(m, m.Value)
		if err != nil {
			return false, err
		}
		if schema.avro == nil {
			return r.sendJSON(sink, at, m, data, tape, s)
		}
		if err := s.decoder.decode(tape, schema, data); err != nil {
			return false, err
		}
	}
	return r.sendTape(sink, at, m, tape, s)
}

func (r *Reader) sendExample(sink feed.Sink, at feed.Place, m *kafka.Message, s *scratch) (more bool, err error) {
	if r.envelope == nil {
		return sink.Example(at, m.Value), nil
	}
	s.example, err = r.envelope.appendExample(append(s.example[:0], m.Value...), m, &s.key, r.options.Wants)
	if err != nil {
		return false, err
	}
	return sink.Example(at, s.example), nil
}

func (r *Reader) sendJSON(
	sink feed.Sink, at feed.Place, m *kafka.Message, text []byte, tape *values.Tape, s *scratch,
) (bool, error) {
	s.scanner.Reset(text)
	if r.envelope == nil || s.scanner.Peek() != '{' {
		return sink.JSON(at, text), nil
	}
	if err := tape.AddAll(&s.scanner); err != nil {
		return sink.Reject(at, text, err), nil
	}
	if s.scanner.End() != nil {
		return sink.JSON(at, text), nil // which words the fault
	}
	return r.sendTape(sink, at, m, tape, s)
}

func (r *Reader) sendTape(sink feed.Sink, at feed.Place, m *kafka.Message, tape *values.Tape, s *scratch) (bool, error) {
	if err := r.envelope.addTo(tape, m, &s.key); err != nil {
		return false, err
	}
	return sink.Tape(at, tape), nil
}

// Close implements feed.Reader.
func (r *Reader) Close() error {
	r.source.Close()
	return nil
}
