package chat

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/rules/jinja"
)

// A Renderer has the buffers of one goroutine.
type Renderer struct {
	template *Template
	program  *program
	chat     conversation
	// whole renders the conversation, and beginning its first messages.
	whole, beginning jinja.Machine
	limits           jinja.Limits

	out jinja.Output
	// tokens are the special ones that the template itself has written.
	tokens []Span
	runs   []run
	// openings has those that were found out for this record.
	openings       []opening
	trained, given []Span
}

// NewRenderer returns one for a single goroutine.
func (t *Template) NewRenderer() *Renderer {
	r := &Renderer{template: t}
	r.chat.machine = &r.whole
	r.chat.isShareGPT = t.options.IsShareGPT
	return r
}

// Render's result is valid until the next call.
func (r *Renderer) Render(in Input) (Rendered, error) {
	if err := r.chat.read(in); err != nil {
		return Rendered{}, err
	}
	r.program = r.template.usual
	if r.chat.tools != nil {
		r.program = r.template.withTools
	}
	if r.program.err != nil {
		return Rendered{}, r.program.err
	}
	r.limits = limitsFor(len(in.Prompt)+len(in.Messages)+len(in.Tools), len(r.chat.messages))
	if err := r.renderInBestForm(); err != nil {
		return Rendered{}, err
	}
	result := Rendered{Text: r.out.Text, HasSpecialText: r.findTokens()}
	if result.HasSpecialText {
		result.Given = r.findGiven()
	}
	if !r.template.options.GenerationPrompt {
		if err := r.findTrained(); err != nil {
			return Rendered{}, err
		}
		if len(r.trained) == 0 {
			result.WhyUntrained = r.whyUntrained()
			return result, nil
		}
		if err := r.checkRoles(); err != nil {
			return Rendered{}, err
		}
		result.Trained = r.trained
	}
	if err := r.chat.checkQuestions(); err != nil {
		return Rendered{}, err
	}
	return result, nil
}

// limitsFor leaves room for a template that goes over all the messages for each of them, as some do.
func limitsFor(bytes, messages int) jinja.Limits {
	return jinja.Limits{
		Steps: 4_000_000 + 64*bytes + 16*messages*messages,
		Bytes: 128<<20 + 64*bytes + 16<<10*messages,
	}
}

// renderInBestForm gives arguments that are JSON text to the template in the form that it writes right.
func (r *Renderer) renderInBestForm() error {
	forms := r.program.style.argumentForms
	err := r.render(forms[0], r.template.options.GenerationPrompt)
	if _, fails := errors.AsType[*jinja.Error](err); fails && r.program.style.needsText && r.chat.hasObjectArguments {
		return fmt.Errorf("%w; it wants the arguments of a tool call as JSON text", err)
	}
	if err == nil || len(r.chat.textArguments) == 0 || len(forms) == 1 {
		return err
	}
	if r.render(forms[1], r.template.options.GenerationPrompt) == nil {
		return nil
	}
	return err
}

// render sets out, and checks it.
func (r *Renderer) render(form argumentForm, prompts bool) (err error) {
	if err := r.chat.label(form); err != nil {
		return err
	}
	if r.out, err = r.run(&r.whole, len(r.chat.messages), prompts); err != nil {
		return err
	}
	return r.chat.check(r.out)
}

var errNoDate = errors.New("the chat template writes the date with strftime_now; set chat.date to the day that it is to give")

// run renders the first so many messages.
func (r *Renderer) run(machine *jinja.Machine, count int, prompts bool) (jinja.Output, error) {
	messages := machine.NewList(r.chat.values[:count])
	out, err := machine.Render(r.program.jinja, func(name string) jinja.Value {
		switch name {
		case "messages":
			return messages
		case "add_generation_prompt":
			return prompts
		case "tools":
			if r.chat.tools == nil {
				return jinja.Null{}
			}
			return r.chat.tools
		}
		return r.template.variables[name]
	}, r.limits)
	if err == nil {
		return out, nil
	}
	if cause, ok := errors.AsType[*jinja.Error](err); ok && cause.Undefined == "strftime_now" {
		return out, errNoDate
	}
	return out, fmt.Errorf("the chat template fails on %w", err)
}

// addSpan keeps spans rising and apart. It takes them in the order of their starts.
func addSpan(spans []Span, next Span) []Span {
	if next.Start >= next.End {
		return spans
	}
	if last := len(spans) - 1; last >= 0 && next.Start <= spans[last].End {
		spans[last].End = max(spans[last].End, next.End)
		return spans
	}
	return append(spans, next)
}
