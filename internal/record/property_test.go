package record

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/randomspec"
	"github.com/recordmill/recordmill/internal/seeded"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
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
	switch dtype := specs.DType(f.DType); {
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
			tfexample.Append(e, valuesKey, values.Narrow(v, map[string]uint8{"float16": 16, "bfloat16": values.BrainWidth}[f.DType]))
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
		s := must(newConverter(must(specs.Parse([]byte(root.Spec(""))))))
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
		spec := must(specs.Parse([]byte(root.Spec(output))))
		c, d := must(newConverter(spec)), must(newDecoder(must(specs.Parse(must(spec.MarshalFeatures())))))
		for range 4 {
			want := must(c.Append(nil, root.Record(t)))
			text := must(d.AppendJSON(nil, want))
			for way, got := range map[string][]byte{
				"JSON": must(c.AppendJSON(nil, text)), "Go values": must(c.Append(nil, must(d.Record(want)))), "input": must(c.AppendExample(nil, want)),
			} {
				if !bytes.Equal(got, want) || d.Check(got) != nil {
					t.Fatalf("through %s: %s\ngot  %x\nwant %x", way, text, got, want)
				}
			}
		}
	})
}

func TestFastRowsEqualTheGeneralWalk(t *testing.T) {
	cells := rapid.OneOf(rapid.StringMatching(`-?[0-9]{1,3}`), rapid.StringMatching(`-?[0-9]{1,20}(\.[0-9]{1,3})?`),
		rapid.StringMatching(`[0-9]{7,9}|[a-z]{30,34}`), rapid.SampledFrom([]string{"", "", "NA", "0", "-", " 1", "1e39", "NaN", "1,5", strings.Repeat("x", 110), strings.Repeat("y", 20000)}))
	seeded.Check(t, func(t *rapid.T) {
		table, features := &values.Table{Point: '.', Nulls: rapid.SampledFrom([][]string{nil, {"NA", "0"}, {""}}).Draw(t, "nulls")}, ""
		for i := range rapid.IntRange(1, 3).Draw(t, "columns") {
			name := strconv.Itoa(i) + strings.Repeat("n", rapid.IntRange(0, 30).Draw(t, "name"))
			table.Columns = append(table.Columns, name)
			features += fmt.Sprintf("\n  %q: {dtype: %s}", name, rapid.SampledFrom([]string{
				"int64", "int8, optional: true", "uint32, default: 7", "string", "string, optional: true", "string, default: x", "float32, optional: true",
			}).Draw(t, "feature"))
		}
		spec := must(specs.Parse([]byte("name: rows\nfeatures:" + features)))
		fast, general := must(newConverter(spec)), must(newConverter(spec))
		if fast.BindColumns(table) != nil || general.BindColumns(table) != nil || fast.table.flat == nil {
			t.Fatal("the fast path was not taken")
		}
		general.table.flat = nil
		for range 20 {
			row := &values.Row{Text: bytes.Repeat([]byte("9"), rapid.SampledFrom([]int{0, 500}).Draw(t, "room"))[:0], Starts: []uint32{0}}
			var tape values.Tape
			tape.BeginObject()
			for _, name := range table.Columns {
				cell := cells.Draw(t, "cell")
				row.Text = append(append(row.Text, cell...), ',')
				row.Starts = append(row.Starts, uint32(len(row.Text)))
				tape.Key(name)
				if v, err := strconv.ParseInt(cell, 10, 64); err == nil {
					tape.Int(v, 64)
				} else if v, err := strconv.ParseFloat(cell, 64); err == nil {
					tape.Float(v, 64)
				} else if cell == "" {
					tape.Null()
				} else {
					tape.String(row.Cell(row.Len() - 1))
				}
			}
			tape.End()
			compare := func(convertFast, convertGeneral func([]byte) ([]byte, error)) {
				got, gotErr := convertFast(append(make([]byte, 0, rapid.SampledFrom([]int{0, 1000}).Draw(t, "capacity")), "before"...))
				want, wantErr := convertGeneral([]byte("before"))
				if !bytes.Equal(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
					t.Fatalf("%q\ngot  %x %v\nwant %x %v", row.Text, got, gotErr, want, wantErr)
				}
				if gotErr == nil {
					fast.Keep(0)
					general.Keep(0)
				}
			}
			compare(func(dst []byte) ([]byte, error) { return fast.AppendRow(dst, row) }, func(dst []byte) ([]byte, error) { return general.AppendRow(dst, row) })
			compare(func(dst []byte) ([]byte, error) { return fast.AppendTape(dst, &tape) }, func(dst []byte) ([]byte, error) { return general.appendTape(dst, &tape) })
		}
		if got, want := fast.TakeFindings([]string{"s"}), general.TakeFindings([]string{"s"}); !reflect.DeepEqual(got.Statistics, want.Statistics) {
			t.Fatal("the statistics differ")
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

func TestHeadsEqualEntriesWrittenInFull(t *testing.T) {
	payload := make([]byte, 1<<14+1)
	for _, kind := range []tfexample.Kind{tfexample.BytesKind, tfexample.Int64Kind} {
		for _, keySize := range []int{1, 116, 117, 118, 119, 120, 200, 16250, 17000} {
			var part []byte
			c := entry{key: withHeads(key{name: strings.Repeat("k", keySize), kind: kind}), payload: &part}
			for size := range len(payload) {
				if part = payload[:size]; size > 300 && size < len(payload)-300 {
					continue
				}
				if want := c.appendEntry(nil, part); !bytes.Equal(c.append(nil), want) || c.size() != len(want) {
					t.Fatalf("a key of %d bytes and %d of %s", keySize, size, kind)
				}
			}
		}
	}
}
