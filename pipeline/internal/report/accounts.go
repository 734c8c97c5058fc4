package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Ledger words what became of the records of a build, or of all a dataset's appends.
type Ledger struct {
	Accounts shards.Accounts
	// Rejected counts the bad records of all steps, and of reading.
	Rejected int64
	// Rules gives the order in which to name them. Any others follow by name.
	Rules []string
}

// Ledger covers all the dataset's appends.
func (d *Dataset) Ledger() Ledger { return Ledger{Accounts: d.Accounts, Rejected: d.Rejected} }

// Lines returns the totals and then a line for each step. It returns nil if records were only read and written.
func (l Ledger) Lines() []string {
	lines := l.Totals()
	if len(l.Accounts.Steps) > 0 {
		lines = append(lines, "by step:")
	}
	for i, step := range l.Accounts.Steps {
		parts := append([]string{inAndOut(step)}, l.details(i)...)
		lines = append(lines, "  "+display.Escape(step.Step)+": "+strings.Join(parts, ", "))
	}
	if len(l.Accounts.Sources) > 0 {
		lines = append(lines, "by source:")
	}
	for _, s := range l.sourceRows() {
		lines = append(lines, "  "+display.Escape(s.Name)+": "+s.String())
	}
	return lines
}

// Totals follows the input's records up to the first step that makes others of them. So its lines add up to those read.
func (l Ledger) Totals() []string {
	a := l.Accounts
	if len(a.Steps)+len(a.Sources)+len(a.Dropped)+len(a.Unmatched) == 0 && a.Duplicates+a.Tokens+a.Truncated+a.Deleted+a.Removed == 0 && a.Group == nil && a.Pack == nil {
		return nil
	}
	input := l.ofInput()
	lines := []string{display.Count(a.Read, "record") + " read"}
	lines = counted(lines, input.rejected, "rejected as bad")
	lines = append(lines, l.byRule(input.dropped)...)
	lines = counted(lines, input.duplicates, "dropped as duplicates")
	lines = counted(lines, a.Deleted, "left out by a rule of deletion")
	lines = append(lines, display.Number(input.kept)+" kept")
	lines = counted(lines, a.Removed, "removed later, by a sync or a delete")
	for _, name := range slices.Sorted(maps.Keys(a.Unmatched)) {
		lines = append(lines, display.Count(a.Unmatched[name], "record")+" found no row in the lookup "+display.Quote(name))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Excluded)) {
		lines = append(lines, display.Count(a.Excluded[name], "record")+" met an item of the benchmark "+display.Escape(name))
	}
	if a.Tokens > 0 {
		lines = append(lines, display.Count(a.Tokens, "token"))
	}
	if a.UnknownTokens > 0 {
		lines = append(lines, display.Count(a.UnknownTokens, "unknown token")+", for text that the tokenizer has no token for")
	}
	if a.Truncated > 0 {
		lines = append(lines, display.Count(a.Truncated, "value")+" cut by max_length")
	}
	if len(a.Steps) == 0 {
		lines = append(lines, reshapedLines(a)...)
	}
	return lines
}

// fates divides the records that were read.
type fates struct {
	rejected, duplicates, kept int64
	dropped                    map[string]int64
}

func (l Ledger) ofInput() fates {
	a := l.Accounts
	if len(a.Steps) == 0 {
		return l.withoutSteps()
	}
	f := fates{rejected: a.Read - a.Steps[0].In, kept: a.Steps[0].In, dropped: map[string]int64{}}
	for rule, count := range a.Dropped {
		if count == 0 {
			f.dropped[rule] = 0
		}
	}
	for _, step := range a.Steps[:l.firstReshaping()] {
		f.rejected += step.Rejected
		f.kept = step.Out
		if step.Step == "dedup" {
			f.duplicates += sum(step.Dropped)
			continue
		}
		for rule, count := range step.Dropped {
			f.dropped[rule] += count
		}
	}
	return f
}

// withoutSteps is for a spec that has none, and for a dataset from before they were recorded.
func (l Ledger) withoutSteps() fates {
	a := l.Accounts
	f := fates{rejected: l.Rejected, duplicates: a.Duplicates, dropped: a.Dropped}
	f.kept = a.Read - f.rejected - f.duplicates - sum(f.dropped) - a.Deleted
	if a.Group != nil {
		// A bad group is one rejected record, but none of those read.
		f.rejected += f.kept - a.Group.RowsIn
		f.kept = a.Group.RowsIn
	}
	return f
}

// firstReshaping returns the number of the first step whose records are not the input's, or else how many steps there are.
func (l Ledger) firstReshaping() int {
	for i, step := range l.Accounts.Steps {
		if slices.Contains([]string{"group", "explode", "mix", "pack"}, step.Step) {
			return i
		}
	}
	return len(l.Accounts.Steps)
}

func (l Ledger) byRule(dropped map[string]int64) (lines []string) {
	rank := func(rule string) uint { return uint(slices.Index(l.Rules, rule)) } // which puts -1 last
	rules := slices.SortedFunc(maps.Keys(dropped), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
	for _, rule := range rules {
		lines = append(lines, display.Number(dropped[rule])+" dropped by the rule "+display.Quote(rule))
	}
	return lines
}

func inAndOut(step shards.StepAccount) string {
	if step.Step == "group" || step.Step == "pack" {
		return display.Count(step.In, "row") + " in, " + display.Count(step.Out, "record") + " out"
	}
	return display.Count(step.In, "record") + " in, " + display.Number(step.Out) + " out"
}

// details words all that the step with this number has counted beside its records in and out.
func (l Ledger) details(number int) []string {
	step := l.Accounts.Steps[number]
	parts := ownCounts(step.Counts)
	parts = counted(parts, step.Rejected, "rejected as bad")
	switch {
	case number < l.firstReshaping():
		return counted(parts, sum(step.Dropped), "dropped") // the totals say why
	case step.Step == "dedup":
		return counted(parts, sum(step.Dropped), "dropped as duplicates")
	case step.Step == "mix":
		return append(counted(parts, sum(step.Dropped), "not chosen"), mixedShares(step.Counts)...)
	case step.Step == "explode":
		return counted(parts, sum(step.Dropped), "gave no piece")
	}
	return append(parts, l.byRule(step.Dropped)...)
}

// ownCounts words those of dedup, group, mix and pack. A lookup's are among the totals.
func ownCounts(counts map[string]int64) (parts []string) {
	for _, name := range accounts.ClusterCounts {
		if counts[name] > 0 {
			parts = append(parts, display.Count(counts[name], "cluster")+strings.TrimPrefix(name, "clusters"))
		}
	}
	parts = counted(parts, counts["repeats"], "of them repeats")
	parts = counted(parts, counts["rows_uncovered"], "in no window")
	parts = counted(parts, counts["rows_cut"], "cut by max_length")
	parts = counted(parts, counts["rows_rejected"], "in bad groups")
	if values, filling := counts["values"], counts["filling"]; values+filling > 0 {
		parts = append(parts, fmt.Sprintf("%s full, with %s of filling", percent(values, values+filling), display.Count(filling, "value")))
	}
	return parts
}

// reshapedLines words group and pack for a dataset from before steps were recorded.
func reshapedLines(a shards.Accounts) (lines []string) {
	add := func(kind string, r *shards.Reshaped) {
		if r == nil {
			return
		}
		parts := []string{inAndOut(shards.StepAccount{Step: kind, In: r.RowsIn, Out: r.RecordsOut})}
		parts = append(parts, ownCounts(map[string]int64{
			"rows_uncovered": r.RowsUncovered, "rows_cut": r.RowsCut, "rows_rejected": r.RowsRejected,
			"values": r.Values, "filling": r.Filling,
		})...)
		lines = append(lines, kind+": "+strings.Join(parts, ", "))
	}
	add("group", a.Group)
	add("pack", a.Pack)
	return lines
}

func counted(lines []string, count int64, what string) []string {
	if count == 0 {
		return lines
	}
	return append(lines, display.Number(count)+" "+what)
}
