package chat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
)

const (
	messages = `[{"role":"user","content":"a"},{"role":"assistant","content":"b"},{"role":"user","content":"c"},{"role":"assistant","content":"d"}]`
	turns    = `{% for m in messages %}<{{ m.role }}>{{ m.content }}<end> {% endfor %}`
	prompt   = `{% if add_generation_prompt %}<assistant>{% endif %}`
)

// trained returns the assistant's turns, or else the error.
func trained(template, messages string) string {
	parsed, err := chat.Parse(template, map[string]string{"eos_token": "<eos>"}, []string{"<end>", "<eos>"})
	if err != nil {
		return err.Error()
	}
	rendered, err := parsed.Render([]byte(messages), nil)
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, turn := range rendered.Turns {
		parts = append(parts, string(rendered.Text[turn[0]:turn[1]]))
	}
	return fmt.Sprint(parts)
}

func TestTemplates(t *testing.T) {
	for template, want := range map[string]string{
		turns + prompt: "[b<end> d<end>]",
		turns + `{% if add_generation_prompt %}<assistant>{% else %}{{ eos_token }}{% endif %}`:                     "[b<end> d<end> <eos>]",
		`{% for m in messages %}{% generation %}{{ m.content if m.role != "user" }}{% endgeneration %}{% endfor %}`: "[ b  d]",
		turns: "the template ignores add_generation_prompt",
		`{{ messages | length }}` + turns + prompt: "the loss mask cannot be told",
		``:                               "no chat template",
		`{% include "secret.txt" %}`:     "cannot be read",
		`{% import "secret.txt" as s %}`: "cannot be read",
		`{% extends "secret.txt" %}`:     "cannot be read",
		`{{ raise_exception("No system role") }}`:                                                      "No system role",
		`{% for i in range(1000000000000) %}{% endfor %}`:                                              "more than 1000000 steps",
		`{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}`:                                              "nests more than 100 deep",
		`{% set n = namespace(s="ab") %}{% for i in range(60) %}{% set n.s = n.s + n.s %}{% endfor %}`: "a text of more than 64 MiB",
		`{% set n = namespace(s=[1]) %}{% for i in range(60) %}{% set n.s = n.s + n.s %}{% endfor %}`:  "a list of more than 1000000",
		`{{ "ab" * 1000000000000 }}`:                                                                   "a text of more than 64 MiB",
		`{{ 1 % 0 }}`:                                                                                  "dividing by zero",
	} {
		if got := trained(template, messages); !strings.Contains(got, want) {
			t.Errorf("%s gives %q; want %q", template, got, want)
		}
	}
}

func TestBadMessages(t *testing.T) {
	const adding = `{% for m in messages %}{{ m.content + "<end>" }}{% endfor %}`
	for given, want := range map[string]string{
		`"hello"`: "want a list of messages",
		strings.Repeat(`[{"a":`, 500) + "1" + strings.Repeat("}]", 500): "nest more than 100 deep",
		`[]`:                               "want a list of messages",
		`[{"from":"human","value":"a"}]`:   "message 1 is no object with role and content",
		`[{"role":"user","content":null}]`: "takes a null or a list in the messages for text",
		`[{"role":"user","content":[{"a":"b"}]}]`: "the chat template fails",
		`[{"role":"user","content":"\ufdd0"}]`:    "noncharacters",
	} {
		if got := trained(adding, given); !strings.Contains(got, want) {
			t.Errorf("%s gives %q; want %q", given, got, want)
		}
	}
}

// The expected texts are those that transformers renders.
func TestBlanksBeforeTags(t *testing.T) {
	for template, want := range map[string]string{
		"{{ 1 }} {% if true %}b{% endif %}":                        "1 b",
		"{% if true %}a{% endif %} {% if true %}b{% endif %}":      "a b",
		"{% if true %}{{ 1 }} {% endif %}b":                        "1 b",
		"{{ 1 }} {# x #}b":                                         "1 b",
		"{{ 1 }} {%- if true %}b{% endif %}":                       "1b",
		"{{ 1 -}} {% if true %}b{% endif %}":                       "1b",
		"{% if true %}\r\n \t{% if true %}b{% endif %}{% endif %}": "b",
		"a\n  {# x #}\n  {%+ if true %}b{% endif %}":               "a\n  b",
		"{{ 'a\n  {% b' }}":                                        "a\n  {% b",
	} {
		if got := trained("{% generation %}"+template+"{% endgeneration %}", messages); got != "["+want+"]" {
			t.Errorf("%q gives %q; want %q", template, got, want)
		}
	}
}
