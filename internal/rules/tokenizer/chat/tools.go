package chat

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/rules/jinja"
)

// An argumentForm is how a template gets the arguments that a record has as JSON text.
type argumentForm uint8

const (
	asObject argumentForm = iota
	asText
)

// textArguments are those of one call.
type textArguments struct {
	function *jinja.Dict
	text     *jinja.Text
}

// functionOf returns what has the name of a call or a tool, which is the object itself or one within it.
func functionOf(object *jinja.Dict) *jinja.Dict {
	if inner, ok := object.Get("function").(*jinja.Dict); ok {
		return inner
	}
	return object
}

// unwrapMember replaces a value that is JSON text, and returns the new one.
func (c *conversation) unwrapMember(object *jinja.Dict, key string) (jinja.Value, error) {
	text, ok := object.Get(key).(*jinja.Text)
	if !ok {
		return object.Get(key), nil
	}
	value, err := c.unwrap(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if isNull(value) {
		object.Delete(key)
	} else {
		object.Set(c.text(key), value)
	}
	return value, nil
}

// unwrapObjects checks that a value is a list of objects, and replaces those that are JSON text.
func (c *conversation) unwrapObjects(value jinja.Value) (objects []jinja.Value, err error) {
	list, ok := value.(*jinja.List)
	if !ok {
		return nil, errors.New("want a list of objects")
	}
	for i := range list.Items {
		if list.Items[i], err = c.unwrap(list.Items[i]); err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		object, ok := list.Items[i].(*jinja.Dict)
		if !ok {
			return nil, fmt.Errorf("item %d is no object", i+1)
		}
		if _, err := c.unwrapMember(object, "function"); err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return list.Items, nil
}

func (c *conversation) readCalls(message *jinja.Dict) error {
	value, err := c.unwrapMember(message, "tool_calls")
	if err != nil || isNull(value) {
		return err
	}
	calls, err := c.unwrapObjects(value)
	if err != nil {
		return fmt.Errorf("tool_calls: %w", err)
	}
	for _, call := range calls {
		function := functionOf(call.(*jinja.Dict))
		switch arguments := function.Get("arguments").(type) {
		case *jinja.Text:
			c.textArguments = append(c.textArguments, textArguments{function, arguments})
		case *jinja.Dict:
			c.hasObjectArguments = true
		}
	}
	return nil
}

// setArguments puts those that are JSON text into a form. A blank text stands for no arguments.
func (c *conversation) setArguments(form argumentForm) error {
	for _, given := range c.textArguments {
		var value jinja.Value = given.text
		var err error
		if form == asObject {
			value, err = c.unwrap(value)
		} else {
			value = c.encodedOnce(given.text)
		}
		if err != nil {
			name := stringOf(given.function.Get("name"))
			return fmt.Errorf("the chat template takes the arguments of %.80q as an object, but they are %w", name, err)
		}
		if isNull(value) {
			value = c.newObject()
		}
		given.function.Set(c.text("arguments"), value)
	}
	return nil
}

// encodedOnce undoes the further encodings of JSON text.
func (c *conversation) encodedOnce(text *jinja.Text) *jinja.Text {
	for len(text.String()) > 0 && text.String()[0] == '"' {
		inner, err := c.reader.read([]byte(text.String()), false)
		if err != nil {
			break
		}
		text = inner.(*jinja.Text)
	}
	return text
}

func (c *conversation) readTools(source []byte, dropsNulls bool) error {
	c.tools = nil
	if len(source) == 0 {
		return nil
	}
	value, err := c.reader.read(source, dropsNulls)
	if err != nil {
		return err
	}
	if value, err = c.unwrap(value); err != nil || isNull(value) {
		return err
	}
	tools, err := c.unwrapObjects(value)
	if err != nil {
		return err
	}
	for i, tool := range tools {
		function := functionOf(tool.(*jinja.Dict))
		if _, err := c.unwrapMember(function, "parameters"); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
		if c.isShareGPT && function == tool {
			tools[i] = c.asFunction(tool)
		}
	}
	c.tools = value
	return nil
}
