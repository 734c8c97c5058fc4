package tokenizer

import "slices"

// A wordBatch has the keys of some words, and the entries where the cache would have them.
// Most of the time for a word goes into waiting for memory, and for many words at once those waits overlap.
type wordBatch struct {
	keys  [batchWords]key
	pairs [batchWords]*[2]entry
	// doubtful has the indexes of the words that are not in their first entry.
	doubtful [batchWords]uint16
	// missed has words that are about to be merged, each with its place in short.
	missed  []missedWord
	short   [mostMissed]shortWord
	joining []*shortWord
	ids     []int64
	// touched keeps the compiler from dropping loads.
	touched uint64
}

type missedWord struct {
	text []byte
	key  key
}

const (
	batchWords = 512
	mostMissed = 32
)

// appendWords appends the ids of words from the cache, and adds those to it that it lacks.
func (e *Encoder) appendWords(text []byte, spans []span) {
	batch := &e.batch
	for ; len(spans) > 0 && !e.hasFailed(); spans = spans[min(len(spans), batchWords):] {
		some := spans[:min(len(spans), batchWords)]
		e.cache.makeRoom()
		e.cache.locate(batch, text, some)
		e.learn(text, some, batch.findDoubtful(len(some)))
		for i := 0; i < len(some); i++ {
			e.ids = slices.Grow(e.ids, mostShortIDs*(len(some)-i))
			if e.ids, i = batch.appendHits(e.ids, i, len(some)); i < len(some) {
				e.appendWord(text[some[i].start:some[i].end], batch.keys[i], batch.pairs[i])
			}
		}
	}
}

func (c *cache) locate(batch *wordBatch, text []byte, spans []span) {
	pairs, roomy := c.pairs, text[:cap(text)]
	for i, s := range spans {
		var own key
		if start, size := int(s.start), uint(s.end-s.start); size <= longestShort && start+16 <= len(roomy) {
			own = shortKey((*[16]byte)(roomy[start:start+16]), size)
		} else {
			own = keyOf(text[s.start:s.end])
		}
		batch.keys[i%batchWords], batch.pairs[i%batchWords] = own, &pairs[own.hash()&(len(pairs)-1)]
	}
}

// findDoubtful first touches the entries. Nothing waits for those loads, so they overlap.
func (b *wordBatch) findDoubtful(words int) []uint16 {
	touched := uint64(0)
	for _, pair := range b.pairs[:words] {
		touched += pair[0].key.low
	}
	b.touched = touched
	count := uint(0)
	for i, pair := range b.pairs[:words] {
		differs := (pair[0].key.low ^ b.keys[i].low) | (pair[0].key.high ^ b.keys[i].high)
		b.doubtful[count%batchWords] = uint16(i)
		count += uint((differs | -differs) >> 63)
	}
	return b.doubtful[:count]
}

// learn merges the words that the cache lacks together, if the model can.
func (e *Encoder) learn(text []byte, spans []span, doubtful []uint16) {
	b := &e.batch
	model, isBPE := e.model.(*bpe)
	if !isBPE || model.hasAffixes() || e.cachedStage != len(e.splitters) {
		return
	}
	for _, i := range doubtful {
		word, pair := text[spans[i].start:spans[i].end], b.pairs[i]
		if len(word) > fewSymbols || bringForward(pair, b.keys[i]) {
			continue
		}
		pair[0] = entry{key: b.keys[i], ids: [2]uint64{1: spilled << countShift}} // keeps the place, so that a word is merged once
		model.set(&b.short[len(b.missed)], word, &e.scratch)
		b.joining = append(b.joining, &b.short[len(b.missed)])
		if b.missed = append(b.missed, missedWord{word, b.keys[i]}); len(b.missed) == mostMissed {
			e.joinMissed(model)
		}
	}
	e.joinMissed(model)
}

func (e *Encoder) joinMissed(model *bpe) {
	b, c := &e.batch, &e.cache
	model.merges.joinFew(b.joining)
	for i, word := range b.missed {
		b.ids = b.short[i].appendIDs(b.ids[:0])
		pair := c.pairFor(word.key)
		bringForward(pair, word.key)
		pair[0] = c.newEntry(word.key, word.text, b.ids)
	}
	c.misses += len(b.missed)
	clear(b.missed)
	b.missed, b.joining = b.missed[:0], b.joining[:0]
}

// appendHits goes on as long as a word stands whole in the first of its entries, and returns the index of the next. Dst has room.
func (b *wordBatch) appendHits(dst []int64, i, end int) ([]int64, int) {
	size, room := len(dst), dst[:cap(dst)]
	for ; i < end; i++ {
		first := &b.pairs[uint(i)%batchWords][0]
		count := int(first.ids[1] >> countShift)
		if first.key != b.keys[uint(i)%batchWords] || count == spilled {
			break
		}
		first.unpack((*[mostShortIDs]int64)(room[size : size+mostShortIDs]))
		size += count
	}
	return room[:size], i
}

func (e *Encoder) appendWord(word []byte, own key, pair *[2]entry) {
	if len(word) > longestWord {
		e.appendFrom(e.cachedStage, piece{text: word})
		return
	}
	if bringForward(pair, own) {
		var isThere bool
		if e.ids, isThere = e.cache.appendEntry(e.ids, &pair[0], word); isThere {
			return
		}
	}
	e.cache.misses++
	start, special := len(e.ids), e.special
	e.appendFrom(e.cachedStage, piece{text: word})
	if e.err == nil && e.special == special {
		pair[0] = e.cache.newEntry(own, word, e.ids[start:])
	}
}
