package record

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/tfexample"
)

// outcome returns the record as it reads back, or else the error.
func outcome(s *Converter, record string) string {
	example, err := s.AppendJSON(nil, []byte(record))
	if err != nil {
		return err.Error()
	}
	return string(must(must(newDecoder(s.spec)).AppendJSON(nil, example)))
}

func TestRules(t *testing.T) {
	const (
		boxes    = `{objects: {sequence_rank: 1, features: {box: {type: bbox}}}}`
		pixels   = `{b: {type: bbox, sequence_rank: 1, layout: xywh, size: [w, h]%s}}`
		messages = `{m: {sequence_rank: 1, default: [], features: {a: int64, b: {dtype: string, default: "-"}}}}`
		pets     = `{x: {type: class_label, names: [cat, dog]}}`
		ids      = `{x: {type: class_label, names: {1: cat, 7: dog}}}`
		millis   = `{x: {type: timestamp, unit: ms}}`
	)
	clipped, unclipped := strings.Replace(pixels, "%s", ", clip: true", 1), strings.Replace(pixels, "%s", "", 1)
	for _, c := range [][3]string{
		{boxes, `{"objects":[{"box":[0,0,1,1]},{"box":[0,0,1,1]},{"box":[0.1, 0.2, 0.9]}]}`, `feature "objects/box"[2]: want 4 values, got 3: [0.1, 0.2, 0.9]`},
		{boxes, `{"objects":[{"box":[0,0,1,1.5]}]}`, `feature "objects/box"[0]: a box's sides must be from 0 to 1`},
		{boxes, `{"objects":[{"box":[0.5,0,0.2,1]}]}`, `end where it begins or after`},
		{unclipped, `{"b":[[10,20,40,30]],"w":100,"h":200}`, `{"b":[[0.1,0.1,0.25,0.5]]}`},
		{unclipped, `{"w":100,"h":200,"b":[[90,0,11,200]]}`, `reaches outside the image of 100 by 200`},
		{clipped, `{"w":100,"h":200,"b":[[90,0,11,200]]}`, `{"b":[[0.0,0.9,1.0,1.0]]}`},
		{clipped, `{"w":100,"h":200,"b":[[101,0,5,5]]}`, `wholly outside`},
		{clipped, `{"w":100,"b":[[1,1,1,1]]}`, `needs a positive number in the field "h"`},
		{messages, `{}`, `{"m":[]}`},
		{messages, `{"m":[{"a":1},{"a":2,"b":null}]}`, `{"m":[{"a":1,"b":"-"},{"a":2,"b":"-"}]}`},
		{messages, `{"m":{"a":[1,2]}}`, `{"m":[{"a":1,"b":"-"},{"a":2,"b":"-"}]}`},
		{messages, `{"m/a":[1],"m/b":["x"]}`, `{"m":[{"a":1,"b":"x"}]}`},
		{messages, `{"m":[null]}`, `feature "m/a"[0]: the value is missing`},
		{messages, `{"m":[{"a":1}],"m/a":[2]}`, `gives it twice`},
		{`{x: int64}`, `{"x":"bad","x":1}`, `{"x":1}`},
		{`{x: {dtype: int64, optional: true}}`, `{"x":1,"x":null}`, `{}`},
		{`{g: {features: {a: int64, b: {dtype: int64, optional: true}}}}`, `{"g":{"a":1,"b":1},"g":{"a":2}}`, `{"g":{"a":2}}`},
		{`{g: {optional: true, features: {a: int64, b: int64}}}`, `{"g":{"a":1}}`, `feature "g/b": the value is missing`},
		{`{x: {dtype: int64, from: [user, id]}, y: {dtype: float32, from: [user, id]}}`, `{"user":{"id":3}}`, `{"x":3,"y":3.0}`},
		{`{x: {dtype: int64, from: [user, id]}}`, `{"user":7}`, `want an object on the path of from, got a number: 7`},
		{`{rating: int64}`, `{"Ratings":1}`, `to read the field "Ratings" set from`},
		{`{x: {dtype: int8, shape: [2, 2], default: 1}}`, `{}`, `{"x":[[1,1],[1,1]]}`},
		{`{x: {dtype: int8, sequence_rank: 2}}`, `{"x":[[1],[2,3,300]]}                                  `, `feature "x"[1][2]: out of range for int8: 300`},
		{`{x: {dtype: int8, shape: [null, null]}}`, `{"x":[[1,2],[3,4]]}`, `{"x":[1,2,3,4]}`},
		{`{x: {dtype: float64, shape: [null, null], encoding: zlib}}`, `{"x":[[0.1,1e300]]}`, `{"x":[[0.1,1e+300]]}`},
		{`{x: int64}`, `{"x":1e-999999999999999999999}`, `not a whole number`},
		{`{x: int64}`, `{"x":"` + strings.Repeat("é", 300) + `"}`, `éé...`},
		{`{x: int64}`, "{\"x\":\"\u009b\u202e\"}", `"\u009b\u202e"`},
		{`{x: int64}`, `{"x":1} x`, `invalid JSON at column 9`},
		{`{x: int64}`, `[1]`, `want an object for the record, got a list`},
		{`{x: string}`, `{"x":{"b64":"/w=="}}`, `{"x":{"b64":"/w=="}}`},
		{`{x: {dtype: bytes, parse: base64}}`, `{"x":"aGk"}`, `{"x":{"b64":"aGk="}}`},
		{messages, `{"m":{}}`, `{"m":[]}`},
		{`{x: {type: class_label, names: ["1", "2"]}}`, `{"x":1}`, `could be a name or an index`},
		{`{x: {type: class_label, names: ["0", "1"]}}`, `{"x":1}`, `{"x":"1"}`},
		{`{x: {type: timestamp, unit: days, layout: "%Y%m%d"}}`, `{"x":19700103}`, `{"x":2}`},
		{millis, `{"x":"20260131"}`, `could be a date or a count`},
		{pets, `{"x":1}`, `{"x":"dog"}`},
		{pets, `{"x":-1}`, `{"x":-1}`},
		{pets, `{"x":2}`, `want a class from 0 to 1`},
		{pets, `{"x":"Dog"}`, `did you mean "dog"?`},
		{ids, `{"x":7}`, `{"x":"dog"}`},
		{ids, `{"x":0}`, `no class for this id`},
		{`{x: {type: json}}`, `{"x": { "a" : [1.50, "\u0041", null] }}`, `{"x":{"a":[1.50,"A",null]}}`},
		{`{x: {type: json}}`, `{"x":null}`, `{"x":null}`},
		{millis, `{"x":"2026-01-31 12:00:00 UTC"}`, `{"x":1769860800000}`},
		{millis, `{"x":"2026-01-31T13:00:00.5+01:00"}`, `{"x":1769860800500}`},
		{millis, `{"x":"1969-12-31"}`, `{"x":-86400000}`},
		{millis, `{"x":"2026-01-31T12:00:00.0001Z"}`, `finer than unit: ms`},
		{millis, `{"x":"01/02/2026"}`, `state its layout`},
		{`{x: {type: timestamp, unit: days, layout: "%d/%m/%Y"}}`, `{"x":"2/01/1970"}`, `{"x":1}`},
		{`{x: {type: timestamp, unit: ns}}`, `{"x":"9999-01-01"}`, `outside what int64 holds`},
	} {
		if got := outcome(compileFeatures(t, c[0]), c[1]); !strings.Contains(got, c[2]) || c[2][0] == '{' && got != c[2] {
			t.Errorf("%s with %s\ngot  %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestUnknownFieldsCanBeRefused(t *testing.T) {
	s := must(newConverter(must(schema.Parse([]byte("name: a\ninput: {unknown_fields: error}\nfeatures: {g: {features: {size: int64}}}")))))
	if got := outcome(s, `{"g":{"size":1,"sise":2}}`); !strings.Contains(got, `the field "sise"`) {
		t.Error(got)
	}
}

func TestDefaultsAreCheckedWithPositions(t *testing.T) {
	_, err := newConverter(parseFeatures(t, "\n  a: {dtype: int8, default: 300}\n  b: {dtype: bool, shape: [2], default: []}"))
	var problems schema.Problems
	if !errors.As(err, &problems) || len(problems) != 2 || problems[0].Line != 3 || problems[0].Column != 29 {
		t.Fatal(err)
	}
}

func TestFilesStayInsideTheirRoot(t *testing.T) {
	dir := t.TempDir()
	root := filepath.Join(dir, "root")
	var picture bytes.Buffer
	if err := errors.Join(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))), os.Mkdir(root, 0o777),
		os.WriteFile(filepath.Join(root, "a.png"), picture.Bytes(), 0o666), os.WriteFile(filepath.Join(root, "cut.png"), picture.Bytes()[:40], 0o666),
		os.WriteFile(filepath.Join(dir, "out.png"), picture.Bytes(), 0o666), os.Symlink("../out.png", filepath.Join(root, "link.png"))); err != nil {
		t.Fatal(err)
	}
	s := compileFeatures(t, "{x: {type: image, shape: [2, null, 1], root: "+root+"}}")
	for path, want := range map[string]string{
		"a.png": base64.StdEncoding.EncodeToString(picture.Bytes()), "../out.png": "leads outside", "link.png": "leads outside",
		filepath.Join(dir, "out.png"): "leads outside", "gs://bucket/a.png": "leads outside", "none.png": "no such file", "cut.png": "cut short",
	} {
		if got := outcome(s, `{"x":"`+path+`"}`); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if got := outcome(compileFeatures(t, "{x: {type: image, shape: [2, 3, 3], root: "+root+"}}"), `{"x":"a.png"}`); !strings.Contains(got, "got the shape [2, 3, 1]") {
		t.Error(got)
	}
}

func TestStructs(t *testing.T) {
	type Base struct{ ID int }
	s := compileFeatures(t, "{ID: int32, when: {type: timestamp, unit: s}, pixels: {dtype: uint8, shape: [null]}, score: {dtype: float32, optional: true}}")
	got := new(tfexample.Example)
	data := must(s.Append(nil, struct {
		Base
		When   time.Time `json:"when,omitempty"`
		Pixels []byte    `recordmill:"pixels" json:"other"`
		Score  *float64  `json:"score"`
	}{Base{7}, time.Unix(60, 0), []byte{1, 2}, nil}))
	want := new(tfexample.Example)
	tfexample.Set(want, "ID", 7)
	tfexample.Set(want, "when", 60)
	tfexample.Set(want, "pixels", 1, 2)
	if proto.Unmarshal(data, got) != nil || !proto.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	loop := map[string]any{}
	loop["ID"] = loop
	if _, err := s.Append(nil, loop); err == nil {
		t.Error("a value that holds itself was accepted")
	}
}

func TestExamplesThatDoNotFitAreRefused(t *testing.T) {
	d := must(newDecoder(parseFeatures(t, "{x: {dtype: int8, sequence_rank: 2}}")))
	for want, change := range map[string]func(*tfexample.Example){
		"do not add up":    func(e *tfexample.Example) { tfexample.Set(e, "x/ragged_row_lengths_0", 2, 2) },
		"the length -1":    func(e *tfexample.Example) { tfexample.Set(e, "x/ragged_row_lengths_0", -1, 4) },
		"lacks the key":    func(e *tfexample.Example) { delete(e.Features.Feature, "x/ragged_row_lengths_0") },
		"out of range":     func(e *tfexample.Example) { tfexample.Set(e, "x/ragged_flat_values", 1, 2, 300) },
		"want a list of":   func(e *tfexample.Example) { tfexample.Set(e, "x/ragged_flat_values", "a", "b", "c") },
		`for the key "up"`: func(e *tfexample.Example) { tfexample.Set(e, "up", 1) },
	} {
		e := new(tfexample.Example)
		tfexample.Set(e, "x/ragged_flat_values", 1, 2, 3)
		tfexample.Set(e, "x/ragged_row_lengths_0", 1, 2)
		change(e)
		if err := d.Check(must(proto.Marshal(e))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNoAllocationOnceWarm(t *testing.T) {
	c := must(newConverter(parseFeatures(t, `{id: int64, s: string, f: {dtype: float32, shape: [2]}, r: {dtype: int32, sequence_rank: 2},
  o: {dtype: bool, optional: true}, g: {sequence_rank: 1, features: {a: bytes, b: {dtype: float64, default: 0}, c: {type: class_label, names: [x]}}}}`)))
	record := []byte(`{"id":1,"s":"é\n","f":[0.5,1e3],"skip":[{"a":1}],"r":[[1,2],[]],"g":[{"a":{"b64":"aGk="},"c":"x"}]}`)
	var buffer []byte
	if allocations := testing.AllocsPerRun(10, func() { buffer = must(c.AppendJSON(buffer[:0], record)) }); allocations != 0 {
		t.Errorf("%v allocations a record", allocations)
	}
}
