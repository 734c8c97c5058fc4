package keystore

import (
	"slices"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Of records that repeat one another, the first of the least rank wins. The first three are also the marks of stored keys.
const (
	PublishedInOther = iota
	PublishedInTrain
	// LostEarlier is for a record that an earlier append dropped, and that others may resemble.
	LostEarlier
	NewInOther
	NewInTrain
	// A later step will reject some pieces of a record that is PartlyDoomed, and all that is left of one that is Doomed.
	PartlyDoomed
	Doomed
)

const numberBits = 56

// A Ranked is a record's rank above its number, so that the least wins.
type Ranked int64

// NewRanked takes the low bits of the number.
func NewRanked(rank, number int64) Ranked { return Ranked(rank<<numberBits | Ranked(number).Number()) }

// Rank is one of those above.
func (r Ranked) Rank() int64 { return int64(r) >> numberBits }

// Number is that of a new record.
func (r Ranked) Number() int64 { return int64(r) & (1<<numberBits - 1) }

// A Ranker has the SplitID of each split that ranks as train does. One that was dealt by weight does, since to favour it would change its share.
type Ranker []int64

// NewRanker returns that for the records of a schema.
func NewRanker(s *operator.Schema) Ranker {
	ranker := Ranker{operator.Train}
	for _, name := range s.Weighted {
		ranker = append(ranker, operator.SplitID(name))
	}
	return ranker
}

// Of ranks a record in a survey that foresees.
func (k Ranker) Of(r *operator.Records, record int) Ranked {
	rank := int64(NewInOther)
	switch fates := r.Columns[operator.Doomed]; {
	case fates != nil && fates.Ints[record] == operator.WillBeRejected:
		rank = Doomed
	case fates != nil && fates.Ints[record] == operator.WillBeRejected|operator.WillBeStored:
		rank = PartlyDoomed
	case slices.Contains(k, r.Ints(operator.Split)[record]):
		rank = NewInTrain
	}
	return NewRanked(rank, r.Ints(operator.Number)[record])
}

// Published returns the rank of a stored record of the split with a SplitID.
func (k Ranker) Published(split int64) int64 {
	if slices.Contains(k, split) {
		return PublishedInTrain
	}
	return PublishedInOther
}

// WarnOfLosses takes how many new records of other splits have lost to one that is PublishedInTrain.
func WarnOfLosses(r *operator.Round, count int64) {
	if count > 0 {
		r.Warn("dedup dropped " + display.Count(count, "new record") + " of other splits for a copy that train has had since an earlier append")
	}
}
