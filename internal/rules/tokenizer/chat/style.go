package chat

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/jinja"
)

// A style is what a few made-up conversations have shown of a template. No record changes it, so no mask depends on another record.
type style struct {
	// argumentForms are those to try, in order.
	argumentForms []argumentForm
	// needsText says that it cannot write arguments that are an object.
	needsText bool
	// openings save most records a second rendering.
	openings []opening

	// isKnown says that the template took a plain conversation, which the rest comes from.
	isKnown bool
	// hasPrompt says that it heeds add_generation_prompt.
	hasPrompt bool
	// header stands before an answer. It is empty if it would be blank.
	header string
	// betweenTokens are the special tokens between a question and its answer.
	betweenTokens []string
	// endToken is the special token that ends an answer. If there is none, plainEnding follows an answer.
	endToken, plainEnding string
	// spill is the user's header, if the template writes that as the end of the answer before it.
	spill string
}

const (
	sampleArguments = `"{\"place\": \"here\", \"count\": 2}"`
	sampleTools     = `[{"type": "function", "function": {"name": "look", "description": "Looks", "parameters": {"type": "object",
		"properties": {"place": {"type": "string", "description": "Where"}, "count": {"type": "integer", "description": "How often"}},
		"required": ["place"]}}}]`
)

// A sampler writes conversations in one of the ways that a template may insist on.
type sampler struct{ hasParts, hasTools, hasSystem bool }

func (s sampler) says(role, text, more string) string {
	content := fmt.Sprintf("%q", text)
	if s.hasParts {
		content = `[{"type": "text", "text": ` + content + `}]`
	}
	return fmt.Sprintf(`{"role": %q, "content": %s%s}`, role, content, more)
}

func (s sampler) input(messages ...string) (in Input) {
	if s.hasSystem {
		messages = slices.Insert(messages, 0, s.says("system", "Rules", ""))
	}
	if s.hasTools {
		in.Tools = []byte(sampleTools)
	}
	in.Messages = []byte("[" + strings.Join(messages, ",") + "]")
	return in
}

// twoAnswers gives the answers some more keys.
func (s sampler) twoAnswers(more string) Input {
	question, answer := s.says(user, "Question", ""), s.says(assistant, "Answer", more)
	return s.input(question, answer, question, answer)
}

func (s sampler) call(content string) Input {
	call := `, "tool_calls": [{"id": "call00001", "type": "function", ` +
		`"function": {"name": "look", "arguments": ` + sampleArguments + `}}]`
	result := s.says("tool", "Result", `, "name": "look", "tool_call_id": "call00001"`)
	return s.input(s.says(user, "Question", ""), s.says(assistant, content, call), result, s.says(assistant, "Answer", ""))
}

// probe sets a program's style. It fails only if no record could be rendered.
func (t *Template) probe(p *program) error {
	r := t.NewRenderer()
	r.program, r.chat.isShareGPT = p, false
	p.style.argumentForms = []argumentForm{asObject, asText}
	for i := range 8 {
		s := sampler{hasParts: i&1 != 0, hasTools: i&2 != 0, hasSystem: i&4 != 0}
		err := r.try(s.twoAnswers(""), asObject)
		if errors.Is(err, errNoDate) && !s.hasTools {
			return err
		}
		if err == nil && r.learnTurns() {
			s.hasTools = true
			r.learnArguments(s)
			r.learnOpenings(s.twoAnswers(`, "reasoning_content": "Thought"`))
			r.learnOpenings(s.call(""))
			r.learnOpenings(s.call("Wait"))
			break
		}
	}
	return nil
}

func (r *Renderer) try(in Input, form argumentForm) error {
	if err := r.chat.read(in); err != nil {
		return err
	}
	r.limits = limitsFor(0, 0)
	if err := r.render(form, false); err != nil {
		return err
	}
	r.findTokens()
	r.findRuns()
	r.findFirstRuns()
	return nil
}

// learnTurns takes the rendering of two questions with their answers.
func (r *Renderer) learnTurns() bool {
	style, text := &r.program.style, r.out.Text
	messages := r.chat.messages[len(r.chat.messages)-4:]
	if slices.ContainsFunc(messages, func(m message) bool { return m.firstRun == nil || !m.firstRun.isNew }) {
		return false
	}
	question, answer, next := messages[0].firstRun, messages[1].firstRun, messages[2].firstRun
	style.isKnown = true
	plain, _ := r.endOfBeginning(int(question.turn), false)
	prompted, _ := r.endOfBeginning(int(question.turn), true)
	style.hasPrompt = prompted != plain
	if !r.isBlank(answer.Start, answer.speech.Start) {
		style.header = string(text[answer.Start:answer.speech.Start])
	}
	for _, token := range r.tokensIn(answer.after, answer.speech.Start) {
		style.betweenTokens = append(style.betweenTokens, string(text[token.Start:token.End]))
	}
	if r.isBlank(next.Start, next.speech.Start) {
		style.spill = r.spillOf(question, answer)
	}
	style.endToken = r.endTokenOf(question, answer)
	if style.endToken == "" {
		style.plainEnding = string(text[answer.speech.End : answer.End-len(style.spill)])
	}
	r.keepOpenings()
	return true
}

// spillOf returns the longest end of an answer that also stands before the first question, and holds no end token.
func (r *Renderer) spillOf(question, answer *run) string {
	text, start := r.out.Text, answer.speech.End
	starts := []int{start}
	for i, token := range r.tokensIn(start, answer.End) {
		endsQuestion := i == 0 && bytes.HasPrefix(text[question.speech.End:], text[start:token.End])
		if endsQuestion || r.spells(token, r.template.options.Tokens["eos_token"]) {
			starts = nil
		}
		starts = append(starts, token.End)
	}
	for _, start := range starts {
		rest := bytes.TrimLeft(text[start:answer.End], " \n")
		if bytes.HasSuffix(text[:question.speech.Start], rest) {
			return string(rest)
		}
	}
	return ""
}

func (r *Renderer) endTokenOf(question, answer *run) string {
	text := r.out.Text
	if own := r.tokensIn(answer.speech.End, answer.End-len(r.program.style.spill)); len(own) > 0 {
		return string(text[own[len(own)-1].Start:own[len(own)-1].End])
	}
	following := r.tokensIn(answer.End, answer.before)
	if len(following) == 0 || !r.isBlank(answer.End, following[0].Start) {
		return ""
	}
	// The token that follows is the answer's, unless it opens a question and never ends the text.
	token, header := text[following[0].Start:following[0].End], text[:question.speech.Start]
	if question.isFramed {
		header = header[question.Start:]
	}
	endsText := bytes.HasSuffix(bytes.TrimSpace(text), token)
	if bytes.Contains(header, token) && !endsText && string(token) != r.template.options.Tokens["eos_token"] {
		return ""
	}
	return string(token)
}

// learnArguments prefers JSON text as it stands, if the template writes that as it would an object, or cannot write an object.
func (r *Renderer) learnArguments(s sampler) {
	in := s.call("")
	render := func(form argumentForm) (withoutSpace string, ok bool) {
		err := r.try(in, form)
		isRepr := func(mark jinja.Mark) bool { return mark.IsRepr && r.chat.fields[mark.Field].kind == kindArguments }
		if err != nil || slices.ContainsFunc(r.out.Marks, isRepr) {
			return "", false
		}
		return strings.Join(strings.Fields(string(r.out.Text)), ""), true
	}
	fromText, takesText := render(asText)
	fromObject, takesObject := render(asObject)
	r.program.style.needsText = takesText && !takesObject
	switch {
	case takesText && (!takesObject || fromText == fromObject):
		r.program.style.argumentForms = []argumentForm{asText, asObject}
	case takesObject:
		r.program.style.argumentForms = []argumentForm{asObject}
	}
}

func (r *Renderer) learnOpenings(in Input) {
	if r.try(in, r.program.style.argumentForms[0]) == nil {
		r.keepOpenings()
	}
}

func (r *Renderer) keepOpenings() {
	r.openings = nil
	for _, m := range r.chat.messages {
		if m.role == assistant && m.firstRun != nil {
			r.openingOf(m.firstRun)
		}
	}
	r.program.style.openings = append(r.program.style.openings, r.openings...)
}
