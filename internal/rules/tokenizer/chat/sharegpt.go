package chat

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/rules/jinja"
	"github.com/recordmill/recordmill/internal/support/display"
)

// shareGPTRoles has the usual speakers, and LLaMA-Factory's for tools.
var shareGPTRoles = map[string]string{
	"system": "system",
	"human":  user, user: user,
	"gpt": assistant, assistant: assistant, "function_call": assistant,
	"observation": "tool", "tool": "tool",
}

// fromShareGPT's error lacks a subject.
func (c *conversation) fromShareGPT(value jinja.Value) (*jinja.Dict, error) {
	from, ok := member(value, "from").(*jinja.Text)
	if !ok {
		return nil, errors.New("is no object with from and value, as the layout sharegpt wants")
	}
	role, ok := shareGPTRoles[from.String()]
	if !ok {
		return nil, fmt.Errorf("is from %s; want human, gpt, system, function_call or observation", display.Quote(from.String()))
	}
	object := c.newObject("role", role)
	for key, inner := range value.(*jinja.Dict).All() {
		switch key.String() {
		case "from", "role", "content":
		case "value":
			object.Set(c.text("content"), inner)
		default:
			object.Set(key, inner)
		}
	}
	if from.String() != "function_call" {
		return object, nil
	}
	calls, ok := c.shareGPTCalls(object.Get("content"))
	if !ok {
		return nil, errors.New("is from function_call, but its value is no JSON object with name and arguments, nor a list of such")
	}
	object.Set(c.text("content"), c.text(""))
	object.Set(c.text("tool_calls"), calls)
	return object, nil
}

func (c *conversation) shareGPTCalls(value jinja.Value) (_ *jinja.List, ok bool) {
	value, err := c.unwrap(value)
	calls, isList := value.(*jinja.List)
	if !isList {
		calls = c.machine.NewList([]jinja.Value{value})
	}
	for i, call := range calls.Items {
		if stringOf(member(call, "name")) == "" || member(call, "arguments") == nil {
			return nil, false
		}
		calls.Items[i] = c.asFunction(call)
	}
	return calls, err == nil && len(calls.Items) > 0
}

// asFunction wraps a call or a tool in the object that templates expect around it.
func (c *conversation) asFunction(inner jinja.Value) *jinja.Dict {
	return c.newObject("type", "function", "function", inner)
}
