package chat

import "slices"

// turnEnd returns where the loss ends for one of the assistant's runs, in which it starts at an offset.
func (r *Renderer) turnEnd(current *run, start int) int {
	from := min(start, current.End)
	if current.hasSpeech() {
		from = current.speech.End
	}
	if end, ok := r.closingEnd(current, from); ok {
		return end
	}
	if end, ok := r.lateEnd(current); ok && !r.hasEndToken(from, current.End) {
		return end
	}
	return r.ownEnd(from, current.End)
}

func (r *Renderer) hasEndToken(start, end int) bool {
	return slices.ContainsFunc(r.tokensIn(start, end), func(token Span) bool { return r.spells(token, r.program.style.endToken) })
}

// ownEnd takes what a run has after its speech. The loss covers that up to its last token, or all of it if it is plain text.
func (r *Renderer) ownEnd(start, end int) int {
	spill := r.program.style.spill
	if end-len(spill) >= start && r.spells(Span{end - len(spill), end}, spill) {
		end -= len(spill)
	}
	tokens := r.tokensIn(start, end)
	if len(tokens) == 0 {
		return end
	}
	if last := tokens[len(tokens)-1]; r.isBlank(last.End, end) || r.hasEndToken(start, end) {
		return last.End
	}
	return end
}

// lateEnd finds an ending that the template writes once it has left the message, or without ever working on it.
func (r *Renderer) lateEnd(current *run) (_ int, ok bool) {
	style := &r.program.style
	for _, token := range r.tokensIn(current.End, current.before) {
		if current.isFramed && !r.isBlank(current.End, token.Start) {
			break
		}
		if r.spells(token, style.endToken) {
			return token.End, true
		}
	}
	plain := Span{current.End, current.End + len(style.plainEnding)}
	return plain.End, !current.isFramed && plain.End <= current.before && r.spells(plain, style.plainEnding)
}

// closingEnd finds what closes the whole text after the last message: one token that is no header, or white space after no token.
func (r *Renderer) closingEnd(current *run, from int) (_ int, ok bool) {
	size := len(r.out.Text)
	if int(current.turn) != len(r.chat.messages) || current.End == size {
		return 0, false
	}
	following := r.tokensIn(current.End, size)
	if len(following) != 1 {
		return size, r.isBlank(current.End, size) && len(r.tokensIn(from, size)) == 0 && r.program.style.spill == ""
	}
	token := following[0]
	spells := func(text string) bool { return r.spells(token, text) }
	isHeader := slices.ContainsFunc(r.program.style.betweenTokens, spells) && !spells(r.template.options.Tokens["eos_token"])
	return token.End, !isHeader && r.isBlank(current.End, token.Start) && r.isBlank(token.End, size)
}
