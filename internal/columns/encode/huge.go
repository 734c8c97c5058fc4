package encode

import (
	"iter"

	"github.com/recordmill/recordmill/internal/columns/batch"
)

// The payloads of a huge column would be a third copy of it, beside the column and the output.
// So they are made twice, a piece at a time: once for their sizes, and once in their places.

const valuesInPiece = 4096

func (k *key) pieces(record int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		end := k.huge.Start(record + 1)
		for start := k.huge.Start(record); start < end; start += valuesInPiece {
			k.step = AppendValues(k.step[:0], k.huge, start, min(start+valuesInPiece, end))
			if !yield(k.step) {
				return
			}
		}
	}
}

// measureHuge sets where the payloads would end.
func (k *key) measureHuge(ends []int) {
	size := 0
	for record := range ends {
		for piece := range k.pieces(record) {
			size += len(piece)
		}
		ends[record] = size
	}
}

func (k *key) hugeSize(record int) int {
	return k.payloads.Ends[record] - batch.Start(k.payloads.Ends, record)
}

func (k *key) addHugeSizes(sizes []int) {
	for record, isAbsent := range k.absent {
		if !isAbsent {
			sizes[record] += fieldSize(k.entrySize(k.hugeSize(record)))
		}
	}
}

func (k *key) writeHuge(out []byte, next []int) {
	for record, isAbsent := range k.absent {
		if isAbsent {
			continue
		}
		entry := k.appendEntryHead(out[:next[record]], k.hugeSize(record))
		for piece := range k.pieces(record) {
			entry = append(entry, piece...)
		}
		next[record] = len(entry)
	}
}
