// Package messages reads the messages of a Kafka topic as records.
package messages

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/avro"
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
	// Registered values follow a zero and the number of their schema in a registry.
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
	options  Options
	source   *kafka.Reader
	registry *registry
	envelope envelope
	pending  []*kafka.Message
	next     int64
}

// Open reads a partition from the offset first up to end.
func Open(ctx context.Context, partition kafka.Partition, first, end int64, options Options) (_ *Reader, err error) {
	r := &Reader{options: options, registry: newRegistry(ctx, options.Registry, options.Wants), envelope: newEnvelope(options.IsField), next: first}
	if options.Encoding == Registered && r.registry.url == "" {
		return nil, errors.New("Avro messages need their schemas; " + registryAdvice) //nolint:staticcheck // It is a name.
	}
	r.source, err = kafka.Open(ctx, partition, first, end)
	return r, err
}

// scratch is what a goroutine reuses.
type scratch struct {
	avro    avro.MessageDecoder
	scanner jsonscan.Scanner
	example []byte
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

func encodingOf(value []byte) Encoding {
	const firstField, secondField = 0x0a, 0x12
	switch {
	case len(value) == 0:
	case value[0] == 0:
		return Registered
	case value[0] == secondField, value[0] == firstField && !json.Valid(value): // that byte is also a line end
		return Example
	}
	return JSON
}

var (
	errUnframed = errors.New("the value does not begin with a zero and the number of its schema")
	errNotUTF8  = errors.New("the value is not UTF-8")
)

func (r *Reader) send(sink feed.Sink, m *kafka.Message, tape *values.Tape, s *scratch) (more bool, _ error) {
	at, value, encoding := feed.Place{Unit: feed.Offset, N: m.Offset, Key: m.Offset}, m.Value, r.options.Encoding
	if encoding == Any {
		encoding = encodingOf(value)
	}
	tape.Reset()
	switch {
	case value == nil:
		sink.BlankRow()
		return true, nil
	case len(value) > r.options.MaxRecordSize:
		return sink.Reject(at, nil, feed.TooLarge(r.options.MaxRecordSize)), nil
	case encoding == Example && r.envelope == nil:
		return sink.Example(at, value), nil
	case encoding == Example:
		s.example = r.envelope.appendExample(append(s.example[:0], value...), m)
		return sink.Example(at, s.example), nil
	case encoding == Text && !utf8.Valid(value):
		return sink.Reject(at, value, errNotUTF8), nil
	case encoding == Text:
		tape.BeginObject()
		tape.Key(r.options.TextField)
		tape.Text(value)
		tape.End()
	case encoding == JSON:
		return r.sendJSON(sink, at, m, textenc.TrimMark(value), tape, &s.scanner), nil
	case len(value) < 5 || value[0] != 0:
		return sink.Reject(at, value, errUnframed), nil
	default:
		id := binary.BigEndian.Uint32(value[1:])
		schema, err := r.registry.find(id)
		if err != nil {
			return false, err
		} else if schema.unusable != nil {
			return sink.Reject(at, value, schema.unusable), nil
		} else if schema.avro == nil {
			return r.sendJSON(sink, at, m, value[5:], tape, &s.scanner), nil
		}
		if err := s.avro.Decode(tape, schema.avro, value[5:]); err != nil {
			return sink.Reject(at, value, fmt.Errorf("the value does not fit the Avro schema %d: %w", id, err)), nil
		}
	}
	r.envelope.addTo(tape, m)
	return sink.Tape(at, tape), nil
}

func (r *Reader) sendJSON(sink feed.Sink, at feed.Place, m *kafka.Message, text []byte, tape *values.Tape, s *jsonscan.Scanner) bool {
	s.Reset(text)
	if r.envelope == nil || s.Peek() != '{' {
		return sink.JSON(at, text)
	}
	if err := tape.AddAll(s); err != nil {
		return sink.Reject(at, text, err)
	} else if s.End() != nil {
		return sink.JSON(at, text) // which words the fault
	}
	r.envelope.addTo(tape, m)
	return sink.Tape(at, tape)
}

// Close implements feed.Reader.
func (r *Reader) Close() error {
	r.source.Close()
	return nil
}
