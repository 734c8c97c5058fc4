package sources

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/provenance"
)

// A stretch is how a range travels: a piece, and the whole files after it that differ only in a few fields.
// A range may have thousands of small files, and is encoded and scanned several times on its way.
type stretch struct {
	Piece
	// Followers has the path, version, stamp, size and ID of each. A text is given by how it differs from the one before.
	Followers []byte `json:",omitempty"`
	Count     int    `json:",omitempty"`
}

// canFollow reports whether a piece differs from the one before it in no more than those.
func canFollow(p, before *Piece) bool {
	isPlain := func(f *File) bool { return f.Partner == nil && f.Partition == nil && f.SuffixLength == 0 }
	isAlike := p.RootLength == before.RootLength && p.Source == before.Source && p.Split == before.Split && p.Above == before.Above &&
		p.IsPipe == before.IsPipe && p.Access == before.Access && p.IsInDataset == before.IsInDataset && p.Table == before.Table
	isWhole := p.Start == 0 && p.End == math.MaxInt64 && p.FirstRow == 0 && p.EndRow == 0 && !p.IsExact && !p.IsAligned && p.Records == 0
	return isPlain(&p.File) && isPlain(&before.File) && isAlike && isWhole && p.Ordinal == before.Ordinal+1
}

func (s *stretch) add(p, before *Piece) {
	s.Followers = appendChange(s.Followers, before.Path, p.Path)
	s.Followers = appendChange(s.Followers, before.Version, p.Version)
	s.Followers = binary.AppendUvarint(s.Followers, uint64(p.Stamp^before.Stamp))
	s.Followers = binary.AppendUvarint(s.Followers, uint64(p.Size))
	s.Followers = binary.AppendUvarint(s.Followers, uint64(p.ID))
	s.Count++
}

// next takes the first of the followers.
func (s *stretch) next(before *Piece) Piece {
	p := Whole(before.File)
	p.Path = s.takeChange(before.Path)
	p.Version = s.takeChange(before.Version)
	p.Stamp ^= storage.Stamp(s.takeNumber())
	p.Size = int64(s.takeNumber())
	p.ID, p.Ordinal = provenance.ID(s.takeNumber()), before.Ordinal+1
	return p
}

func appendChange(dst []byte, before, text string) []byte {
	shared := 0
	for shared < min(len(before), len(text)) && before[shared] == text[shared] {
		shared++
	}
	dst = binary.AppendUvarint(dst, uint64(shared))
	dst = binary.AppendUvarint(dst, uint64(len(text)-shared))
	return append(dst, text[shared:]...)
}

func (s *stretch) takeChange(before string) string {
	shared, added := s.takeNumber(), s.takeNumber()
	text := before[:shared] + string(s.Followers[:added])
	s.Followers = s.Followers[added:]
	return text
}

func (s *stretch) takeNumber() uint64 {
	number, length := binary.Uvarint(s.Followers)
	s.Followers = s.Followers[length:]
	return number
}

// MarshalJSON keeps paths that are not UTF-8.
func (r Range) MarshalJSON() ([]byte, error) {
	var stretches []stretch
	for i := range r {
		if i > 0 && canFollow(&r[i], &r[i-1]) {
			stretches[len(stretches)-1].add(&r[i], &r[i-1])
			continue
		}
		first := stretch{Piece: r[i]}
		first.File = first.withRawPaths()
		stretches = append(stretches, first)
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
		*r = append(slices.Grow(*r, 1+s.Count), s.Piece)
		for range s.Count {
			*r = append(*r, s.next(&(*r)[len(*r)-1]))
		}
	}
	return err
}
