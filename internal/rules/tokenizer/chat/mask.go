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
		if current.turn < first || !r.chat.isAssistant(current.turn) || r.chat.isUnweighted(current.turn) {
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
		r.trained = addSpan(r.trained, Span{start, r.turnEnd(current, start)})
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
		if r.isUnweighted(block) {
			continue
		}
		if first > 1 {
			block.Start = r.startFrom(block, first)
		}
		r.trained = addSpan(r.trained, Span{block.Start, block.End})
	}
}

// marksFrom returns those that end after an offset.
func (r *Renderer) marksFrom(offset int) []jinja.Mark {
	return r.out.Marks[sort.Search(len(r.out.Marks), func(i int) bool { return r.out.Marks[i].End > offset }):]
}

// isUnweighted goes by the first of the assistant's turns in a block.
func (r *Renderer) isUnweighted(block jinja.Generation) bool {
	for _, mark := range r.marksFrom(block.Start) {
		if turn := r.chat.ownerOf(mark.Origin); r.chat.isAssistant(turn) {
			return r.chat.isUnweighted(turn)
		}
		if mark.End >= block.End {
			break
		}
	}
	return false
}

// startFrom returns where the turns from one on start in a block, which may hold several. It returns the end if they are not there.
func (r *Renderer) startFrom(block jinja.Generation, first int32) int {
	start, isFound := block.Start, false
	for _, mark := range r.marksFrom(block.Start) {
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
