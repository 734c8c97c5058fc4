package settings

import (
	"encoding/json"
	"maps"
	"slices"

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
	return Hash(compact(own))[:16]
}

// unstoredDefault returns a default that spec.yaml does not show.
func unstoredDefault(f *schema.Feature) any {
	if stored := (&schema.Spec{Features: []schema.Feature{*f}}).Stored().Features; f.Default != "" && stored != nil && stored[0].Default == "" {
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
		l.Input = schema.Input{}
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
