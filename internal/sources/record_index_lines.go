package sources

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
)

// A linesFile is a file in which each line is likely a record.
type linesFile struct {
	File
	content feed.File
	// first is the offset of the first record.
	first   int64
	lineEnd byte
	// ends holds how many lines have ended by the end of each stretch from first on.
	ends []int64
}

const stretchSize = feed.ChunkSize

// indexLines guesses that all of a file's records are as long as its first.
func indexLines(o *Opened, x *RecordIndex) bool {
	head := o.head()
	l := &linesFile{File: o.piece.File, content: o.file(), first: int64(o.markLength), lineEnd: blocks.LineEnd(head)}
	if o.dialect != nil {
		if o.dialect.SpansLines {
			return false
		}
		l.first, l.lineEnd, head = l.first+int64(o.dialect.Preamble), o.dialect.LineEnd, head[o.dialect.Preamble:]
	}
	o.text = nil // the index holds on to o, so its head is freed
	lineLength := max(len(head)/max(bytes.Count(head, []byte{l.lineEnd}), 1), 1)
	x.files, x.Guess = append(x.files, l), x.Guess+(l.Size-l.first)/int64(lineLength)
	return true
}

func (l *linesFile) start(stretch int) int64 { return l.first + int64(stretch)*stretchSize }

func (l *linesFile) count(threads int) (lines int64, err error) {
	l.ends = make([]int64, (l.Size-l.first+stretchSize-1)/stretchSize)
	var group errgroup.Group
	for t := range threads {
		group.Go(func() error { return l.countStretches(t*len(l.ends)/threads, (t+1)*len(l.ends)/threads) })
	}
	if err := group.Wait(); err != nil {
		return 0, Explain(l.File, err)
	}
	for i, ends := range l.ends {
		lines += ends
		l.ends[i] = lines
	}
	return lines, nil
}

func (l *linesFile) countStretches(from, to int) error {
	r, err := l.content.Open(l.start(from), -1)
	if err != nil {
		return err
	}
	buffer := make([]byte, stretchSize)
	for i := from; i < to && err == nil; i++ {
		text := buffer[:min(stretchSize, l.Size-l.start(i))]
		_, err = io.ReadFull(r, text)
		l.ends[i] = int64(bytes.Count(text, []byte{l.lineEnd}))
		if i == len(l.ends)-1 && text[len(text)-1] != l.lineEnd {
			l.ends[i]++
		}
	}
	return cmp.Or(r.Close(), err)
}

func (l *linesFile) piece(first, end int64) (Piece, error) {
	start, startErr := l.offset(first)
	stop, stopErr := l.offset(end)
	if end == 0 {
		stop = l.Size // a file of no records
	}
	return Piece{File: l.File, Start: start, End: stop}, Explain(l.File, cmp.Or(startErr, stopErr))
}

// offset returns where the line after so many begins. What comes before the first goes with it.
func (l *linesFile) offset(lines int64) (int64, error) {
	if lines == 0 {
		return 0, nil
	} else if lines == l.ends[len(l.ends)-1] {
		return l.Size, nil
	}
	stretch, _ := slices.BinarySearch(l.ends, lines)
	if stretch > 0 {
		lines -= l.ends[stretch-1]
	}
	text, offset := make([]byte, min(stretchSize, l.Size-l.start(stretch))), 0
	_, err := l.content.ReadAt(text, l.start(stretch))
	for range lines {
		offset += bytes.IndexByte(text[offset:], l.lineEnd) + 1
	}
	return l.start(stretch) + int64(offset), err
}
