package plan

import (
	"context"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
)

// DefaultLotSize is the least input that a sync gives shards of its own.
const DefaultLotSize = 8 << 20

// mostLots bounds the shards that a build has beyond those which their size asks for.
const mostLots = 1000

// CutLots is Cut for a sync, in which shards end where files end, so that a change to one file leaves the others' shards alone.
// It also returns the number of the range after each lot, or nil if there is only one.
func (p Planner) CutLots(ctx context.Context, files []sources.File, least int64) (ranges []sources.Range, ends []int, _ error) {
	lots := lotsOf(files, least)
	for _, lot := range lots {
		own, err := p.Cut(ctx, lot)
		if err != nil {
			return nil, nil, err
		}
		ranges = append(ranges, own...)
		ends = append(ends, len(ranges))
	}
	if len(lots) < 2 {
		ends = nil
	}
	return ranges, ends, nil
}

// lotsOf keeps the members of an archive together, which change together and may have to be read in order.
func lotsOf(files []sources.File, least int64) (lots [][]sources.File) {
	total := int64(0)
	for _, file := range files {
		total += file.Size
	}
	least = max(least, total/mostLots)
	outermost := func(f sources.File) string { return storage.Outermost(f.Path, f.Version) }
	start, size := 0, int64(0)
	for i, file := range files {
		size += file.Size
		if i+1 == len(files) || size >= least && outermost(file) != outermost(files[i+1]) {
			lots = append(lots, files[start:i+1])
			start, size = i+1, 0
		}
	}
	return lots
}
