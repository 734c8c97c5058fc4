package chat

import (
	"bytes"
	"fmt"
	"strings"
)

// An opening says how the template goes from one message to the assistant's next. Both texts start where speech ends.
type opening struct {
	role string
	// gap is what the template writes up to the assistant's speech.
	gap string
	// prompt is what it writes there with add_generation_prompt, if isKnown.
	prompt  string
	isKnown bool
}

// mostOpenings bounds the further renderings of a record.
const mostOpenings = 8

// headerEnd returns where the assistant starts to write in the first run of a turn. That is where the generation prompt would
// end. Where the text differs from that prompt, or the template has none, it is the end of the header of a plain answer.
func (r *Renderer) headerEnd(first *run) (int, error) {
	style, text := &r.program.style, r.out.Text
	o, start := r.openingOf(first), first.Start
	if o.isKnown {
		shared := first.after + sharedPrefix(text[first.after:], o.prompt)
		isExact := shared == first.after+len(o.prompt)
		if isExact && (shared > start || !first.isFramed && style.hasPrompt && o.role == user) {
			return shared, nil
		}
		if !isExact && shared > start {
			start = r.boundaryBefore(start, min(shared, first.speech.Start))
		}
	}
	lead := text[first.Start:first.speech.Start]
	if !style.isKnown && start == first.Start && !r.isBlank(first.Start, first.speech.Start) {
		return 0, fmt.Errorf("the loss mask cannot be told, since the header of message %d is not the generation prompt; "+
			"put {%% generation %%} and {%% endgeneration %%} around the assistant's part of the template", first.turn)
	}
	if found := bytes.Index(lead, []byte(style.header)); found >= 0 {
		start = max(start, first.Start+found+len(style.header))
	} else {
		start = max(start, r.boundaryBefore(first.Start, first.Start+sharedPrefix(lead, style.header)))
	}
	if first.labelEnd > start {
		return r.delimiterEnd(first.labelEnd, first.speech.Start), nil
	}
	return start, nil
}

func sharedPrefix(text []byte, other string) int {
	for i := range min(len(text), len(other)) {
		if text[i] != other[i] {
			return i
		}
	}
	return min(len(text), len(other))
}

// boundaryBefore moves an offset back, but not beyond start, until it lies within no word and no tag.
func (r *Renderer) boundaryBefore(start, offset int) int {
	text := r.out.Text
	boundary := start + bytes.LastIndexAny(text[start:offset], " \n:>]") + 1
	if tokens := r.tokensIn(start, offset); len(tokens) > 0 {
		boundary = max(boundary, tokens[len(tokens)-1].End)
	}
	isWord := len(bytes.TrimLeftFunc(text[boundary:offset], isLetter)) == 0
	if isWord && (offset == len(text) || !isLetter(rune(text[offset]))) {
		return offset
	}
	return boundary
}

// delimiterEnd passes over what closes a header after the speaker's name.
func (r *Renderer) delimiterEnd(start, limit int) int {
	if tokens := r.tokensIn(start, limit); len(tokens) > 0 && tokens[0].Start == start {
		start = tokens[0].End
	}
	return limit - len(bytes.TrimLeft(r.out.Text[start:limit], " \n:|>])\""))
}

// openingOf renders the messages before a turn, unless an opening like this one is known.
func (r *Renderer) openingOf(first *run) opening {
	if first.turn == 1 {
		return opening{}
	}
	role, gap := r.chat.at(first.turn-1).role, r.out.Text[first.after:first.speech.Start]
	for _, known := range [][]opening{r.program.style.openings, r.openings} {
		for _, o := range known {
			if o.gap == string(gap) && o.role == role {
				return o
			}
		}
	}
	if len(r.openings) == mostOpenings {
		return opening{}
	}
	o := opening{role: strings.Clone(role), gap: string(gap)}
	o.prompt, o.isKnown = r.endOfBeginning(int(first.turn-1), true)
	r.openings = append(r.openings, o)
	return o
}

// endOfBeginning renders the first so many messages, and returns what follows their last speech.
func (r *Renderer) endOfBeginning(count int, prompts bool) (_ string, ok bool) {
	r.beginning.Release()
	out, err := r.run(&r.beginning, count, prompts)
	if err != nil {
		return "", false
	}
	for i := len(out.Marks) - 1; i >= 0; i-- {
		if r.chat.isSpeech(out.Marks[i].Origin) {
			return string(out.Text[out.Marks[i].End:]), true
		}
	}
	return string(out.Text), true
}
