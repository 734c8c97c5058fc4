package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A sourceRow says what one source has given to the dataset.
type sourceRow struct {
	Name string
	*shards.SourceAccount
	// The shares are of all sources. TokenShare is "" if there are no tokens.
	RecordShare, TokenShare string
	Uses                    string
	Losses                  []string
}

// sourceRows begins with the largest.
func (l Ledger) sourceRows() (rows []sourceRow) {
	var records, tokens int64
	for _, s := range l.Accounts.Sources {
		records += s.Records
		tokens += s.Tokens
	}
	for _, name := range slices.Sorted(maps.Keys(l.Accounts.Sources)) {
		s := l.Accounts.Sources[name]
		row := sourceRow{Name: name, SourceAccount: s, RecordShare: percent(s.Records, records)}
		if tokens > 0 {
			row.TokenShare = percent(s.Tokens, tokens)
		}
		row.Uses = strconv.FormatFloat(s.Epochs, 'f', 2, 64)
		row.Losses = append(counted(nil, s.Rejected, "rejected as bad"), l.byRule(s.Dropped)...)
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b sourceRow) int {
		return cmp.Or(cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(b.Records, a.Records))
	})
	return rows
}

func (s sourceRow) String() string {
	parts := []string{display.Count(s.Records, "record") + " (" + s.RecordShare + ")"}
	if s.TokenShare != "" {
		parts = append(parts, display.Count(s.Tokens, "token")+" ("+s.TokenShare+")")
	}
	parts = append(parts, s.Uses+" epochs", display.Number(s.Read)+" read")
	return strings.Join(append(parts, s.Losses...), ", ")
}

// mixedShares words the largest of those that mix has given the values.
func mixedShares(counts map[string]int64) (parts []string) {
	const most = 10
	sizes := map[string]int64{}
	for name, size := range counts {
		if value, ok := strings.CutPrefix(name, "size of "); ok {
			sizes[value] = size
		}
	}
	for i, value := range byCount(sizes) {
		if i == most {
			return append(parts, display.Count(len(sizes)-most, "more value"))
		}
		parts = append(parts, display.Quote(value)+" "+percent(sizes[value], sum(sizes)))
	}
	return parts
}
