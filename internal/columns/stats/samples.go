package stats

import (
	"slices"

	"github.com/recordmill/recordmill/internal/storage/provenance"
)

// Samples are hashes of records, in order, by the input that has them.
type Samples struct {
	// Lowest has a few of each input, and Met those that were looked for.
	Lowest, Met map[provenance.ID][]int64 `json:",omitempty"`
}

const sampleSize = 16

// These stand in for the hash of a record whose input has no sample, and of one that is not to be in its input's.
const Unsampled, Exempt = 0, 1

// Take keeps those of some hashes that are among an input's lowest.
func (s *Samples) Take(input provenance.ID, hashes []int64) {
	lowest, hasSample := s.Lowest[input], false
	for _, hash := range hashes {
		hasSample = hasSample || hash != Unsampled
		if (len(lowest) < sampleSize || hash < lowest[sampleSize-1]) && hash != Unsampled && hash != Exempt {
			lowest = insertSorted(lowest, hash)
			lowest = lowest[:min(len(lowest), sampleSize)]
		}
	}
	if s.Lowest == nil {
		s.Lowest = map[provenance.ID][]int64{}
	}
	if hasSample {
		s.Lowest[input] = lowest
	}
}

// Meet keeps all of them.
func (s *Samples) Meet(input provenance.ID, hashes ...int64) {
	if s.Met == nil {
		s.Met = map[provenance.ID][]int64{}
	}
	for _, hash := range hashes {
		s.Met[input] = insertSorted(s.Met[input], hash)
	}
}

func insertSorted(set []int64, hash int64) []int64 {
	if i, isThere := slices.BinarySearch(set, hash); !isThere {
		return slices.Insert(set, i, hash)
	}
	return set
}

func (s *Samples) merge(other Samples) {
	for input, hashes := range other.Lowest {
		s.Take(input, append(hashes, Exempt)) // so that an empty sample stays one
	}
	for input, hashes := range other.Met {
		s.Meet(input, hashes...)
	}
}
