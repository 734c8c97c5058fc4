// Package accounts holds the counts of what became of a build's records, as a manifest stores them.
package accounts

import (
	"cmp"
	"maps"
	"slices"
)

// Accounts say what became of the records that were read. Each was rejected as it was read, or went into the first step.
type Accounts struct {
	Read int64 `json:"read"`
	// Steps has the spec's steps in order. A dataset that an earlier version began has none.
	Steps []Step `json:"steps,omitempty"`
	// Sources is by the name of each of input.sources.
	Sources map[string]*Source `json:"sources,omitempty"`
	// Dropped, Duplicates, Group and Pack add up all the steps of their kinds. Dropped is by the name of a keep rule.
	Dropped    map[string]int64 `json:"dropped,omitempty"`
	Duplicates int64            `json:"duplicates,omitempty"`
	Group      *Reshaped        `json:"group,omitempty"`
	Pack       *Reshaped        `json:"pack,omitempty"`
	// Unmatched counts, by the name of a lookup, the records that found no row in its table.
	Unmatched map[string]int64 `json:"unmatched,omitempty"`
	// Excluded counts, by the file of a benchmark, the records that exclude has dropped and that met one of its items.
	Excluded map[string]int64 `json:"excluded,omitempty"`
	// Tokens counts the ids that are stored, and Truncated the elements that max_length cut from sequences.
	Tokens    int64 `json:"tokens,omitempty"`
	Truncated int64 `json:"truncated,omitempty"`
	// UnknownTokens counts those of the Tokens that stand for text which the tokenizer has no token for.
	UnknownTokens int64 `json:"unknown_tokens,omitempty"`
	// Deleted counts the records that were read and left out, since a rule of deletion covers them.
	Deleted int64 `json:"deleted,omitempty"`
	// Removed counts those that were stored, and that a sync or a delete has taken out again.
	Removed int64 `json:"removed,omitempty"`
	// Tombstones counts a topic's messages that have no value. They are no records, and not among those read.
	Tombstones int64 `json:"tombstones,omitempty"`
}

// A Step counts the records of one step. Each one's In is the Out of the one before it.
type Step struct {
	Step     string `json:"step"`
	In       int64  `json:"in"`
	Out      int64  `json:"out"`
	Rejected int64  `json:"rejected"`
	// Dropped is by the name of the rule.
	Dropped map[string]int64 `json:"dropped,omitempty"`
	// Counts holds whatever else the step counts, under names of its own.
	Counts map[string]int64 `json:"counts,omitempty"`
}

// A Source counts the records of one.
type Source struct {
	Read     int64 `json:"read"`
	Rejected int64 `json:"rejected"`
	// Dropped is by the name of the rule, in all steps.
	Dropped map[string]int64 `json:"dropped,omitempty"`
	// Records and Tokens are those that are stored or, if they are packed, those that went into the rows.
	Records int64 `json:"records"`
	Tokens  int64 `json:"tokens,omitempty"`
	// Epochs is how often mix has used its records of train, on average. It is 1 without that step.
	Epochs float64 `json:"epochs"`
}

// Lose counts a record that a rule has dropped or, if that is "", a bad one.
func (s *Source) Lose(rule string) {
	if rule == "" {
		s.Rejected++
		return
	}
	if s.Dropped == nil {
		s.Dropped = map[string]int64{}
	}
	s.Dropped[rule]++
}

// SumSources adds up accounts by name. The result shares nothing with them.
func SumSources(all ...map[string]*Source) (sum map[string]*Source) {
	for _, sources := range all {
		for name, more := range sources {
			if sum == nil {
				sum = map[string]*Source{}
			}
			if sum[name] == nil {
				sum[name] = new(Source)
			}
			own := sum[name]
			own.Read += more.Read
			own.Rejected += more.Rejected
			own.Records += more.Records
			own.Tokens += more.Tokens
			own.Dropped = Sum(own.Dropped, more.Dropped)
			own.Epochs = max(own.Epochs, more.Epochs) // what mix has made takes no append
		}
	}
	return sum
}

// Reshaped counts a step that makes records from rows.
type Reshaped struct {
	RowsIn     int64 `json:"rows_in"`
	RecordsOut int64 `json:"records_out"`
	// These rows are in no record: no window covers them, max_length cut them, or their group counts as one rejected record.
	RowsUncovered int64 `json:"rows_uncovered,omitempty"`
	RowsCut       int64 `json:"rows_cut,omitempty"`
	RowsRejected  int64 `json:"rows_rejected,omitempty"`
	// Values and Filling count the places of packed rows that hold data, and that do not.
	Values  int64 `json:"values,omitempty"`
	Filling int64 `json:"filling,omitempty"`
}

// Add adds the counts of more rows.
func (r *Reshaped) Add(more Reshaped) {
	r.RowsIn += more.RowsIn
	r.RecordsOut += more.RecordsOut
	r.RowsUncovered += more.RowsUncovered
	r.RowsCut += more.RowsCut
	r.RowsRejected += more.RowsRejected
	r.Values += more.Values
	r.Filling += more.Filling
}

// Add adds the accounts of more records. It changes nothing that a copy of a shares.
func (a *Accounts) Add(more Accounts) {
	a.Read += more.Read
	a.Duplicates += more.Duplicates
	a.Tokens += more.Tokens
	a.UnknownTokens += more.UnknownTokens
	a.Truncated += more.Truncated
	a.Tombstones += more.Tombstones
	a.Deleted += more.Deleted
	a.Removed += more.Removed
	a.Dropped = Sum(a.Dropped, more.Dropped)
	a.Unmatched = Sum(a.Unmatched, more.Unmatched)
	a.Excluded = Sum(a.Excluded, more.Excluded)
	a.Sources = SumSources(a.Sources, more.Sources)
	a.Group = joined(a.Group, more.Group)
	a.Pack = joined(a.Pack, more.Pack)
	a.Steps = slices.Clone(a.Steps)
	for i, step := range more.Steps {
		if i == len(a.Steps) {
			a.Steps = append(a.Steps, Step{Step: step.Step})
		}
		a.Steps[i].Add(step)
	}
}

// Add adds the counts of more records. It changes nothing that a copy of s shares.
func (s *Step) Add(more Step) {
	s.In += more.In
	s.Out += more.Out
	s.Rejected += more.Rejected
	s.Dropped = Sum(s.Dropped, more.Dropped)
	s.Counts = Sum(s.Counts, more.Counts)
}

// Sum adds up counts by name, and changes neither map.
func Sum(a, b map[string]int64) map[string]int64 {
	if len(b) == 0 {
		return a
	}
	sum := maps.Clone(b)
	for name, count := range a {
		sum[name] += count
	}
	return sum
}

func joined(a, b *Reshaped) *Reshaped {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	sum := *a
	sum.Add(*b)
	return &sum
}
