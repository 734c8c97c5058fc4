package parquet

import (
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/logical"
	"github.com/recordmill/recordmill/internal/values"
)

// A batch is some rows, still in columns. It borrows or copies them from
// pages. The reader takes another page where one is lent, and so never waits for a chunk.
type batch struct {
	workspace *feed.Workspace
	root      *node
	limit     sizeLimit
	columns   []entries
	borrowed  []*loans
	// Copied columns lie end to end in these. Buffers of their own would be aligned alike, and evict each other from the cache.
	repetitions, definitions, numbers []byte
	refs                              []textRef
	// firstRow counts from 1.
	firstRow int64
	rows     int
	// taken is the size of the rows so far.
	taken int

	block feed.Block
	// sizes holds each row's size apart from its scalars' fixed sizes, and causes what is wrong with it.
	sizes  []int
	causes []error
	// These are for printing a bad row.
	rowTape, valueTape values.Tape
	printer            values.Printer
	rowText            []byte

	// size and cause belong to the row being assembled.
	size      int
	cause     error
	isDamaged bool
	formatter logical.Formatter
	rowStarts []uint32
	lengths   []int
}

// entries is a batch's part of one column.
type entries struct {
	leaf
	repetitions, definitions []byte
	numbers                  []byte
	// refs point into the dictionary's words, or else into the page's text or the workspace's buffer.
	refs       []textRef
	dictionary *dictionary
	text       []byte
	// entry and value count what has been assembled.
	entry, value int
}

func (b *batch) reset(w *feed.Workspace, s *schema, limit sizeLimit) {
	w.Buffer = w.Buffer[:0]
	b.workspace, b.root, b.limit, b.taken, b.block.Table = w, s.root, limit, 0, &s.table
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

// worthBorrowing is the size from which a copy costs more than keeping a page from reuse does.
const worthBorrowing = 16 << 10

// add takes the page's entries up to end.
func (b *batch) add(to *entries, p *page, end int) error {
	part, before := p.takeUpTo(end), b.taken
	b.taken += len(part.definitions) * to.entrySize()
	isInDictionary := len(part.refs) > 0 && part.refs[0].start&inDictionary != 0
	if b.rows == 1 || !isInDictionary {
		b.taken += totalLength(part.refs)
	}
	if b.isDropped() {
		return nil
	}
	b.workspace.Claim(b.taken)
	if isInDictionary && to.dictionary == nil {
		to.dictionary = p.decoder.dictionary
		b.borrow(&to.dictionary.loans)
	}
	// Several rows never span windows, and nothing overwrites a page's last.
	if b.rows > 1 && p.undecoded == 0 && b.taken-before >= worthBorrowing {
		b.borrow(&p.loans)
		to.definitions, to.repetitions, to.numbers, to.refs, to.text = part.definitions, part.repetitions, part.numbers, part.refs, p.text
		return nil
	}
	to.definitions, to.repetitions = extend(&b.definitions, to.definitions, part.definitions), extend(&b.repetitions, to.repetitions, part.repetitions)
	to.numbers, to.refs = extend(&b.numbers, to.numbers, part.numbers), extend(&b.refs, to.refs, part.refs)
	if len(part.refs) == 0 || isInDictionary {
		return nil
	}
	return b.copyTexts(to, p, part.refs)
}

// copyTexts moves the last refs of a column, which are as given, from the page to the workspace's buffer.
func (b *batch) copyTexts(to *entries, p *page, refs []textRef) error {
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
