package specs

import _ "embed" // for the schema

//go:embed spec.schema.json
var jsonSchema string

// JSONSchema returns the JSON Schema of a spec's YAML, for editors. It knows
// the keys and their values; only the loader knows which go together.
func JSONSchema() string { return jsonSchema }
