package parquet

import (
	"slices"
)

const (
	// readAheadMemory is what the pages that one reader has read ahead may hold.
	readAheadMemory = 16 << 20
	maxPagesAhead   = 2
	// readAheadFrom is a number of batches. Whoever wants only the first rows is done by then.
	readAheadFrom = 4
)

// A readAhead has pages read before they are needed, so that chunks can decode
// them in parallel and the reader finds them ready.
type readAhead struct {
	// memory is the sum over the pages in every column's ahead.
	memory int
	// dictionaries estimates what those of the next row group hold.
	dictionaries int
	// unopened is the pages not yet given to a chunk.
	unopened []*page
}

// extend reads ahead in c, one of several columns. Only its first page may take more than an even share of the memory.
func (q *readAhead) extend(c *column, columns int) error {
	for c.unread > 0 && len(c.ahead) < maxPagesAhead {
		likely := c.current.memory()
		if q.memory+likely > readAheadMemory || len(c.ahead) > 0 && (len(c.ahead)+1)*likely > readAheadMemory/columns {
			break
		}
		if err := q.add(c); err != nil {
			return err
		}
	}
	return nil
}

// add reads one more page of c.
func (q *readAhead) add(c *column) error {
	err := c.readDataPage()
	if err == nil {
		q.unopened = append(q.unopened, c.ahead[len(c.ahead)-1])
	}
	return err
}

// nextDecodeTask returns the work of opening one chunk's pages, or nil. Columns often turn their
// pages at the same row, so that work is spread over several chunks.
func (q *readAhead) nextDecodeTask() func() {
	if len(q.unopened) == 0 {
		return nil
	}
	share := slices.Clone(q.unopened[:(len(q.unopened)+3)/4])
	q.unopened = slices.Delete(q.unopened, 0, len(share))
	return func() {
		for _, p := range share {
			p.tryOpen()
		}
	}
}
