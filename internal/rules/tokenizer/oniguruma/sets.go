package oniguruma

import (
	"cmp"
	"slices"
	"sort"
	"unicode"
	"unicode/utf8"
)

// A set of characters is a list of rising ranges that do not touch.
type set []characterRange

type characterRange struct{ first, last rune }

func single(r rune) set { return set{{r, r}} }

// tidy makes a set of any ranges.
func tidy(ranges []characterRange) (s set) {
	slices.SortFunc(ranges, func(a, b characterRange) int { return cmp.Compare(a.first, b.first) })
	for _, r := range ranges {
		if last := len(s) - 1; last >= 0 && r.first <= s[last].last+1 {
			s[last].last = max(s[last].last, r.last)
		} else {
			s = append(s, r)
		}
	}
	return s
}

func (s set) or(other set) set { return tidy(slices.Concat(s, other)) }

func (s set) and(other set) set { return s.not().or(other.not()).not() }

func (s set) not() (others set) {
	next := rune(0)
	for _, r := range s {
		if r.first > next {
			others = append(others, characterRange{next, r.first - 1})
		}
		next = r.last + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, characterRange{next, unicode.MaxRune})
	}
	return others
}

func (s set) has(r rune) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].last >= r })
	return i < len(s) && s[i].first <= r
}

// markFirstBytes marks those that the set's characters begin with in UTF-8, and perhaps a few more.
func (s set) markFirstBytes(marks *[256]bool) {
	firstByte := func(r rune) int {
		if !utf8.ValidRune(r) {
			return 0xed // a surrogate
		}
		return int(string(r)[0])
	}
	for _, r := range s {
		for b := firstByte(r.first); b <= firstByte(r.last); b++ {
			marks[b] = utf8.RuneStart(byte(b))
		}
	}
}

// A table is a set for matching. One of many ranges has a bit for each character of the first plane.
type table struct {
	set
	ascii [utf8.RuneSelf]bool
	bits  []uint64
}

func newTable(s set) *table {
	const fewRanges, planeSize = 4, 1 << 16
	t := &table{set: s}
	for r := range t.ascii {
		t.ascii[r] = s.has(rune(r))
	}
	if len(s) <= fewRanges {
		return t
	}
	t.bits = make([]uint64, planeSize/64)
	for _, own := range s {
		for r := own.first; r <= min(own.last, planeSize-1); r++ {
			t.bits[r/64] |= 1 << (r % 64)
		}
	}
	return t
}

// sizeAt returns that of the character at an offset if the table has it, and else 0.
func (t *table) sizeAt(text []byte, at int) int {
	switch {
	case at >= len(text):
		return 0
	case text[at] >= utf8.RuneSelf:
		return t.wideSize(text[at:])
	case t.ascii[text[at]]:
		return 1
	}
	return 0
}

func (t *table) wideSize(text []byte) int {
	r, size := utf8.DecodeRune(text)
	if word := int(r >> 6); word < len(t.bits) {
		return size * int(t.bits[word]>>(r&63)&1)
	}
	if t.has(r) {
		return size
	}
	return 0
}
