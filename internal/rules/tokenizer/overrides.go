package tokenizer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A toggle is a setting of a configuration that a tokenizer.json also has, in its own way.
type toggle struct {
	setting string
	// shown returns it by a file's normalizers and pre-tokenizers, or nil if they say nothing.
	shown func([]part) *bool
	// member, partType and key say where the file has it, if that is one place.
	member, partType, key string
}

var (
	bertCase    = toggleAt("do_lower_case", "normalizer", "BertNormalizer", "lowercase", func(p part) bool { return p.Lowercase })
	bertChinese = toggleAt("tokenize_chinese_chars", "normalizer", "BertNormalizer", "handle_chinese_chars", func(p part) bool { return p.HandleChineseChars })
	bertAccents = toggleAt("strip_accents", "normalizer", "BertNormalizer", "strip_accents", func(p part) bool { return *cmp.Or(p.StripAccents, &p.Lowercase) })
	bytePrefix  = toggleAt("add_prefix_space", "pre_tokenizer", "ByteLevel", "add_prefix_space", func(p part) bool { return isOnUnlessOff(p.AddPrefixSpace) })

	markPrefix  = toggle{setting: "add_prefix_space", shown: addsMark}
	pieceCase   = toggle{setting: "do_lower_case", shown: func(parts []part) *bool { return new(hasType(parts, "Lowercase")) }}
	pieceAccent = toggle{setting: "keep_accents", shown: func(parts []part) *bool { return new(!hasType(parts, "StripAccents")) }}
)

// A family has the classes of transformers that let a configuration set the same toggles. Other classes heed none.
type family struct {
	classes string
	toggles []toggle
	// isFollowed says that the result of setting a toggle is known, and defaults hold where the configuration is silent.
	isFollowed bool
	defaults   map[string]bool
}

var families = []family{
	{
		classes: "Bert DistilBert Electra Funnel LayoutLM LayoutLMv2 Lxmert MPNet MobileBert Splinter SqueezeBert",
		toggles: []toggle{bertCase, bertAccents, bertChinese}, isFollowed: true, defaults: map[string]bool{"do_lower_case": true, "tokenize_chinese_chars": true},
	},
	{
		classes: "Bart CodeGen Deberta GPT2 GPTNeoX LED Longformer Luke Mvp Roberta Whisper",
		toggles: []toggle{bytePrefix}, isFollowed: true, defaults: map[string]bool{"add_prefix_space": false},
	},
	{classes: "Blenderbot LayoutLMv3", toggles: []toggle{bytePrefix}, isFollowed: true, defaults: map[string]bool{"add_prefix_space": true}},
	{classes: "DPRContextEncoder DPRQuestionEncoder DPRReader RoFormer", toggles: []toggle{bertCase, bertAccents, bertChinese}},
	{classes: "Cohere MarkupLM Qwen2 Qwen3_5", toggles: []toggle{bytePrefix}},
	{classes: "Barthez BigBird Camembert CodeLlama LayoutXLM Llama XGLM XLMRoberta", toggles: []toggle{markPrefix}},
	{classes: "Albert RemBert", toggles: []toggle{markPrefix, pieceCase, pieceAccent}},
	{classes: "DebertaV2", toggles: []toggle{markPrefix, pieceCase}},
	{classes: "Tipsv2 XLNet", toggles: []toggle{pieceCase}},
}

func familyOf(class string) family {
	if class == "" { // the network's configuration would choose one
		return family{toggles: []toggle{bertCase, bertAccents, bertChinese, bytePrefix}}
	}
	for _, f := range families {
		if slices.Contains(strings.Fields(f.classes), class) {
			return f
		}
	}
	return family{}
}

// overridden returns a model with what its configuration sets otherwise, or refuses the two. Where they agree, its bytes stay.
func (c *settings) overridden(model []byte) ([]byte, error) {
	f := familyOf(c.Class)
	if !isJSON(model) || f.toggles == nil || c.switches == nil {
		return model, nil
	}
	top, isChanged := members(trimJSON(model)), false
	for _, t := range f.toggles {
		wanted, isStated := c.switches[t.setting]
		byDefault, hasDefault := f.defaults[t.setting]
		if !isStated {
			wanted = byDefault
		}
		if shown := t.shown(partsOf(top)); shown == nil || *shown == wanted || !isStated && !hasDefault {
			continue
		}
		if f.isFollowed && t.set(top, wanted) {
			isChanged = true
		} else if isStated {
			return nil, fmt.Errorf("%s has %s: %t and %s does the opposite, so the ids would depend on what loads them; "+
				"take the key out to go by %[4]s, or change that file", configFile, t.setting, wanted, jsonFile)
		}
	}
	if !isChanged {
		return model, nil
	}
	return joinMembers(top), nil
}

// set reports whether it could. It leaves a sequence alone, which a class would replace as a whole.
func (t toggle) set(top map[string][]byte, value bool) bool {
	var whole map[string]any
	if json.Unmarshal(top[t.member], &whole) != nil || whole["type"] != t.partType {
		return false
	}
	whole[t.key] = value
	top[t.member], _ = json.Marshal(whole) // it came from JSON
	return true
}

func toggleAt(setting, member, partType, key string, value func(part) bool) toggle {
	shown := func(parts []part) *bool {
		if i := slices.IndexFunc(parts, func(p part) bool { return p.Type == partType }); i >= 0 {
			return new(value(parts[i]))
		}
		return nil
	}
	return toggle{setting, shown, member, partType, key}
}

// addsMark says nothing of a byte-level file, which transformers takes as it is even under Llama's name.
func addsMark(parts []part) *bool {
	if hasType(parts, "ByteLevel") {
		return nil
	}
	return new(slices.ContainsFunc(parts, func(p part) bool {
		return p.Type == "Prepend" || p.Type == "Metaspace" && p.prependScheme() != "never"
	}))
}

func hasType(parts []part, name string) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return p.Type == name })
}

// partsOf returns a file's normalizers and pre-tokenizers, with those inside sequences.
func partsOf(top map[string][]byte) []part {
	parts := make([]part, 2)
	// Parse words what is wrong with them.
	_, _ = json.Unmarshal(top["normalizer"], &parts[0]), json.Unmarshal(top["pre_tokenizer"], &parts[1])
	for i := 0; i < len(parts); i++ {
		parts = append(append(parts, parts[i].Normalizers...), parts[i].Pretokenizers...)
	}
	return parts
}
