package chat

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/jinja"
)

// dropRepeatedPrompt is for the preference data whose two conversations each hold the prompt again.
func (c *conversation) dropRepeatedPrompt() error {
	prompt, rest := c.messages[:c.inPrompt], c.messages[c.inPrompt:]
	if len(prompt) == 0 || rest[0].role == assistant {
		return nil
	}
	start := findPrompt(prompt, rest[:len(rest)-1])
	if start >= 0 {
		c.inPrompt = start + len(prompt)
		c.messages = slices.Delete(c.messages, 0, len(prompt))
		return nil
	}
	// The messages may begin with the prompt's end, as when only the prompt has the system message.
	for count := min(len(prompt), len(rest)) - 1; count > 0; count-- {
		if slices.EqualFunc(prompt[len(prompt)-count:], rest[:count], saySame) {
			c.messages = slices.Delete(c.messages, len(prompt), len(prompt)+count)
			return nil
		}
	}
	if prompt[0].isBare && (rest[0].role == user || rest[0].role == "system") {
		return errors.New("the messages neither start with an answer to the prompt, nor hold the prompt")
	}
	return nil
}

// findPrompt looks at the start, which a system message may precede. A lone question may also be the last of several.
func findPrompt(prompt, messages []message) int {
	for start := range min(2, len(messages)-len(prompt)+1) {
		if slices.EqualFunc(prompt, messages[start:start+len(prompt)], saySame) {
			return start
		}
	}
	for i := len(messages) - 1; i >= 0 && len(prompt) == 1; i-- {
		if saySame(prompt[0], messages[i]) {
			return i
		}
	}
	return -1
}

func saySame(a, b message) bool { return a.role == b.role && slices.Equal(a.words(), b.words()) }

func (m *message) words() (all []string) {
	parts := itemsOf(m.object.Get("content"))
	eachText(cmp.Or(m.object.Get("content"), m.object.Get("tool_calls")), func(text *jinja.Text) {
		if !slices.ContainsFunc(parts, func(part jinja.Value) bool { return member(part, "type") == text }) {
			all = append(all, strings.TrimSpace(text.String()))
		}
	})
	return all
}
