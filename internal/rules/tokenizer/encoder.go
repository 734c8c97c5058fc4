package tokenizer

import (
	"errors"
	"sort"

	"github.com/recordmill/recordmill/internal/support/memory"
)

// An Encoder is one goroutine's means to run a tokenizer.
type Encoder struct {
	*Tokenizer
	specialAsText bool
	cache         cache
	batch         wordBatch
	scratch
	// normalizing holds the text between two normalizers, and splitting its words after each splitter.
	normalizing [2][]byte
	splitting   []words
	separated   words

	// What follows belongs to the text at hand.
	ids     []int64
	offsets []int
	cuts    []Cut
	special int
	// mostIDs is how many the text may give, and end the length that ids then has.
	mostIDs, end int
	err          error
}

// scratch holds the buffers of the models.
type scratch struct {
	short   shortWord
	symbols []symbol
	links   []link
	queue   []candidate
	scores  []float64
	lasts   []int32
	text    []byte
	// ends is where each of a word's tokens ends. A model fills it only if wantsEnds.
	ends      []int32
	wantsEnds bool
}

func (s *scratch) noteEnd(end int) {
	if s.wantsEnds {
		s.ends = append(s.ends, int32(end))
	}
}

// A text passes the normalizers, each splitter and the model. A stage is a splitter's number, with the model's after the last.
const (
	normalizingStage = -1
	noStage          = -2
)

// NewEncoder returns one that takes the text of a special token as that token, or else as plain text.
func (t *Tokenizer) NewEncoder(specialAsText bool) *Encoder {
	e := &Encoder{Tokenizer: t, specialAsText: specialAsText, splitting: make([]words, len(t.splitters))}
	e.separated = words{next: normalizingStage, take: e.takeWords}
	for stage := range e.splitting {
		e.splitting[stage] = words{next: stage + 1, take: e.takeWords}
	}
	return e
}

var errUnknown = errors.New("the text has a character that the tokenizer has no token for, and it names no unknown token")

// Append appends the ids of valid UTF-8, without Before and After. It also returns how many of them are special tokens.
func (e *Encoder) Append(dst []int64, text []byte) (_ []int64, special int, _ error) {
	return e.encode(dst, piece{text: text})
}

func (e *Encoder) encode(dst []int64, p piece) (_ []int64, special int, _ error) {
	start := len(dst)
	e.special, e.err = 0, nil
	e.mostIDs = mostIDs(len(p.text))
	e.end = start + e.mostIDs
	if len(p.text) > smallBytes {
		// A slice that grows step by step leaves several times its size behind. Unlike Grow, make need not touch what stays unused.
		dst = append(make([]int64, 0, start+min(len(p.text), e.mostIDs)+spareIDs), dst...)
		defer e.dropBuffers()
	}
	e.ids, p.lead = dst, firstSize(p.text)
	e.appendBetween(p, &e.raw, e.appendRaw)
	hasFailed := e.hasFailed()
	dst, e.ids = e.ids, nil
	if hasFailed {
		return dst, e.special, e.err
	}
	return dst, e.special, nil
}

// dropBuffers frees what a long text has needed, for the steps that follow.
func (e *Encoder) dropBuffers() {
	size := 4*cap(e.lasts) + cap(e.normalizing[0]) + cap(e.normalizing[1])
	e.scratch, e.normalizing = scratch{}, [2][]byte{}
	for i := range e.splitting {
		size += cap(e.splitting[i].buffer)
		e.splitting[i].buffer = nil
	}
	memory.Dropped(size)
}

// hasFailed reports whether there is no use in going on with the text.
func (e *Encoder) hasFailed() bool {
	if len(e.ids) > e.end && e.err == nil {
		e.err = tooManyIDs(e.mostIDs)
	}
	return e.err != nil
}

func (e *Encoder) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// appendRaw takes what lies between the added tokens that are found before normalizing.
func (e *Encoder) appendRaw(p piece) {
	if e.cachedStage == normalizingStage && len(p.plain) == 0 {
		e.split(p, &e.separated, e.separators.split)
		return
	}
	e.appendFrom(normalizingStage, p)
}

// appendFrom takes a piece through a stage and all later ones.
func (e *Encoder) appendFrom(stage int, p piece) {
	switch stage {
	case normalizingStage:
		e.appendBetween(e.normalizePiece(p), &e.normalized, e.appendNormalized)
	case len(e.splitters):
		e.appendModel(p)
	default:
		e.split(p, &e.splitting[stage], e.splitters[stage])
	}
}

func (e *Encoder) appendNormalized(p piece) { e.appendFrom(0, p) }

func (e *Encoder) split(p piece, w *words, split splitter) {
	w.piece = p
	e.fail(split(w))
	e.takeWords(w)
	e.settle(len(w.cuts), false)
	w.piece = piece{}
}

// takeWords passes on the words that a splitter has found so far. Only one with a cut inside is kept from the cache.
func (e *Encoder) takeWords(w *words) {
	for spans := w.spans; len(spans) > 0 && !e.hasFailed(); {
		uncut := len(spans)
		if w.next == e.cachedStage && len(w.cuts) > 0 {
			uncut = sort.Search(len(spans), func(i int) bool { return int(spans[i].end) > w.cuts[0] })
			if uncut == 0 && w.cuts[0] <= int(spans[0].start) {
				e.settleUpTo(&w.piece, int(spans[0].start))
				continue
			}
		}
		if w.next == e.cachedStage && uncut > 0 {
			e.appendWords(w.text, spans[:uncut])
			spans = spans[uncut:]
			continue
		}
		e.appendFrom(w.next, e.part(&w.piece, int(spans[0].start), int(spans[0].end)))
		spans = spans[1:]
	}
	w.spans = w.spans[:0]
}

func (e *Encoder) appendModel(p piece) {
	if len(p.text) > mostWordBytes && !takesAnyWord(e.model) {
		e.fail(errLongWord)
		return
	}
	before, ok := len(e.ids), false
	e.ends, e.wantsEnds = e.ends[:0], len(p.cuts) > 0
	if e.ids, ok = e.model.appendIDs(e.ids, p.text, &e.scratch); !ok {
		e.fail(errUnknown)
		return
	}
	e.settleInWord(p.cuts, before)
}
