package tokenizer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Config is what a chat template needs of a tokenizer's folder.
type Config struct {
	// ToolTemplate, if there is one, is for a chat with tools.
	Template, ToolTemplate string
	// Tokens has the texts of special tokens by their roles, such as eos_token, and ExtraTokens those without a role.
	Tokens      map[string]string
	ExtraTokens []string
}

// settings are the keys of tokenizer_config.json that bear on ids.
type settings struct {
	Class          string              `json:"tokenizer_class"`
	Listed         map[int]listedToken `json:"added_tokens_decoder"`
	Templates      templates           `json:"chat_template"`
	Legacy         *bool               `json:"legacy"`
	AddPrefixSpace *bool               `json:"add_prefix_space"`
	ExtraIDs       *int                `json:"extra_ids"`

	// switches has the keys that are true or false. It is nil without the file.
	switches map[string]bool
	// roles has a token without content for a role that is set to null.
	roles map[string]listedToken
	// order has the roles beyond the usual ones, as the files do.
	order []string
	extra []listedToken
	// isOlder says that Listed comes from added_tokens.json.
	isOlder bool
}

func className(class string) string {
	return strings.TrimSuffix(strings.TrimSuffix(class, "Fast"), "Tokenizer")
}

// usualRoles are in the order in which transformers gives ids to those that are new.
var usualRoles = []string{"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"}

// A listedToken is written as an object, or as the text of a special token.
type listedToken addedToken

func (l *listedToken) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &l.Content) == nil {
		l.Special = true
		return nil
	}
	if err := json.Unmarshal(data, (*addedToken)(l)); err != nil {
		return err
	}
	if members(data)["normalized"] == nil {
		l.Normalized = !l.Special
	}
	return nil
}

// templates are written as one text, as a list of names and texts, or as an object.
type templates map[string]string

func (t *templates) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*t = templates{"default": one}
		return nil
	}
	var list []struct{ Name, Template string }
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*map[string]string)(t))
	}
	*t = templates{}
	for _, entry := range list {
		(*t)[entry.Name] = entry.Template
	}
	return nil
}

// decode leaves the value as it is if the folder lacks the file.
func (s Source) decode(file string, into any) error {
	content, isThere := s.Beside[file]
	if !isThere {
		return nil
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (s Source) readSettings() (*settings, error) {
	c := &settings{roles: map[string]listedToken{}}
	if err := s.decode(configFile, c); err != nil {
		return nil, err
	}
	c.Class, c.switches = className(c.Class), switchesIn(s.Beside[configFile])
	if err := c.readTokens(s, configFile); err != nil {
		return nil, err
	}
	if c.Listed == nil {
		if err := c.readOlderFiles(s); err != nil {
			return nil, err
		}
	}
	return c, c.readTemplates(s)
}

func switchesIn(config []byte) map[string]bool {
	if config == nil {
		return nil
	}
	switches := map[string]bool{}
	for key, value := range eachMember(config) {
		if text := string(value); text == "true" || text == "false" {
			switches[key] = text == "true"
		}
	}
	return switches
}

// readTokens takes the special tokens that a file names.
func (c *settings) readTokens(s Source, file string) error {
	var keys map[string]json.RawMessage
	if err := s.decode(file, &keys); err != nil {
		return err
	}
	for key, value := range eachMember(s.Beside[file]) {
		var token listedToken
		// Keys such as add_bos_token hold no token.
		if strings.HasSuffix(key, "_token") && json.Unmarshal(value, &token) == nil {
			c.setRole(key, token.in(file))
		}
	}
	for _, key := range []string{"additional_special_tokens", "extra_special_tokens"} {
		var list []listedToken
		var named map[string]listedToken
		if keys[key] != nil && json.Unmarshal(keys[key], &list) != nil && json.Unmarshal(keys[key], &named) != nil {
			return fmt.Errorf("%s: %s is no list of tokens", file, key)
		}
		for role := range eachMember(keys[key]) {
			c.setRole(role, named[role])
		}
		if key == "additional_special_tokens" && len(c.extra) > 0 {
			continue // the configuration's list goes first
		}
		for _, token := range list {
			if !slices.ContainsFunc(c.extra, func(known listedToken) bool { return known.Content == token.Content }) {
				c.extra = append(c.extra, token.in(file))
			}
		}
	}
	return nil
}

func (c *settings) setRole(role string, token listedToken) {
	if _, isSet := c.roles[role]; !isSet && !slices.Contains(usualRoles, role) {
		c.order = append(c.order, role)
	}
	c.roles[role] = token
}

func (l listedToken) in(file string) listedToken {
	l.Special = l.Special || file == specialFile
	return l
}

// readOlderFiles takes the two that added_tokens_decoder has replaced.
func (c *settings) readOlderFiles(s Source) error {
	if err := c.readTokens(s, specialFile); err != nil {
		return err
	}
	var ids map[string]int
	if err := s.decode(addedFile, &ids); err != nil || ids == nil {
		return err
	}
	isSpecial := map[string]bool{}
	for _, token := range c.named() {
		isSpecial[token.Content] = true
	}
	c.Listed = map[int]listedToken{}
	for _, text := range slices.Sorted(maps.Keys(ids)) {
		c.Listed[ids[text]] = listedToken{Content: text, Special: isSpecial[text], Normalized: !isSpecial[text]}
	}
	c.isOlder = true
	return nil
}

// readTemplates prefers files of their own to the configuration. chat_template.json is where models that take images have theirs.
func (c *settings) readTemplates(s Source) error {
	if s.Beside[templateFile] != nil || s.Beside[toolTemplateFile] != nil {
		c.Templates = templates{"default": asText(s.Beside[templateFile]), "tool_use": asText(s.Beside[toolTemplateFile])}
	}
	if cmp.Or(c.Templates["default"], c.Templates["tool_use"]) != "" {
		return nil
	}
	var file settings
	err := s.decode(jsonTemplateFile, &file)
	c.Templates = file.Templates
	return err
}

// asText reads line ends as Python does.
func asText(content []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
}

// named returns the tokens with a role, and then the extra ones.
func (c *settings) named() (tokens []listedToken) {
	for _, role := range slices.Concat(usualRoles, c.order) {
		if token := c.roles[role]; token.Content != "" {
			tokens = append(tokens, token)
		}
	}
	return append(tokens, c.extra...)
}

func (c *settings) config() Config {
	config := Config{Template: c.Templates["default"], ToolTemplate: c.Templates["tool_use"], Tokens: map[string]string{}}
	for role, token := range c.roles {
		if token.Content != "" {
			config.Tokens[role] = token.Content
		}
	}
	for _, token := range c.extra {
		config.ExtraTokens = append(config.ExtraTokens, token.Content)
	}
	return config
}
