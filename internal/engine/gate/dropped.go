package gate

import (
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A stretch is some steps in a row that count the same kind of record, such as rows, groups or pieces.
type stretch struct{ records, dropped int64 }

// droppedShare returns the share of the records that were dropped, and words the counts behind it.
// Each stretch drops its share of what the earlier ones have left.
func droppedShare(a shards.Accounts) (share float64, counts string) {
	var words []string
	for _, s := range stretches(a) {
		if s.dropped > 0 {
			share += (1 - share) * float64(s.dropped) / float64(s.records)
			words = append(words, display.Number(s.dropped)+" of "+display.Number(s.records))
		}
	}
	return share, strings.Join(words, ", then ")
}

func stretches(a shards.Accounts) []stretch {
	if len(a.Steps) == 0 {
		return []stretch{{records: a.Read, dropped: a.Duplicates + sum(a.Dropped)}}
	}
	all := []stretch{{records: a.Read}}
	for _, step := range a.Steps {
		dropped := sum(step.Dropped)
		all[len(all)-1].dropped += dropped
		if makesOthers := step.In != step.Out+step.Rejected+dropped; makesOthers {
			all = append(all, stretch{records: step.Out})
		}
	}
	return all
}

func sum(counts map[string]int64) (total int64) {
	for _, count := range counts {
		total += count
	}
	return total
}
