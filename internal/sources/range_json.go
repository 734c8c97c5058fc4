package sources

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/provenance"
)

// A stretch is how a range travels: a piece, and the whole files after it that differ only in a few fields.
// A range may have thousands of small files, and is encoded and scanned several times on its way.
type stretch struct {
	Piece
	// Paths has what follows the piece's root in each, and Versions what follows the version of its archive.
	Paths, Versions []string        `json:",omitempty"`
	Sizes           []int64         `json:",omitempty"`
	IDs             []provenance.ID `json:",omitempty"`
}

// follower returns the piece that has a number among those after the first.
func (s *stretch) follower(number int) Piece {
	p := Whole(s.File)
	p.Path, p.Version = s.Path[:s.RootLength]+s.Paths[number], storage.ArchiveVersion(s.Version)+s.Versions[number]
	p.Size, p.ID, p.Ordinal = s.Sizes[number], s.IDs[number], s.Ordinal+1+number
	return p
}

// add reports whether a piece can follow.
func (s *stretch) add(p Piece) bool {
	path, hasRoot := strings.CutPrefix(p.Path, s.Path[:s.RootLength])
	version, isOfArchive := strings.CutPrefix(p.Version, storage.ArchiveVersion(s.Version))
	isPlain := func(f *File) bool {
		return f.RawPath == nil && f.Partner == nil && f.Partition == nil && f.SuffixLength == 0
	}
	isAlike := p.RootLength == s.RootLength && p.Source == s.Source && p.Split == s.Split && p.Above == s.Above &&
		p.IsPipe == s.IsPipe && p.Access == s.Access && p.IsInDataset == s.IsInDataset && p.Table == s.Table
	isWhole := p.Start == 0 && p.End == math.MaxInt64 && p.FirstRow == 0 && p.EndRow == 0 && !p.IsExact && !p.IsAligned && p.Records == 0
	if !hasRoot || !isOfArchive || !isPlain(&p.File) || !isPlain(&s.File) || !isAlike || !isWhole || p.Ordinal != s.Ordinal+1+len(s.Paths) {
		return false
	}
	s.Paths, s.Versions = append(s.Paths, path), append(s.Versions, version)
	s.Sizes, s.IDs = append(s.Sizes, p.Size), append(s.IDs, p.ID)
	return true
}

// MarshalJSON keeps paths that are not UTF-8.
func (r Range) MarshalJSON() ([]byte, error) {
	var stretches []stretch
	for _, p := range r {
		if p.File = p.withRawPaths(); stretches == nil || !stretches[len(stretches)-1].add(p) {
			stretches = append(stretches, stretch{Piece: p})
		}
	}
	return json.Marshal(stretches)
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (r *Range) UnmarshalJSON(data []byte) error {
	var stretches []stretch
	err := json.Unmarshal(data, &stretches)
	*r = nil
	for _, s := range stretches {
		s.File = s.withoutRawPaths()
		*r = append(slices.Grow(*r, 1+len(s.Paths)), s.Piece)
		for number := range s.Paths {
			*r = append(*r, s.follower(number))
		}
	}
	return err
}
