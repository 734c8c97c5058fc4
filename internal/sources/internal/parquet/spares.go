package parquet

import "slices"

// spares is the memory of one leaf that the reader is done with.
type spares struct {
	pages        []*page
	dictionaries []*dictionary
}

// page returns one to reuse, or nil.
func (s *spares) page() (p *page) {
	if last := len(s.pages) - 1; last >= 0 {
		p, s.pages = s.pages[last], s.pages[:last]
	}
	return p
}

// dictionary returns one that no batch borrows from, or an empty one.
func (s *spares) dictionary() *dictionary {
	i := slices.IndexFunc(s.dictionaries, func(d *dictionary) bool { return d.borrowers.Load() == 0 })
	if i < 0 {
		return new(dictionary)
	}
	found := s.dictionaries[i]
	s.dictionaries = slices.Delete(s.dictionaries, i, i+1)
	return found
}
