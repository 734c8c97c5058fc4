package tokens

import (
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// noWord is the word id of a special token, and of padding.
const noWord = -1

// sizes counts a record's own tokens: those of its text, and those of the second of a pair.
type sizes struct{ first, second int }

func (s sizes) all() int { return s.first + s.second }

// add leaves the record open.
func (m *maker) add(r *operator.Records, row int) (isThere bool, err error) {
	if isThere, err = m.isThere(r, row); !isThere {
		return false, err
	}
	column, w := m.outputs[0], m.worker
	start := len(column.Ints) + len(m.frame.Before)
	ids, own, err := w.appendOwn(append(column.Ints, m.frame.Before...), r, row)
	if err != nil {
		return false, err
	}
	if limit := m.Asked.Length; limit.Max > 0 && own.all()+m.framing() > limit.Max {
		// Cut at its end, a chat would lose the header that it is to end with.
		if limit.Truncate == "error" || limit.Truncate != "start" && m.Asked.Tokenizer.GenerationPrompt {
			return false, fmt.Errorf("want at most %s, got %d", display.Count(limit.Max, "token"), own.all()+m.framing())
		}
		kept := own.within(limit.Max - m.framing())
		m.out.Changes = append(m.out.Changes, batch.Change{Record: row, Kind: batch.Truncated, Values: own.all() - kept.all()})
		ids = ids[:start+len(m.cut(ids[start:], own, kept))]
		m.cutMarks(own, kept)
		own = kept
	}
	ids = append(slices.Insert(ids, start+own.first, m.frame.Between...), m.frame.After...)
	filling := 0
	if m.Asked.Length.Pad != "" {
		filling = m.Asked.Length.Max - own.all() - m.framing()
	}
	column.Ints = appendTimes(ids, m.pad, filling)
	m.addMasks(own, filling)
	return true, nil
}

// isThere refuses a record that has only one of the two things which are tokenized together.
func (m *maker) isThere(r *operator.Records, row int) (bool, error) {
	hasText := !r.Columns[m.Text].Absent[row]
	if m.Other == operator.NoColumn || hasText != r.Columns[m.Other].Absent[row] {
		return hasText, nil
	}
	return false, fmt.Errorf("the record has only one of %s and the text that goes with it", display.Quote(m.Asked.Tokenizer.OtherField()))
}

// within takes from the longer text first, as the tokenizers library does.
func (s sizes) within(room int) sizes {
	if s.first > s.second {
		swapped := sizes{s.second, s.first}.within(room)
		return sizes{swapped.second, swapped.first}
	}
	shorter := min(s.first, room/2)
	return sizes{shorter, room - shorter}
}

// cut shortens each text's part of a list in place.
func (m *maker) cut(list []int64, own, kept sizes) []int64 {
	first, second := list[:kept.first], list[own.first:][:kept.second]
	if m.Asked.Length.Truncate == "start" {
		first, second = list[own.first-kept.first:own.first], list[own.all()-kept.second:]
	}
	return append(append(list[:0], first...), second...)
}

func (m *maker) cutMarks(own, kept sizes) {
	w := m.worker
	if len(w.marks) == 0 {
		return
	}
	w.marks = m.cut(w.marks, own, kept)
	w.endsInTrained = w.endsInTrained && m.Asked.Length.Truncate == "start"
	if m.Asked.Tokenizer.HasLossMask() && w.untrained == "" && !slices.Contains(w.marks, 1) {
		w.untrained = "max_length has cut all that the loss covers; raise it, or drop such records with a keep rule"
	}
}

// addMasks adds them in the order of schema.Feature.Finished.
func (m *maker) addMasks(own sizes, filling int) {
	asked, frame, marks := &m.Asked.Tokenizer, &m.frame, m.worker.marks
	masks := m.outputs[1:]
	if m.Asked.Length.Pad != "" {
		masks[0].Ints = appendTimes(appendTimes(masks[0].Ints, 1, own.all()+m.framing()), 0, filling)
		masks = masks[1:]
	}
	if asked.HasLossMask() {
		before, after := m.lossOfFrame()
		ints := append(appendTimes(masks[0].Ints, before, len(frame.Before)), marks...)
		masks[0].Ints = appendTimes(appendTimes(ints, after, len(frame.After)), 0, filling)
	}
	if asked.Pair != "" {
		ints := appendTimes(append(masks[0].Ints, frame.BeforeTypes...), frame.FirstType, own.first)
		ints = appendTimes(append(ints, frame.BetweenTypes...), frame.SecondType, own.second)
		masks[0].Ints = appendTimes(append(ints, frame.AfterTypes...), 0, filling)
		masks = masks[1:]
	}
	if asked.Words {
		ints := append(appendTimes(masks[0].Ints, noWord, len(frame.Before)), marks[:own.first]...)
		ints = append(appendTimes(ints, noWord, len(frame.Between)), marks[own.first:]...)
		masks[0].Ints = appendTimes(ints, noWord, len(frame.After)+filling)
	}
}

// lossOfFrame returns the loss mask of the special tokens before a record's own, and of those after them.
func (m *maker) lossOfFrame() (before, after int64) {
	asked := &m.Asked.Tokenizer
	switch {
	case m.worker.untrained != "":
		return 0, 0
	case asked.Loss == schema.LossOfAll && asked.Prompt == "":
		return 1, 1
	case asked.Loss == schema.LossOfAll || !asked.Chat || m.worker.endsInTrained:
		return 0, 1
	}
	return 0, 0
}
