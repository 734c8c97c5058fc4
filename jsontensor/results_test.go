package jsontensor

import (
	"errors"
	"math"
	"reflect"
	"testing"
)

func TestClassifyResponse(t *testing.T) {
	results := [][]Class{{{"rye", 0.75}, {"", 1}}, nil, {{"\xff", 0}}}
	body, err := AppendClassifyResponse(nil, results)
	if want := `{"results":[[["rye",0.75],["",1.0]],[],[["` + "\xff" + `",0.0]]]}`; string(body) != want || err != nil {
		t.Errorf("got %s, %v", body, err)
	}
	if got, err := ParseClassifyResponse(body); !reflect.DeepEqual(got, results) || err != nil {
		t.Errorf("read back %v, %v", got, err)
	}
	_, err = AppendClassifyResponse(nil, nil)
	wantError(t, "nil", err, "there are no results")
}

func TestRegressResponse(t *testing.T) {
	results := []float32{0.2, 9e6, float32(math.Inf(-1))}
	body, err := AppendRegressResponse(nil, results)
	if want := `{"results":[0.2,9e+06,-Infinity]}`; string(body) != want || err != nil {
		t.Errorf("got %s, %v", body, err)
	}
	if got, err := ParseRegressResponse(body); !reflect.DeepEqual(got, results) || err != nil {
		t.Errorf("read back %v, %v", got, err)
	}
	_, err = AppendRegressResponse(nil, nil)
	wantError(t, "nil", err, "there are no results")
}

func TestBadResponses(t *testing.T) {
	for body, want := range map[string]string{
		`{}`:                           `no "results"`,
		`{"error": 1}`:                 "error: want a string",
		`{"results": []}`:              "results: want a list that is not empty",
		`{"results": [[], 1]}`:         "results[1]: want a list of classes, got 1",
		`{"results": [["a", 1]]}`:      `a label and a score, got "a"`,
		`{"results": [[[]]]}`:          "a label and a score",
		`{"results": [[["a"]]]}`:       "a label and a score",
		`{"results": [[[1, 1]]]}`:      "a label and a score",
		`{"results": [[["a", "1"]]]}`:  "a label and a score",
		`{"results": [[["a", 1, 2]]]}`: "a label and a score",
	} {
		_, err := ParseClassifyResponse([]byte(body))
		wantError(t, body, err, want)
	}
	_, err := ParseRegressResponse([]byte(`{"results": [1, "2"]}`))
	wantError(t, "regress", err, `results[1]: want a number, got "2"`)
	for body, want := range map[string]string{
		`{}`:                   `exactly one of "predictions" and "outputs"`,
		`{"predictions": 1}`:   "predictions: want a list",
		`{"outputs": {"a":1}}`: `outputs["a"]: want true or false`,
	} {
		_, err := ParsePredictResponse([]byte(body), dtypesOf("a:bool"))
		wantError(t, body, err, want)
	}
}

func TestResponseMayHaveNoRows(t *testing.T) {
	r, err := ParsePredictResponse([]byte(`{"predictions": []}`), dtypesOf("a:bool b:int8"))
	if err != nil || describe(r.Form, r.Outputs) != "rows a[0]=[] b[0]=[]" {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestFailureResponse(t *testing.T) {
	if got := AppendError([]byte(">"), nil); string(got) != ">" {
		t.Errorf("success wrote %s", got)
	}
	const message = "no \"model\"\n"
	body := AppendError(nil, errors.New(message))
	if string(body) != `{"error":"no \"model\"\n"}` {
		t.Errorf("got %s", body)
	}
	_, ofPredict := ParsePredictResponse(body, nil)
	_, ofClassify := ParseClassifyResponse(body)
	_, ofRegress := ParseRegressResponse(body)
	for _, err := range []error{ofPredict, ofClassify, ofRegress} {
		if failure, ok := errors.AsType[*ServerError](err); !ok || failure.Message != message || err.Error() != `no "model"\n` {
			t.Errorf("got %#v", err)
		}
		if relayed := AppendError(nil, err); string(relayed) != string(body) {
			t.Errorf("relayed as %s", relayed)
		}
	}
}
