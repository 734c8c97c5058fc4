package decide

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// checkGrown refuses a new local file that begins with all of a missing input, whose records it would add again.
func (r Request) checkGrown(ctx context.Context, old *shards.Manifest, files []sources.File, missing []shards.Input) error {
	bySum, sizes := map[string]shards.Input{}, map[int64]bool{}
	for _, input := range missing {
		if sum := old.Checksums[input.Name]; sum != "" && input.Size > 0 && !r.OfSource(input.Source).Input.Spool {
			bySum[sum], sizes[input.Size] = input, true
		}
	}
	ends := slices.Sorted(maps.Keys(sizes))
	for _, file := range files {
		shorter, _ := slices.BinarySearch(ends, file.Size)
		isOneRecord := sources.IsOneRecord(file, &sources.Settings{Input: r.OfSource(file.Source).Input})
		if shorter == 0 || isOneRecord || file.IsMember() || storage.IsBucket(file.Path) {
			continue
		}
		sums, err := hashBeginnings(ctx, file, ends[:shorter])
		if err != nil {
			return sources.Explain(file, err)
		}
		for _, sum := range sums {
			if former, isListed := bySum[sum]; isListed && former.Source == file.Source && r.isGone(ctx, former.Name) {
				return r.refuse("cannot append: %s begins with all of %s, which is gone, so records would be added twice; "+
					"follow the change with --sync, or set input.spool: true if they are new", display.Escape(file.Path), display.Escape(former.Name))
			}
		}
	}
	return nil
}

// hashBeginnings returns the checksums of a file up to each of some offsets, which are in order.
// It leaves out a beginning that may be a table's header alone.
func hashBeginnings(ctx context.Context, file sources.File, ends []int64) (sums []string, _ error) {
	content, err := storage.Open(ctx, file.Path, file.Version, 0, -1)
	if err != nil {
		return nil, err
	}
	hash, start, offset := xxh3.New(), new(tableStart), int64(0)
	for _, end := range ends {
		if _, err = io.CopyN(io.MultiWriter(hash, start), content, end-offset); err != nil {
			break
		}
		if offset = end; start.hasRecord {
			sums = append(sums, checksumText(hash))
		}
	}
	return sums, cmp.Or(err, content.Close())
}

// A tableStart is written a file, and notes whether that is JSON or has got past its first line.
type tableStart struct{ hasBegun, hasLine, hasRecord bool }

func (s *tableStart) Write(p []byte) (int, error) {
	if !s.hasRecord && len(p) > 0 {
		_, rest, hasLine := bytes.Cut(p, []byte("\n"))
		s.hasRecord = s.hasLine || len(rest) > 0 || !s.hasBegun && p[0] == '{'
		s.hasBegun, s.hasLine = true, hasLine
	}
	return len(p), nil
}
