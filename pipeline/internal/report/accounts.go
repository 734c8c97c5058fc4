package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// AccountLines says what became of the records, with the rules in the given order. It returns nil if no step has anything to say.
func AccountLines(a shards.Accounts, rejected int64, rules []string) (lines []string) {
	if len(a.Dropped) == 0 && a.Duplicates+a.Tokens+a.Truncated == 0 && a.Group == nil && a.Pack == nil {
		return nil
	}
	kept := a.Read - rejected - a.Duplicates
	if a.Group != nil {
		kept = a.Group.RowsIn
	}
	lines = counted([]string{display.Count(a.Read, "record") + " read"}, rejected, "rejected as bad")
	for _, rule := range rules {
		lines = append(lines, fmt.Sprintf("%s dropped by the rule %s", display.Number(a.Dropped[rule]), display.Quote(rule)))
		if a.Group == nil {
			kept -= a.Dropped[rule]
		}
	}
	lines = append(counted(lines, a.Duplicates, "dropped as duplicates"), display.Number(kept)+" kept")
	if g := a.Group; g != nil {
		rest := counted(counted(counted(nil, g.RowsUncovered, "in no window"), g.RowsCut, "cut by max_length"), g.RowsRejected, "in bad groups")
		lines = append(lines, strings.Join(append([]string{"group: " + inAndOut(g)}, rest...), ", "))
	}
	if a.Tokens > 0 {
		lines = append(lines, display.Count(a.Tokens, "token"))
	}
	if a.Truncated > 0 {
		lines = append(lines, display.Count(a.Truncated, "value")+" cut by max_length")
	}
	if p := a.Pack; p != nil {
		lines = append(lines, fmt.Sprintf("pack: %s, %s full, with %s of filling", inAndOut(p), percent(p.Values, p.Values+p.Filling), display.Count(p.Filling, "value")))
	}
	return lines
}

func inAndOut(r *shards.Reshaped) string {
	return display.Count(r.RowsIn, "row") + " in, " + display.Count(r.RecordsOut, "record") + " out"
}

func counted(lines []string, count int64, what string) []string {
	if count == 0 {
		return lines
	}
	return append(lines, display.Number(count)+" "+what)
}

// AccountLines covers all the dataset's appends.
func (d *Dataset) AccountLines() []string {
	return AccountLines(d.Accounts, d.Rejected, slices.Sorted(maps.Keys(d.Dropped)))
}
