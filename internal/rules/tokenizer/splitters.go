package tokenizer

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"
)

// A splitter cuts a text into words. IsFirst says that the text begins the record's.
type splitter func(w *words, isFirst bool)

// words are spans of a text, which a splitter may have changed. It may leave a rest for its next call.
type words struct {
	text, rest, buffer []byte
	spans              []span
	// isFull says that there were more words than most, which is how many tokens the text may have.
	most   int
	isFull bool
	err    error
}

type span struct{ start, end int32 }

func (w *words) add(start, end int) {
	if end > start && (len(w.spans) < manyWords || w.makeRoom()) {
		w.spans = append(w.spans, span{int32(start), int32(end)})
	}
}

// makeRoom reports whether there may be another word.
func (w *words) makeRoom() bool {
	w.isFull = len(w.spans) >= w.most
	if !w.isFull {
		w.spans = slices.Grow(w.spans, min(len(w.text), w.most)-len(w.spans))
	}
	return !w.isFull
}

// A finder visits the places in a text that match.
type finder func(text []byte, visit func(start, end int)) error

func characters(c class) finder {
	return func(text []byte, visit func(start, end int)) error {
		for i, size := 0, 0; i < len(text); i += size {
			var own class
			own, size = classAt(text, i)
			if own&c != 0 {
				visit(i, i+size)
			}
		}
		return nil
	}
}

func literal(part string) finder {
	pattern := []byte(part)
	return func(text []byte, visit func(start, end int)) error {
		for from := 0; len(pattern) > 0; from += len(pattern) {
			i := bytes.Index(text[from:], pattern)
			if i < 0 {
				break
			}
			from += i
			visit(from, from+len(pattern))
		}
		return nil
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
	return func(w *words, _ bool) {
		from, wasMatch := 0, false
		piece := func(end int, isMatch bool) {
			isMatch = isMatch != isInverted
			switch {
			case end == from:
				return
			case isMatch && removes:
			case len(w.spans) > 0 && join(wasMatch, isMatch):
				w.spans[len(w.spans)-1].end = int32(end)
			default:
				w.add(from, end)
			}
			from, wasMatch = end, isMatch
		}
		w.err = find(w.text, func(start, end int) {
			piece(start, false)
			piece(end, true)
		})
		piece(len(w.text), false)
	}
}

// runs makes a word of each run of characters that are in the class or that are not, and drops white space.
// With isolates, each character of the class is a word by itself.
func runs(c class, isolates bool) splitter {
	return func(w *words, _ bool) {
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
	}
}

// addSplitter reports whether the part begins by dropping white space.
func (t *Tokenizer) addSplitter(p *part) (dropsSpace bool, err error) {
	if t.isByteLevel {
		return false, unsupported("pre-tokenizer after ByteLevel", p.Type)
	} else if p.Behavior != "" && joins[p.Behavior] == nil {
		return false, unsupported("behavior", p.Behavior)
	}
	var own splitter
	switch p.Type {
	case "Sequence":
		for i := 0; i < len(p.Pretokenizers) && err == nil; i++ {
			var drops bool
			drops, err = t.addSplitter(&p.Pretokenizers[i])
			dropsSpace = (dropsSpace || drops && i == 0) && p.Pretokenizers[i].PrependScheme != "first"
		}
		return dropsSpace, err
	case "ByteLevel":
		t.isByteLevel = true
		if p.AddPrefixSpace == nil || *p.AddPrefixSpace {
			t.splitters = append(t.splitters, marking(" ", "always", false))
		}
		if p.UseRegex != nil && !*p.UseRegex {
			return false, nil
		}
		own = scanGPT2
	case "Metaspace":
		scheme := cmp.Or(p.PrependScheme, "always")
		if p.AddPrefixSpace != nil && !*p.AddPrefixSpace {
			scheme = "never"
		}
		own = marking(cmp.Or(p.Replacement, spaceMark), scheme, p.Split == nil || *p.Split)
	case "WhitespaceSplit":
		own, dropsSpace = runs(0, false), true
	case "Whitespace":
		own, dropsSpace = runs(wordPart, false), true
	case "BertPreTokenizer":
		own, dropsSpace = runs(punctuation, true), true
	case "Punctuation":
		own = splitting(characters(punctuation), cmp.Or(p.Behavior, "Isolated"), false)
	case "Digits":
		own = splitting(characters(digit), map[bool]string{true: "Isolated", false: "Contiguous"}[p.IndividualDigits], false)
	case "CharDelimiterSplit":
		own = splitting(literal(p.Delimiter), "Removed", false)
	case "Split":
		own = scanners[p.Pattern.Regex]
		if own == nil || p.Behavior != "Isolated" && (p.Behavior != "Removed" || !p.Invert) {
			var find finder
			find, err = p.Pattern.finder()
			own = splitting(find, cmp.Or(p.Behavior, "Isolated"), p.Invert)
		}
	default:
		return false, unsupported("pre-tokenizer", p.Type)
	}
	t.splitters = append(t.splitters, own)
	return dropsSpace, err
}

// marking writes a mark for each space, and one in front as the scheme says.
func marking(text, scheme string, splits bool) splitter {
	mark, split := []byte(text), splitting(literal(text), "MergedWithNext", false)
	return func(w *words, isFirst bool) {
		marks := bytes.Count(w.text, []byte(" ")) + 1
		w.buffer = slices.Grow(w.buffer[:0], len(w.text)+marks*len(mark))
		if (scheme == "always" || scheme == "first" && isFirst) && w.text[0] != ' ' && !bytes.HasPrefix(w.text, mark) {
			w.buffer = append(w.buffer, mark...)
		}
		for _, c := range w.text {
			if c == ' ' {
				w.buffer = append(w.buffer, mark...)
			} else {
				w.buffer = append(w.buffer, c)
			}
		}
		w.text = w.buffer
		if splits {
			split(w, isFirst)
		} else {
			w.add(0, len(w.text))
		}
	}
}

// findWordStarts lets a model that takes whole texts take them a word at a time, where none of its tokens reaches across.
func (t *Tokenizer) findWordStarts() {
	mark := []byte(spaceMark)
	if t.find(mark) < 0 {
		return
	}
	t.wordStart, t.joinsWord = mark, map[rune]bool{}
	for number := range t.tokens.Len() {
		token := t.tokens.At(number)
		_ = literal(spaceMark)(token, func(start, _ int) { // only a pattern can fail
			if before, size := utf8.DecodeLastRune(token[:start]); size > 0 {
				t.joinsWord[before] = true
			}
		})
	}
}
