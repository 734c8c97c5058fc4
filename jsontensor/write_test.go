package jsontensor

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
)

type tensors = map[string]Tensor

func shaped(values any, shape ...int) Tensor { return Tensor{Shape: shape, Values: values} }

func TestAppendPredictResponse(t *testing.T) {
	matrix, words := shaped([]int32{1, 2, 3, 4}, 2, 2), shaped([]string{"a\"", "\xfb\xff"}, 2)
	for _, test := range []struct {
		form    Form
		outputs tensors
		want    string
	}{
		{Rows, tensors{"m": matrix}, `{"predictions":[[1,2],[3,4]]}`},
		{Rows, tensors{"w": words, "m": matrix}, `{"predictions":[{"m":[1,2],"w":"a\""},{"m":[3,4],"w":"` + "\xfb\xff" + `"}]}`},
		{Rows, tensors{"a": shaped([]bool{}, 0, 3), "b": shaped([]bool{}, 0)}, `{"predictions":[]}`},
		{Rows, tensors{"w_bytes": words}, `{"predictions":[{"b64":"YSI="},{"b64":"+/8="}]}`},
		{Columns, tensors{"m_bytes": matrix}, `{"outputs":[[1,2],[3,4]]}`},
		{Columns, tensors{"s": shaped([]bool{true})}, `{"outputs":true}`},
		{Columns, tensors{"s": shaped([]float64{1}), "e": shaped([]uint8{}, 2, 0)}, `{"outputs":{"e":[[],[]],"s":1.0}}`},
	} {
		got, err := AppendPredictResponse([]byte(">"), &PredictResponse{Form: test.form, Outputs: test.outputs})
		if string(got) != ">"+test.want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, test.want)
		}
	}
}

func TestTensorsThatCannotBeWritten(t *testing.T) {
	one := []int8{1}
	for _, test := range []struct {
		form    Form
		tensors tensors
		want    string
	}{
		{Rows, nil, "there are no tensors"},
		{Columns, nil, "there are no tensors"},
		{Form(2), tensors{"a": shaped(one, 1)}, "Form(2) is neither"},
		{Rows, tensors{"a": shaped(one)}, `["a"]: a scalar has no rows`},
		{Rows, tensors{"a": shaped(one, 1), "b": shaped([]int8{}, 0)}, `["b"]: the first dimension is 0`},
		{Columns, tensors{"a": shaped(one, 2)}, "room for 2 values, not 1"},
		{Columns, tensors{"a": shaped(one, -1, -1)}, "impossible"},
		{Columns, tensors{"a": shaped(one, math.MaxInt, math.MaxInt)}, "impossible"},
		{Columns, tensors{"a": shaped(one, slices.Repeat([]int{1}, maxRank+1)...)}, "at most 254"},
		{Columns, tensors{"a": shaped([]int{1})}, "type []int have no dtype"},
		{Columns, tensors{"\xff": shaped(one)}, "not UTF-8"},
	} {
		response, err := AppendPredictResponse([]byte(">"), &PredictResponse{Form: test.form, Outputs: test.tensors})
		wantError(t, test.tensors, err, test.want)
		request, err := AppendPredictRequest([]byte(">"), &PredictRequest{Form: test.form, Inputs: test.tensors})
		wantError(t, test.tensors, err, test.want)
		if string(response) != ">" || string(request) != ">" {
			t.Errorf("%v: left %s and %s", test.tensors, response, request)
		}
	}
	_, err := AppendPredictRequest(nil, &PredictRequest{Inputs: tensors{"a": shaped([]int8{}, 0)}})
	wantError(t, "no rows", err, "there are no rows")
	_, err = AppendPredictRequest(nil, &PredictRequest{Signature: "\xff", Inputs: tensors{"a": shaped(one, 1)}})
	wantError(t, "bad signature", err, "signature_name: the name is not UTF-8")
}

func TestFloatSpelling(t *testing.T) {
	for want, v := range map[string]float32{
		"9e+06": 9e6, "999999.0": 999999, "0.5": 0.5, "3e-05": 3e-5, "555557.5": 555557.5, "0.0001": 1e-4, "100000.0": 1e5,
		"1234567.0": 1234567, "0.333333343": 1.0 / 3, "0.0": 0, "-0.0": float32(math.Copysign(0, -1)),
		"3.40282347e+38": math.MaxFloat32, "1.4013e-45": math.SmallestNonzeroFloat32, "7.03853069e-26": math.Float32frombits(0x15ae43fd),
		"NaN": float32(math.NaN()), "Infinity": float32(math.Inf(1)), "-Infinity": float32(math.Inf(-1)),
	} {
		if got := appendFloat(nil, v); string(got) != want {
			t.Errorf("float32: got %s, want %s", got, want)
		}
	}
	for want, v := range map[string]float64{
		"0.1": 0.1, "0.33333333333333331": 1.0 / 3, "1e+100": 1e100, "1234567000.0": 1234567000, "1.234567e+17": 1.234567e17,
	} {
		if got := appendFloat(nil, v); string(got) != want {
			t.Errorf("float64: got %s, want %s", got, want)
		}
	}
}

func valuesOf[T any](element *rapid.Generator[T]) func(*rapid.T, int) any {
	return func(t *rapid.T, n int) any { return rapid.SliceOfN(element, n, n).Draw(t, "values") }
}

var (
	anyFloat32 = rapid.OneOf(rapid.Float32(), rapid.Map(rapid.Uint32(), math.Float32frombits))
	anyString  = rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	anyValues  = []func(*rapid.T, int) any{
		valuesOf(anyFloat32), valuesOf(rapid.Float64()), valuesOf(rapid.Int8()), valuesOf(rapid.Int16()),
		valuesOf(rapid.Int32()), valuesOf(rapid.Int64()), valuesOf(rapid.Uint8()), valuesOf(rapid.Uint32()),
		valuesOf(rapid.Uint64()), valuesOf(rapid.Bool()), valuesOf(anyString),
	}
	anyName = rapid.SampledFrom([]string{"a", "b64", "image_bytes", "", "\"é\n"})
)

func TestPredictBodiesRoundTrip(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		form, rows := Form(rapid.IntRange(0, 1).Draw(t, "form")), rapid.IntRange(1, 3).Draw(t, "rows")
		want, dtypes := make(tensors), make(map[string]DType)
		for _, name := range rapid.SliceOfN(anyName, 1, 3).Draw(t, "names") {
			shape, size := rapid.SliceOfN(rapid.IntRange(1, 4), 0, 3).Draw(t, "shape"), 1
			if form == Rows {
				shape = slices.Insert(shape, 0, rows)
			}
			for _, length := range shape {
				size *= length
			}
			want[name] = shaped(anyValues[rapid.IntRange(0, len(anyValues)-1).Draw(t, "dtype")](t, size), shape...)
			dtypes[name] = want[name].DType()
		}
		signature := anyName.Draw(t, "signature")
		body, err := AppendPredictRequest(nil, &PredictRequest{Signature: signature, Form: form, Inputs: want})
		if err != nil {
			t.Fatal(err)
		}
		request, err := parseWith(string(body), dtypes)
		if err != nil || request.Signature != signature || describe(request.Form, request.Inputs) != describe(form, want) {
			t.Fatalf("%s: got %v, %v", body, request, err)
		}
		if body, err = AppendPredictResponse(nil, &PredictResponse{Form: form, Outputs: want}); err != nil {
			t.Fatal(err)
		}
		response, err := ParsePredictResponse(body, dtypes)
		if clear(body); err != nil || describe(response.Form, response.Outputs) != describe(form, want) {
			t.Fatalf("got %v, %v", response, err)
		}
	})
}

// Whatever is accepted can be written, and is read back as the same request.
func FuzzPredictRequest(f *testing.F) {
	for _, test := range soundRequests {
		f.Add(test.signature, test.body)
	}
	f.Fuzz(func(t *testing.T, signature, body string) {
		dtypes := dtypesOf(string(bytes.ToValidUTF8([]byte(signature), nil)))
		first, err := parseWith(body, dtypes)
		if err != nil {
			return
		}
		written, err := AppendPredictRequest(nil, first)
		if err != nil {
			t.Fatal(err)
		}
		second, err := parseWith(string(written), dtypes)
		if err != nil || describe(second.Form, second.Inputs) != describe(first.Form, first.Inputs) {
			t.Fatalf("%s: got %v, %v; want %v", written, second, err, first)
		}
	})
}
