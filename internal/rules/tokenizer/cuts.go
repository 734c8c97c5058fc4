package tokenizer

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// A Text is valid UTF-8 with places of interest, which lie between its characters.
type Text struct {
	Bytes []byte
	// Plain has rising spans. A special token's text that overlaps one is plain text.
	Plain []Span
	// Cuts has rising offsets, which may repeat.
	Cuts []int
}

// A Cut says how many of a text's tokens lie wholly before an offset, and whether the next reaches across it.
//
// A token covers what the tokenizers library gives as its offsets when it does not trim them: a leading space is part of it.
type Cut struct {
	Tokens   int
	IsAcross bool
}

// AppendText is Append, and also finds each of the text's cuts among its tokens. The cuts are valid until the next call.
func (e *Encoder) AppendText(dst []int64, text Text) (ids []int64, cuts []Cut, special int, err error) {
	e.cuts = e.cuts[:0]
	e.offsets = append(e.offsets[:0], text.Cuts...)
	for _, span := range text.Plain {
		if span.End > span.Start {
			e.offsets = append(e.offsets, span.Start, span.End)
		}
	}
	ids, special, err = e.encode(dst, piece{text: text.Bytes, cuts: e.offsets[:len(text.Cuts)], plain: e.offsets[len(text.Cuts):]})
	if err == nil && len(text.Plain) > 0 {
		err = e.checkNoneIsForged(ids[len(dst):], special)
	}
	if err != nil {
		return ids, nil, special, err
	}
	for i := range e.cuts {
		e.cuts[i].Tokens -= len(dst)
	}
	return ids, e.cuts, special, nil
}

// checkNoneIsForged guards against a model that has the special tokens in its own vocabulary, and so makes them of plain text too.
func (e *Encoder) checkNoneIsForged(ids []int64, special int) error {
	for _, id := range ids {
		if token := e.addedByID[int(id)]; token != nil && token.Special && token.ID != int(e.unknown) {
			if special--; special < 0 {
				return fmt.Errorf("the tokenizer cannot write the text of a special token, such as %s, as plain text",
					display.Quote(token.Content))
			}
		}
	}
	return nil
}

// A piece is a part of a text at some stage. Its offsets count from its own start, and move as the text is changed.
type piece struct {
	text []byte
	// cuts has those that are not settled yet. Whoever is given a piece settles them all, in order.
	cuts []int
	// plain has the start and the end of each plain span.
	plain []int
	// lead is how many bytes stem from the first character of the whole text.
	lead int
}

func firstSize(text []byte) int {
	_, size := utf8.DecodeRune(text)
	return size
}

// settle places the next cuts after the ids so far.
func (e *Encoder) settle(cuts int, isAcross bool) {
	for range cuts {
		e.cuts = append(e.cuts, Cut{len(e.ids), isAcross})
	}
}

func (e *Encoder) settleUpTo(p *piece, offset int) {
	for len(p.cuts) > 0 && p.cuts[0] <= offset {
		e.settle(1, false)
		p.cuts = p.cuts[1:]
	}
}

// part returns the next part of a piece, and hands it the cuts inside it.
func (e *Encoder) part(p *piece, start, end int) piece {
	e.settleUpTo(p, start)
	inside := 0
	for ; inside < len(p.cuts) && p.cuts[inside] < end; inside++ {
		p.cuts[inside] -= start
	}
	own := piece{text: p.text[start:end], cuts: p.cuts[:inside], lead: min(max(p.lead-start, 0), end-start)}
	p.cuts = p.cuts[inside:]
	return own
}

// settleInWord takes the cuts inside the word whose tokens come after so many ids.
func (e *Encoder) settleInWord(cuts []int, before int) {
	tokens, end := 0, 0
	for _, cut := range cuts {
		for tokens < len(e.ends) && int(e.ends[tokens]) <= cut {
			end = int(e.ends[tokens])
			tokens++
		}
		e.cuts = append(e.cuts, Cut{before + tokens, end < cut && tokens < len(e.ends)})
	}
}

// plainAfter returns the plain spans that end after an offset.
func (p *piece) plainAfter(offset int) []int {
	i, _ := slices.BinarySearch(p.plain, offset+1)
	return p.plain[i&^1:]
}

// plainWithin returns the plain spans of a part, in its own offsets.
func (p *piece) plainWithin(start, end int) (own []int) {
	for rest := p.plainAfter(start); len(rest) > 0 && rest[0] < end; rest = rest[2:] {
		own = append(own, max(rest[0], start)-start, min(rest[1], end)-start)
	}
	return own
}

// normalizePiece moves each kind of offset in a pass of its own, since all but the cuts are rarely needed.
func (e *Encoder) normalizePiece(p piece) piece {
	if e.separators != nil && len(p.text) <= longestWord {
		var ok bool
		if e.normalizing[0], ok = e.separators.appendNormalized(e.normalizing[0][:0], p.text); ok {
			p.text = e.normalizing[0]
			return p
		}
	}
	normalizers := e.normalizers
	if p.lead == 0 && e.laterNormalizers != nil {
		normalizers = e.laterNormalizers
	}
	run := func(offsets []int) []byte {
		text, err := normalize(normalizers, p.text, offsets, &e.normalizing)
		e.fail(err)
		return text
	}
	if len(p.plain) > 0 {
		run(p.plain)
	}
	if e.marksFirst && p.lead > 0 && len(normalizers) > 0 {
		lead := []int{p.lead}
		run(lead)
		p.lead = lead[0]
	}
	p.text = run(p.cuts)
	return p
}
