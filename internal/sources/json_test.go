package sources_test

import (
	"strings"
	"testing"
)

const twoRecords = `{"a":1}` + "\n" + `{"a":2}`

func TestJSONForms(t *testing.T) {
	check(t, fileCase{file: "a.json", features: "a: int64", want: twoRecords}, []fileCase{
		{name: "array", content: `[{"a": 1, "s": "]}\\\""}, {"a": 2}]`},
		{name: "an array a line", content: "[{\"a\": 1}]\n[]\n[{\"a\": 2}]\n"},
		{name: "pretty objects", content: "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n"},
		{name: "objects that touch", content: `{"a":1}{"a":2}`},
		{name: "lines in a .json", content: twoRecords},
		{name: "pretty objects in a .jsonl", file: "a.jsonl", content: "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n"},
		{name: "an array with no extension", file: "data", content: ` [ {"a": 1}, {"a": 2}]`},
		{name: "blank lines and joined files", file: "a.jsonl", content: "\n{\"a\":1}\n \n" + mark + "{\"a\":2}\n\n"},
		{name: "a bad line costs one record", file: "a.jsonl", content: "{\"a\":1}\n{\"a\":\n{\"a\":2}\n", want: `{"a":1}` + "\na.jsonl:2: …invalid JSON…\n" + `{"a":2}`},
		{name: "two records on a line", input: "format: jsonl", content: `{"a":1} {"a":2}`, want: "a.json:1: invalid JSON…"},
		{name: "empty array", content: "[ ]\n", want: none},
		{name: "an element that is no object", content: "[\n7,\n{\"a\":2}]", want: "a.json:2: …\n" + `{"a":2}`},
		{name: "cut inside a record", content: "[{\"a\":1},\n{\"a\"", want: `{"a":1}` + "\nerror: a.json:2: …the file ends inside…"},
		{name: "cut between records", content: `[{"a":1}`, want: `{"a":1}` + "\nerror: a.json:1: …the file ends"},
		{name: "no comma", content: `[{"a":1} {"a":2}]`, want: `{"a":1}` + "\nerror: a.json:1: invalid JSON: want \",\"…"},
		{name: "a last comma", content: `[{"a":1},]`, want: `{"a":1}` + "\nerror: a.json:1: invalid JSON: want a value…"},
		{name: "minified", content: "[" + strings.Repeat(" ", 5000) + `{"a":"x"}]`, want: `a.json: offset 5001: feature "a"…`},
	})
}

func TestRecordsUnderKeys(t *testing.T) {
	const questions = `{"version": 2, "data": [
		{"paragraphs": [{"qas": [{"id": 1}, {"id": 2, "title": "own"}], "context": "c1"}, {"context": "c2", "qas": []}], "title": "t1"},
		{"title": "t2", "paragraphs": [{"context": "c3", "qas": [{"id": 3}]}]}
	], "source": "last"}`
	check(t, fileCase{file: "a.json", input: "records: data", features: "a: int64", want: twoRecords}, []fileCase{
		{name: "one key", content: `{"before": [{"a": 9}], "data": [{"a": 1}, {"a": 2}], "after": {"data": []}}`},
		{name: "a page a line", file: "a.jsonl", content: `{"data": [{"a": 1}]}` + "\n" + `{"data": [{"a": 2}]}`},
		{name: "pages in a list", content: `[{"data": [{"a": 1}]}, {"data": {"a": 2}}]`},
		{name: "compressed", file: "a.json.gz", content: gzipped(mark + `{"data": [{}, {"a": 2}], "a": 1}`)},
		{name: "through objects", input: "records: x/y", content: `{"x": {"y": [{"a": 1}, {"a": 2}]}}`},
		{name: "an outer field of another type is hidden", content: `{"a": "page one", "data": [{"a": 1}, {"a": 2}]}`},
		{
			name: "an outer list is hidden", features: "a: {dtype: int64, sequence_rank: 1}", content: `{"a": [9], "data": [{"a": [1]}, {}]}`,
			want: `{"a":[1]}` + "\n" + `{"a":[9]}`,
		},
		{
			name: "through lists", input: "records: data/paragraphs/qas", features: "id: int64, title: string, context: string, source: string", content: questions,
			want: `{"id":1,"title":"t1","context":"c1","source":"last"}` + "\n" + `{"id":2,"title":"own","context":"c1","source":"last"}` + "\n" +
				`{"id":3,"title":"t2","context":"c3","source":"last"}`,
		},
		{
			name: "a field does not leak to the next item", input: "records: data/rows", features: "a: {dtype: int64, optional: true}",
			content: `{"data": [{"a": 1, "rows": [{}]}, {"rows": [{}]}]}`, want: `{"a":1}` + "\n{}",
		},
		{name: "a record's own line", input: "records: data/rows", content: "{\"data\": [{\n\"rows\": [\n{\"a\": \"x\"}]}]}", want: `a.json:3: feature "a"…`},
		{name: "wrong key", content: `{"date": []}`, want: `error: a.json:1: the object lacks the key "data" of input.records…"date"…`},
		{name: "wrong inner key", input: "records: data/rows", content: `{"data": [{"row": []}]}`, want: `a.json:1: the object lacks the key "rows"…`},
		{name: "cut after the records", content: `{"data": [{"a": 1}]`, want: "error: a.json:1: …the file ends"},
	})
}

func TestCOCO(t *testing.T) {
	const (
		categories = `"categories": [{"id": 90, "name": "brush"}, {"id": 1, "name": "person"}]`
		images     = `"images": [{"id": 7, "file_name": "a"}, {"id": 3, "file_name": "b"}]`
		withBoxes  = `{"file_name":"a","annotations":[{"category":"brush","area":5},{"category":"person","area":6}]}`
		noBoxes    = `{"file_name":"b","annotations":[]}`
		boxes      = `"annotations": [{"image_id": 7, "category_id": 90, "area": 5}, {"image_id": 7, "category_id": 1, "area": 6}]`
	)
	document := func(members ...string) string { return "{" + strings.Join(members, ",\n") + "}" }
	features := "file_name: string, annotations: {sequence_rank: 1, features: {category: string, area: int64}}"
	check(t, fileCase{file: "a.json", input: "format: coco", features: features, want: withBoxes + "\n" + noBoxes}, []fileCase{
		{name: "usual order", content: document(`"info": {"year": 2026}`, images, boxes, categories)},
		{name: "annotations first", content: document(boxes, categories, images)},
		{name: "ids as text and floats", content: document(images, replace(boxes, ": 7,", `: "7",`, ": 90,", ": 90.0,"), categories)},
		{name: "no annotations", content: document(images), want: replace(noBoxes, `"b"`, `"a"`) + "\n" + noBoxes},
		{name: "unknown category", content: document(images, replace(boxes, "90", "2"), categories), want: "a.json:1: …category…\n" + noBoxes},
		{
			name: "annotation of no image", content: document(images, replace(boxes, `7, "category_id": 1`, `8, "category_id": 1`), categories),
			want: "{…}\n" + noBoxes + "\na.json:2: no image has the annotation's image_id, 8",
		},
		{name: "two images with one id", content: document(replace(images, "3", "7"), boxes, categories), want: withBoxes + "\na.json:1: an earlier image has the same id"},
		{name: "two categories with one id", content: document(images, replace(categories, "90", "1")), want: "error: a.json:2: a category needs an id of its own"},
		{name: "no images", content: document(boxes), want: `error: a.json: the file lacks COCO's "images"`},
		{name: "cut off", content: document(images, boxes)[:100], want: "error: a.json:2: …the file ends…"},
	})
}

func TestServingRequests(t *testing.T) {
	const both = `{"a":1,"b":"x"}` + "\n" + `{"a":2}`
	check(t, fileCase{file: "a.json", input: "format: serving", features: "a: int64, b: {dtype: string, optional: true}"}, []fileCase{
		{name: "instances", content: "{\n\"signature_name\": \"s\",\n\"instances\": [{\"a\": 1, \"b\": \"x\"}, {\"a\": 2}]\n}", want: both},
		{name: "columns", content: `{"inputs": {"a": [1, 2], "b": [{"b64": "eA=="}, null]}}`, want: both},
		{name: "a body a line", content: `{"instances": [{"a": 1, "b": "x"}]}` + "\n" + `{"inputs": {"a": [2]}}`, want: both},
		{name: "context", content: `{"context": {"b": "x"}, "examples": [{"a": 1}, {"a": 2}]}`, want: `{"a":1,"b":"x"}` + "\n" + `{"a":2,"b":"x"}`},
		{name: "plain instances", features: "a: int64", content: `{"instances": [1, 2]}`, want: twoRecords},
		{name: "unequal columns", content: `{"inputs": {"a": [1, 2], "b": ["x"]}}` + "\n" + `{"inputs": {"a": [2]}}`, want: "a.json:1: …\n" + `{"a":2}`},
		{name: "no request", content: `{"a": 1}`, want: `a.json:1: …"instances"…`},
	})
}
