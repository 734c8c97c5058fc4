package sources

import (
	"io"
	"slices"
)

// A Seam says where a range's records begin and end, in a file in which that shows only from its start:
// a table whose cells may hold line ends, or TFRecord. Such a range guesses where its first record
// begins. The range before it, which reads on to the end of its own last record, shows whether that was right.
type Seam struct {
	// Guess is the offset of the range's first record if it was guessed, and else 0. It is the piece's end if none was found.
	Guess int64 `json:",omitempty"`
	// Next is the offset of the record after the range's last.
	Next int64 `json:",omitempty"`
}

// Seam returns that of the piece. Its Next holds only once all records have been read.
func (o *Opened) Seam() Seam {
	if o.offset == nil {
		return Seam{}
	}
	return Seam{o.guess, o.offset()}
}

// findFirstRecord opens the file at the piece's first record. Guess gets some bytes, of which the first lies before the
// piece or has been searched. It returns the offset of a record in them, or 0. It may miss one in the last lookAhead
// bytes, so those are offered again.
func (o *Opened) findFirstRecord(lookAhead int, guess func([]byte) int) (_ io.Reader, offset int64, _ error) {
	offset = o.piece.Start - 1
	r, err := o.openAt(offset, -1)
	if err != nil {
		return nil, 0, err
	}
	o.closers = append(o.closers, r.Close)
	window, end := &peeked{rest: r}, min(o.piece.End, o.piece.Size)
	for offset < end {
		if err := window.peek(headSize); err != nil {
			return nil, 0, err
		}
		if o.piece.IsExact {
			return window.from(min(1, len(window.head))), o.piece.Start, nil
		}
		if start := guess(window.head); start > 0 {
			o.guess = min(offset+int64(start), end)
			return window.from(start), offset + int64(start), nil
		}
		passed := len(window.head) - lookAhead
		if window.whole {
			break
		}
		window.head, offset = window.head[passed:], offset+int64(passed)
	}
	o.guess = end
	return io.MultiReader(), end, nil
}

// Seams follows the ranges of a build in order, and checks their guesses.
type Seams struct{ next int64 }

// Check takes the seam of a range that has been read. If its guess was wrong, it returns the range to read in its
// place, whose seam must be checked in turn. Nothing that the first reading gave, not even its error, means anything then.
func (s *Seams) Check(pieces Range, seam Seam) (again Range) {
	first := pieces[0]
	end := min(first.End, first.Size)
	switch {
	case seam.Guess > 0 && seam.Guess != min(s.next, end):
		first.Start, first.IsExact = min(s.next, end), true
		return slices.Concat(Range{first}, pieces[1:])
	case len(pieces) > 1 || first.Start == 0 || s.next < end:
		s.next = seam.Next
	}
	return nil
}
