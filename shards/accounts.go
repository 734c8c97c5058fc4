package shards

import (
	"cmp"
	"maps"
)

// Accounts say what became of the records that were read. Each was rejected, dropped by a rule, dropped as a duplicate, or kept.
// The kept ones are the rows that go into Group or Pack, if the spec has either, and else the dataset's records.
type Accounts struct {
	Read int64 `json:"read"`
	// Dropped is by the name of a keep rule.
	Dropped    map[string]int64 `json:"dropped,omitempty"`
	Duplicates int64            `json:"duplicates,omitempty"`
	Group      *Reshaped        `json:"group,omitempty"`
	Pack       *Reshaped        `json:"pack,omitempty"`
	// Tokens counts the ids that were made, and Truncated the elements that max_length cut from sequences.
	Tokens    int64 `json:"tokens,omitempty"`
	Truncated int64 `json:"truncated,omitempty"`
	// Tombstones counts a topic's messages that have no value. They are no records, and not among those read.
	Tombstones int64 `json:"tombstones,omitempty"`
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
	r.RowsIn, r.RecordsOut, r.Values, r.Filling = r.RowsIn+more.RowsIn, r.RecordsOut+more.RecordsOut, r.Values+more.Values, r.Filling+more.Filling
	r.RowsUncovered, r.RowsCut, r.RowsRejected = r.RowsUncovered+more.RowsUncovered, r.RowsCut+more.RowsCut, r.RowsRejected+more.RowsRejected
}

// Add adds the accounts of more records. It changes nothing that a copy of a shares.
func (a *Accounts) Add(more Accounts) {
	a.Read, a.Duplicates, a.Tokens, a.Truncated = a.Read+more.Read, a.Duplicates+more.Duplicates, a.Tokens+more.Tokens, a.Truncated+more.Truncated
	a.Tombstones += more.Tombstones
	earlier := a.Dropped
	if len(more.Dropped) > 0 {
		a.Dropped = maps.Clone(more.Dropped)
		for rule, count := range earlier {
			a.Dropped[rule] += count
		}
	}
	a.Group, a.Pack = joined(a.Group, more.Group), joined(a.Pack, more.Pack)
}

func joined(a, b *Reshaped) *Reshaped {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	sum := *a
	sum.Add(*b)
	return &sum
}

// AllAccounts returns the manifest's, with Read worked out for a dataset from before that was recorded.
func (m *Manifest) AllAccounts() Accounts {
	accounts := m.Accounts
	accounts.Read = cmp.Or(accounts.Read, m.Records()+m.Rejected)
	return accounts
}
