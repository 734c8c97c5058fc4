package ffmpeg

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"
)

func oggPage(stream, number uint32, position uint64) []byte {
	page := []byte("OggS\x00\x00")
	if number == 0 {
		page[5] = 2
	}
	page = binary.LittleEndian.AppendUint64(page, position)
	page = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(page, stream), number)
	return append(page, "sum.\x01\x04OggS"...)
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func TestAnOggFileHasAllItsPages(t *testing.T) {
	start := slices.Concat(oggPage(1, 0, 0), oggPage(1, 1, 100))
	for name, c := range map[string]struct {
		file  []byte
		lacks bool
	}{
		"whole":       {slices.Concat(start, oggPage(1, 2, 200)), false},
		"tagged":      {slices.Concat(start, []byte("TAG")), false},
		"two streams": {slices.Concat(start, oggPage(2, 0, 0), oggPage(1, 2, 200)), false},
		"chained":     {slices.Concat(start, start), false},
		"live":        {slices.Concat(oggPage(1, 0, 0), oggPage(1, 70, 7000), oggPage(1, 71, 7100)), false},
		"gap":         {slices.Concat(start, oggPage(1, 3, 300)), true},
		"cut":         {start[:len(start)-1], true},
	} {
		if got := lacksPages(sectionOf(c.file)); got != c.lacks {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func FuzzLacksPages(f *testing.F) {
	f.Add(slices.Concat(oggPage(1, 0, 0), oggPage(1, 1, 100)))
	f.Fuzz(func(t *testing.T, rest []byte) {
		file := slices.Concat(oggPage(1, 0, 0), oggPage(1, 1, 100), oggPage(1, 3, 300), rest)
		if lacksPages(sectionOf(rest)); !lacksPages(sectionOf(file)) {
			t.Error("what follows a gap hides it")
		}
	})
}
