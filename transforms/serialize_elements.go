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

	"github.com/recordmill/recordmill/internal/record"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
)

func init() {
	register.DoFn4x1[context.Context, beam.T, func([]byte), func(beam.T, serializer.Error), error](&serializeElementFn{})
	register.Emitter2[beam.T, serializer.Error]()
	beam.RegisterType(reflect.TypeFor[serializer.Error]())
}

// SerializeJSON turns a PCollection of JSON objects, each a string or a []byte, into one of serialized Examples.
//
// Rejects is a PCollection of KV<element, serializer.Error>: the elements that do not
// fit the spec, and why. They never fail the job. Both outputs keep the input's windows.
func SerializeJSON(s beam.Scope, spec *specs.Spec, objects beam.PCollection) (examples, rejects beam.PCollection, err error) {
	if !holds[string](objects) && !holds[[]byte](objects) {
		return examples, rejects, fmt.Errorf("want a PCollection of string or []byte, got %v", objects)
	}
	return serializeElements(s.Scope("recordmill.SerializeJSON"), spec, objects, true)
}

// SerializeValues is [SerializeJSON] for structs or maps, which it reads as [serializer.Serializer.Append] does.
func SerializeValues(s beam.Scope, spec *specs.Spec, values beam.PCollection) (examples, rejects beam.PCollection, err error) {
	if !values.IsValid() || typex.IsKV(values.Type()) || typex.IsCoGBK(values.Type()) || holds[string](values) || holds[[]byte](values) {
		return examples, rejects, fmt.Errorf("want a PCollection of structs or maps, got %v", values)
	}
	return serializeElements(s.Scope("recordmill.SerializeValues"), spec, values, false)
}

func holds[T any](col beam.PCollection) bool {
	return col.IsValid() && col.Type().Type() == reflect.TypeFor[T]()
}

func serializeElements(s beam.Scope, spec *specs.Spec, elements beam.PCollection, isJSON bool) (examples, rejects beam.PCollection, err error) {
	if _, err := serializer.New(spec); err != nil {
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

	converter *record.Converter
	example   []byte
}

func (fn *serializeElementFn) Setup() error {
	spec, err := decode[*specs.Spec](fn.Spec)
	if err != nil {
		return err
	}
	program, err := record.Compile(spec)
	if err == nil {
		fn.converter = program.NewConverter()
	}
	return err
}

func (fn *serializeElementFn) ProcessElement(ctx context.Context, element beam.T, emit func([]byte), reject func(beam.T, serializer.Error)) (err error) {
	fn.converter.SetFile(ctx, "", nil, 0)
	if !fn.IsJSON {
		fn.example, err = fn.converter.Append(fn.example[:0], element)
	} else if text, ok := element.(string); ok {
		fn.example, err = fn.converter.AppendJSON(fn.example[:0], []byte(text))
	} else {
		fn.example, err = fn.converter.AppendJSON(fn.example[:0], element.([]byte))
	}
	var fault *record.Error
	switch {
	case err == nil:
		recordsSerialized.Inc(ctx, 1)
		emit(bytes.Clone(fn.example))
	case fn.converter.Failure() != nil:
		// Storage failed on a file that the record names: a retry may mend that.
		return fn.converter.Failure()
	case errors.As(err, &fault):
		recordsRejected.Inc(ctx, 1)
		reject(element, serializer.Error(*fault))
	default:
		return err
	}
	return ctx.Err()
}
