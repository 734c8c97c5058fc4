package jsonstream

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

var seeds = []string{
	"", "[]", `[{"a":"]\"\\"},[1,[2]],"s",-1.5e3,null] {"b":{}} true`, `[1,]`, `[1 2]`, `{"a":[}`, `"open`, `]`,
	`{"t":1,"d":[{"q":[{},{"t":2}],"u":[3]},{"q":{"v":4}}],"w":5}`, `[{"d":{"q":[[{ }]]}}]`, `{"d":[{"r":1}]}`, `{"d":[{"q":[7]}],}`,
	`{"annotations":[{"image_id":1,"category_id":2}],"images":[{"id":1},{"id":2},3],"categories":[{"id":2,"name":"n"}]}`,
	`{"images":[{"id":"1","x":{"id":2}},{"id":2}],"annotations":[{"image_id":1},{"image_id":1}]}`,
}

func addSeeds(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
}

var options = feed.Options{MaxRecordSize: 1 << 20, TextChunkSize: 16, Wants: func(...string) bool { return true }}

func trickle(text string) io.Reader { return iotest.OneByteReader(strings.NewReader(text)) }

type collector struct {
	feed.Sink
	records []string
	// failed says that a record or the file was refused, or would be by whoever reads the record.
	failed bool
}

func (c *collector) JSON(_ feed.Place, text []byte) bool {
	c.records, c.failed = append(c.records, string(text)), c.failed || new(jsonscan.Scanner).Check(text) != nil
	return true
}

func (c *collector) Reject(feed.Place, []byte, error) bool {
	c.failed = true
	return true
}

func collect(r feed.Reader) *collector {
	c := new(collector)
	for w := feed.NewBudget(1, options.MaxRecordSize).NewWorkspace(); ; w.Release() {
		chunk, err := r.Next(w)
		if err == nil {
			_, err = chunk(c)
		}
		if err != nil {
			c.failed = c.failed || err != io.EOF
			return c
		}
	}
}

// documents returns the values in text, as the library finds them.
func documents(text string) (found []json.RawMessage, ok bool) {
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return found, err == io.EOF
		}
		found = append(found, value)
	}
}

// isComparable leaves out where the scanner differs from the library on purpose.
func isComparable(text string) bool {
	return len(text) < 5000 && strings.ToValidUTF8(text, "") == text && !strings.Contains(strings.ToLower(text), `\ud`) &&
		!strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity")
}

func FuzzValuesAgreeWithStandardLibrary(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		got := collect(Open(trickle(text), options))
		found, ok := documents(text)
		var want []string
		hasBareWord := false
		for _, value := range found {
			elements := []json.RawMessage{value}
			if hasBareWord = hasBareWord || !bytes.ContainsAny(value[:1], `[{"`); value[0] == '[' {
				elements = nil
				if err := json.Unmarshal(value, &elements); err != nil {
					t.Fatal(err)
				}
			}
			for _, element := range elements {
				want = append(want, string(element))
			}
		}
		switch {
		case !isComparable(text):
		case ok && got.failed && hasBareWord: // the library reads truefalse as two values
		case ok == got.failed, ok && !slices.Equal(got.records, want):
			t.Fatalf("got %q, failed: %t\nwant %q, failed: %t", got.records, got.failed, want, !ok)
		}
	})
}

func decode(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid([]byte(text)) && decoder.Decode(&value) == nil
	return value, ok
}

// recordsUnder is the plain way to find nested records, with the whole document in memory.
func recordsUnder(value any, path []string, outer map[string]any) (records []any, ok bool) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			inside, ok := recordsUnder(element, path, outer)
			if records = append(records, inside...); !ok {
				return nil, false
			}
		}
		return records, true
	case map[string]any:
		fields := maps.Clone(value)
		if len(path) > 0 {
			delete(fields, path[0])
		}
		merged := maps.Clone(outer)
		if maps.Copy(merged, fields); len(path) == 0 {
			return []any{merged}, true
		}
		return recordsUnder(value[path[0]], path[1:], merged)
	}
	return nil, false
}

func FuzzNestedAgreesWithAWalkInMemory(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		path := []string{"d", "q"}
		got := collect(OpenNested(trickle(text), trickle(text), path, options))
		if _, ok := documents(text); !ok && !got.failed && isComparable(text) {
			t.Fatalf("invalid JSON gave %q", got.records)
		}
		document, _ := decode(text)
		want, ok := recordsUnder(document, path, map[string]any{})
		// Of two equal keys at the top, the stream reads the records of both.
		if !ok || !isComparable(text) || strings.Count(text, "[") > maxLists || strings.Count(text, `"d"`) != 1 {
			return
		}
		var records []any
		for _, record := range got.records {
			value, _ := decode(record)
			records = append(records, value)
		}
		if got.failed || !reflect.DeepEqual(records, want) {
			t.Fatalf("got %q, failed: %t\nwant %v", got.records, got.failed, want)
		}
	})
}

func FuzzCOCOLosesNothingSilently(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := OpenCOCO(trickle(text), options)
		if err != nil {
			return
		}
		got := collect(r)
		if got.failed || !isComparable(text) || strings.TrimSpace(text) == "" || strings.Count(text, `"images"`) != 1 || strings.Count(text, `"annotations"`) != 1 {
			return
		}
		count := func(text, key string) int {
			value, ok := decode(text)
			if !ok {
				t.Fatalf("%q is not JSON", text)
			}
			list, _ := value.(map[string]any)[key].([]any)
			return len(list)
		}
		annotations := 0
		for _, record := range got.records {
			annotations += count(record, "annotations")
		}
		if len(got.records) != count(text, "images") || annotations != count(text, "annotations") {
			t.Fatalf("got %q", got.records)
		}
	})
}
