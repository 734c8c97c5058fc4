package specs

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

var update = flag.Bool("update", false, "write docs/keys.md anew")

const referenceHead = `# Keys

This page is generated from [the schema](../specs/spec.schema.json), by ` + "`go test ./specs -run Reference -update`" + `.
A source takes the keys of ` + "`input`" + `, and a lookup or a benchmark those that say how files are read.
A step takes the keys of its short form, and the window of ` + "`explode`" + ` those of ` + "`group`" + `.
`

// member keeps the order of an object's keys, which is why the schema is read as YAML.
func member(object *yaml.Node, path ...string) *yaml.Node {
	if len(path) == 0 {
		return object
	}
	for i := 0; object.Kind == yaml.MappingNode && i < len(object.Content); i += 2 {
		if object.Content[i].Value == path[0] {
			return member(object.Content[i+1], path[1:]...)
		}
	}
	return new(yaml.Node)
}

// listKeys passes over those that only refer to another.
func listKeys(page *strings.Builder, object *yaml.Node, indent string) {
	keys := member(object, "properties").Content
	for i := 0; i < len(keys); i += 2 {
		description, declaration := member(keys[i+1], "description").Value, keys[i+1]
		if description == "" {
			continue
		}
		var choices []string
		for _, choice := range member(declaration, "enum").Content {
			choices = append(choices, "`"+choice.Value+"`")
		}
		if choices != nil {
			description += " (" + strings.Join(choices, ", ") + ")"
		}
		fmt.Fprintf(page, "%s- `%s`: %s\n", indent, keys[i].Value, description)
		listKeys(page, declaration, indent+"  ")
	}
	if each := member(object, "additionalProperties"); each.Kind == yaml.MappingNode {
		listKeys(page, each, indent)
	}
	for _, form := range member(object, "anyOf").Content {
		listKeys(page, form, indent)
	}
}

func TestTheReferenceIsThatOfTheSchema(t *testing.T) {
	var document yaml.Node
	text, err := os.ReadFile("spec.schema.json")
	if err != nil || yaml.Unmarshal(text, &document) != nil {
		t.Fatal("cannot read the schema", err)
	}
	var page strings.Builder
	page.WriteString(referenceHead)
	for _, section := range [][]string{{"The spec"}, {"A feature", "definitions", "feature"}, {"A step", "definitions", "step"}} {
		fmt.Fprintf(&page, "\n## %s\n\n", section[0])
		listKeys(&page, member(document.Content[0], section[1:]...), "")
	}
	if *update {
		if err := os.WriteFile("../docs/keys.md", []byte(page.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile("../docs/keys.md"); string(got) != page.String() {
		t.Error("docs/keys.md is not that of the schema; run this test with -update")
	}
}
