package npy

import (
	"io"
	"slices"
)

// blockSize is how much of a Fortran array is gathered at once. Each block takes a read for every value of a row.
const blockSize = 32 << 20

// A transposed reader gives the rows of a Fortran array from next up to end, each with its last index varying fastest.
type transposed struct {
	*header
	values       io.ReaderAt
	next, end    int64
	block, ready []byte
}

func (t *transposed) Read(p []byte) (int, error) {
	if len(t.ready) == 0 && t.next == t.end {
		return 0, io.EOF
	} else if len(t.ready) == 0 {
		if err := t.gather(); err != nil {
			return 0, err
		}
	}
	n := copy(p, t.ready)
	t.ready = t.ready[n:]
	return n, nil
}

func (t *transposed) gather() error {
	size, rowSize, inner := int64(t.size), t.rowSize(), t.shape[1:]
	rows := min(max(blockSize/rowSize, 1), t.end-t.next)
	t.block = slices.Grow(t.block[:0], int(rows*rowSize))[:rows*rowSize]
	column := make([]byte, rows*size)
	for number := range rowSize / size {
		if n, err := t.values.ReadAt(column, (number*t.shape[0]+t.next)*size); n < len(column) {
			return err
		}
		// The column's indices come out of its number first to last, which is the order of their weights in a row.
		place, rest := int64(0), number
		for _, length := range inner {
			place, rest = place*length+rest%length, rest/length
		}
		for row := range rows {
			copy(t.block[row*rowSize+place*size:], column[row*size:][:size])
		}
	}
	t.ready, t.next = t.block, t.next+rows
	return nil
}
