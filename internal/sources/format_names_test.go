package sources_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/specs"
)

func TestASpecCanStateEveryFormatOfTheTable(t *testing.T) {
	var schema struct {
		Properties struct {
			Input struct {
				Properties struct{ Format struct{ Enum []string } }
			}
		}
	}
	if err := json.Unmarshal([]byte(specs.JSONSchema()), &schema); err != nil {
		t.Fatal(err)
	}
	if inSchema := schema.Properties.Input.Properties.Format.Enum; !slices.Equal(inSchema, sources.FormatNames()) {
		t.Errorf("the schema has %v, and the table %v", inSchema, sources.FormatNames())
	}
	for _, name := range sources.FormatNames() {
		if _, err := specs.Parse([]byte("name: a\nfeatures: {a: int64}\ninput: {format: " + name + "}")); err != nil {
			t.Error(err)
		}
	}
}
