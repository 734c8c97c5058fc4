package tokenizer

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// A splitter cuts a piece into words. It may first replace the piece's text, and then moves its cuts.
type splitter func(w *words) error

// words are spans of a piece on their way to the next stage. They are taken a few at a time, to need little room.
type words struct {
	piece
	spans  []span
	buffer []byte
	block  block
	next   int
	take   func(*words)
}

type span struct{ start, end int32 }

const mostSpans = 1 << 10

// add passes over an empty word.
func (w *words) add(start, end int) {
	if len(w.spans) >= mostSpans {
		w.take(w)
	}
	if end > start {
		w.spans = append(w.spans, span{int32(start), int32(end)})
	}
}

// joins says, for each behaviour, whether a piece joins the one before it, given whether each of them is a match.
var joins = map[string]func(previous, current bool) bool{
	"Isolated":           func(bool, bool) bool { return false },
	"Removed":            func(bool, bool) bool { return false },
	"MergedWithPrevious": func(previous, current bool) bool { return current && !previous },
	"MergedWithNext":     func(previous, current bool) bool { return previous && !current },
	"Contiguous":         func(previous, current bool) bool { return previous == current },
}

func splitting(find finder, behaviour string, isInverted bool) splitter {
	join, removes := joins[behaviour], behaviour == "Removed"
	return func(w *words) error {
		// The word at hand lies from start to end.
		start, end, wasMatch := 0, 0, false
		extend := func(to int, isMatch bool) {
			isMatch = isMatch != isInverted
			if !join(wasMatch, isMatch) {
				w.add(start, end)
				start = end
			}
			if isMatch && removes {
				start = to
			}
			end, wasMatch = to, isMatch
		}
		err := find(w.text, func(from, to int) {
			if from > end {
				extend(from, false)
			}
			extend(to, true)
		})
		if end < len(w.text) {
			extend(len(w.text), false)
		}
		w.add(start, end)
		return err
	}
}

// runs makes a word of each run of characters that are in the class or that are not, and drops white space.
// With isolates, each character of the class is a word by itself.
func runs(c class, isolates bool) splitter {
	return func(w *words) error {
		start, previous := 0, space
		for i, size := 0, 0; i < len(w.text); i += size {
			var own class
			own, size = classAt(w.text, i)
			if own&(c|space) != previous || isolates && previous == c {
				if previous&space == 0 {
					w.add(start, i)
				}
				start, previous = i, own&(c|space)
			}
		}
		if previous&space == 0 {
			w.add(start, len(w.text))
		}
		return nil
	}
}

// marking writes a mark for each space, and one in front as the scheme says.
func marking(text, scheme string, splits bool) splitter {
	mark, split := []byte(text), splitting(literal(text), "MergedWithNext", false)
	replace := replacing(literal(" "), text)
	return func(w *words) (err error) {
		marks := bytes.Count(w.text, []byte(" ")) + 1
		w.buffer = slices.Grow(w.buffer[:0], len(w.text)+marks*len(mark))
		if (scheme == "always" || scheme == "first" && w.lead > 0) && w.text[0] != ' ' && !bytes.HasPrefix(w.text, mark) {
			w.buffer = append(w.buffer, mark...)
		}
		w.buffer, err = replace(w.buffer, w.text, w.cuts)
		w.text = w.buffer
		if splits {
			return split(w)
		}
		w.add(0, len(w.text))
		return err
	}
}

// asWritten runs a splitter that follows ByteLevel, and so sees a character for each byte.
func asWritten(split splitter) splitter {
	return func(w *words) error {
		w.buffer = appendWritten(w.buffer[:0], w.text)
		// The text has so many bytes before an offset of the written one.
		before, offset := 0, int32(0)
		unwritten := func(to int32) int {
			before += utf8.RuneCount(w.buffer[offset:to])
			offset = to
			return before
		}
		written := words{piece: piece{text: w.buffer}, take: func(written *words) {
			for _, s := range written.spans {
				w.add(unwritten(s.start), unwritten(s.end))
			}
			written.spans = written.spans[:0]
		}}
		err := split(&written)
		written.take(&written)
		return err
	}
}
