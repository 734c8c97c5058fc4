package transforms

import (
	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/operators/operator"
)

// Tiny makes chunks, sorted runs and tasks so small that a little data takes every path.
func Tiny(o Options, chunkSize, sortSize, fanIn int) Options {
	o.tuning = engine.Tuning{ChunkSize: chunkSize, Sizes: operator.Sizes{SortSize: sortSize, FanIn: fanIn, TaskSize: 1}}
	return o
}

// Aligned cuts even a small file where its shards end.
func Aligned(o Options) Options {
	o.tuning = engine.Tuning{AlignFrom: 1, Sizes: operator.Sizes{TaskSize: 1}}
	return o
}
