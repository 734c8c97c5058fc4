package chat

import (
	"errors"
	"fmt"
	"strings"
)

// A conversation finds the turns of a template that does not mark them, by rendering the messages up to each.
type conversation struct {
	*Template
	messages list
	tools    any
}

const markingRemedy = "put {% generation %} and {% endgeneration %} around the assistant's part of the template"

func (c conversation) findTurns(whole string) (turns [][2]int, err error) {
	for i, message := range c.messages {
		if member(message, "role") != "assistant" {
			continue
		}
		before, beforeErr := c.render(i, true)
		through := whole
		if i+1 < len(c.messages) {
			through, err = c.render(i+1, false)
		}
		size := -1
		if beforeErr == nil && err == nil && strings.HasPrefix(whole, before) && strings.HasPrefix(through, before) {
			size = c.turnSize(through[len(before):], whole[len(before):])
		}
		if size < 0 {
			return nil, fmt.Errorf("the loss mask cannot be told, since the template writes the messages up to message %d differently when more follow; %s", i+1, markingRemedy)
		}
		turns = append(turns, [2]int{len(before), len(before) + size})
	}
	return turns, nil
}

// turnSize takes what follows a turn's header when the turn is the last, and in the whole conversation. It returns -1 if they cannot be matched.
func (c conversation) turnSize(alone, inWhole string) int {
	start, end := c.lastSpecial(alone)
	if end == 0 {
		start, end = len(alone), len(alone)
	}
	if strings.HasPrefix(inWhole, alone[:end]) {
		return end
	}
	// Some templates close the conversation with one more token.
	if _, earlier := c.lastSpecial(alone[:start]); earlier > 0 && strings.TrimSpace(alone[earlier:start]) == "" && strings.HasPrefix(inWhole, alone[:earlier]) {
		return earlier
	}
	// Some leave out the reasoning of all turns but the last. The end token still tells where the turn ends.
	if token := alone[start:end]; token != "" && strings.Count(alone, token) == 1 && strings.Contains(inWhole, token) {
		return strings.Index(inWhole, token) + len(token)
	}
	return -1
}

func (t *Template) lastSpecial(text string) (start, end int) {
	for _, special := range t.specials {
		if i := strings.LastIndex(text[start:], special); i >= 0 && start+i+len(special) > end {
			start, end = start+i, start+i+len(special)
		}
	}
	return start, end
}

// checkHeader refuses a template that writes a header before the assistant's content, but will not write it alone.
func (t *Template) checkHeader() error {
	const answer = "An answer"
	c := conversation{Template: t, tools: none, messages: list{object("role", "user", "content", "A question"), object("role", "assistant", "content", answer)}}
	plain, plainErr := c.render(1, false)
	prompted, promptedErr := c.render(1, true)
	whole, wholeErr := c.render(2, false)
	if t.marksTurns || errors.Join(plainErr, promptedErr, wholeErr) != nil || plain != prompted {
		return nil // a template that refuses this conversation may take the user's
	}
	if header, _, _ := strings.Cut(strings.TrimPrefix(whole, plain), answer); strings.HasPrefix(whole, plain) && strings.TrimSpace(header) != "" {
		return errors.New("the loss mask cannot be told, since the template ignores add_generation_prompt; " + markingRemedy)
	}
	return nil
}
