package simd

import "encoding/binary"

const (
	// Overshoot is how far past its end writing an entry may go, and EntryRoom how far past its start.
	Overshoot = 16
	EntryRoom = 128 + 2*Overshoot
	// TailSize covers the three tags and lengths between a key's name and its payload.
	TailSize = 6
	// everyLength is 1 in each of those lengths.
	everyLength = 0x010001000100
)

// A ShortEntry is one key's entry in an Example, for payloads so small that each length in it takes one byte.
type ShortEntry struct {
	// Head is the entry for an empty payload up to NameEnd, and Tail is the rest.
	Head    [128]byte
	Tail    uint64
	NameEnd int
	// The payload may have Least bytes, or fewer than Span more.
	Least, Span int
}

// Payloads holds those of some records end to end, the first from Start on. An absent one gets no entry.
type Payloads struct {
	Data   []byte
	Start  int
	Ends   []int
	Absent []bool
}

// AddSizes adds the size of each record's entry while those are short, and returns how many were.
func (s *ShortEntry) AddSizes(sizes []int, p *Payloads) int { return s.addSizes(sizes, p, hasAVX2) }

func (s *ShortEntry) addSizes(sizes []int, p *Payloads, useAVX2 bool) int {
	start, ends, absent := p.Start, p.Ends[:len(sizes)], p.Absent[:len(sizes)]
	for i := 0; i < len(ends); i++ {
		if useAVX2 && i == 1 {
			i += entrySizesAVX2(s, sizes[1:], ends, absent[1:])
			start = ends[i-1]
			if i == len(ends) {
				break
			}
		}
		if size := ends[i] - start; !absent[i] {
			if uint(size-s.Least) >= uint(s.Span) {
				return i
			}
			sizes[i] += s.NameEnd + TailSize + size
		}
		start = ends[i]
	}
	return len(ends)
}

// Write puts each record's entry at its place in next, and moves that on. It may stop at any
// record, and returns how many it took. The last EntryRoom bytes of out must be spare.
func (s *ShortEntry) Write(out []byte, next []int, p *Payloads) int {
	return s.write(out, next, p, hasAVX2)
}

func (s *ShortEntry) write(out []byte, next []int, p *Payloads, useAVX2 bool) int {
	start, ends, absent := p.Start, p.Ends[:len(next)], p.Absent[:len(next)]
	if useAVX2 {
		return entriesAVX2(s, out, next, p)
	}
	for i, end := range ends {
		if size := end - start; !absent[i] {
			if uint(size-s.Least) >= uint(s.Span) {
				return i
			}
			entry := out[next[i]:]
			copy(entry, s.Head[:s.NameEnd])
			entry[1] += byte(size)
			binary.LittleEndian.PutUint64(entry[s.NameEnd:], s.Tail+uint64(size)*everyLength)
			next[i] += s.NameEnd + TailSize + copy(entry[s.NameEnd+TailSize:], p.Data[start:end])
		}
		start = end
	}
	return len(ends)
}
