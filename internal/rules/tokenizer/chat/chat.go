// Package chat renders a conversation with a tokenizer's Jinja template, as transformers does, and finds what the loss covers.
//
// Every value of a record gets a field, and the interpreter says of each piece of the text which field it came from, and
// which message the template was working on. That tells the assistant's turns, what the template has dropped, and whether
// a special token came from the record.
package chat

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/recordmill/recordmill/internal/rules/jinja"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Options say how chats are rendered.
type Options struct {
	// ToolTemplate takes the place of Template for a record with tools, if it is not empty.
	Template, ToolTemplate string
	// Tokens has the texts of special tokens by their roles, such as eos_token. They are variables of the template.
	Tokens map[string]string
	// ExtraTokens are special too. As in transformers, no variable has them.
	ExtraTokens []string
	// Specials has the texts of all special tokens.
	Specials   []string
	IsShareGPT bool
	// Loss is "assistant" or "", "last_turn", or "all".
	Loss string
	// GenerationPrompt ends the text with the assistant's header, and leaves nothing to train on.
	GenerationPrompt bool
	// Variables is a JSON object, or nil.
	Variables []byte
	// Date is the time of strftime_now, which is undefined if it is zero.
	Date time.Time
}

const (
	lossOfAssistant = "assistant"
	lossOfLastTurn  = "last_turn"
	lossOfAll       = "all"
)

// A Template never changes, and goroutines share it.
type Template struct {
	options   Options
	variables map[string]jinja.Value
	specials  specials
	// withTools is usual, unless there is a template for tools.
	usual, withTools *program
}

// A program is one Jinja template, and how it writes turns.
type program struct {
	jinja *jinja.Template
	style style
	// err says why it cannot be used.
	err error
}

// New reads the templates, and tries them on a few conversations of its own.
func New(o Options) (*Template, error) {
	if !slices.Contains([]string{"", lossOfAssistant, lossOfLastTurn, lossOfAll}, o.Loss) {
		return nil, fmt.Errorf("want a loss of assistant, last_turn or all, got %s", display.Quote(o.Loss))
	}
	t := &Template{options: o, specials: newSpecials(slices.Concat(o.Specials, o.ExtraTokens))}
	if err := t.setVariables(); err != nil {
		return nil, err
	}
	t.usual = t.compile(o.Template)
	t.withTools = t.usual
	if o.ToolTemplate != "" {
		t.withTools = t.compile(o.ToolTemplate)
	}
	if o.Template == "" {
		return t, t.withTools.err
	}
	return t, t.usual.err
}

// ReadsTools reports whether a record's tools can come into its text.
func (t *Template) ReadsTools() bool {
	return t.withTools.err != nil || t.withTools.jinja.Reads("tools")
}

func (t *Template) setVariables() error {
	t.variables = map[string]jinja.Value{"documents": jinja.Null{}}
	for role, text := range t.options.Tokens {
		t.variables[role] = jinja.Literal(text)
	}
	if !t.options.Date.IsZero() {
		t.variables["strftime_now"] = jinja.Strftime(t.options.Date)
	}
	if len(t.options.Variables) == 0 {
		return nil
	}
	r := reader{machine: new(jinja.Machine)}
	given, err := r.read(t.options.Variables, false)
	if err != nil {
		return fmt.Errorf("the variables: %w", err)
	}
	object, ok := given.(*jinja.Dict)
	if !ok {
		return errors.New("the variables must be an object")
	}
	for key, value := range object.All() {
		if slices.Contains([]string{"messages", "tools", "add_generation_prompt"}, key.String()) {
			return fmt.Errorf("%s cannot be one of the variables, since it is set for each record", key)
		}
		t.variables[key.String()] = value
	}
	return nil
}

func (t *Template) compile(source string) *program {
	if source == "" {
		return &program{err: errors.New("the tokenizer has no chat template; put one beside it as chat_template.jinja")}
	}
	parsed, err := jinja.Parse(source)
	if err != nil {
		return &program{err: fmt.Errorf("the chat template cannot be read: %w", err)}
	}
	p := &program{jinja: parsed}
	p.err = t.probe(p)
	return p
}

// Input is one record, as JSON. Each of its parts may also be a string that holds JSON text.
type Input struct {
	// Prompt goes before Messages, and is not trained on. It is nil, a list of messages, or a string for one of the user's.
	// With a Prompt, Messages may also be one message, or a string for one of the assistant's.
	Prompt, Messages []byte
	// Tools is nil or a list.
	Tools []byte
	// DropsNulls leaves out every key whose value is null, but for those in JSON text. It is for a source whose schema adds them.
	DropsNulls bool
}

// A Span is a range of bytes.
type Span struct{ Start, End int }

// Rendered is a conversation as text.
type Rendered struct {
	Text []byte
	// Trained is what the loss covers. Its spans rise, and none is empty.
	Trained []Span
	// WhyUntrained gives the cause if Trained is empty, and GenerationPrompt is not that cause.
	WhyUntrained string
	// HasSpecialText says that the record's own text makes all or a part of a special token in Text.
	HasSpecialText bool
	// Given is the text that came from the record, in rising spans. It is set only if HasSpecialText.
	Given []Span
}
