// Package serializer turns records into tf.train.Example bytes as TensorFlow
// Datasets would, and back. It holds all the rules of dtypes, shapes and
// ragged features, and refuses any value that it would have to change.
package serializer

import (
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/internal/jsonscan"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
)

// A Serializer is a compiled spec with the buffers that it reuses from record to
// record. It is not safe for concurrent use: make one for each goroutine.
type Serializer struct {
	spec   *specs.Spec
	root   *node
	leaves []*leaf // those of the spec, then those that only help
	stored int     // how many of the leaves are the spec's
	writer writer
	// partitionBy holds the leaves whose values choose a record's split.
	partitionBy []*leaf
	// afterRecord holds the leaves with work that waits for the whole record.
	afterRecord []*leaf

	walk
	file fileContext

	// Text can hold text (a cell's JSON, a default), so each use has its scanner.
	recordText, innerText, defaultText jsonscan.Scanner
	goValues                           goValues
	printer                            values.Printer
	scratch, decoded                   []byte
}

// New compiles a spec. A wrong one gives an error of type [specs.Problems].
func New(spec *specs.Spec) (*Serializer, error) {
	var problems specs.Problems
	if errors.As(spec.Validate(), &problems) {
		return nil, problems
	}
	s := compile(spec)
	if err := s.checkDefaults().Err(); err != nil {
		return nil, err
	}
	return s, nil
}

// AppendJSON appends the serialized Example for one JSON object to dst. Once its
// buffers have grown it allocates nothing. A bad record gives an [*Error] and leaves dst as it was.
func (s *Serializer) AppendJSON(dst, text []byte) ([]byte, error) {
	s.recordText.Reset(text)
	fault := s.readRecord(&s.recordText)
	if fault != nil || s.recordText.End() != nil {
		inFeature := fault != nil && fault.Kind != kindMissing && s.recordText.Err() != nil
		if err := s.recordText.Check(text); err != nil {
			syntax := syntaxError(err, text)
			if inFeature {
				syntax.Feature, syntax.Index = fault.Feature, fault.Index
			}
			return dst, syntax
		}
		s.recordText.Reset(text)
		fault = s.readAgain(&s.recordText)
	}
	return s.write(dst, fault)
}

// Append is AppendJSON for a Go value: a map with string keys or a struct, holding
// numbers, bools, strings, []byte, time.Time, slices, arrays, pointers, and more
// maps and structs. A struct field goes by its `recordmill` tag, its `json` tag
// or its name, and embedded structs are as in encoding/json. A nil pointer is missing; a nil slice is an empty list.
func (s *Serializer) Append(dst []byte, record any) ([]byte, error) {
	tape, fault := s.goValues.spell(record)
	if fault != nil {
		return dst, fault
	}
	return s.appendTape(dst, tape)
}

// Example is Append with the result as a message.
func (s *Serializer) Example(record any) (*tfexample.Example, error) {
	if s.spec.Output.SequenceExample {
		return nil, errors.New("the spec stores SequenceExample records; use Append and proto.Unmarshal")
	}
	data, err := s.Append(nil, record)
	if err != nil {
		return nil, err
	}
	example := new(tfexample.Example)
	return example, proto.Unmarshal(data, example)
}

func (s *Serializer) appendTape(dst []byte, tape *values.Tape) ([]byte, error) {
	tape.Rewind(0)
	fault := s.readRecord(tape)
	if fault != nil {
		tape.Rewind(0)
		fault = s.readAgain(tape)
	}
	return s.write(dst, fault)
}

// readAgain reads a record that failed with care for repeated keys: the fault may
// have been in a value that a later one replaces.
func (s *Serializer) readAgain(r values.Reader) *Error {
	s.lastKeyWins = true
	fault := s.readRecord(r)
	s.lastKeyWins = false
	return fault
}

func (s *Serializer) write(dst []byte, fault *Error) ([]byte, error) {
	if fault == nil {
		dst, fault = s.writer.append(dst)
	}
	if fault != nil {
		return dst, fault
	}
	return dst, nil
}
