package specs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

func TestAllProblemsComeAtOnceWithPositions(t *testing.T) {
	_, err := Parse([]byte(`name: Reviews
output: {num_shard: 2}
features:
  a: flaot32
  b: {dtype: int64, shape: [2], sequence_rank: 2}
  g:
    sequence_rank: 1
    features:
      c: {dtype: bool, optional: true}
  x/y: string
  x: {features: {y: string}}
`))
	want := []string{
		`spec:1:7: the name "Reviews"`, `spec:2:10: unknown key "num_shard"; did you mean "num_shards"?`, `spec:4:6: feature "a": unknown dtype "flaot32"; did you mean "float32"?`,
		`spec:5:48: feature "b": sequence_rank 2 is more`, `spec:9:34: feature "g/c": inside a sequence`, `spec:11:18: feature "x/y": it would share the key x/y`,
	}
	var problems Problems
	if !errors.As(err, &problems) || !slices.EqualFunc(problems, want, func(p Problem, start string) bool { return strings.HasPrefix(p.Error(), start) }) {
		t.Fatal(err)
	}
}

func TestWrongSpecs(t *testing.T) {
	bomb := "features: {a0: &a0 {features: {x: bool}}"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf(", a%d: &a%d {features: {l: *a%d, r: *a%d}}", i, i, i-1, i-1)
	}
	const one = "features: {a: bool}\n"
	const lookup = "input: {lookups: {t: {paths: t.csv, by: id}}}\n"
	for text, want := range map[string]string{
		"features:\n\ta: bool":                                                                       "spaces, not tabs",
		"features:\n  a:\u00a0bool\n  b: bool":                                                       "no-break space",
		bomb + "}":                                                                                   "aliases that nest",
		"features: &f {a: {features: *f}}":                                                           "aliases that nest",
		"features: {a: bool, a: bool}":                                                               "given twice",
		"features: {a: [bool]":                                                                       "spec:",
		"features: {a: {dtype: bool, shape: [1000000, 1000000]}}":                                    "more than a record",
		"features: {a: {dtype: bool, sequence_rank: 33}}":                                            "from 0 to 32",
		"features: {a: {dtype: string, encoding: zlib}}":                                             "only for numbers",
		"features: {a: {dtype: string, clip: true}}":                                                 "only for type bbox",
		"features: {a: {type: class_label}}":                                                         "needs names",
		"features: {a: {type: class_label, names: [x, x]}}":                                          "given twice",
		"features: {a: {type: timestamp}}":                                                           "needs a unit",
		"features: {a: {dtype: bool, default: null}}":                                                "optional: true",
		"features: {a: {dtype: bool, sequence_rank: 2}, a/ragged_flat_values: bool}":                 "would share",
		"features: {a: {dtype: bool, sequence_rank: 3}}\noutput: {record: sequence_example}":         "up to 2",
		one + "output: {index: true, compression: gzip}":                                             "cannot go with compression",
		"features: {a: {dtype: bool, from: null}}":                                                   `write "null" for the word`,
		one + "output: {dir: ~}":                                                                     "leave the key out",
		one + "output: {shard_size: big}":                                                            "want a size",
		one + "input: {paths: a, splits: {b: c}}":                                                    "not both",
		one + "input: {splits: {../up: c}}":                                                          "split name",
		one + "input: {paths: 'ftp://host/a'}":                                                       "unknown scheme",
		one + "input: {paths: '${DAY}/a'}":                                                           "--var DAY=value",
		one + "input: {paths: a, partition: {weights: {a: -1, b: 2}}}":                               "0 or more",
		"features: {a: {type: bbox, shape: [], sequence_rank: 1}}":                                   "shape",
		"features: {a: {features: {b: {type: audio, shape: [1], sequence_rank: 9}}}}":                "shape",
		"features: {a: bool, b: bool}\ngroup: {by: a, into: a}":                                      "give into another name",
		lookup + "features: {a: {type: audio, from: [t, path]}}":                                     "a table is held in memory",
		lookup + "features: {a: {type: bbox, from: [t, box]}, i: {type: image, orientation: apply}}": "come from its own fields",
		one + "---\nname: other":                                                                     "one YAML document",
	} {
		if _, err := Parse([]byte("name: a\n" + text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\ngot %v, want %s", text, err, want)
		}
	}
}

func TestAnchorsOddNamesAndSavedForms(t *testing.T) {
	const text = "name: a\nfeatures:\n  dtype: &n {dtype: int8, optional: true}\n  features: {<<: *n, dtype: bool}\n  on: *n\n  1: string\n  é: bool\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, data := range []string{text, "\ufeff" + text, string(wide), strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
		spec, err := Parse([]byte(data))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, leaf := range spec.Leaves() {
			got = append(got, fmt.Sprint(leaf.Key, " ", leaf.DType, " ", leaf.Optional))
		}
		if want := []string{"dtype int8 true", "features bool true", "on int8 true", "1 string false", "é bool false"}; !slices.Equal(got, want) {
			t.Errorf("%q gives %v", data, got)
		}
	}
	if _, err := Parse([]byte(strings.Replace(text, "é", "\xe9", 1))); err == nil || !strings.Contains(err.Error(), "UTF-8") {
		t.Errorf("Latin-1 gives %v", err)
	}
}

func TestPathsAreRelativeToTheSpec(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "s.yaml")
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "names.txt"), []byte("cat\r\n\r\ndog"), 0o666),
		os.WriteFile(path, []byte("name: a\noutput: {dir: 'to/${DAY}'}\nfeatures: {l: {type: class_label, names_file: names.txt}}"), 0o666)); err != nil {
		t.Fatal(err)
	}
	spec, err := Load(t.Context(), path, map[string]string{"DAY": "31"})
	if err != nil || spec.Output.Dir != filepath.Join(dir, "to/31") || !slices.Equal(spec.Features[0].Names, []string{"cat", "dog"}) {
		t.Fatal(spec, err)
	}
}

func FuzzStoredSpecsReadBack(f *testing.F) {
	f.Add(`{"<<": {dtype: string, default: "a\n\"b", from: [x, "1"]}, l: {type: class_label, names: {1: "no", x: "3"}}, f: {dtype: float32, default: .nan}}`)
	f.Add(`{g: {sequence_rank: 1, default: [], features: {j: {type: json, default: {a: [null]}}, b: {type: bbox, layout: xywh, size: [w, h], clip: true}}}}`)
	f.Fuzz(func(t *testing.T, features string) {
		spec, err := Parse([]byte("name: a\nfeatures: " + features))
		if err != nil || strings.Contains(features, "names_file") {
			return
		}
		stored, _ := spec.MarshalFeatures()
		again, err := Parse(stored)
		if err != nil {
			t.Fatalf("%s\n%v", stored, err)
		}
		if !slices.EqualFunc(spec.Leaves(), again.Leaves(), func(a, b Leaf) bool {
			return a.Key == b.Key && a.DType == b.DType && slices.Equal(a.Shape, b.Shape) && slices.Equal(a.Feature.Names, b.Feature.Names)
		}) {
			t.Fatalf("%s reads back differently", stored)
		}
	})
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	var document map[string]any
	compiler := jsonschema.NewCompiler()
	if err := json.Unmarshal([]byte(JSONSchema()), &document); err != nil || compiler.AddResource("spec.json", document) != nil {
		t.Fatal(err)
	}
	at := func(path string) map[string]any {
		node := document
		for key := range strings.FieldsSeq(path) {
			node = node[key].(map[string]any)
		}
		return node
	}
	// For a word that is near no other, the loader lists all that it knows.
	listed := regexp.MustCompile(`want one of (.*)`)
	for text, path := range map[string]string{
		"?: 1": "properties", "input: {?: 1}": "properties input properties", "output: {?: 1}": "properties output properties",
		"input: {partition: {?: 1}}": "properties input properties partition properties", "features: {a: {?: 1}}": "definitions feature properties",
		"features: {a: {dtype: ?}}": "definitions feature properties dtype", "features: {a: {type: ?}}": "definitions feature properties type",
		"input: {format: ?}":       "properties input properties format",
		"output: {compression: ?}": "properties output properties compression", "features: {a: {type: timestamp, unit: ?}}": "definitions feature properties unit",
		"output: {record: ?}": "properties output properties record", "input: {unknown_fields: ?}": "properties input properties unknown_fields",
		"input: {quote: ?}": "properties input properties quote", "features: {a: {encoding: ?}}": "definitions feature properties encoding",
		"features: {a: {parse: ?}}": "definitions feature properties parse",
	} {
		_, err := Parse([]byte(strings.Replace(text, "?", "qqqqqq", 1)))
		got, want := strings.Split(listed.FindStringSubmatch(err.Error())[1], ", "), slices.Collect(maps.Keys(at(path)))
		for _, key := range []string{"enum", "examples"} {
			if words, ok := at(path)[key].([]any); ok {
				want = strings.Fields(strings.Trim(fmt.Sprint(words), "[]"))
			}
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: the loader knows %v, and the schema %v", path, got, want)
		}
	}
	schema := compiler.MustCompile("spec.json")
	validate := func(text []byte) error {
		var value any
		if err := yaml.Unmarshal(text, &value); err != nil {
			return err
		}
		return schema.Validate(withTextKeys(value))
	}
	ready, _ := filepath.Glob("*.yaml")
	for _, path := range append(ready, "reviews.yaml") {
		text, err := os.ReadFile(path)
		if err = errors.Join(err, validate(text)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	const named, whole = "name: a\nfeatures: ", "name: a\nfeatures: {a: bool}\n"
	right := []string{
		named + "{a: {dtype: bool, shape: [None]}}", named + "{a: {type: class_label, names: [null, 1]}}", named + "{a: {type: bbox, size: [0, 1]}}",
		whole + "description:", whole + `input: {delimiter: '\t', null_values: null}`,
	}
	for _, word := range at("definitions features additionalProperties")["anyOf"].([]any)[0].(map[string]any)["enum"].([]any) {
		right = append(right, fmt.Sprintf("%s{a: %s}", named, word))
	}
	for _, name := range []string{"utf-8", "utf-16le", "utf-16be", "windows-1252", "latin2", "shift_jis", "gbk"} {
		right = append(right, whole+"input: {encoding: "+name+"}", whole+"input: {encoding: "+strings.ToUpper(name)+"}")
	}
	for _, text := range right {
		if _, err := Parse([]byte(text)); errors.Join(err, validate([]byte(text))) != nil {
			t.Errorf("%q must be taken by both: %v, %v", text, err, validate([]byte(text)))
		}
	}
	for _, text := range []string{
		"name: a", "name: A\nfeatures: {a: bool}", "name: null\nfeatures: {a: bool}", named + "{a: int}", named + "{a: timestamp}",
		named + "{a: {dtype: bool, shape: 2}}", named + "{a: {dtype: bool, from: []}}", named + "{a: {type: class_label, num_classes: 3000000000}}",
		whole + "output: {dir: null}", whole + "input: {splits: {all: a}}", whole + `input: {delimiter: "a\nb"}`, whole + "input: {ready_marker: a/b}",
		whole + "input: {partition: {weights: {}}}", whole + "input: {partition: {weights: {a-b: 1}}}",
		whole + "input: {encoding: 8}",
	} {
		if _, err := Parse([]byte(text)); err == nil || validate([]byte(text)) == nil {
			t.Errorf("%q must be refused by both", text)
		}
	}
}

// withTextKeys gives mappings the keys that an editor sees.
func withTextKeys(value any) any {
	object := map[string]any{}
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			object[key] = withTextKeys(member)
		}
	case map[any]any:
		for key, member := range v {
			object[fmt.Sprint(key)] = withTextKeys(member)
		}
	default:
		return value
	}
	return object
}
