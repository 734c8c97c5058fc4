// Package chat renders a conversation with a tokenizer's Jinja template, as transformers does, and finds the assistant's turns in the text.
package chat

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nikolalohinski/gonja/v2/exec"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A Template never changes, and goroutines share it.
type Template struct {
	jinja    *exec.Template
	specials []string
	// marksTurns says that it has generation blocks.
	marksTurns bool
}

// Rendered is a conversation as text.
type Rendered struct {
	Text []byte
	// Turns are the offsets at which each of the assistant's starts and ends, without its header and with its end token.
	Turns [][2]int
	// SpecialInText counts the texts of special tokens that the messages held.
	SpecialInText int
}

// Parse takes the texts of the special tokens by their roles, such as eos_token, and all of them.
func Parse(source string, named map[string]string, specials []string) (*Template, error) {
	if source == "" {
		return nil, errors.New("the tokenizer has no chat template; put one beside it as chat_template.jinja")
	}
	t := &Template{specials: specials}
	if err := t.compile(source, named); err != nil {
		return nil, fmt.Errorf("the chat template cannot be read: %w", err)
	}
	return t, t.checkHeader()
}

// Render takes a JSON list of messages, and one of tools or nothing.
func (t *Template) Render(messagesJSON, toolsJSON []byte) (r Rendered, err error) {
	p := jsonParser{specials: t.specials}
	messages, isList := p.parse(messagesJSON).(list)
	var tools any = none
	if len(toolsJSON) > 0 {
		tools = p.parse(toolsJSON)
	}
	switch {
	case p.err != nil:
		return r, p.err
	case !isList || len(messages) == 0:
		return r, fmt.Errorf("want a list of messages, got %s", display.Excerpt(string(messagesJSON)))
	}
	for i, message := range messages {
		_, hasRole := member(message, "role").(string)
		if !hasRole || member(message, "content") == nil && member(message, "tool_calls") == nil {
			return r, fmt.Errorf("message %d is no object with role and content", i+1)
		}
	}
	c := conversation{Template: t, messages: messages, tools: tools}
	text, err := c.render(len(messages), false)
	if err != nil {
		return r, err
	}
	if t.marksTurns {
		text, r.Turns = cutMarks(text)
	} else {
		r.Turns, err = c.findTurns(text)
	}
	r.Text, r.SpecialInText = []byte(text), p.specialInText
	return r, err
}

// Unicode sets these characters aside for a program's own use. Messages that hold one are refused.
const (
	turnStart = "\ufdd0"
	turnEnd   = "\ufdd1"
	// noText stands where a template adds a text to something else, which Python refuses.
	noText = "\ufdd2"
)

func cutMarks(marked string) (_ string, turns [][2]int) {
	var text strings.Builder
	for {
		before, rest, found := strings.Cut(marked, turnStart)
		text.WriteString(before)
		if !found {
			return text.String(), turns
		}
		turn, after, _ := strings.Cut(rest, turnEnd)
		turns, marked = append(turns, [2]int{text.Len(), text.Len() + len(turn)}), after
		text.WriteString(turn)
	}
}
