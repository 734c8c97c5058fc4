package parquet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// A column reads the pages of one leaf, in one row group after another.
type column struct {
	*leaf
	limit sizeLimit
	queue *readAhead

	in         input
	codec      format.CompressionCodec
	dictionary *dictionary
	// unread counts the chunk's entries that are in pages not yet read.
	unread int64

	current *page
	ahead   []*page
	// spares is shared with the leaf's column in the next row group.
	spares *spares
}

func (c *column) start(from *fetcher) error {
	chunk, err := from.open(&c.in)
	c.codec, c.unread = chunk.codec, chunk.entries
	return err
}

// end closes the chunk.
func (c *column) end() error {
	if c.dictionary != nil {
		c.dictionary, c.spares.dictionaries = nil, append(c.spares.dictionaries, c.dictionary)
	}
	return c.in.close()
}

// fill makes the current window one with entries left, and reports false at the end of the chunk.
func (c *column) fill() (bool, error) {
	if p := c.current; p != nil {
		if p.entry < len(p.definitions) {
			return true, nil
		}
		if p.undecoded > 0 {
			return true, p.nextWindow()
		}
		c.current, c.spares.pages = nil, append(c.spares.pages, p)
	}
	if len(c.ahead) == 0 {
		if c.unread == 0 {
			return false, nil
		}
		if err := c.readDataPage(); err != nil {
			return false, err
		}
	}
	c.current = c.ahead[0]
	c.ahead = slices.Delete(c.ahead, 0, 1)
	c.queue.memory -= c.current.memory()
	return true, c.current.open()
}

// readDataPage adds a page with at least one entry to c.ahead.
func (c *column) readDataPage() error {
	p := takeUnlent(&c.spares.pages)
	if p == nil {
		p = &page{leaf: c.leaf, decoder: decoder{valueType: &c.valueType, limit: c.limit}}
	}
	for {
		if c.in.size() == 0 {
			return fmt.Errorf("offset %d: %w", c.in.start, damaged("the pages end %d values too soon", c.unread))
		}
		if err := c.readHeader(&p.storedPage); err != nil {
			return p.wrap(err)
		}
		if p.kind == format.DictionaryPage {
			if err := c.readDictionary(p.storedPage); err != nil {
				return p.wrap(err)
			}
			continue
		}
		p.stored = resize(p.stored, p.storedSize)
		switch err := c.in.readPage(&p.storedPage); {
		case err != nil:
			return p.wrap(err)
		case p.kind != format.DataPage && p.kind != format.DataPageV2, p.entries == 0:
		case int64(p.entries) > c.unread:
			return p.wrap(damaged("the page has %d values where %d are left", p.entries, c.unread))
		default:
			c.unread, c.ahead, p.decoder.dictionary = c.unread-int64(p.entries), append(c.ahead, p), c.dictionary
			c.queue.memory += p.memory()
			p.setPending()
			return nil
		}
	}
}

// readDictionary reads the page with the given header, into the memory of an earlier dictionary if it can.
func (c *column) readDictionary(header storedPage) error {
	if c.dictionary != nil {
		return damaged("the column has a second dictionary")
	}
	old := cmp.Or(takeUnlent(&c.spares.dictionaries), new(dictionary))
	d := &dictionary{storedPage: header, valueType: &c.valueType, refs: old.refs}
	d.stored, d.expanded = old.stored, old.expanded
	if d.stored == nil {
		d.stored = *compressedDictionaries.Get().(*[]byte)
	}
	c.dictionary, d.stored = d, resize(d.stored, d.storedSize)
	return c.in.readPage(&d.storedPage)
}

func (c *column) readHeader(p *storedPage) error {
	p.offset, p.codec = c.in.start, c.codec
	if _, err := c.in.parse(p.read); err != nil {
		return err
	}
	if int64(p.storedSize) > c.in.size() {
		return damaged("the page has %d bytes where %d are left", p.storedSize, c.in.size())
	}
	return c.limit.checkPage(max(p.size, p.storedSize))
}

// wholeRows returns how many rows are known to end in the current window.
func (c *column) wholeRows() int {
	if c.maxRepetition == 0 {
		return c.current.rows
	}
	return c.current.rows - 1
}

// take moves rows to the batch. If there are several they must be whole; one may go on through any number of pages.
func (c *column) take(b *batch, to *entries, rows int) error {
	for {
		p := c.current
		end, passed := p.passRows(rows)
		if err := b.add(to, p, end); err != nil {
			return err
		}
		rows -= passed
		if c.maxRepetition == 0 || p.rows > 0 {
			return nil
		}
		if more, err := c.fill(); err != nil || !more {
			return err
		}
	}
}
