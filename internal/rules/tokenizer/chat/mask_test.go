package chat_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
)

const (
	usual        = "<user>a<end> <assistant>«b<end>» <user>c<end> <assistant>«d<end>» "
	accumulating = `{% set n = namespace(s="") %}{% for m in messages %}{% set n.s = n.s + "<" + m.role + ">" + m.content + "<end> " %}` +
		`{% endfor %}{{ n.s }}` + prompt
	turnMacro = `{% macro turn(m) %}<{{ m.role }}>{{ m.content }}<end> {% endmacro %}`
)

// masks has what templates give for twoTurns.
var masks = map[string]string{
	// These go over the messages in different ways.
	turns:        usual,
	accumulating: usual,
	turnMacro + each(`{{ turn(m) }}`) + prompt:                                                                          usual,
	turnMacro + `{% for m in messages[:-1] %}{{ turn(m) }}{% endfor %}{{ turn(messages[-1]) }}` + prompt:                usual,
	`{% for i in range(messages|length) %}<{{ messages[i].role }}>{{ messages[i].content }}<end> {% endfor %}` + prompt: usual,
	`{% for q, a in messages|batch(2) %}<user>{{ q.content }}<end> <assistant>{{ a.content }}<end> {% endfor %}`:        usual,
	`{% for i in range(0, messages|length, 2) %}<user>{{ messages[i].content }}<end> ` +
		`<assistant>{{ messages[i + 1].content }}<end> {% endfor %}`: usual,
	`{% set n = namespace(all=[]) %}` + each(`{% set n.all = n.all + [{"role": m.role, "text": m.content}] %}`) +
		`{% for m in n.all %}<{{ m.role }}>{{ m.text }}<end> {% endfor %}`: usual,
	each(`{% set next = messages[loop.index] %}<{{ m.role }}>{{ m.content }}<end> `): usual,
	`{{ messages|length }}` + each(` `) + turns:                                      "4    " + usual,

	// These differ in their headers.
	each(`<{{ m.role }}>{{ m.content }}<end> `) + `<assistant>`:                                       usual + "<assistant>",
	each(`<{{ m.role }}>{{ m.content }}<end> `) + prompt + `{{ "<think>" if add_generation_prompt }}`: usual,
	each(`<{{ m.role }}>{{ "<think></think>" if loop.last and m.role != "user" }}{{ m.content }}<end>`) + prompt: "" +
		"<user>a<end><assistant>«b<end>»<user>c<end><assistant>«<think></think>d<end>»",
	each(`{{ "[Q] " + m.content + " [/Q]" if m.role == "user" else " " + m.content + eos_token }}`): "[Q] a [/Q]« b<eos>»[Q] c [/Q]« d<eos>»",

	// These differ in their endings.
	each(`<{{ m.role }}>{{ m.content }}`) + prompt:                       "<user>a<assistant>«b»<user>c<assistant>«d»",
	each(`<{{ m.role }}>{{ m.content }}`) + `<assistant>`:                "<user>a<assistant>«b»<user>c<assistant>«d»<assistant>",
	turns + `{{ eos_token if not add_generation_prompt }}`:               "<user>a<end> <assistant>«b<end>» <user>c<end> <assistant>«d<end> <eos>»",
	each(`{{ m.role }}: {{ m.content + "\n" }}`) + `{{ eos_token }}`:     "user: a\nassistant: «b\n»user: c\nassistant: «d\n<eos>»",
	each(`{{ "<end>" if not loop.first }}<{{ m.role }}>{{ m.content }}`): "<user>a<end><assistant>«b<end>»<user>c<end><assistant>«d»",
	`<user>` + each(`{{ m.content }}<end>{{ "<assistant>" if m.role == "user" else "<user>" }}`): "" +
		"<user>a<end><assistant>«b<end>»<user>c<end><assistant>«d<end>»<user>",
	`Q: ` + each(`{{ m.content }}{{ "\nA: " if m.role == "user" else "\nQ: " }}`): "Q: a\nA: «b\n»Q: c\nA: «d\n»Q: ",

	each(`{% generation %}{{ "<" + m.content if m.role != "user" }}{% endgeneration %}{{ m.content }}`): "a«<b»bc«<d»d",
}

func TestMasks(t *testing.T) {
	for template, want := range masks {
		expect(t, chat.Options{Template: template}, messages(twoTurns), want)
	}
}

func TestUnusualTurns(t *testing.T) {
	named := each(`<{{ m.name or m.role }}>: {{ m.content }}<end>`) + `{{ "<assistant>:" if add_generation_prompt }}`
	for given, want := range map[string]string{
		`[` + answer + `,` + answer + `]`:                                  "<assistant>: «b<end>»<assistant>:« b<end>»",
		`[` + question + `,{"role":"assistant","content":""}]`:             "<user>: a<end><assistant>:« <end>»",
		`[{"role":"user","content":""},` + answer + `,` + question + `]`:   "<user>: <end><assistant>:« b<end>»<user>: a<end>",
		`[` + question + `,{"role":"assistant","name":"B","content":"b"}]`: "<user>: a<end><B>: «b<end>»",
	} {
		expect(t, chat.Options{Template: named}, messages(given), want)
	}
}

func TestAToolsTurnIsNeverTrainedOn(t *testing.T) {
	const conversation = `[` + question + `,{"role":"assistant","tool_calls":[{"name":"f"}]},{"role":"tool","content":"r"},` + answer + `]`
	const call = `{% for c in m.tool_calls %}{% set n.last = "from " + c.name %}[CALL]{{ c.name }}{% endfor %}`
	namesTheCall := `{% set n = namespace() %}` + each(`<{{ n.last if m.role == "tool" else m.role }}>`+call+`{{ m.content }}<end>`)
	expect(t, chat.Options{Template: namesTheCall}, messages(conversation), "<user>a<end><assistant>«[CALL]f<end>»<from f>r<end><assistant>«b<end>»")

	const results = `{% for i in range(loop.index, messages|length) %}{% if m.tool_calls and messages[i].role == "tool" %}` +
		`(result {{ messages[i].content }}){% endif %}{% endfor %}`
	looksAhead := `{% set n = namespace() %}` + each(`{% if m.role != "tool" %}<{{ m.role }}>`+call+results+`{{ m.content }}<end>{% endif %}`)
	expect(t, chat.Options{Template: looksAhead}, messages(conversation), "<user>a<end><assistant>«[CALL]f»(result r)«<end>»<assistant>«b<end>»")
}
