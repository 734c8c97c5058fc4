package parquet

import (
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/logical"
)

// A batch is some rows, still in columns. It holds copies, so that the reader
// can reuse a page without waiting for the chunks that came from it.
type batch struct {
	workspace *feed.Workspace
	root      *node
	limit     sizeLimit
	columns   []entries
	// The columns lie end to end in these. Buffers of their own would be aligned alike, and evict each other from the cache.
	repetitions, definitions, numbers []byte
	refs                              []textRef
	// firstRow counts from 1.
	firstRow int64
	rows     int
	// taken is the size of the rows so far.
	taken int

	// size and cause belong to the row being spelled.
	size      int
	cause     error
	isDamaged bool
	speller   logical.Speller
	gathered  []byte
	rowStarts []uint32
	lengths   []int
}

// entries is a batch's part of one column.
type entries struct {
	leaf
	repetitions, definitions []byte
	numbers                  []byte
	// refs point into the workspace's buffer or the dictionary.
	refs       []textRef
	dictionary *dictionary
	// near is the dictionary's data, or the batch's copy of what it needs of that.
	near []byte
	// entry and value count what has been spelled.
	entry, value int
}

func (b *batch) reset(w *feed.Workspace, s *schema, limit sizeLimit) {
	w.Buffer = w.Buffer[:0]
	b.workspace, b.root, b.limit, b.taken, b.isDamaged = w, s.root, limit, 0, false
	b.repetitions, b.definitions, b.numbers, b.refs = b.repetitions[:0], b.definitions[:0], b.numbers[:0], b.refs[:0]
	b.columns = slices.Grow(b.columns[:0], len(s.leaves))[:len(s.leaves)]
	for i, l := range s.leaves {
		b.columns[i] = entries{leaf: *l}
	}
}

// extend appends more to all, which ends with part, and returns the longer part.
func extend[T any](all *[]T, part, more []T) []T {
	*all = append(*all, more...)
	return (*all)[len(*all)-len(part)-len(more):]
}

// isDropped reports that the batch is one row, too large to have been copied.
func (b *batch) isDropped() bool { return b.rows == 1 && b.taken > int(b.limit) }

// add takes the page's entries up to end.
func (b *batch) add(to *entries, p *page, end int) error {
	entry, value := p.entry, p.value
	if p.entry, p.value = end, end; !p.isDense {
		p.value = value + countLevel(p.definitions[entry:end], to.maxDefinition)
	}
	b.taken += (end - entry) * to.entrySize()
	var refs []textRef
	if to.isText() {
		if refs = p.refs[value:p.value]; len(refs) > 0 && (b.rows == 1 || refs[0].start&inDictionary == 0) {
			b.taken += totalLength(refs)
		}
	}
	if b.isDropped() {
		return nil
	}
	b.workspace.Claim(b.taken)
	if p.isDense {
		// All its definitions are alike, and the first are in the cache.
		to.definitions = extend(&b.definitions, to.definitions, p.definitions[:end-entry])
	} else {
		to.definitions = extend(&b.definitions, to.definitions, p.definitions[entry:end])
	}
	if to.maxRepetition > 0 {
		to.repetitions = extend(&b.repetitions, to.repetitions, p.repetitions[entry:end])
	}
	if !to.isText() {
		to.numbers = extend(&b.numbers, to.numbers, p.numbers[value*to.size:p.value*to.size])
		return nil
	}
	return b.addTexts(to, p, refs)
}

func (b *batch) addTexts(to *entries, p *page, refs []textRef) error {
	if len(refs) == 0 {
		return nil
	}
	to.refs = extend(&b.refs, to.refs, refs)
	if refs[0].start&inDictionary != 0 {
		if to.dictionary == nil {
			to.dictionary, to.near = p.decoder.dictionary, p.decoder.dictionary.data
			to.dictionary.borrowers.Add(1)
		}
		return nil
	}
	first, last := refs[0], refs[len(refs)-1]
	text := p.text[first.start : last.start+last.length]
	if len(b.workspace.Buffer)+len(text) >= inDictionary {
		return errors.New("the row holds more than 2 GiB")
	}
	shift := uint32(len(b.workspace.Buffer)) - first.start
	b.workspace.Append(text)
	for i := len(to.refs) - len(refs); i < len(to.refs); i++ {
		to.refs[i].start += shift
	}
	return nil
}

// giveBack ends the batch's use of dictionaries.
func (b *batch) giveBack() {
	for i := range b.columns {
		if d := b.columns[i].dictionary; d != nil {
			d.borrowers.Add(-1)
		}
	}
}
