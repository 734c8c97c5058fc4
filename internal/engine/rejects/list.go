package rejects

import (
	"encoding/binary"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/values"
)

// recentCauses is how many causes are looked through for one that a reject shares.
const recentCauses = 16

// A List holds the rejects of one chunk, and each cause that they share only once. It borrows nothing.
type List struct {
	// LinesBefore is added to the lines of the rejects.
	LinesBefore int64
	causes      []*Cause
	entries     []entry
	// texts holds each reject's value and then its raw record.
	texts batch.Lists[byte]
}

type entry struct {
	cause int
	n     int64
}

// Len returns the number of rejects.
func (l *List) Len() int { return len(l.entries) }

// Size returns about how many bytes the rejects take.
func (l *List) Size() int { return len(l.texts.Values) + 32*len(l.entries) + 256*len(l.causes) }

// Add adds a reject.
func (l *List) Add(cause Cause, n int64, value string, raw []byte) {
	i := len(l.causes) - 1
	for i >= max(len(l.causes)-recentCauses, 0) && *l.causes[i] != cause {
		i--
	}
	if i < max(len(l.causes)-recentCauses, 0) {
		i, l.causes = len(l.causes), append(l.causes, new(cause))
	}
	l.entries = append(l.entries, entry{i, n})
	l.texts.Add(values.View(value))
	l.texts.Add(raw)
}

func (l *List) addAll(more *List) {
	for _, e := range more.entries {
		l.entries = append(l.entries, entry{len(l.causes) + e.cause, e.n})
	}
	l.causes = append(l.causes, more.causes...)
	for _, end := range more.texts.Ends {
		l.texts.Ends = append(l.texts.Ends, len(l.texts.Values)+end)
	}
	l.texts.Values = append(l.texts.Values, more.texts.Values...)
}

// At returns reject i, which is valid until the list changes.
func (l *List) At(i int) Reject {
	r := Reject{Cause: l.causes[l.entries[i].cause], N: l.entries[i].n, Value: l.texts.At(2 * i), Raw: l.texts.At(2*i + 1)}
	if r.Unit == feed.Line {
		r.N += l.LinesBefore
	}
	return r
}

// Truncate keeps the first n rejects.
func (l *List) Truncate(n int) {
	l.entries = l.entries[:n]
	l.texts.Truncate(2 * n)
	if n == 0 {
		l.causes = l.causes[:0]
	}
}

// Count visits each cause with the number of its rejects. The same cause may come more than once.
func (l *List) Count(visit func(*Cause, int64)) {
	counts := make([]int64, len(l.causes))
	for _, e := range l.entries {
		counts[e.cause]++
	}
	for i, count := range counts {
		if count > 0 {
			visit(l.causes[i], count)
		}
	}
}

// AppendEncoded appends the list as it is stored in a part: numbers are varints, and texts follow their lengths.
func (l *List) AppendEncoded(dst []byte) []byte {
	number := func(n int) { dst = binary.AppendUvarint(dst, uint64(n)) }
	number(int(l.LinesBefore))
	number(len(l.causes))
	for _, c := range l.causes {
		isMidFile := ""
		if c.IsMidFile {
			isMidFile = "yes"
		}
		for _, text := range [...]string{c.File, isMidFile, string(c.Unit), c.Feature, c.Kind, c.Message, c.Source} {
			number(len(text))
			dst = append(dst, text...)
		}
	}
	number(len(l.entries))
	for i, e := range l.entries {
		number(e.cause)
		number(int(e.n))
		number(l.texts.Ends[2*i] - batch.Start(l.texts.Ends, 2*i))
		number(l.texts.Ends[2*i+1] - l.texts.Ends[2*i])
	}
	return append(dst, l.texts.Values...)
}

// decode reads one list from data that has passed its checksum, and borrows from it.
func (l *List) decode(data []byte) (rest []byte, err error) {
	number := func() int {
		n, size := binary.Uvarint(data)
		if size <= 0 {
			err = parts.ErrDamaged
			return 0
		}
		data = data[size:]
		return int(n)
	}
	take := func(size int) (taken []byte) {
		if size > len(data) {
			size, err = 0, parts.ErrDamaged
		}
		taken, data = data[:size], data[size:]
		return taken
	}
	text := func() string { return string(take(number())) }
	l.Truncate(0)
	l.LinesBefore = int64(number())
	for n := number(); n > 0 && err == nil; n-- {
		l.causes = append(l.causes, &Cause{text(), text() != "", feed.Unit(text()), text(), text(), text(), text()})
	}
	end := 0
	for n := number(); n > 0 && err == nil; n-- {
		l.entries = append(l.entries, entry{number(), int64(number())})
		valueEnd := end + number()
		end = valueEnd + number()
		l.texts.Ends = append(l.texts.Ends, valueEnd, end)
	}
	l.texts.Values = take(end)
	return data, err
}
