package chat

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"

	"github.com/recordmill/recordmill/internal/support/display"
)

// allowedTags leaves out those that read other templates.
var allowedTags = []string{"for", "if", "macro", "set", "raw", "with", "filter", "call", "break", "continue"}

func (t *Template) compile(source string, named map[string]string) (err error) {
	defer recoverInto(&err)
	settings := config.New()
	settings.TrimBlocks = true
	source = withoutIndents(source, settings)
	tags := map[string]parser.ControlStructureParser{"generation": t.parseGeneration}
	for _, name := range allowedTags {
		tags[name], _ = builtins.ControlStructures.Get(name)
	}
	environment := pythonEnvironment()
	environment.ControlStructures = exec.NewControlStructureSet(tags)
	for role, text := range named {
		environment.Context.Set(role, text)
	}
	t.jinja, err = exec.NewTemplate("/chat", settings, loaders.MustNewMemoryLoader(map[string]string{"/chat": source}), environment)
	if err != nil {
		return errors.New(display.Escape(cmp.Or(errors.Unwrap(err), err).Error()))
	}
	adapt(reflect.ValueOf(t.jinja.Root().Nodes))
	return nil
}

func (t *Template) parseGeneration(p, _ *parser.Parser) (nodes.ControlStructure, error) {
	body, _, err := p.WrapUntil("endgeneration")
	if err != nil {
		return nil, err
	}
	t.marksTurns = true
	return &block{Wrapper: *body, before: turnStart, after: turnEnd}, nil
}

func recoverInto(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	// The limits stop a template by a panic, in words of ours. Go's own words would mean nothing to its author.
	_, isGos := cause.(runtime.Error)
	if text := fmt.Sprint(cause); isGos || strings.HasPrefix(text, "reflect") {
		*err = errors.New("it does something that its values do not allow, such as dividing by zero")
	} else {
		*err = errors.New(text)
	}
}

// render writes the first so many messages, and the header of an assistant's turn if it prompts.
func (c conversation) render(count int, prompts bool) (string, error) {
	own := new(run)
	err := func() (err error) {
		defer recoverInto(&err)
		return c.jinja.Execute(own, exec.NewContext(map[string]any{
			"messages": c.messages[:count:count], "tools": c.tools, "documents": none, "add_generation_prompt": prompts, runKey: own,
		}))
	}()
	text := string(own.text)
	if err != nil {
		causes := strings.Split(err.Error(), "Unable to ")
		return "", fmt.Errorf("the chat template fails: %s", display.Escape(causes[len(causes)-1]))
	} else if strings.Contains(text, noText) {
		return "", errors.New("the chat template fails: it takes a null or a list in the messages for text")
	}
	return text, nil
}
