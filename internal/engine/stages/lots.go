package stages

import (
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A lotCounter adds up the ranges of each lot that the plan has, and stores its tallies.
type lotCounter struct {
	state  *State
	folder *parts.Folder
	// ends has the number of the range after each lot that is still to end.
	ends       []int
	records    map[string]int64
	statistics stats.Dataset
}

// add takes a range's statistics out of its result. They get into the state once their lot ends.
func (c *lotCounter) add(number int, result *passes.Result) error {
	if len(c.ends) == 0 {
		return nil
	}
	c.records = accounts.Sum(c.records, result.Records)
	c.statistics.Merge(result.Findings.Statistics)
	result.Findings.Statistics = stats.Dataset{}
	if number+1 < c.ends[0] {
		return nil
	}
	lots, err := lotsOf(c.folder, c.records, c.statistics)
	c.state.Lots = append(c.state.Lots, lots...)
	c.state.Tally.Findings.Statistics.Merge(c.statistics)
	*c = lotCounter{state: c.state, folder: c.folder, ends: c.ends[1:]}
	return err
}

// lotsOf returns one for each split that has records.
func lotsOf(folder *parts.Folder, records map[string]int64, counted stats.Dataset) (lots []operator.Lot, err error) {
	for _, split := range slices.Sorted(maps.Keys(records)) {
		lot := operator.Lot{Split: split, Records: records[split]}
		if lot.Records == 0 {
			continue
		}
		if own := counted.Splits[split]; own != nil {
			if lot.Tally, err = ledger.WriteTally(folder, stats.Dataset{Splits: map[string]*stats.Split{split: own}}); err != nil {
				return nil, err
			}
		}
		lots = append(lots, lot)
	}
	return lots, nil
}
