package shards

import (
	"cmp"

	"github.com/recordmill/recordmill/internal/operators/accounts"
)

// Accounts say what became of the records that were read, StepAccount of those in one step, SourceAccount of one source's, and
// Reshaped of the rows that group or pack made records from. The manual's page on the format describes their fields.
type (
	Accounts      = accounts.Accounts
	StepAccount   = accounts.Step
	SourceAccount = accounts.Source
	Reshaped      = accounts.Reshaped
)

// AllAccounts returns the manifest's, with Read worked out for a dataset from before that was recorded.
func (m *Manifest) AllAccounts() Accounts {
	all := m.Accounts
	all.Read = cmp.Or(all.Read, m.Records()+m.Rejected)
	return all
}
