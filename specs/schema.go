package specs

import (
	_ "embed" // for the schema
	"encoding/json"
	"sync"
)

//go:embed spec.schema.json
var schema string

// JSONSchema returns the JSON Schema of a spec's YAML, for editors. It knows
// the keys and their values; only the loader knows which go together.
func JSONSchema() string { return schema }

// formatNames takes the input formats from the schema, since their table is in a package that imports this one.
var formatNames = sync.OnceValue(func() []string {
	var root struct {
		Properties struct {
			Input struct {
				Properties struct{ Format struct{ Enum []string } }
			}
		}
	}
	if err := json.Unmarshal([]byte(schema), &root); err != nil {
		panic(err)
	}
	return root.Properties.Input.Properties.Format.Enum
})
