package record

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/testkit/randomspec"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfexample"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pick takes one member out of every object in nested lists.
func pick(value any, name string) any {
	list, isList := value.([]any)
	if !isList {
		return value.(map[string]any)[name]
	}
	picked := []any{}
	for _, item := range list {
		picked = append(picked, pick(item, name))
	}
	return picked
}

// addPlainly builds an Example the slow and obvious way.
func addPlainly(e *tfexample.Example, key string, f *randomspec.Feature, rank int, value any) {
	if rank += f.SequenceRank; value == nil {
		return
	}
	for name, member := range f.Features {
		addPlainly(e, strings.TrimPrefix(key+"/"+name, "/"), member, rank, pick(value, name))
	}
	if f.Features != nil {
		return
	}
	valuesKey := key
	for level := range rank - 1 {
		valuesKey = key + "/ragged_flat_values"
		tfexample.Set[int64](e, fmt.Sprint(key, "/ragged_row_lengths_", level))
	}
	switch dtype := schema.DType(f.DType); {
	case dtype.IsBytes():
		tfexample.Set[string](e, valuesKey)
	case dtype.IsFloat():
		tfexample.Set[float32](e, valuesKey)
	default:
		tfexample.Set[int64](e, valuesKey)
	}
	var walk func(value any, depth int)
	walk = func(value any, depth int) {
		switch v := value.(type) {
		case []any:
			if depth > 0 && depth < rank {
				tfexample.Append(e, fmt.Sprint(key, "/ragged_row_lengths_", depth-1), len(v))
			}
			for _, item := range v {
				walk(item, depth+1)
			}
		case bool:
			tfexample.Append(e, valuesKey, v)
		case int64:
			tfexample.Append(e, valuesKey, v)
		case uint64:
			tfexample.Append(e, valuesKey, v)
		case float64:
			tfexample.Append(e, valuesKey, values.Narrow(v, map[string]uint8{"float16": 16, "bfloat16": values.BFloat16Width}[f.DType]))
		case string:
			tfexample.Append(e, valuesKey, v)
		case []byte:
			tfexample.Append(e, valuesKey, v)
		}
	}
	walk(value, 0)
}

func TestBytesEqualDeterministicMarshal(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		root := randomspec.Draw(t, randomspec.Options{MaxSequenceRank: 4})
		s := must(newConverter(must(schema.Parse([]byte(root.Spec(""))))))
		for range 4 {
			record, plain := root.Record(t), &tfexample.Example{Features: &tfexample.Features{}}
			addPlainly(plain, "", root, 0, record)
			want := must(proto.MarshalOptions{Deterministic: true}.Marshal(plain))
			if got, err := s.AppendJSON(nil, []byte(randomspec.JSON(t, record))); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("from JSON: %v\ngot  %x\nwant %x", err, got, want)
			}
			if got, err := s.Append(nil, record); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("from Go values: %v\ngot  %x\nwant %x", err, got, want)
			}
		}
	})
}

func TestRecordsSurviveTheWayBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		options, output := randomspec.Options{MaxSequenceRank: 3, Restorable: true, Encodings: true}, ""
		if rapid.Bool().Draw(t, "sequence example") {
			options.MaxSequenceRank, output = 2, "output: {record: sequence_example}\n"
		}
		root := randomspec.Draw(t, options)
		spec := must(schema.Parse([]byte(root.Spec(output))))
		c, d := must(newConverter(spec)), must(newDecoder(must(schema.Parse(must(spec.MarshalFeatures())))))
		for range 4 {
			want := must(c.Append(nil, root.Record(t)))
			text := must(d.AppendJSON(nil, want))
			for way, got := range map[string][]byte{
				"JSON": must(c.AppendJSON(nil, text)), "Go values": must(c.Append(nil, must(d.Record(want)))), "input": must(c.AppendAdded(nil, c.AddExample(want))),
			} {
				if !bytes.Equal(got, want) || d.Check(got) != nil {
					t.Fatalf("through %s: %s\ngot  %x\nwant %x", way, text, got, want)
				}
			}
		}
	})
}

func TestFloatsPrintInTheFewestDigitsThatReadBack(t *testing.T) {
	s := compileFeatures(t, "{x: float32}")
	d := must(newDecoder(s.spec))
	for bits, want := range map[uint32]string{0x15ae43fd: "7.0385307e-26", 0x3dcccccd: "0.1", 0x80000000: "-0.0", 0x4b800000: "16777216.0", 1: "1e-45"} {
		example := must(s.Append(nil, map[string]any{"x": math.Float32frombits(bits)}))
		text := must(d.AppendJSON(nil, example))
		if string(text) != `{"x":`+want+`}` || !bytes.Equal(must(s.AppendJSON(nil, text)), example) {
			t.Errorf("%08x prints as %s, want %s", bits, text, want)
		}
	}
}

func FuzzSerializeAndRestore(f *testing.F) {
	s := compileFeatures(f, `{a: {dtype: int8, sequence_rank: 2, optional: true}, z: {dtype: float16, shape: [null, null], encoding: zlib, optional: true},
  g: {sequence_rank: 1, default: [], features: {b: {dtype: string, default: ""}, c: {dtype: uint64, shape: [2]}}}, j: {type: json, optional: true}}`)
	d := must(newDecoder(s.spec))
	for _, seed := range []string{`{"a":[[1],[]],"z":[[1.5]],"g":[{"b":"x","c":[1,2]}],"j":{"k":[null]}}`, `{"g":{"c":[[1,2]]},"g/b":[]}`} {
		example, _ := s.AppendJSON(nil, []byte(seed))
		f.Add([]byte(seed))
		f.Add(example)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := d.AppendJSON(nil, data); err == nil && !bytes.HasPrefix(text, []byte("{")) {
			t.Fatalf("restored as %s", text)
		}
		if example, err := s.AppendJSON(nil, data); err == nil && d.Check(example) != nil {
			t.Fatalf("%s gave an Example that does not fit: %v", data, d.Check(example))
		}
	})
}
