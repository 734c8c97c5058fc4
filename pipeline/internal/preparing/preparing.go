// Package preparing answers the Python package's Preparer, a record at a time, in the frames of package wire.
package preparing

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/recordmill/recordmill/internal/engine/single"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/python/wire"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// A request has a record, and asks for its Example or else for wire.Columns. The other kinds of answer have a message, or a rule's name.
const example, bad, dropped = 'e', 'x', 'k'

type server struct {
	single  *single.Single
	decoder *record.Decoder
	reader  wire.Reader
	tape    values.Tape
	example []byte
	answer  wire.Frame
}

// Serve first describes the features, and then answers until the requests end.
func Serve(ctx context.Context, spec *schema.Spec, options single.Options, in io.ReadCloser, out io.Writer) error {
	isSourceClear := options.Source != "" || len(spec.Input.Sources) < 2
	if len(spec.Input.Sources) > 0 {
		options.Source = cmp.Or(options.Source, spec.Input.Sources[0].Name)
	}
	program, err := single.Check(spec, options)
	if err != nil {
		return err
	}
	defer program.Close()
	if !isSourceClear {
		return schema.Problems{{Message: "the spec has several sources; name the one that the records are like with the option source"}}
	}
	s := new(server)
	if s.single, err = single.Open(ctx, program, options.Source); err != nil {
		return err
	}
	s.single.SetFile(ctx, ".", nil)
	stored, err := program.LearnedSpec(ctx, s.single.Notes())
	if err != nil {
		return err
	}
	rules, err := record.CompileForReading(stored)
	if err != nil {
		return err
	}
	s.decoder, s.reader.IsImage = rules.NewDecoder(), s.single.Reader.Converter.ReadsImage
	requests, answers := bufio.NewReaderSize(in, 64<<10), bufio.NewWriterSize(out, 64<<10)
	var request wire.Frame
	for answer := wire.Describe(rules.Spec()); err == nil; {
		if err = answer.Send(answers); err == nil {
			err = request.Read(requests)
		}
		if err == nil {
			answer, err = s.prepare(&request)
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func (s *server) prepare(request *wire.Frame) (*wire.Frame, error) {
	s.tape.Reset()
	s.reader.Reset(request)
	if err := s.reader.AddValue(&s.tape); err != nil {
		return wire.Of(bad, err.Error()), nil
	}
	verdict, err := s.single.Take(&features.Given{Tape: &s.tape})
	if verdict.Records != nil {
		s.example, err = s.single.AppendExample(s.example[:0], verdict)
	}
	switch {
	case errors.As(err, new(*record.Error)):
		return wire.Of(bad, err.Error()), nil
	case err != nil:
		return nil, err
	case verdict.Records == nil:
		return wire.Of(dropped, verdict.Dropped), nil
	case request.Kind == example:
		return &wire.Frame{Kind: example, Data: s.example}, nil
	}
	// By way of the Example, so that each float is as it is stored.
	decoded, err := s.decoder.Decode(s.example)
	s.answer.SetColumns(decoded.Pointers(), decoded.Len)
	return &s.answer, err
}
