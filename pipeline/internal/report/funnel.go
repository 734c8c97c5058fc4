package report

import (
	"math"
	"strings"

	"github.com/recordmill/recordmill/shards"
)

// A funnelRow draws one step: the records that it gave, and beside them those that it lost.
type funnelRow struct {
	Step    string
	In, Out int64
	Details string
	// The widths are percentages of the widest row.
	OutWidth, DroppedWidth, RejectedWidth float64
}

// funnel returns a row for reading and one for each step, or nil if the dataset records no steps.
func (l Ledger) funnel() []funnelRow {
	a := l.Accounts
	if len(a.Steps) == 0 {
		return nil
	}
	reading := shards.StepAccount{Step: "read", In: a.Read, Out: a.Steps[0].In}
	reading.Rejected = reading.In - reading.Out
	widest := max(a.Read, 1)
	for _, step := range a.Steps {
		widest = max(widest, step.Out+sum(step.Dropped)+step.Rejected)
	}
	rows := []funnelRow{newFunnelRow(reading, counted(nil, reading.Rejected, "rejected as bad"), widest)}
	for i, step := range a.Steps {
		rows = append(rows, newFunnelRow(step, l.details(i), widest))
	}
	return rows
}

func newFunnelRow(step shards.StepAccount, details []string, widest int64) funnelRow {
	width := func(count int64) float64 {
		if count == 0 {
			return 0
		}
		// A single record stays visible.
		return max(math.Round(1000*float64(count)/float64(widest))/10, 0.3)
	}
	return funnelRow{
		Step: step.Step, In: step.In, Out: step.Out, Details: strings.Join(details, ", "),
		OutWidth: width(step.Out), DroppedWidth: width(sum(step.Dropped)), RejectedWidth: width(step.Rejected),
	}
}
