package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
)

const unstoredName = "the unstored feature "

// compact returns a struct without its fields that are not set, so that one which a later version adds changes no fingerprint.
func compact(value any) any {
	var plain any
	_ = json.Unmarshal([]byte(asJSON(value)), &plain) // it has just been written
	return withoutZeros(plain)
}

func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool {
			return slices.Contains([]string{"null", "false", "0", `""`, "{}"}, asJSON(withoutZeros(field)))
		})
	case []any:
		for _, element := range value {
			withoutZeros(element)
		}
	}
	return value
}

// choices are the fields that only settle what would else be refused, so that an append may add them.
var choices = []string{"Narrow", "Epoch", "ConstantIsZero", "SpecialAsToken", "Within", "Date", "Check"}

// edit calls change for each field of a compact value, at any depth.
func edit(value any, change func(fields map[string]any, name string)) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			edit(field, change)
			change(value, name)
		}
	case []any:
		for _, element := range value {
			edit(element, change)
		}
	}
	return value
}

// without takes some fields out of a compact value.
func without(value any, names ...string) any {
	return withoutZeros(edit(value, func(fields map[string]any, name string) {
		if slices.Contains(names, name) {
			delete(fields, name)
		}
	}))
}

// stepPrefix begins the name of each lasting setting of a step in the list.
const stepPrefix = "step "

// choicesPrefix stands before that in the name of what an append may change.
const choicesPrefix = "choices of "

// eachStep visits two settings for each step in the list: what must stay, and what an append may change.
func (v Values) eachStep(visit func(name string, value any)) {
	for i, step := range v.Steps {
		name := fmt.Sprintf("%s%d (%s)", stepPrefix, i+1, step.Kind)
		// A tokenizer, a benchmark and a function go by their content, and a folder may move with the spec.
		lasting := asJSON(without(compact(step.Settings), append([]string{"Path", "Root", "Benchmarks", "Function", "PythonTimeout"}, choices...)...))
		if len(lasting) > 200 {
			lasting = Hash(lasting)[:16]
		}
		visit(name, json.RawMessage(asJSONText(lasting)))
		whole := v.withPortablePaths(step.Settings)
		if asJSON(whole) != asJSON(without(compact(whole), append([]string{"Root"}, choices...)...)) {
			visit(choicesPrefix+name, Hash(whole)[:16])
		}
	}
}

// withPortablePaths returns some settings in compact form, without what changes when the spec's folder moves.
func (v Values) withPortablePaths(settings any) any {
	return edit(without(compact(settings), "Path"), func(fields map[string]any, name string) {
		if root, ok := fields[name].(string); ok && name == "Root" {
			fields[name] = PathName(v.Dir, root)
		}
	})
}

// asJSONText leaves JSON as it is, and quotes a hash.
func asJSONText(text string) string {
	if strings.ContainsAny(text[:1], "{[") {
		return text
	}
	return strconv.Quote(text)
}

func ruleTexts(rules []schema.Rule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, rule.Name+": "+rule.Text)
	}
	return texts
}

func unstored(f *schema.Feature) any {
	if !f.Unstored {
		return nil
	}
	own := *f
	own.Root, own.Tokenizer.Path = "", "" // they have settings of their own, and may move with the spec
	return Hash(without(compact(own), choices...))[:16]
}

// unstoredDefault returns a default that spec.yaml does not show.
func unstoredDefault(f *schema.Feature) any {
	if stored := schema.AsStored([]schema.Feature{*f}); f.Default != "" && stored != nil && stored[0].Default == "" {
		return f.Default
	}
	return ""
}

func unstoredFrom(f *schema.Feature) any {
	if f.Type != schema.Tokens {
		return nil
	}
	return f.From
}

func (v Values) joins() any {
	var joins []string
	for _, l := range v.Input.Lookups {
		l.Input, l.Changes = schema.Input{}, ""
		joins = append(joins, asJSON(compact(l)))
	}
	return joins
}

func (v Values) tableFormats() any {
	var formats []any
	for _, l := range v.Input.Lookups {
		l.Input.Splits = nil
		formats = append(formats, compact(l.Input))
	}
	return formats
}
