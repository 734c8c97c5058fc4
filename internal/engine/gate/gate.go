// Package gate judges a build's records by the spec's expect, before they are published.
package gate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// MinRecords is the rule that more input may yet meet.
const MinRecords = "min_records"

// Facts are what is known of one build's records.
type Facts struct {
	Records  int64
	Accounts shards.Accounts
	// Statistics are the build's own, and Baseline those that drift is measured against.
	Statistics, Baseline stats.Dataset
	// Leaks is by the name of a feature in disjoint.
	Leaks map[string]operator.Leak
}

// Judge returns the breaches, and a note for each rule that had nothing to go by.
func Judge(e *schema.Expect, f Facts) (breaches []shards.Breach, notes []string) {
	add := func(b shards.Breach, format string, args ...any) {
		b.Message = "expect." + b.Rule + ": " + fmt.Sprintf(format, args...)
		breaches = append(breaches, b)
	}
	if f.Records < e.MinRecords {
		add(shards.Breach{Rule: MinRecords, Figure: float64(f.Records), Limit: float64(e.MinRecords)},
			"this run has %s, and the least is %s", display.Count(f.Records, "record"), display.Number(e.MinRecords))
	}
	if share, counts := droppedShare(f.Accounts); e.MaxDropped != nil && share > *e.MaxDropped {
		add(shards.Breach{Rule: "max_dropped", Figure: share, Limit: *e.MaxDropped}, "%s of the records were dropped (%s), and the limit is %s",
			percentAbove(share, *e.MaxDropped), counts, percent(*e.MaxDropped))
	}
	for _, name := range e.Disjoint {
		if leak := f.Leaks[name]; leak.Values > 0 {
			add(shards.Breach{Rule: "disjoint", Feature: name, Figure: float64(leak.Values), Examples: leak.Examples},
				"%s has %s in more than one split, and the limit is 0: %s", display.Quote(name), display.Count(leak.Values, "value"), strings.Join(leak.Examples, "; "))
		}
	}
	for _, split := range slices.Sorted(maps.Keys(f.Statistics.Splits)) {
		own := f.Statistics.Splits[split]
		for _, name := range slices.Sorted(maps.Keys(e.MaxMissing)) {
			missing, limit := own.Records, e.MaxMissing[name]
			if feature := own.Features[name]; feature != nil {
				missing -= feature.Present
			}
			if share := float64(missing) / float64(own.Records); share > limit {
				add(shards.Breach{Rule: "max_missing", Feature: name, Split: split, Figure: share, Limit: limit}, "%s is missing in %s of the split %s (%s of %s), and the limit is %s",
					display.Quote(name), percentAbove(share, limit), split, display.Number(missing), display.Number(own.Records), percent(limit))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(e.MaxDrift)) {
			var earlier *stats.Feature
			if baseline := f.Baseline.Splits[split]; baseline != nil {
				earlier = baseline.Features[name]
			}
			if drift, measure := stats.Drift(earlier, own.Features[name]); measure == "" {
				notes = append(notes, fmt.Sprintf("expect.max_drift passes %s in the split %s, since there is nothing to compare it to", display.Quote(name), split))
			} else if limit := e.MaxDrift[name]; drift > limit {
				add(shards.Breach{Rule: "max_drift", Feature: name, Split: split, Figure: drift, Limit: limit},
					"%s has drifted by %s in the split %s, and the limit is %v", display.Quote(name), above(drift, limit), split, limit)
			}
		}
	}
	return breaches, notes
}

// JudgeRemoval returns the breach of a sync that takes so many of a dataset's records away, if it is one.
func JudgeRemoval(e *schema.Expect, removed, before int64) []shards.Breach {
	share := float64(removed) / float64(max(before, 1))
	if e.MaxRemoved == nil || share <= *e.MaxRemoved {
		return nil
	}
	message := fmt.Sprintf("expect.max_removed: this run would remove %s of the records (%s of %s), and the limit is %s",
		percentAbove(share, *e.MaxRemoved), display.Number(removed), display.Number(before), percent(*e.MaxRemoved))
	return []shards.Breach{{Rule: "max_removed", Figure: share, Limit: *e.MaxRemoved, Message: message}}
}

// Error is that of a build which its breaches stop.
func Error(breaches []shards.Breach, isCheck bool) error {
	var lines []string
	for _, b := range breaches {
		lines = append(lines, b.Message)
	}
	if !isCheck {
		lines = append(lines, "nothing was published; --accept publishes these records in spite of that")
	}
	return &sources.DataError{Message: strings.Join(lines, "\n")}
}

// above rounds a figure, but not so far that it seems to keep its limit.
func above(figure, limit float64) (text string) {
	for digits := 3; digits <= 17; digits++ {
		text = strconv.FormatFloat(figure, 'g', digits, 64)
		if rounded, _ := strconv.ParseFloat(text, 64); rounded > limit {
			break
		}
	}
	return text
}

func percentAbove(share, limit float64) string { return above(100*share, 100*limit) + "%" }

func percent(share float64) string { return strconv.FormatFloat(100*share, 'g', 10, 64) + "%" }
