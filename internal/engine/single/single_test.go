package single

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/features"
)

func open(t *testing.T, text string) *Single {
	t.Helper()
	spec, err := operators.Loader(nil).Parse([]byte("name: a\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	program, err := Check(spec, Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(t.Context(), program, "")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// The hash is part of the format: this spells out its documented input. The split shows its first 32 bits.
func TestPartitionHash(t *testing.T) {
	hash := xxhash.Sum64String("\x02\x00\x00\x00\x00\x00\x00\x0012" + "\x01\x00\x00\x00\x00\x00\x00\x00b")
	weights := fmt.Sprintf("{a_below: %d, b_equal: 1, c_above: %d}", hash>>32, 1<<32-1-hash>>32)
	for _, listed := range []string{"{id: int32, k: string}", "{k: string}", "{n: {dtype: uint64, from: id}}"} {
		s := open(t, "input: {partition: {by: [id, k], weights: "+weights+"}}\nfeatures: "+listed)
		for _, record := range []string{`{"id":12,"k":"b"}`, `{"k":"b","id":"12","other":1}`, `{"id":12.0,"k":"b"}`} {
			if verdict, err := s.Take(&features.Given{Text: []byte(record)}); err != nil || verdict.Split != "b_equal" {
				t.Errorf("%s with %s goes to %q: %v", listed, record, verdict.Split, err)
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
		s := open(t, "features: "+test[0])
		verdict, err := s.Take(&features.Given{Text: []byte(test[1])})
		got := "dropped by " + verdict.Dropped
		if err != nil {
			got = err.Error()
		} else if verdict.Records != nil {
			got = string(verdict.Records.View(&s.view, s.columns).AppendJSON(nil, 0))
		}
		if !strings.Contains(got, test[2]) {
			t.Errorf("%s on %s:\n got %s\nwant %s", test[0], test[1], got, test[2])
		}
	}
}
