package serving

import (
	"errors"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

func collect(body, onlyFeature string) (string, error) {
	var records []string
	err := Records([]byte(body), onlyFeature, func(record []byte) bool {
		records = append(records, string(record))
		return true
	})
	return strings.Join(records, " "), err
}

var sound = []struct{ body, onlyFeature, want string }{
	{` { "instances" : [ {"a": 1} , {"b":null}, {} ] } trailing`, "", `{"a": 1} {"b":null} {}`},
	{`{"instances":[1,[NaN],null,{"b64":"AA=="},{"x":2}]}`, "x", `{"x":1} {"x":[NaN]} {"x":null} {"x":{"b64":"AA=="}} {"x":2}`},
	{`{"instances":[{"b64":1},{"b64":"","a":1}]}`, "", `{"b64":1} {"b64":"","a":1}`},
	{`{"instances":[1],"instances":[2],"signature_name":"s","other":{"inputs":1}}`, `"`, `{"\"":1}`},
	{`{"inputs":{"a":[1,null],"b":[[2],{"c":3}],"a":5}}`, "x", `{"a":1,"b":[2]} {"a":null,"b":{"c":3}}`},
	{`{"\u0069nputs":{"\u0061":["\n"],"\u0062":["\t"],"a":[]}}`, "", `{"a":"\n","b":"\t"}`},
	{`{"inputs":[[1],[2]]}`, "x", `{"x":[1]} {"x":[2]}`},
	{`{"inputs":{"a":[],"b":[]}}`, "", ``},
	{`{"examples":[{"a":1,"a":2},{}]}`, "", `{"a":2} {}`},
	{`{"examples":[{"b":1,"\u0061":null},{}],"context":{"a":7,"c":8,"c":9}}`, "", `{"a":null,"c":9,"b":1} {"a":7,"c":9}`},
}

func TestRecords(t *testing.T) {
	for _, test := range sound {
		if got, err := collect(test.body, test.onlyFeature); got != test.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", test.body, got, err, test.want)
		}
	}
}

func TestRecordsStopsWhenAsked(t *testing.T) {
	for _, test := range sound {
		calls := 0
		err := Records([]byte(test.body), test.onlyFeature, func([]byte) bool { calls++; return false })
		if calls > 1 || err != nil {
			t.Errorf("%s: %d calls, %v", test.body, calls, err)
		}
	}
}

func TestBadBodyYieldsNothing(t *testing.T) {
	for _, test := range []struct{ body, onlyFeature, want string }{
		{" \n", "", "the body is empty"},
		{`[1]`, "", "the body: want an object, got [1]"},
		{`nope`, "", "offset 0"},
		{`{"instances":[{},{}`, "", "offset 19"},
		{`{"a":1}`, "", "exactly one of"},
		{`{"instances":[{}],"inputs":{"a":[1]}}`, "", "exactly one of"},
		{`{"examples":[{}],"inputs":{"a":[1]}}`, "", "exactly one of"},
		{`{"instances":[{}],"signature_name":1}`, "", "signature_name: want a string, got 1"},
		{`{"instances":[]}`, "x", "instances: want a list that is not empty"},
		{`{"instances":{"a":1}}`, "x", "instances: want a list"},
		{`{"instances":[{},{"b64":""}]}`, "", "instances[1]: want an object"},
		{`{"inputs":{}}`, "x", "inputs: want at least one column"},
		{`{"inputs":[1]}`, "", "inputs: want an object"},
		{`{"inputs":{"b64":""}}`, "x", `inputs["x"]: want a list`},
		{`{"inputs":{"a":[1],"b":2}}`, "", `inputs["b"]: want a list`},
		{`{"inputs":{"a":[1,2],"b":[3]}}`, "", `inputs["b"] has 1 row, but inputs["a"] has 2`},
		{`{"examples":[]}`, "", "examples: want a list that is not empty"},
		{`{"examples":[{},1]}`, "x", "examples[1]: want an object, got 1"},
		{`{"examples":[{}],"context":[]}`, "", "context: want an object"},
	} {
		if got, err := collect(test.body, test.onlyFeature); got != "" || err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %s, %v; want %s", test.body, got, err, test.want)
		}
	}
}

func TestSyntaxErrorKeepsItsType(t *testing.T) {
	_, err := collect("{\"instances\":[\"\xff\"]}", "x")
	if syntax, ok := errors.AsType[*jsonscan.SyntaxError](err); !ok || !syntax.Encoding || syntax.Offset != 15 {
		t.Errorf("got %v", err)
	}
}

func FuzzRecords(f *testing.F) {
	for _, test := range sound {
		f.Add([]byte(test.body), test.onlyFeature)
	}
	f.Fuzz(func(t *testing.T, body []byte, onlyFeature string) {
		yielded := false
		err := Records(body, onlyFeature, func(record []byte) bool {
			if err := new(jsonscan.Scanner).Check(record); err != nil || record[0] != '{' {
				t.Fatalf("%s is no object: %v", record, err)
			}
			yielded = true
			return true
		})
		if yielded && err != nil {
			t.Fatalf("records came before the error %v", err)
		}
	})
}
