package steps

import (
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/schema"
)

func compile(text string) (*Program, error) {
	spec, err := schema.Parse([]byte("name: a\n" + text))
	if err != nil {
		return nil, err
	}
	return Compile(spec)
}

func open(t *testing.T, text string) *Single {
	program, err := compile(text)
	if err != nil {
		t.Fatal(err)
	}
	single, err := program.OpenSingle(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return single
}

// The hash is part of the format: this spells out its documented input.
func TestPartitionHash(t *testing.T) {
	want := xxhash.Sum64String("\x02\x00\x00\x00\x00\x00\x00\x0012" + "\x01\x00\x00\x00\x00\x00\x00\x00b")
	for _, features := range []string{"{id: int32, k: string}", "{k: string}", "{n: {dtype: uint64, from: id}}"} {
		s := open(t, "input: {partition: {by: [id, k], weights: {a: 1}}}\nfeatures: "+features)
		for _, record := range []string{`{"id":12,"k":"b"}`, `{"k":"b","id":"12","other":1}`, `{"id":12.0,"k":"b"}`} {
			if _, err := s.Take(&Given{Text: []byte(record)}); err != nil || s.hashes[0] != want {
				t.Errorf("%s with %s hashes to %x, want %x: %v", features, record, s.hashes, want, err)
			}
		}
	}
}

func TestWhatBecomesOfARecord(t *testing.T) {
	for _, test := range [][3]string{
		{`{x: {dtype: int32, sequence_rank: 2, max_length: 2, truncate: start}}`, `{"x": [[1], [2, 3], []]}`, `{"x":[[2,3],[]]}`},
		{`{x: {dtype: int32, sequence_rank: 1, max_length: 1, truncate: error}}`, `{"x": [1, 2]}`, `feature "x": want at most 1 value, got 2`},
		{`{x: {dtype: float32, shape: [null, 2], sequence_rank: 1, max_length: 2, pad: 9}}`, `{"x": [[1, 2]]}`, `{"x":[[1.0,2.0],[9.0,9.0]],"x_mask":[1,0]}`},
		{`{x: {dtype: int8, shape: [null, null], sequence_rank: 1, encoding: bytes, max_length: 1, truncate: start}}`, `{"x": [[1, 2], [3]]}`, `{"x":[[3]]}`},
		{`{g: {sequence_rank: 1, max_length: 2, pad: 0, features: {n: int8, s: string, hidden: {dtype: bool, store: false}}}}`,
			`{"g": [{"n": 5, "s": "a", "hidden": true}]}`, `{"g/n":[5,0],"g/s":["a",""],"g_mask":[1,0]}`},
		{`{x: {dtype: string, sequence_rank: 1, max_length: 1, pad: "", optional: true}}`, `{}`, `{"x":null,"x_mask":null}`},
		{`{x: {dtype: string, sequence_rank: 1, separator: ", "}}`, `{"x": "a, , b"}`, `{"x":["a","","b"]}`},
		{`{x: {dtype: int8, sequence_rank: 2, separator: "|"}}`, `{"x": ["1|2", "", [3]]}`, `{"x":[[1,2],[],[3]]}`},
		{`{x: {dtype: int8, sequence_rank: 1, separator: "|"}}`, `{"x": "1|b"}`, `feature "x"[1]: want int8`},
		{`{n: int64, x: {dtype: uint8, value: n * 2}}`, `{"n": 200}`, `feature "x": out of range for uint8: 400`},
		{`{n: {dtype: int64, optional: true}, x: {dtype: int8, value: n + 1, default: -1}}`, `{}`, `{"n":null,"x":-1}`},
		{`{x: {type: class_label, names: [low, high], value: 'y > 1 ? "high" : "low"'}, y: {dtype: int8, value: n + 1, store: false}, n: int8}`, `{"n": 1}`, `{"x":"high","n":1}`},
		{`{x: {type: class_label, names: [a, other], unknown: other}}`, `{"x": "b"}`, `{"x":"other"}`},
		{`{all: {sequence_rank: 1, store: false, features: {n: int8}}, big: {sequence_rank: 1, value: 'all.filter(o, o.n > 1)', features: {n: int8}}}`, `{"all": [{"n": 1}, {"n": 2}]}`, `{"big/n":[2]}`},
		{"{n: int8, x: {dtype: int8, value: 1 / n}, y: int8}\nkeep: {first: n != 0, second: x > 5}", `{"n": 0, "y": "bad"}`, `dropped by first`},
		{"{n: int8, x: {dtype: int8, value: 1 / n}, y: int8}\nkeep: {second: x > 5}", `{"n": 0, "y": 1}`, `feature "x": division by zero`},
		{"{n: int8, y: int8}\nkeep: {first: n > 0, second: y > 5}", `{"n": 1, "y": "bad"}`, `feature "y": want int8`},
		{"{n: int8}\ninput: {partition: {rules: {test: n > 1}}}", `{"n": 1}`, `no rule of input.partition holds`},
		{"{s: string}\ninput: {partition: {from: s}}", `{"s": "../x"}`, `a split's name is`},
	} {
		verdict, err := open(t, "features: "+test[0]).Take(&Given{Text: []byte(test[1])})
		got := "dropped by " + verdict.Dropped
		if err != nil {
			got = err.Error()
		} else if verdict.Batch != nil {
			got = string(verdict.Batch.AppendJSON(nil, 0))
		}
		if !strings.Contains(got, test[2]) {
			t.Errorf("%s on %s:\n got %s\nwant %s", test[0], test[1], got, test[2])
		}
	}
}

func TestWrongSteps(t *testing.T) {
	for text, want := range map[string]string{
		"features: {x: {dtype: int8, max_length: 2}}":                                                      "max_length is only for a sequence",
		"features: {x: {dtype: int8, sequence_rank: 1, pad: 0}}":                                           "need a max_length",
		"features: {x: {dtype: int8, sequence_rank: 1, max_length: 2, pad: 999}}":                          "pad does not fit",
		"features: {x: {dtype: int8, sequence_rank: 2, max_length: 2, pad: 0}}":                            "every dimension inside the sequence needs a length",
		"features: {x: {dtype: int8, sequence_rank: 1, max_length: 2, pad: 0}, x_mask: int8}":              "would share the key x_mask",
		"features: {x: {dtype: int8, store: false}}":                                                       "at least one feature must be stored",
		"features: {x: {dtype: float32, value: pow(2, 3)}}":                                                "put the expression in single quotes",
		"features:\n  x:\n    value: a ? 1 : 2":                                                            "put an expression in single quotes",
		"features: {x: {dtype: int8, scale: z_score}}":                                                     "scale is only for floats",
		"features: {x: {type: class_label, names: [a], unknown: b}}":                                       "unknown must be one of the names",
		"features: {x: int8}\ndedup: {by: y}":                                                              `there is no feature "y"`,
		"features: {x: int8, y: {dtype: int8, optional: true}}\ngroup: {by: x}":                            "a gap cannot be stored",
		"features: {x: int8, y: int8}\ngroup: {by: x}\ninput: {partition: {weights: {a: 1}, stratify: y}}": "cannot go with group",
		"features: {x: int8}\npack: {length: 8}":                                                           "pack needs every stored feature to be a sequence",
		"features: {x: int8}\noutput: {supervised_keys: [x, y]}":                                           `no stored feature is named "y"`,
		"features: {x: int8}\ninput: {lookups: {t: {paths: t.csv, by: x}}}":                                "no feature reads the lookup",
	} {
		if _, err := compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}
