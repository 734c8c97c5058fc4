package chat_test

import (
	"strconv"
	"testing"

	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
)

// calling writes each call as its name and then a body, which has the call's function as f.
func calling(body string) string {
	return each(`{{ m.content }}{% for c in m.tool_calls %}{% set f = c.function %}{{ f.name }}` + body + `{% endfor %}`)
}

func called(arguments string) string {
	return `[` + question + `,{"role":"assistant","content":null,"tool_calls":[{"function":{"name":"f","arguments":` + arguments + `}}]}]`
}

func TestArguments(t *testing.T) {
	const (
		object = `{"x":"y"}`
		asJSON = `{{ f.arguments|tojson }}`
		joined = `{{ "" + f.arguments }}`
		either = `{{ f.arguments if f.arguments is string else f.arguments|tojson }}`
		listed = `({% if f.arguments is string %}{{ f.arguments }}{% else %}{% for k, v in f.arguments|items %}{{ k }}={{ v }}{% endfor %}{% endif %})`
	)
	text := strconv.Quote(object)
	for _, c := range []struct{ body, arguments, want string }{
		{asJSON, object, `a«f{"x": "y"}»`},
		{asJSON, text, `a«f{"x": "y"}»`},
		{asJSON, strconv.Quote(text), `a«f{"x": "y"}»`},
		{asJSON, `""`, `a«f{}»`},
		{asJSON, `"{x"`, `!arguments of "f" as an object, but they are invalid JSON`},
		{joined, text, `a«f{"x":"y"}»`},
		{joined, strconv.Quote(text), `a«f{"x":"y"}»`},
		{joined, object, "!it wants the arguments of a tool call as JSON text"},
		{either, text, `a«f{"x":"y"}»`},
		{`{{ f.arguments }}`, text, `a«f{"x":"y"}»`},
		{listed, text, `a«f(x=y)»`},
		{listed, `{"x":null}`, `a«f(x=None)»`},
		{``, `{"x":1}`, "!drops the arguments of a tool call of message 2"},
		{``, text, "!drops the arguments"},
		{`{{ f.arguments|join }}`, object, "!drops the arguments"},
		{``, `{}`, "a«f»"},
	} {
		expect(t, chat.Options{Template: calling(c.body)}, messages(called(c.arguments)), c.want)
	}
}

func TestDroppedCalls(t *testing.T) {
	expect(t, chat.Options{Template: turns}, messages(called(`{}`)), "!drops a tool call of message 2")
	byID := chat.Options{Template: each(`{{ m.content }}{% for c in m.tool_calls %}{{ c.id }}{{ c.arguments|tojson }}{% endfor %}`)}
	withID := func(id string) chat.Input {
		return messages(`[` + question + `,{"role":"assistant","tool_calls":[{"id":"` + id + `","name":"f","arguments":{"x":1}}]}]`)
	}
	expect(t, byID, withID(""), "!neither the name nor an id")
	expect(t, byID, withID("functions.f:0"), `a«functions.f:0{"x": 1}»`)
}

func TestToolsAsTheyAreStored(t *testing.T) {
	const (
		tools = `[{"function":{"parameters":{"x":null}}}]`
		want  = `[{"function": {"parameters": {"x": null}}}]a«f{"x": "y"}»`
	)
	o := chat.Options{Template: calling(`?`), ToolTemplate: `{{ tools|tojson }}` + calling(`{{ f.arguments|tojson }}`)}
	plain := called(`{"x":"y"}`)
	callsAsText := `[` + question + `,{"role":"assistant","tool_calls":` + strconv.Quote(`[{"function":{"name":"f","arguments":{"x":"y"}}}]`) + `}]`
	for _, c := range []struct {
		messages, tools string
		dropsNulls      bool
		want            string
	}{
		{plain, tools, false, want},
		{strconv.Quote(plain), strconv.Quote(tools), true, want},
		{callsAsText, `[{"function":{"parameters":"{\"x\":null}","strict":null}}]`, true, want},
		{called(`{"w":null,"x":"y"}`), tools, true, `[{"function": {"parameters": {}}}]a«f{"x": "y"}»`},
		{called(`{}`), `null`, false, "a«f?»"},
		{called(`{}`), `""`, false, "a«f?»"},
		{plain, `{}`, false, "!the tools: want a list of objects"},
		{plain, `"[{"`, false, "!the tools: invalid JSON"},
	} {
		expect(t, o, chat.Input{Messages: []byte(c.messages), Tools: []byte(c.tools), DropsNulls: c.dropsNulls}, c.want)
	}
}

func TestShareGPT(t *testing.T) {
	o := chat.Options{IsShareGPT: true, Template: turns}
	expect(t, o, messages(`[{"from":"system","value":"s"},{"from":"human","value":"a"},{"from":"gpt","value":"b"}]`),
		"<system>s<end> <user>a<end> <assistant>«b<end>» ")
	expect(t, o, messages(`[{"from":"bing","value":"b"}]`), `!message 1 is from "bing"`)
	expect(t, o, messages(twoTurns), "!no object with from and value")
	expect(t, o, messages(`[{"from":"function_call","value":"f()"}]`), "!no JSON object with name and arguments")

	o.Template = `{{ tools[0].function.name if tools }}:` + calling(`{{ f.arguments|tojson }}`)
	in := messages(`[{"from":"human","value":"a"},{"from":"function_call","value":"{\"name\":\"f\",\"arguments\":{\"x\":1}}"},` +
		`{"from":"observation","value":"r"},{"from":"gpt","value":"b"}]`)
	in.Tools = []byte(`"[{\"name\":\"f\"}]"`)
	expect(t, o, in, `f:a«f{"x": 1}»r«b»`)
}
