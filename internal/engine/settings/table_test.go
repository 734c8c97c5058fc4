package settings

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/specs"
)

type schemaNode struct {
	Ref                  string `json:"$ref"`
	Properties           map[string]*schemaNode
	AdditionalProperties json.RawMessage
	AnyOf, AllOf         []*schemaNode
	Definitions          map[string]*schemaNode
}

// keys returns the path of every key that holds a value, with "*" for a name of the user's.
func (s *schemaNode) keys(t *testing.T, root *schemaNode, prefix string) (keys []string) {
	if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok {
		if name == "features" && prefix != "features." {
			return nil // a group's features are like any others
		}
		return root.Definitions[name].keys(t, root, prefix)
	}
	for _, option := range slices.Concat(s.AnyOf, s.AllOf) {
		keys = append(keys, option.keys(t, root, prefix)...)
	}
	if named := new(schemaNode); json.Unmarshal(s.AdditionalProperties, named) == nil {
		keys = append(keys, named.keys(t, root, prefix+"*.")...)
	}
	for name, property := range s.Properties {
		inner := property.keys(t, root, prefix+name+".")
		if inner == nil {
			inner = []string{prefix + name}
		}
		keys = append(keys, inner...)
	}
	return keys
}

func TestTheTableHasEveryKeyOfTheSpecAndNoOther(t *testing.T) {
	root := new(schemaNode)
	if err := json.Unmarshal([]byte(specs.JSONSchema()), root); err != nil {
		t.Fatal(err)
	}
	inSpec := root.keys(t, root, "")
	for _, key := range inSpec {
		if !slices.ContainsFunc(Table, func(s Setting) bool {
			return s.Key == key || (s.name != "" || s.value != nil || s.Key == "features.*.resize") && strings.HasPrefix(key, s.Key+".")
		}) {
			t.Errorf("the key %s needs a row in the table, which says what changing it does to a dataset", key)
		}
	}
	for _, s := range Table {
		if s.Key != "" && !slices.ContainsFunc(inSpec, func(key string) bool { return strings.HasPrefix(key+".", s.Key+".") }) {
			t.Errorf("the table has %s, and the spec has no such key", s.Key)
		}
	}
}
