package chat

import (
	"cmp"
	"slices"
	"sort"

	"github.com/recordmill/recordmill/internal/rules/jinja"
)

// findTrained sets trained.
func (r *Renderer) findTrained() error {
	r.trained, r.openings = r.trained[:0], r.openings[:0]
	loss, first := r.template.options.Loss, int32(r.chat.inPrompt+1)
	if loss == lossOfAll && r.chat.inPrompt == 0 {
		r.trained = addSpan(r.trained, Span{0, len(r.out.Text)})
		return nil
	}
	if loss == lossOfLastTurn {
		for turn := first; int(turn) <= len(r.chat.messages); turn++ {
			if r.chat.isAssistant(turn) {
				first = turn
			}
		}
	}
	if r.program.jinja.HasGeneration && loss != lossOfAll {
		r.trainGenerations(first)
		return nil
	}
	r.findRuns()
	r.findFirstRuns()
	if loss == lossOfAll {
		return r.trainAllFrom(first)
	}
	return r.trainAnswers(first)
}

// trainAnswers covers the assistant's turns from one on.
func (r *Renderer) trainAnswers(first int32) (err error) {
	for i := range r.runs {
		current := &r.runs[i]
		if current.turn < first || !r.chat.isAssistant(current.turn) {
			continue
		}
		start := current.Start
		switch firstRun := r.chat.at(current.turn).firstRun; {
		case current == firstRun:
			if start, err = r.headerEnd(current); err != nil {
				return err
			}
		case current.Start < firstRun.Start:
			continue
		case !current.isNew && !r.hasEndToken(current.Start, current.End):
			continue
		}
		r.trained = addSpan(r.trained, Span{start, r.turnEnd(i, start)})
	}
	return nil
}

// trainAllFrom covers all but the prompt, to which the header of an answer that follows it belongs.
func (r *Renderer) trainAllFrom(first int32) (err error) {
	for _, m := range r.chat.messages[first-1:] {
		if m.firstRun == nil {
			continue
		}
		start := m.firstRun.Start
		if m.role == assistant {
			start, err = r.headerEnd(m.firstRun)
		}
		r.trained = addSpan(r.trained, Span{start, len(r.out.Text)})
		break
	}
	return err
}

// trainGenerations covers the generation blocks of the turns from one on.
func (r *Renderer) trainGenerations(first int32) {
	blocks := r.out.Generations
	slices.SortFunc(blocks, func(a, b jinja.Generation) int { return cmp.Compare(a.Start, b.Start) })
	for _, block := range blocks {
		if first > 1 {
			block.Start = r.startFrom(block, first)
		}
		r.trained = addSpan(r.trained, Span{block.Start, block.End})
	}
}

// startFrom returns where the turns from one on start in a block, which may hold several. It returns the end if they are not there.
func (r *Renderer) startFrom(block jinja.Generation, first int32) int {
	marks := r.out.Marks[sort.Search(len(r.out.Marks), func(i int) bool { return r.out.Marks[i].End > block.Start }):]
	start, isFound := block.Start, false
	for _, mark := range marks {
		if turn := r.chat.ownerOf(mark.Origin); turn >= first {
			isFound = true
		} else if turn > 0 && (!isFound || r.chat.isSpeech(mark.Origin)) {
			start, isFound = mark.End, false
		}
		if mark.End >= block.End {
			break
		}
	}
	if !isFound {
		return block.End
	}
	return start
}

func (r *Renderer) hasEndToken(start, end int) bool {
	return slices.ContainsFunc(r.tokensIn(start, end), func(token Span) bool { return r.spells(token, r.program.style.endToken) })
}

// turnEnd returns where the loss ends for one of the assistant's runs, in which it starts at an offset.
func (r *Renderer) turnEnd(index, start int) int {
	current, style := &r.runs[index], &r.program.style
	from, end := min(start, current.End), current.End
	if current.hasSpeech() {
		from = current.speech.End
	}
	if spill := (Span{end - len(style.spill), end}); spill.Start >= from && r.spells(spill, style.spill) {
		end = spill.Start
	}
	isEnded := r.hasEndToken(from, end)
	if tokens := r.tokensIn(from, end); len(tokens) > 0 {
		if last := tokens[len(tokens)-1]; isEnded || r.isBlank(last.End, end) {
			end = last.End
		}
	}
	following := r.tokensIn(current.End, current.before)
	if len(following) == 1 && r.closesText(current, following[0]) {
		return following[0].End
	}
	// Some templates write the end token only when they come to the next message.
	for _, token := range following {
		if isEnded || current.isFramed && !r.isBlank(current.End, token.Start) {
			break
		}
		if r.spells(token, style.endToken) {
			return token.End
		}
	}
	return end
}

// closesText reports whether a token is all that follows the last message, and is no header.
func (r *Renderer) closesText(current *run, token Span) bool {
	if int(current.turn) != len(r.chat.messages) || !r.isBlank(current.End, token.Start) || !r.isBlank(token.End, len(r.out.Text)) {
		return false
	}
	spells := func(text string) bool { return r.spells(token, text) }
	return spells(r.template.options.Tokens["eos_token"]) || !slices.ContainsFunc(r.program.style.betweenTokens, spells)
}
