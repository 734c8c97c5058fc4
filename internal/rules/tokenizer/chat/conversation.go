package chat

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/jinja"
	"github.com/recordmill/recordmill/internal/support/display"
)

const (
	user      = "user"
	assistant = "assistant"
)

// A conversation is one record, as the template gets it.
type conversation struct {
	reader
	isShareGPT bool

	messages []message
	// values has the object of each message.
	values []jinja.Value
	// inPrompt counts the first messages, which are not trained on.
	inPrompt int
	// tools is nil or a list.
	tools         jinja.Value
	textArguments []textArguments
	// hasObjectArguments says that the record has arguments which are not JSON text.
	hasObjectArguments bool
	fields             []field
}

// A message's turn is its index plus one.
type message struct {
	object *jinja.Dict
	role   string
	// isBare says that the record has only its text.
	isBare bool
	// number is Python's text of content that is a number or a bool, which has no field to be told by.
	number string
	// isWritten and areWordsWritten say whether the text has any of its values, and any of its words.
	isWritten, areWordsWritten bool
	// firstRun is where its turn starts in the text, or nil.
	firstRun *run
}

func (c *conversation) at(turn int32) *message { return &c.messages[turn-1] }

func (c *conversation) isAssistant(turn int32) bool { return turn > 0 && c.at(turn).role == assistant }

// isUnweighted reports whether a message has the weight 0, by which OpenAI's layout leaves it out of the loss.
func (c *conversation) isUnweighted(turn int32) bool {
	weight := jinja.NumberText(c.at(turn).object.Get("weight"))
	return weight == "0" || weight == "0.0"
}

func (c *conversation) read(in Input) error {
	c.machine.Release()
	c.messages, c.values, c.textArguments = c.messages[:0], c.values[:0], c.textArguments[:0]
	c.inPrompt, c.hasObjectArguments = 0, false
	hasPrompt := len(in.Prompt) > 0
	if hasPrompt {
		if err := c.addAll(in.Prompt, in.DropsNulls, user); err != nil {
			return fmt.Errorf("the prompt: %w", err)
		}
		c.inPrompt = len(c.messages)
	}
	speaker := ""
	if hasPrompt {
		speaker = assistant
	}
	if err := c.addAll(in.Messages, in.DropsNulls, speaker); err != nil {
		return err
	}
	if len(c.messages) == c.inPrompt {
		return errors.New("want a list of messages, got none")
	}
	if err := c.dropRepeatedPrompt(); err != nil {
		return err
	}
	for i, m := range c.messages {
		m.object.Turn = int32(i + 1)
		c.values = append(c.values, m.object)
		if err := c.readCalls(m.object); err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	if err := c.readTools(in.Tools, in.DropsNulls); err != nil {
		return fmt.Errorf("the tools: %w", err)
	}
	return nil
}

// addAll takes a list of messages. With a speaker, it also takes one message, or what the speaker says.
func (c *conversation) addAll(source []byte, dropsNulls bool, speaker string) error {
	value, err := c.reader.read(source, dropsNulls)
	if err != nil {
		return err
	}
	if text, ok := value.(*jinja.Text); ok {
		value, err = c.unwrapMessages(text, speaker)
	}
	if err != nil {
		return fmt.Errorf("want a list of messages, got the string %s", display.Excerpt(source))
	}
	switch value := value.(type) {
	case *jinja.List:
		for _, item := range value.Items {
			if err := c.add(item); err != nil {
				return err
			}
		}
		return nil
	case *jinja.Dict:
		if speaker != "" {
			return c.add(value)
		}
	case *jinja.Text:
		c.messages = append(c.messages, message{object: c.newObject("role", speaker, "content", value), role: speaker, isBare: true})
		return nil
	case jinja.Null:
		if speaker == user {
			return nil
		}
	}
	return fmt.Errorf("want a list of messages, got %s", display.Excerpt(source))
}

// unwrapMessages leaves a speaker's text as it is, unless it is the JSON text of messages.
func (c *conversation) unwrapMessages(text *jinja.Text, speaker string) (jinja.Value, error) {
	if speaker == "" {
		return c.unwrap(text)
	}
	trimmed := strings.TrimSpace(text.String())
	if !strings.HasPrefix(trimmed, "[") && !strings.HasPrefix(trimmed, "{") {
		return text, nil
	}
	value, err := c.unwrap(text)
	if err != nil && startOfMessages.MatchString(trimmed) {
		return nil, err
	}
	if items := itemsOf(value); err == nil && (c.looksLikeMessage(value) || len(items) > 0 && c.looksLikeMessage(items[0])) {
		return value, nil
	}
	return text, nil
}

// startOfMessages tells messages that are no JSON, as when Python has printed them, from an answer.
var startOfMessages = regexp.MustCompile(`^\[\s*\{\s*['"](role|content|from)['"]\s*:`)

func (c *conversation) looksLikeMessage(value jinja.Value) bool {
	if c.isShareGPT {
		return member(value, "from") != nil && member(value, "value") != nil
	}
	return member(value, "role") != nil && (member(value, "content") != nil || member(value, "tool_calls") != nil)
}

func (c *conversation) add(value jinja.Value) (err error) {
	number := len(c.messages) - c.inPrompt + 1
	if text, ok := value.(*jinja.Text); ok {
		value, _ = c.unwrap(text) // what is no JSON has no role either
	}
	if c.isShareGPT {
		if value, err = c.fromShareGPT(value); err != nil {
			return fmt.Errorf("message %d %w", number, err)
		}
	}
	role, ok := member(value, "role").(*jinja.Text)
	if !ok && member(value, "from") != nil {
		return fmt.Errorf("message %d has from and no role; set chat.layout to sharegpt", number)
	}
	if !ok {
		return fmt.Errorf("message %d is no object with role and content", number)
	}
	c.messages = append(c.messages, message{object: c.normalize(value.(*jinja.Dict)), role: role.String()})
	return nil
}

// reasoningKeys are the names that reasoning goes by. The first that a message has counts.
var reasoningKeys = []string{"reasoning_content", "thinking", "reasoning"}

// normalize does what transformers does to a message: it drops the keys that are null, and gives reasoning both usual names.
func (c *conversation) normalize(given *jinja.Dict) *jinja.Dict {
	var reasoning jinja.Value
	for _, key := range slices.Backward(reasoningKeys) {
		if value := given.Get(key); !isNull(value) {
			reasoning = value
		}
	}
	object := c.machine.NewDict(given.Len() + 2)
	if reasoning != nil {
		object.Set(c.text("thinking"), reasoning)
	}
	for key, value := range given.All() {
		if !isNull(value) {
			object.Set(key, value)
		}
	}
	if reasoning != nil {
		object.Set(c.text("reasoning_content"), reasoning)
	}
	return object
}
