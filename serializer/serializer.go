// Package serializer turns records into tf.train.Example bytes as TensorFlow
// Datasets would, and back. It follows the spec's rules of dtypes, shapes and
// ragged features, and refuses any value that it would have to change.
package serializer

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/internal/engine/single"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
)

// A Serializer is a compiled spec with the buffers that it reuses from record to
// record. It is not safe for concurrent use: make one for each goroutine.
type Serializer struct {
	single  *single.Single
	program *operators.Program
}

// Options are the settings of [Open].
type Options struct {
	// Learned is the folder of the dataset whose classes and figures are applied, for a spec with learn, fill or scale.
	Learned string
	// AllowPython runs the functions of the spec's python steps, in a process that [Serializer.Close] ends.
	AllowPython bool
}

// New is [Open] without options.
func New(spec *specs.Spec) (*Serializer, error) { return Open(context.Background(), spec, Options{}) }

// Open compiles a spec, and reads the files that its steps need. A wrong spec gives an error of type [specs.Problems].
// So does one with group, explode or pack. Dedup and stratify, which change no record, are left out.
func Open(ctx context.Context, spec *specs.Spec, options Options) (*Serializer, error) {
	program, err := single.Check((*schema.Spec)(spec), single.Options{Learned: options.Learned, AllowsPython: options.AllowPython})
	if err != nil {
		return nil, err
	}
	opened, err := single.Open(ctx, program, "")
	if err != nil {
		return nil, err
	}
	return &Serializer{opened, program}, nil
}

// Close is needed only after [Options.AllowPython].
func (s *Serializer) Close() { s.program.Close() }

// A Result is what became of a record that was not bad.
type Result struct {
	// Example is the buffer that was given, with the serialized Example appended unless the record was dropped.
	Example []byte
	// DroppedBy names the keep rule that the record failed, or is "".
	DroppedBy string
	// Split is the one that input.partition gives the record. It is "" without a partition, and with stratify.
	Split string
}

// ProcessJSON takes one JSON object through the spec's steps. A bad record gives an [*Error].
func (s *Serializer) ProcessJSON(dst, text []byte) (Result, error) {
	return s.process(dst, &features.Given{Text: text})
}

// Process is ProcessJSON for a Go value, which it reads as [Serializer.Append] does.
func (s *Serializer) Process(dst []byte, record any) (Result, error) {
	tape, err := s.single.Reader.Converter.GoTokens(record)
	if err != nil {
		return Result{Example: dst}, exported(err)
	}
	return s.process(dst, &features.Given{Tape: tape})
}

func (s *Serializer) process(dst []byte, given *features.Given) (Result, error) {
	verdict, err := s.single.Take(given)
	if verdict.Records != nil {
		dst, err = s.single.AppendExample(dst, verdict)
	}
	return Result{dst, verdict.Dropped, verdict.Split}, exported(err)
}

// ErrDropped comes from the methods that have no [Result] to say it with: a keep rule has dropped the record, which is not bad.
var ErrDropped = errors.New("the record is dropped")

func exampleOf(result Result, err error) ([]byte, error) {
	if result.DroppedBy != "" {
		err = fmt.Errorf("%w by the rule %s", ErrDropped, display.Quote(result.DroppedBy))
	}
	return result.Example, err
}

// AppendJSON appends the serialized Example for one JSON object to dst. Once its buffers have grown it
// allocates nothing, unless the spec has steps. A bad record gives an [*Error] and leaves dst as it was.
func (s *Serializer) AppendJSON(dst, text []byte) ([]byte, error) {
	return exampleOf(s.ProcessJSON(dst, text))
}

// Append is AppendJSON for a Go value: a map with string keys or a struct, holding
// numbers, bools, strings, []byte, time.Time, slices, arrays, pointers, and more
// maps and structs. A struct field goes by its `recordmill` tag, its `json` tag
// or its name, and embedded structs are as in encoding/json. A nil pointer is missing; a nil slice is an empty list.
func (s *Serializer) Append(dst []byte, record any) ([]byte, error) {
	return exampleOf(s.Process(dst, record))
}

// Example is Append with the result as a message.
func (s *Serializer) Example(record any) (*tfexample.Example, error) {
	if s.single.Spec().Output.SequenceExample {
		return nil, errors.New("the spec stores SequenceExample records; use Append and proto.Unmarshal")
	}
	data, err := s.Append(nil, record)
	if err != nil {
		return nil, err
	}
	example := new(tfexample.Example)
	return example, proto.Unmarshal(data, example)
}

// A Deserializer restores records from their Examples: shapes, ragged rows, bools,
// uint64 and lists of objects. It is not safe for concurrent use.
//
// Where two or more dimensions of a value were neither stated nor stored, its values come as one flat list.
type Deserializer struct{ decoder *record.Decoder }

// NewDeserializer compiles a spec for reading the records that it makes.
func NewDeserializer(spec *specs.Spec) (*Deserializer, error) {
	program, err := record.CompileForReading((*schema.Spec)(spec.Stored()))
	if err != nil {
		return nil, err
	}
	return &Deserializer{program.NewDecoder()}, nil
}

// AppendJSON appends the record as one line of JSON, without a line end. Bytes
// that are not text are written as {"b64": "..."}, and class labels by name.
// An Example that does not fit the spec gives an [*Error].
func (d *Deserializer) AppendJSON(dst, example []byte) ([]byte, error) {
	dst, err := d.decoder.AppendJSON(dst, example)
	return dst, exported(err)
}

// Record returns the record as Go values: map[string]any, []any, bool, int64,
// uint64 (for that dtype), float32, float64 (where encoded), string, []byte and json.RawMessage.
func (d *Deserializer) Record(example []byte) (map[string]any, error) {
	values, err := d.decoder.Record(example)
	return values, exported(err)
}

// Check is AppendJSON without the result, and also refuses keys that the spec does not have.
func (d *Deserializer) Check(example []byte) error { return exported(d.decoder.Check(example)) }

// An Error says why a record does not fit the spec.
type Error struct {
	// Feature is the feature's key, or "" for a fault of the whole record.
	Feature string
	// Index leads through the feature's lists to the value.
	Index []int
	// Kind is a word for the sort of fault: syntax, missing, type, range, shape,
	// label, file, field, size, expression, tokens or split.
	Kind  string
	Cause string
	// Value is the start of the value, with control characters escaped, or "".
	Value string
}

func (e *Error) Error() string { return (*record.Error)(e).Error() }

// exported converts the engine's error. An alias would change the name that Beam has registered for the type.
func exported(err error) error {
	if fault, ok := errors.AsType[*record.Error](err); ok {
		return (*Error)(fault)
	}
	return err
}
