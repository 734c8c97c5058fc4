package chat

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/jinja"
	"github.com/recordmill/recordmill/internal/support/display"
)

// check notes which fields are written, and refuses a text that would teach a model something else than the record says.
func (c *conversation) check(out jinja.Output) error {
	start := 0
	for _, mark := range out.Marks {
		if mark.IsRepr {
			if err := c.checkRepr(mark.Origin, out.Text[start]); err != nil {
				return err
			}
		}
		if f := &c.fields[mark.Field]; f.turn > 0 && !f.isWritten && isWritten(f, out.Text, start, mark.End) {
			f.isWritten = true
			m := c.at(f.turn)
			m.isWritten = m.isWritten || f.kind != kindLabel
			m.areWordsWritten = m.areWordsWritten || f.kind.isWords()
		}
		if mark.Turn > 0 && mark.Field == 0 {
			m := c.at(mark.Turn)
			m.areWordsWritten = m.areWordsWritten || m.number != "" && bytes.Contains(out.Text[start:mark.End], []byte(m.number))
		}
		start = mark.End
	}
	for _, f := range c.fields {
		if f.isNeeded && !f.isWritten {
			return c.dropped(f)
		}
	}
	for i, m := range c.messages {
		if !m.isWritten && m.object.Get("content") == nil {
			return fmt.Errorf("message %d has no content, and nothing else that the chat template writes", i+1)
		}
		if m.role == assistant && m.number != "" && !m.areWordsWritten {
			return c.dropped(field{turn: int32(i + 1), kind: kindContent})
		}
	}
	return nil
}

// isWritten takes a piece of a field. Arguments that are JSON text count only if they are not encoded again.
func isWritten(f *field, text []byte, start, end int) bool {
	piece := bytes.TrimSpace(text[start:end])
	if f.text == "" {
		return len(piece) > 0
	}
	return string(piece) == f.text && !bytes.HasSuffix(text[:start], []byte(`"`))
}

func (c *conversation) dropped(f field) error {
	isAnyWritten := func(kind fieldKind) bool {
		return slices.ContainsFunc(c.fields, func(other field) bool {
			return other.turn == f.turn && other.kind == kind && other.isWritten
		})
	}
	switch {
	case f.kind == kindCallName && isAnyWritten(kindArguments) && !isAnyWritten(kindCallName):
		return fmt.Errorf("the chat template writes neither the name nor an id of a tool call of message %d", f.turn)
	case f.kind == kindCallName:
		return fmt.Errorf("the chat template drops a tool call of message %d", f.turn)
	case f.text != "":
		return fmt.Errorf("the chat template drops the arguments of a tool call of message %d, or encodes them twice", f.turn)
	case f.kind == kindArguments:
		return fmt.Errorf("the chat template drops the arguments of a tool call of message %d", f.turn)
	}
	if !c.isAssistant(f.turn) {
		return fmt.Errorf("the chat template drops what the user says in message %d%s", f.turn, c.at(f.turn).contentAdvice())
	}
	return fmt.Errorf("the chat template drops the answer in message %d%s", f.turn, c.at(f.turn).contentAdvice())
}

func (m *message) contentAdvice() string {
	switch _, isText := m.object.Get("content").(*jinja.Text); {
	case !isText:
		return "; it may want content that is a string"
	case len(itemsOf(m.object.Get("tool_calls"))) > 0:
		return ", which also has tool calls"
	}
	return ""
}

// checkRepr takes what was printed in Python's way, by its first byte. A tool's result may be, unless it is a list of parts.
func (c *conversation) checkRepr(origin jinja.Origin, first byte) error {
	f, isNone := c.fields[origin.Field], first == 'N'
	if isNone && origin.Field == 0 && origin.Turn > 0 && c.at(origin.Turn).object.Get("content") == nil {
		return fmt.Errorf(`the chat template writes "None" for message %d, which has no content; give it ""`, origin.Turn)
	}
	if f.kind != kindParts {
		return nil
	}
	m := c.at(f.turn)
	parts := itemsOf(m.object.Get("content"))
	if m.role == "tool" && (len(parts) == 0 || member(parts[0], "type") == nil || member(parts[0], "text") == nil) {
		return nil
	}
	if isNone {
		return fmt.Errorf(`the chat template writes "None" for a null in the content of message %d`, f.turn)
	}
	return fmt.Errorf("the chat template writes the content of message %d as Python prints a list or a dict; give a string", f.turn)
}

// optionalRoles are those that templates leave out on purpose.
var optionalRoles = []string{"system", "developer", "tool", "ipython"}

// checkQuestions refuses a text that has answers, and lacks what they answer.
func (c *conversation) checkQuestions() error {
	for i, m := range c.messages {
		if m.areWordsWritten || m.role == assistant || slices.Contains(optionalRoles, m.role) || !m.hasWords() {
			continue
		}
		if m.role != user {
			return fmt.Errorf("the chat template drops message %d, whose role is %s", i+1, display.Quote(m.role))
		}
		return fmt.Errorf("the chat template drops what the user says in message %d%s", i+1, m.contentAdvice())
	}
	return nil
}

// assistantAliases are what the assistant is called in other layouts.
var assistantAliases = []string{assistant, "model", "gpt", "bot", "chatbot", "ai"}

// checkRoles refuses an answer that the loss would miss because of its role's name.
func (r *Renderer) checkRoles() error {
	if r.template.options.Loss == lossOfAll {
		return nil
	}
	for i, m := range r.chat.messages {
		if i >= r.chat.inPrompt && m.role != assistant && slices.Contains(assistantAliases, strings.ToLower(m.role)) {
			return fmt.Errorf("message %d has the role %s, which would not be trained on; call it assistant", i+1, display.Quote(m.role))
		}
	}
	return nil
}

func (m *message) hasWords() bool {
	content := m.object.Get("content")
	return m.number != "" || !isBlank(stringOf(content)) || slices.ContainsFunc(itemsOf(content), func(part jinja.Value) bool {
		return !isBlank(stringOf(member(part, "text")))
	})
}

func (r *Renderer) whyUntrained() string {
	messages := r.chat.messages[r.chat.inPrompt:]
	if slices.ContainsFunc(messages, func(m message) bool { return m.role == assistant }) {
		if r.program.jinja.HasGeneration {
			return "the generation blocks of the chat template mark none of the assistant's text"
		}
		return "the assistant's messages are empty, or have the weight 0"
	}
	const cause = "no message has the role assistant"
	for _, m := range messages {
		switch {
		case m.role == "human" || m.role == "gpt":
			return fmt.Sprintf("%s, and the role %q is unknown; for from and value, set chat.layout to sharegpt", cause, m.role)
		case m.role != user && !slices.Contains(optionalRoles, m.role):
			return fmt.Sprintf("%s, and the role %s is unknown", cause, display.Quote(m.role))
		}
	}
	return cause
}
