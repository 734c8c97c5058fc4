// Package provenance says which input each record of a shard came from.
//
// A list is stored as these parts, where numbers are varints:
//
//	inputs   how many there are
//	         for each: its ID in 8 bytes, little-endian, and how many records it gave
//	runs     for each stretch of records from one input: that input's place above, and the stretch's length
package provenance

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"
)

// An ID stands for one version of one input.
type ID uint64

// Lasting is that of the records which no sync removes, since their input cannot be read again.
const Lasting ID = 1

// A List has the input of each of a shard's records. The zero value is empty.
type List struct {
	// Inputs are in the order of their first records, and Records counts those of each.
	Inputs  []ID
	Records []int64

	places map[ID]int
	runs   []byte
	// The last run is not in runs yet.
	lastPlace  int
	lastLength int64
}

// Add appends so many records of one input.
func (l *List) Add(input ID, records int64) {
	if l.lastLength == 0 || l.Inputs[l.lastPlace] != input {
		l.endRun()
		l.lastPlace = l.placeOf(input)
	}
	l.lastLength += records
	l.Records[l.lastPlace] += records
}

func (l *List) placeOf(input ID) int {
	if l.places == nil {
		l.places = map[ID]int{}
	}
	place, isKnown := l.places[input]
	if !isKnown {
		place = len(l.Inputs)
		l.places[input] = place
		l.Inputs, l.Records = append(l.Inputs, input), append(l.Records, 0)
	}
	return place
}

func (l *List) endRun() {
	if l.lastLength > 0 {
		l.runs = binary.AppendUvarint(l.runs, uint64(l.lastPlace))
		l.runs = binary.AppendUvarint(l.runs, uint64(l.lastLength))
	}
	l.lastLength = 0
}

// Runs gives each stretch of records from one input, with its length.
func (l *List) Runs() iter.Seq2[ID, int64] {
	l.endRun()
	return func(yield func(ID, int64) bool) {
		for r := (reader{rest: l.runs}); len(r.rest) > 0; {
			if !yield(l.Inputs[r.number()], int64(r.number())) {
				return
			}
		}
	}
}

// Encode returns the list as it is stored.
func (l *List) Encode() []byte {
	l.endRun()
	data := binary.AppendUvarint(nil, uint64(len(l.Inputs)))
	for i, input := range l.Inputs {
		data = binary.LittleEndian.AppendUint64(data, uint64(input))
		data = binary.AppendUvarint(data, uint64(l.Records[i]))
	}
	return append(data, l.runs...)
}

// ErrMalformed is the error for what is no list, or that of other records.
var ErrMalformed = errors.New("the list of where its records came from is damaged")

// Decode reads the list of so many records. Nothing may be added to it.
func Decode(data []byte, records int64) (*List, error) {
	l, r := new(List), reader{rest: data}
	for n := r.number(); n > 0 && !r.hasFailed; n-- {
		l.Inputs, l.Records = append(l.Inputs, r.id()), append(l.Records, int64(r.number()))
	}
	l.runs = r.rest
	left := slices.Clone(l.Records)
	for len(r.rest) > 0 {
		place, length := r.number(), r.number()
		if place >= uint64(len(left)) || length == 0 || length > uint64(records) {
			return nil, ErrMalformed
		}
		left[place] -= int64(length)
		records -= int64(length)
	}
	if r.hasFailed || records != 0 || slices.ContainsFunc(left, func(n int64) bool { return n != 0 }) {
		return nil, ErrMalformed
	}
	return l, nil
}

type reader struct {
	rest      []byte
	hasFailed bool
}

func (r *reader) take(size int) {
	if size <= 0 || size > len(r.rest) {
		r.rest, r.hasFailed = nil, true
		return
	}
	r.rest = r.rest[size:]
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	r.take(size)
	return n
}

func (r *reader) id() ID {
	var bytes [8]byte
	copy(bytes[:], r.rest)
	r.take(len(bytes))
	return ID(binary.LittleEndian.Uint64(bytes[:]))
}
