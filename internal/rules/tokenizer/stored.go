package tokenizer

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Hash tells tokenizers apart that give other ids, and withConfig also those with another Config.
// A file counts only where it changes the result, so that a dataset can still be extended when its folder has gained one.
func (s Source) Hash(withConfig bool) string {
	t, config, err := Load(s)
	if err != nil {
		return fmt.Sprintf("%x", sha256.Sum256(s.Model)) // no dataset is built with it
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(t.file))
	if t.isAmended {
		hash += " and " + shortHash([]any{t.added, t.sentence != nil && t.sentence.addsPrefix})
	}
	if !withConfig {
		return hash
	}
	hash += fmt.Sprintf(" with %.8x", sha256.Sum256(slices.Concat(s.Beside[configFile], s.Beside[templateFile])))
	narrow := Source{Model: s.Model, Beside: maps.Clone(s.Beside)}
	maps.DeleteFunc(narrow.Beside, func(file string, _ []byte) bool { return file != configFile && file != templateFile })
	used := t.usedOf(config)
	if other, own, err := Load(narrow); err != nil || !maps.Equal(other.usedOf(own), used) {
		hash += " and " + shortHash(used)
	}
	return hash
}

// usedOf returns the parts of a Config that can show in ids: the pad token, the templates, and the tokens that those name.
func (t *Tokenizer) usedOf(c Config) map[string]string {
	used := map[string]string{"pad": t.PadText(c), "template": c.Template, "tools": c.ToolTemplate}
	templates := c.Template + c.ToolTemplate
	for role, text := range c.Tokens {
		if strings.Contains(templates, role) {
			used[role] = text
		}
	}
	if strings.Contains(templates, "_special_tokens") {
		used["extra"] = shortHash(c.ExtraTokens)
	}
	return used
}

func shortHash(value any) string {
	text, _ := json.Marshal(value) // it holds only texts, numbers and truth values
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// File returns the tokenizer as one file, with which Parse and Decode give the text of each of its ids.
func (t *Tokenizer) File() []byte {
	if !t.isAmended {
		return t.file
	}
	added, _ := json.Marshal(t.added) // as in shortHash
	if t.sentence != nil {
		return withAddedField(t.file, added)
	}
	top := members(trimJSON(t.file))
	top["added_tokens"] = added
	return joinMembers(top)
}
