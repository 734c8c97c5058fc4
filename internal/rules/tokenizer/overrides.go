package tokenizer

import (
	"encoding/json"
	"maps"
	"slices"
)

// plainClasses take a tokenizer.json as it is. Any other class of transformers lets its configuration set these.
var (
	plainClasses = []string{"PreTrained", "TokenizersBackend"}
	overrides    = []struct{ setting, part, partType, key string }{
		{"do_lower_case", "normalizer", "BertNormalizer", "lowercase"},
		{"strip_accents", "normalizer", "BertNormalizer", "strip_accents"},
		{"tokenize_chinese_chars", "normalizer", "BertNormalizer", "handle_chinese_chars"},
		{"add_prefix_space", "pre_tokenizer", "ByteLevel", "add_prefix_space"},
	}
)

// classSettings hold unless the configuration states others.
var classSettings = map[string]map[string]any{
	"Bert":    {"do_lower_case": true},
	"GPT2":    {"add_prefix_space": false},
	"Roberta": {"add_prefix_space": false},
}

// overriddenModel returns the model with what its configuration states otherwise. Where the two agree, its bytes stay.
func (s Source) overriddenModel(class string) []byte {
	config := maps.Clone(classSettings[class])
	if !isJSON(s.Model) || slices.Contains(plainClasses, class) || json.Unmarshal(s.Beside[configFile], &config) != nil {
		return s.Model
	}
	var top map[string][]byte
	isChanged := false
	for _, o := range overrides {
		stated, isStated := config[o.setting].(bool)
		if !isStated {
			continue
		}
		if top == nil {
			top = members(trimJSON(s.Model))
		}
		var part map[string]any
		if json.Unmarshal(top[o.part], &part) != nil || part["type"] != o.partType || part[o.key] == stated {
			continue
		}
		part[o.key], isChanged = stated, true
		top[o.part], _ = json.Marshal(part) // it came from JSON
	}
	if !isChanged {
		return s.Model
	}
	return joinMembers(top)
}
