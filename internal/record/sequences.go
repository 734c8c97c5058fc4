package record

import (
	"encoding/binary"
	"iter"

	"github.com/recordmill/recordmill/tfexample"
)

// joinFeatureLists writes a SequenceExample's FeatureLists message to w.lists.
func (w *writer) joinFeatureLists() {
	w.lists = w.lists[:0]
	for i := range w.featureLists {
		c := &w.featureLists[i]
		if c.column.absent {
			continue
		}
		w.steps = c.appendSteps(w.steps[:0])
		w.lists = appendTag(w.lists, firstField, fieldSize(len(c.name))+fieldSize(len(w.steps)))
		w.lists = append(appendTag(w.lists, firstField, len(c.name)), c.name...)
		w.lists = appendField(w.lists, secondField, w.steps)
	}
}

// appendSteps cuts the payload into a Feature a step.
func (c *entry) appendSteps(dst []byte) []byte {
	payload, lengths := *c.payload, c.column.lengths
	count, cells := 0, 0
	for rest := payload; len(rest) > 0; rest = rest[valueSize(c.kind, rest):] {
		count++
	}
	for length := range varints(lengths[len(lengths)-1]) {
		cells += int(length)
	}
	step := func(length int) {
		size := 0
		for range length * (count / max(cells, 1)) {
			size += valueSize(c.kind, payload[size:])
		}
		dst, payload = c.appendFeature(dst, firstField, payload[:size]), payload[size:]
	}
	if len(lengths) == 1 {
		for range cells {
			step(1)
		}
		return dst
	}
	for length := range varints(lengths[1]) {
		step(int(length))
	}
	return dst
}

// valueSize returns how many bytes the first value of a payload takes.
func valueSize(kind tfexample.Kind, payload []byte) int {
	switch kind {
	case tfexample.FloatKind:
		return 4
	case tfexample.BytesKind:
		length, size := binary.Uvarint(payload[1:])
		return 1 + size + int(length)
	}
	_, size := binary.Uvarint(payload)
	return size
}

func varints(payload []byte) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for rest := payload; len(rest) > 0; {
			v, size := uint64(rest[0]), 1
			if v >= 0x80 {
				v, size = binary.Uvarint(rest)
			}
			rest = rest[size:]
			if !yield(int64(v)) {
				return
			}
		}
	}
}
