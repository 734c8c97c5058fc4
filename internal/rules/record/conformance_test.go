package record

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
)

// reference.jsonl holds what the TFDS serializer gave, and rules.jsonl where Recordmill is stricter or more lenient.
func TestConformance(t *testing.T) {
	for _, file := range []string{"testdata/reference.jsonl", "testdata/rules.jsonl"} {
		data, err := os.ReadFile(file)
		if err != nil || len(data) == 0 {
			t.Fatal(file, err)
		}
		for line := range bytes.Lines(data) {
			var c struct {
				Name, Refused     string
				Features          json.RawMessage
				Records, Examples []string
			}
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			t.Run(c.Name, func(t *testing.T) {
				s := compileFeatures(t, string(c.Features))
				for i, record := range c.Records {
					got, err := s.AppendJSON(nil, []byte(record))
					var fault *Error
					switch {
					case c.Refused == "" && (err != nil || hex.EncodeToString(got) != c.Examples[i]):
						t.Errorf("%s\ngot  %x (%v)\nwant %s", record, got, err, c.Examples[i])
					case c.Refused == "":
					case !errors.As(err, &fault):
						t.Errorf("%s was not refused", record)
					case !strings.HasPrefix(fault.Feature, c.Refused):
						t.Errorf("%s: the error does not name %s: %v", record, c.Refused, err)
					}
				}
			})
		}
	}
}
