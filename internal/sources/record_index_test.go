package sources_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/sources"
)

func TestASampleIsSpreadOverTheFiles(t *testing.T) {
	const line = "{}\n"
	for _, c := range []struct{ inFirst, inLast, wantPlaces, wantRecords int }{
		{1, 0, 1, 1},
		{0, 256, 1, 256},
		{257, 0, 1, 256},
		{30_000, 30_001, 2, 600},
		{120_000, 360_000, 16, 4800},
	} {
		dir := files{"a.jsonl": strings.Repeat(line, c.inFirst), "b.jsonl": strings.Repeat(line, c.inLast)}.writeTo(t.TempDir())
		ctx, spec := context.Background(), setup{features: "id: int64"}.spec(dir)
		found := must(sources.Find(ctx, spec, sources.FindOptions{}))
		index := must(sources.NewRecordIndex(ctx, found, &sources.Settings{Input: spec.Input, MaxRecordSize: 100}))
		var starts []int
		records := 0
		for _, piece := range must(index.Sample(must(index.Count(2)))) {
			if first, end := int(piece.Start)/len(line), int(piece.End)/len(line); end > first {
				if strings.HasSuffix(piece.Path, "b.jsonl") {
					first, end = first+c.inFirst, end+c.inFirst
				}
				starts, records = append(starts, first), records+end-first
			}
		}
		var want []int
		stride := (c.inFirst + c.inLast) / c.wantPlaces
		for place := range c.wantPlaces {
			want = append(want, place*stride+(stride-c.wantRecords/c.wantPlaces)/2)
		}
		if records != c.wantRecords || !slices.Equal(starts, want) {
			t.Errorf("%+v: %d records from %v, want the middles %v", c, records, starts, want)
		}
	}
}
