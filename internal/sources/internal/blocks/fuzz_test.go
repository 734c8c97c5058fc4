package blocks

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

// A log describes each line by its offset, its number and its text, unless that is above the limit.
type log struct {
	feed.Sink
	limit   int
	before  int64
	entries []string
}

func (l *log) Reject(at feed.Place, _ []byte, _ error) bool {
	l.entries = append(l.entries, fmt.Sprint(at.Key, l.before+at.N, "too large"))
	return true
}

func (l *log) parse(_ *feed.Workspace, _ feed.Sink, block []byte, offset, lines int64) int64 {
	for line := range bytes.Lines(block) {
		if lines++; len(bytes.TrimSuffix(line, []byte("\n"))) > l.limit {
			l.Reject(feed.Place{N: lines, Key: offset}, nil, nil)
		} else {
			l.entries = append(l.entries, fmt.Sprint(offset, l.before+lines, string(line)))
		}
		offset += int64(len(line))
	}
	return lines
}

func FuzzPiecesHoldEachLineOnce(f *testing.F) {
	for _, seed := range []string{"", "\n\n\n", "a\nbb\r\nccc", "a line that is far too long\nb\n\nanother that is too long"} {
		for size := range byte(9) {
			f.Add([]byte(seed), size, 8-size, byte(5))
			f.Add([]byte(seed), 8*size, size, byte(200))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, pieceSize, chunkSize, limit byte) {
		got, want := &log{limit: int(limit)}, &log{limit: int(limit)}
		want.parse(nil, nil, data, 0, 0)
		w := feed.NewBudget(1, got.limit).NewWorkspace()
		for start := 0; start < len(data); start += int(pieceSize) + 1 {
			from := max(start-1, 0)
			r := &Reader{Cut: Lines('\n'), Parse: got.parse, Size: int(chunkSize) + 1, Limit: got.limit, Stream: Stream{
				Reader: iotest.DataErrReader(bytes.NewReader(data[from:])),
				Offset: int64(from), End: int64(start + int(pieceSize) + 1), MidRecord: start > 0, LineEnd: '\n',
			}}
			for chunk, err := r.Next(w); err != io.EOF; chunk, err = r.Next(w) {
				if err != nil {
					t.Fatal(err)
				}
				lines, _ := chunk(got)
				got.before += lines
				w.Release()
			}
		}
		if !slices.Equal(got.entries, want.entries) {
			t.Fatalf("got %q\nwant %q", got.entries, want.entries)
		}
	})
}
