package parquet

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A sizeLimit is the most bytes that a record may have.
type sizeLimit int

// minPageLimit allows for writers that end a page only every 1,024 values, however large those are.
const minPageLimit = 256 << 20

// checkPage bounds what one page may make the reader hold.
func (l sizeLimit) checkPage(size int) error {
	if size > min(max(minPageLimit, 4*min(int(l), math.MaxInt32)), math.MaxInt32) {
		return fmt.Errorf("the page holds %s, too much to read at once; write smaller pages, or perhaps %w",
			display.Bytes(int64(size)), feed.TooLarge(int(l)))
	}
	return nil
}

// A page is a data page, decoded one window at a time.
type page struct {
	storedPage
	loans
	leaf *leaf

	// mutex lets a chunk open a page that was read ahead. Once the reader has
	// called open itself, it alone touches the page until it sets isPending again.
	mutex     sync.Mutex
	isPending bool
	err       error

	repetitionRuns, definitionRuns hybrid
	decoder                        decoder
	// undecoded counts the entries after the window.
	undecoded int
	window
}

// A window is a run of decoded entries. An entry is a value, a null or an empty list.
type window struct {
	// repetitions is empty in a column outside any list.
	repetitions, definitions []byte
	// The values are numbers, or else refs into text or the dictionary.
	numbers, text []byte
	refs          []textRef
	// entry and value count what has been taken; rows counts the rows that start in the rest.
	entry, value, rows int
	// isDense says that every entry is a value.
	isDense bool
	// rowSize is the average.
	rowSize int
}

// windowSize is as many entries as most pages have, yet keeps memory in proportion to the page.
func (p *page) windowSize() int { return min(p.entries, max(32<<10, p.size/2)) }

// memory estimates what the page holds when open.
func (p *page) memory() int { return p.storedSize + p.size + (2+p.leaf.entrySize())*p.windowSize() }

func (p *page) setPending() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.isPending = true
}

// open decodes the first window, unless that has been done.
func (p *page) open() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.openIfPending()
	return p.err
}

// tryOpen does the work of open if nobody else is at it. Any error is kept for open.
func (p *page) tryOpen() {
	if p.mutex.TryLock() {
		defer p.mutex.Unlock()
		p.openIfPending()
	}
}

func (p *page) openIfPending() {
	if !p.isPending {
		return
	}
	p.isPending, p.undecoded = false, p.entries
	if p.err = p.wrap(p.startDecoders()); p.err == nil {
		p.err = p.nextWindow()
	}
}

func (p *page) startDecoders() error {
	data, err := p.decompress()
	if err != nil {
		return err
	}
	if p.repetitionRuns, data, err = p.cutLevels(data, p.leaf.maxRepetition, p.repetitionEncoding, p.repetitionSize); err != nil {
		return err
	}
	if p.definitionRuns, data, err = p.cutLevels(data, p.leaf.maxDefinition, p.definitionEncoding, p.definitionSize); err != nil {
		return err
	}
	return p.decoder.reset(p.encoding, data, p.entries)
}

func (p *page) cutLevels(data []byte, maxLevel byte, encoding format.Encoding, size int) (runs hybrid, rest []byte, err error) {
	runs.width = uint(bits.Len8(maxLevel))
	switch {
	case p.kind == format.DataPageV2:
		runs.data, rest = data[:size], data[size:]
	case maxLevel == 0:
		rest = data
	case encoding == format.RLE:
		runs.data, rest, err = cutSized(data)
	default:
		err = fmt.Errorf("encoding %d (%s) is not supported for levels", encoding, encoding)
	}
	return runs, rest, err
}

func (p *page) nextWindow() error {
	n := min(p.undecoded, p.windowSize())
	p.undecoded, p.entry, p.value = p.undecoded-n, 0, 0
	if err := p.decodeLevels(n); err != nil {
		return p.wrap(err)
	}
	var err error
	count, size := countLevel(p.definitions, p.leaf.maxDefinition), n*p.leaf.entrySize()
	p.isDense = count == n
	if p.leaf.isText() {
		p.text, err = p.decoder.texts(count)
		p.refs = p.decoder.refs
		size += totalLength(p.refs)
	} else {
		p.numbers, err = p.decoder.fixed(count)
	}
	p.rowSize = size / max(p.rows, 1)
	return p.wrap(err)
}

func (p *page) decodeLevels(n int) error {
	p.rows, p.definitions = n, resize(p.definitions, n)
	if p.leaf.maxDefinition == 0 {
		clear(p.definitions)
		return nil
	}
	if p.leaf.maxRepetition > 0 {
		p.repetitions = resize(p.repetitions, n)
		if err := p.repetitionRuns.readLevels(p.repetitions); err != nil {
			return err
		}
		p.rows = countLevel(p.repetitions, 0)
	}
	return p.definitionRuns.readLevels(p.definitions)
}

func countLevel(levels []byte, level byte) int { return bytes.Count(levels, []byte{level}) }

func totalLength(refs []textRef) (total int) {
	for _, ref := range refs {
		total += int(ref.length)
	}
	return total
}

// passRows finds the entry that follows n more starts of rows and begins the
// next, or else the window's end. It returns that entry and the starts passed.
func (w *window) passRows(n int) (end, passed int) {
	passed = min(n, w.rows)
	w.rows -= passed
	switch {
	case w.rows == 0:
		return len(w.definitions), passed
	case len(w.repetitions) == 0:
		return w.entry + n, passed
	}
	end = w.entry - 1
	for range n + 1 {
		end += 1 + bytes.IndexByte(w.repetitions[end+1:], 0)
	}
	return end, passed
}

// takeUpTo returns the window's entries that have not been taken, up to end.
func (p *page) takeUpTo(end int) (part window) {
	entry, value := p.entry, p.value
	if p.isDense {
		// All its definitions are alike, and the first are in the cache.
		p.entry, p.value, part.definitions = end, end, p.definitions[:end-entry]
	} else {
		part.definitions = p.definitions[entry:end]
		p.entry, p.value = end, value+countLevel(part.definitions, p.leaf.maxDefinition)
	}
	if p.leaf.maxRepetition > 0 {
		part.repetitions = p.repetitions[entry:end]
	}
	if p.leaf.isText() {
		part.refs = p.refs[value:p.value]
	} else {
		part.numbers = p.numbers[value*p.leaf.size : p.value*p.leaf.size]
	}
	return part
}
