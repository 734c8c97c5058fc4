package chat_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
)

const (
	question = `{"role":"user","content":"a"}`
	answer   = `{"role":"assistant","content":"b"}`
	twoTurns = `[` + question + `,` + answer + `,{"role":"user","content":"c"},{"role":"assistant","content":"d"}]`

	prompt = `{% if add_generation_prompt %}<assistant>{% endif %}`
	turns  = `{% for m in messages %}<{{ m.role }}>{{ m.content }}<end> {% endfor %}` + prompt
)

// each puts a body into a loop over the messages.
func each(body string) string { return `{% for m in messages %}` + body + `{% endfor %}` }

func newTemplate(o chat.Options) (*chat.Template, error) {
	o.Tokens = map[string]string{"eos_token": "<eos>"}
	o.Specials = []string{"<end>", "<eos>", "<user>", "<assistant>", "[CALL]"}
	return chat.New(o)
}

func marked(text []byte, spans []chat.Span) string {
	var all strings.Builder
	done := 0
	for _, span := range spans {
		all.WriteString(string(text[done:span.Start]) + "«" + string(text[span.Start:span.End]) + "»")
		done = span.End
	}
	return all.String() + string(text[done:])
}

func render(o chat.Options, in chat.Input) (chat.Rendered, error) {
	template, err := newTemplate(o)
	if err != nil {
		return chat.Rendered{}, err
	}
	return template.NewRenderer().Render(in)
}

func messages(list string) chat.Input { return chat.Input{Messages: []byte(list)} }

// expect takes the text with « and » around what is trained on, or after a ! a part of the error or of why nothing is.
func expect(t *testing.T, o chat.Options, in chat.Input, want string) {
	t.Helper()
	rendered, err := render(o, in)
	got, cause := marked(rendered.Text, rendered.Trained), rendered.WhyUntrained
	if err != nil {
		cause = err.Error()
	}
	if part, fails := strings.CutPrefix(want, "!"); fails && !strings.Contains(cause, part) || !fails && (got != want || cause != "") {
		t.Errorf("%s\nwith %s %s\ngives %q, %q\nwant  %q", o.Template, in.Prompt, in.Messages, got, cause, want)
	}
}

func TestOptions(t *testing.T) {
	in := messages(twoTurns)
	expect(t, chat.Options{Template: turns, Loss: "last_turn"}, in, "<user>a<end> <assistant>b<end> <user>c<end> <assistant>«d<end>» ")
	expect(t, chat.Options{Template: each(`{{ m.content }}`), Loss: "all"}, in, "«abcd»")
	expect(t, chat.Options{Template: turns, Loss: "most"}, in, "!want a loss of")
	expect(t, chat.Options{Template: turns, GenerationPrompt: true}, messages(`[`+question+`]`), "<user>a<end> <assistant>")
	expect(t, chat.Options{}, in, "!no chat template")
	expect(t, chat.Options{Template: `{% include "a" %}`}, in, "!cannot be read: line 1")

	contents := each(`{{ m.content }}`)
	expect(t, chat.Options{Template: `{{ a.b }}` + contents, Variables: []byte(`{"a":{"b":2.0}}`)}, in, "2.0a«b»c«d»")
	expect(t, chat.Options{Template: contents, Variables: []byte(`{"tools":1}`)}, in, "!tools cannot be one of the variables")
	dated := chat.Options{Template: `{{ strftime_now("%F") }}` + contents}
	if _, err := newTemplate(dated); err == nil || !strings.Contains(err.Error(), "set chat.date") {
		t.Errorf("without a date: %v", err)
	}
	dated.Date = time.Date(2025, 3, 2, 0, 0, 0, 0, time.UTC)
	expect(t, dated, in, "2025-03-02a«b»c«d»")
}

func TestPrompts(t *testing.T) {
	const (
		one      = "<user>a<end> <assistant>«b<end>» "
		second   = "<user>a<end> <assistant>b<end> <user>c<end> <assistant>«d<end>» "
		both     = "<user>a<end> <assistant>«b<end>» <user>c<end> <assistant>«d<end>» "
		history  = `[` + question + `,` + answer + `,{"role":"user","content":"c"}]`
		followed = `[` + answer + `,{"role":"user","content":"c"},{"role":"assistant","content":"d"}]`
	)
	withBlocks := each(`<{{ m.role }}>{% if m.role == "user" %}{{ m.content }}<end>{% else %}` +
		`{% generation %}{{ m.content }}<end>{% endgeneration %}{% endif %}{{ " " }}`)
	for _, c := range []struct{ loss, prompt, messages, want string }{
		{"", `"a"`, `"b"`, one},
		{"", `[` + question + `]`, answer, one},
		{"", `"[{\"role\":\"user\",\"content\":\"a\"}]"`, `"[1]"`, "<user>a<end> <assistant>«[1]<end>» "},
		{"", history, `"d"`, second},
		{"", `"a"`, followed, both},
		{"last_turn", `"a"`, followed, second},
		{"all", `"a"`, followed, "<user>a<end> <assistant>«b<end> <user>c<end> <assistant>d<end> »"},
		{"", `"a"`, twoTurns, both},
		{"", `"c"`, twoTurns, second},
		{"", history, twoTurns, second},
		{"", `"other"`, twoTurns, "!nor hold the prompt"},
		{"", `1`, `"b"`, "!the prompt: want a list of messages"},
		{"", `[` + question + `,` + answer + `]`, `[{"role":"user","content":"c"}]`, "!no message has the role assistant"},
	} {
		for _, template := range []string{turns, withBlocks} {
			expect(t, chat.Options{Template: template, Loss: c.loss}, chat.Input{Prompt: []byte(c.prompt), Messages: []byte(c.messages)}, c.want)
		}
	}
}

func TestBadMessages(t *testing.T) {
	const (
		onlyStrings = `{% for m in messages %}{{ m.content if m.content is string and m.role != "judge" }}<end>{% endfor %}`
		parts       = `[{"type":"text","text":"x"}]`
	)
	answers := func(content string) string {
		return `[` + question + `,{"role":"assistant","content":` + content + `}]`
	}
	for _, c := range []struct{ template, messages, want string }{
		{turns, `"hello"`, "!want a list of messages"},
		{turns, `[]`, "!want a list of messages"},
		{turns, `[`, "!invalid JSON"},
		{turns, strings.Repeat(`[{"a":`, 500) + "1" + strings.Repeat("}]", 500), "!nest more than 100 deep"},
		{turns, `[1]`, "!message 1 is no object with role and content"},
		{turns, `[{"from":"human","value":"a"}]`, "!set chat.layout to sharegpt"},
		{turns, `[{"role":"user","text":"a"},` + answer + `]`, "!message 1 has no content"},
		{turns, `[{"role":"human","content":"a"},{"role":"gpt","content":"b"}]`, "!sharegpt"},
		{turns, `[` + question + `,{"role":"bot","content":"b"}]`, `!the role "bot" is unknown`},
		{turns, answers(`null`), "!message 2 has no content"},
		{turns, answers(parts), "!as Python prints a list"},
		{turns, answers(`42`), "<user>a<end> <assistant>«42<end>» "},
		{each(`{{ m.get("content") }}`), answers(`null`), `!writes "None" for message 2`},
		{each(`{{ m.content[0].text }}`), answers(`[{"text":null}]`), `!writes "None" for a null`},
		{each(`{{ m.content }}`), answers(`""`), "!the assistant's messages are empty"},
		{onlyStrings, answers(parts), "!drops the answer in message 2"},
		{onlyStrings, answers(`42`), "!drops the answer in message 2"},
		{onlyStrings, `[{"role":"user","content":` + parts + `},` + answer + `]`, "!drops what the user says in message 1"},
		{onlyStrings, `[{"role":"judge","content":"a"},` + answer + `]`, `!drops message 1, whose role is "judge"`},
		{each(`{{ m.content.split("</think>")[0] }}`), answers(`"x</think>b"`), "!drops the answer in message 2"},
		{each(`{{ m.content.split("</think>")[-1] }}`), answers(`"x</think>b"`), "a«b»"},
		{each(`{{ m.thinking }}{{ m.reasoning_content }}{{ m.content }}`), answers(`"b","reasoning":"x"`), "a«xxb»"},
		{each(`{{ m.content }}{{ "tool_calls" in m }}`), answers(`"b","tool_calls":null`), "aFalse«bFalse»"},
	} {
		expect(t, chat.Options{Template: c.template}, messages(c.messages), c.want)
	}
}

// « and » stand around what is given.
func TestSpecialText(t *testing.T) {
	for _, c := range []struct{ template, content, want string }{
		{`<{{ m.role }}>{{ m.content }}<end>`, `"a < end>"`, ""},
		{`<{{ m.role }}>{{ m.content|trim }}<end>`, `" a<end> "`, "<user>«a<end>»<end>"},
		{`{{ m.content|tojson }}`, `{"<eos>":1}`, `{"«<eos>»": 1}`},
		{`{% for part in m.content %}{{ part.text }}{% endfor %}`, `[{"text":"<e"},{"text":"nd>"}]`, "«<end>»"},
		{`{{ m.content.replace("x", "") }}`, `"<exnd>"`, "«<end>»"},
		{`{{ m.content.split()|join|lower }}`, `"<E ND>"`, "«<end>»"},
		{`[{{ m.content }}]`, `"CALL"`, "[«CALL»]"},
		{`{{ m.content.split("<end>")[1] }}`, `"a<end>b"`, ""},
	} {
		rendered, err := render(chat.Options{Template: each(c.template), Loss: "all"}, messages(`[{"role":"user","content":`+c.content+`}]`))
		if got := marked(rendered.Text, rendered.Given); err != nil || rendered.HasSpecialText != (c.want != "") || c.want != "" && got != c.want {
			t.Errorf("%s with %s gives %q, %v, %v; want %q", c.template, c.content, got, rendered.HasSpecialText, err, c.want)
		}
	}
}

func TestLongConversations(t *testing.T) {
	in := messages(`[` + strings.Repeat(question+`,`+answer+`,`, 9999) + question + `,` + answer + `]`)
	for _, template := range []string{turns, accumulating} {
		if rendered, err := render(chat.Options{Template: template}, in); err != nil || len(rendered.Trained) != 10_000 {
			t.Errorf("%s gives %d turns, %v", template, len(rendered.Trained), err)
		}
	}
}

func TestRenderersShareATemplateAndAllocateLittle(t *testing.T) {
	template, err := newTemplate(chat.Options{Template: turns})
	if err != nil {
		t.Fatal(err)
	}
	in := messages(twoTurns)
	check := func(r *chat.Renderer) {
		if rendered, err := r.Render(in); err != nil || len(rendered.Trained) != 2 {
			t.Errorf("got %v, %v", rendered, err)
		}
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { check(template.NewRenderer()) })
	}
	group.Wait()
	r := template.NewRenderer()
	check(r)
	if allocations := testing.AllocsPerRun(10, func() { check(r) }); allocations > 2 {
		t.Errorf("a record takes %v allocations", allocations)
	}
}

func FuzzRender(f *testing.F) {
	for template := range masks {
		f.Add(template, twoTurns, uint8(0))
	}
	f.Add(calling(`{{ f.arguments|tojson }}`), called(`"{\"x\":\"y\"}"`), uint8(1))
	f.Fuzz(func(t *testing.T, template, list string, choice uint8) {
		in := messages(list)
		if choice%2 == 1 {
			in.Prompt = []byte(`"a"`)
		}
		rendered, _ := render(chat.Options{Template: template, Loss: []string{"", "last_turn", "all"}[choice%3]}, in)
		for _, spans := range [][]chat.Span{rendered.Trained, rendered.Given} {
			done := 0
			for _, span := range spans {
				if span.Start < done || span.End <= span.Start || span.End > len(rendered.Text) {
					t.Fatalf("the spans %v do not rise within %q", spans, rendered.Text)
				}
				done = span.End
			}
		}
	})
}

func TestAMessageWithoutWeightIsNotTrainedOn(t *testing.T) {
	in := messages(strings.Replace(twoTurns, `"b"`, `"b","weight":0`, 1))
	expect(t, chat.Options{Template: turns}, in, "<user>a<end> <assistant>b<end> <user>c<end> <assistant>«d<end>» ")
	marking := each(`{% if m.role == "user" %}{{ m.content }}{% else %}{% generation %}{{ m.content }}{% endgeneration %}{% endif %}`)
	expect(t, chat.Options{Template: marking}, in, "abc«d»")
}

func TestWhatWouldBeLearnedWronglyIsRefused(t *testing.T) {
	o := chat.Options{Template: turns}
	expect(t, o, messages(strings.Replace(twoTurns, `"assistant"`, `"Model"`, 1)), `!message 2 has the role "Model"`)
	expect(t, o, chat.Input{Prompt: []byte(`"a"`), Messages: []byte(`"[{'role': 'assistant', 'content': 'b'}]"`)}, "!want a list of messages")
	parts := `[{"role":"user","content":[{"type":"text","text":"a"},{"type":"text","text":"z"}]},{"role":"assistant","content":[{"text":"b"}]}]`
	expect(t, chat.Options{Template: each(`{{ m.content[0].text }}`)}, messages(parts), "!drops what the user says in message 1")
}

func TestTheEndOfAPromptIsNotRepeated(t *testing.T) {
	in := chat.Input{Prompt: []byte(`[{"role":"system","content":"s"},` + question + `]`), Messages: []byte(`[` + question + `,` + answer + `]`)}
	expect(t, chat.Options{Template: turns}, in, "<system>s<end> <user>a<end> <assistant>«b<end>» ")
}
