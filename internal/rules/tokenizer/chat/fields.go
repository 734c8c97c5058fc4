package chat

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/jinja"
)

// A field is a value of the record, or several, that can be told in the text. Field 0 is the template's own text.
type field struct {
	// turn is 0 for the tools.
	turn int32
	kind fieldKind
	// isNeeded says that the record is bad without it.
	isNeeded bool
	// isWritten says that the text has it, and isInRun that a run of its own turn has been found to.
	isWritten, isInRun bool
	// text has the arguments of a call, if they must be written as they stand.
	text string
}

type fieldKind uint8

const (
	// A label may stand in a turn's header, as a speaker's name does.
	kindLabel fieldKind = iota
	// A detail is such as the id of a call. Like a call's name, it may be written again in the turn of the tool.
	kindDetail
	kindCallName
	// The rest are words, which belong to their message wherever they stand.
	kindContent
	// kindParts is content that is no string, but for the texts in it that are needed.
	kindParts
	kindReasoning
	kindArguments
)

func (k fieldKind) isWords() bool { return k >= kindContent }

func (c *conversation) addField(f field) int32 {
	c.fields = append(c.fields, f)
	return int32(len(c.fields) - 1)
}

// label gives every value its field.
func (c *conversation) label(form argumentForm) error {
	if err := c.setArguments(form); err != nil {
		return err
	}
	c.fields = append(c.fields[:0], field{})
	jinja.Label(c.tools, c.addField(field{kind: kindDetail}))
	for i := range c.messages {
		m := &c.messages[i]
		m.isWritten, m.areWordsWritten = false, false
		c.labelMessage(m.object, m.role == assistant)
	}
	return nil
}

func (c *conversation) labelMessage(object *jinja.Dict, isAssistant bool) {
	turn := object.Turn
	label := c.addField(field{turn: turn, kind: kindLabel})
	for key, value := range object.All() {
		jinja.Label(key, label)
		switch name := key.String(); {
		case name == "role":
			labelWord(value, label)
		case name == "name":
			jinja.Label(value, label)
		case name == "content":
			c.labelContent(value, turn, isAssistant)
		case slices.Contains(reasoningKeys, name):
			jinja.Label(value, c.addField(field{turn: turn, kind: kindReasoning}))
		default:
			jinja.Label(value, c.addField(field{turn: turn, kind: kindDetail}))
		}
	}
	for _, call := range itemsOf(object.Get("tool_calls")) {
		c.labelCall(call.(*jinja.Dict), turn)
	}
	if call, ok := object.Get("function_call").(*jinja.Dict); ok {
		c.labelCall(call, turn)
	}
}

// labelWord takes a role or a type for the template's own if it is a plain word, since templates make tokens such as <|user|> of it.
func labelWord(value jinja.Value, otherwise int32) {
	if strings.ContainsFunc(stringOf(value), func(r rune) bool { return !isLetter(r) && r != '_' }) {
		jinja.Label(value, otherwise)
	} else if stringOf(value) != "" {
		jinja.Label(value, 0)
	}
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

// neededParts are the types of the parts that an answer cannot do without.
var neededParts = []string{"", "text", "output_text", "refusal", "tool_use", "tool_call", "function_call"}

func (c *conversation) labelContent(content jinja.Value, turn int32, isAssistant bool) {
	if text, ok := content.(*jinja.Text); ok {
		c.labelText(text, turn, isAssistant)
		return
	}
	c.at(turn).number = jinja.NumberText(content)
	_, isObject := content.(*jinja.Dict)
	parts := c.addField(field{turn: turn, kind: kindParts, isNeeded: isAssistant && isObject && hasText(content)})
	jinja.Label(content, parts)
	for _, part := range itemsOf(content) {
		kind := member(part, "type")
		if isAssistant && slices.Contains(neededParts, stringOf(kind)) {
			c.labelNeededPart(part, turn)
		}
		if text, ok := member(part, "text").(*jinja.Text); ok && c.at(turn).role == user && len(itemsOf(content)) > 1 {
			jinja.Label(text, c.addField(field{turn: turn, kind: kindContent, isNeeded: !isBlank(text.String())}))
		}
		labelWord(kind, parts)
	}
}

func (c *conversation) labelNeededPart(part jinja.Value, turn int32) {
	if text, ok := member(part, "text").(*jinja.Text); ok {
		c.labelText(text, turn, true)
		return
	}
	var id int32
	eachText(part, func(text *jinja.Text) {
		if text == member(part, "type") {
			return
		}
		if id == 0 {
			id = c.addField(field{turn: turn, kind: kindContent, isNeeded: true})
		}
		jinja.Label(text, id)
	})
}

// labelText takes the start of an answer for reasoning if it is marked so, since templates drop that from earlier turns.
func (c *conversation) labelText(text *jinja.Text, turn int32, isAssistant bool) {
	const endOfReasoning = "</think>"
	s, answer := text.String(), 0
	if isAssistant && strings.Contains(s, endOfReasoning) {
		answer = strings.LastIndex(s, endOfReasoning) + len(endOfReasoning)
	}
	content := c.addField(field{turn: turn, kind: kindContent, isNeeded: isAssistant && !isBlank(s[answer:])})
	if answer == 0 {
		jinja.Label(text, content)
		return
	}
	jinja.Label(text, c.addField(field{turn: turn, kind: kindReasoning}))
	if answer < len(s) {
		text.LabelFrom(answer, content)
	}
}

func (c *conversation) labelCall(call *jinja.Dict, turn int32) {
	function := functionOf(call)
	name := function.Get("name")
	nameField := c.addField(field{turn: turn, kind: kindCallName, isNeeded: hasText(name)})
	jinja.Label(name, nameField)
	// Kimi's templates know a call by its id alone.
	if hasText(name) {
		jinja.Label(call.Get("id"), nameField)
	}
	c.labelArguments(function.Get("arguments"), turn)
}

func (c *conversation) labelArguments(arguments jinja.Value, turn int32) {
	all := field{turn: turn, kind: kindArguments}
	if text := strings.TrimSpace(stringOf(arguments)); text != "" {
		all.isNeeded, all.text = true, text
		jinja.Label(arguments, c.addField(all))
		return
	}
	// Numbers cannot be told in the text, so keys stand in for them where there is no string.
	object, isObject := arguments.(*jinja.Dict)
	all.isNeeded = isObject && object.Len() > 0 && !hasText(object)
	jinja.Label(arguments, c.addField(all))
	eachText(arguments, func(text *jinja.Text) {
		jinja.Label(text, c.addField(field{turn: turn, kind: kindArguments, isNeeded: true}))
	})
}
