package transforms

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/internal/engine/single"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
)

func init() {
	beam.RegisterDoFn(&serializeElementFn{})
	beam.RegisterDoFn(&processElementFn{})
	register.Emitter2[beam.T, serializer.Error]()
	register.Emitter2[beam.T, string]()
	beam.RegisterType(reflect.TypeFor[serializer.Error]())
}

// SerializeJSON turns a PCollection of JSON objects, each a string or a []byte, into one of serialized Examples.
//
// Rejects is a PCollection of KV<element, serializer.Error>: the elements that do not
// fit the spec, and why. They never fail the job. Both outputs keep the input's windows.
// An element that a keep rule drops is in neither: [Process] has an output for those.
func SerializeJSON(s beam.Scope, spec *specs.Spec, objects beam.PCollection) (examples, rejects beam.PCollection, err error) {
	if !holds[string](objects) && !holds[[]byte](objects) {
		return examples, rejects, fmt.Errorf("want a PCollection of string or []byte, got %v", objects)
	}
	return serializeElements(s.Scope("recordmill.SerializeJSON"), spec, objects, true)
}

// SerializeValues is [SerializeJSON] for structs or maps, which it reads as [serializer.Serializer.Append] does.
func SerializeValues(s beam.Scope, spec *specs.Spec, values beam.PCollection) (examples, rejects beam.PCollection, err error) {
	if !holdsPlain(values) || holds[string](values) || holds[[]byte](values) {
		return examples, rejects, fmt.Errorf("want a PCollection of structs or maps, got %v", values)
	}
	return serializeElements(s.Scope("recordmill.SerializeValues"), spec, values, false)
}

// Outputs are those of [Process]. Each element of its input is in one of them.
type Outputs struct {
	// Examples holds []byte, Rejects KV<element, serializer.Error>, and Dropped KV<element, the name of a keep rule>.
	Examples, Rejects, Dropped beam.PCollection
}

// Process takes each element through the spec's steps, as a [serializer.Serializer] does.
// Strings and []byte are JSON objects, and anything else is read as in [SerializeValues].
func Process(s beam.Scope, spec *specs.Spec, elements beam.PCollection, options serializer.Options) (Outputs, error) {
	if !holdsPlain(elements) {
		return Outputs{}, fmt.Errorf("want a PCollection of strings, []byte, structs or maps, got %v", elements)
	}
	if _, err := single.Check((*schema.Spec)(spec), single.Options{Learned: options.Learned}); err != nil {
		return Outputs{}, err
	}
	fn := &processElementFn{Spec: mustJSON(spec), Learned: options.Learned, AllowsPython: options.AllowPython, IsJSON: holds[string](elements) || holds[[]byte](elements)}
	outputs, err := beam.TryParDo(s.Scope("recordmill.Process"), fn, elements)
	if err != nil {
		return Outputs{}, err
	}
	return Outputs{outputs[0], outputs[1], outputs[2]}, nil
}

func holdsPlain(col beam.PCollection) bool {
	return col.IsValid() && !typex.IsKV(col.Type()) && !typex.IsCoGBK(col.Type())
}

func holds[T any](col beam.PCollection) bool {
	return col.IsValid() && col.Type().Type() == reflect.TypeFor[T]()
}

func serializeElements(s beam.Scope, spec *specs.Spec, elements beam.PCollection, isJSON bool) (examples, rejects beam.PCollection, err error) {
	if _, err := single.Check((*schema.Spec)(spec), single.Options{}); err != nil {
		return examples, rejects, err
	}
	outputs, err := beam.TryParDo(s, &serializeElementFn{Spec: mustJSON(spec), IsJSON: isJSON}, elements)
	if err != nil {
		return examples, rejects, err
	}
	return outputs[0], outputs[1], nil
}

type serializeElementFn struct {
	Spec   []byte
	IsJSON bool

	process processElementFn
}

func (fn *serializeElementFn) Setup(ctx context.Context) error {
	fn.process = processElementFn{Spec: fn.Spec, IsJSON: fn.IsJSON}
	return fn.process.Setup(ctx)
}

func (fn *serializeElementFn) ProcessElement(ctx context.Context, element beam.T, emit func([]byte), reject func(beam.T, serializer.Error)) error {
	return fn.process.ProcessElement(ctx, element, emit, reject, func(beam.T, string) {})
}

type processElementFn struct {
	Spec         []byte
	Learned      string
	IsJSON       bool
	AllowsPython bool

	program *operators.Program
	single  *single.Single
	example []byte
}

func (fn *processElementFn) Setup(ctx context.Context) error {
	spec, err := decode[*schema.Spec](fn.Spec)
	if err != nil {
		return err
	}
	if fn.program, err = single.Check(spec, single.Options{Learned: fn.Learned, AllowsPython: fn.AllowsPython}); err != nil {
		return err
	}
	fn.single, err = single.Open(ctx, fn.program, "")
	return err
}

func (fn *processElementFn) Teardown() {
	if fn.program != nil {
		fn.program.Close()
	}
}

func (fn *processElementFn) ProcessElement(ctx context.Context, element beam.T, emit func([]byte), reject func(beam.T, serializer.Error), drop func(beam.T, string)) (err error) {
	fn.single.SetFile(ctx, "", nil)
	converter := fn.single.Reader.Converter
	var given features.Given
	if !fn.IsJSON {
		given.Tape, err = converter.GoTokens(element)
	} else if text, ok := element.(string); ok {
		given.Text = []byte(text)
	} else {
		given.Text = element.([]byte)
	}
	var verdict single.Verdict
	if err == nil {
		verdict, err = fn.single.Take(&given)
	}
	if verdict.Records != nil {
		fn.example, err = fn.single.AppendExample(fn.example[:0], verdict)
	}
	var fault *record.Error
	switch {
	case verdict.Dropped != "":
		recordsDropped.Inc(ctx, 1)
		drop(element, verdict.Dropped)
	case err == nil:
		recordsSerialized.Inc(ctx, 1)
		emit(bytes.Clone(fn.example))
	case converter.Failure() != nil:
		// Storage failed on a file that the record names: a retry may mend that.
		return converter.Failure()
	case errors.As(err, &fault):
		recordsRejected.Inc(ctx, 1)
		reject(element, serializer.Error(*fault))
	default:
		return err
	}
	return ctx.Err()
}
