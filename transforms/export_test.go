package transforms

import "github.com/recordmill/recordmill/internal/engine/stages"

// Tiny makes chunks, sorted runs and tasks so small that a little data takes every path.
func Tiny(o Options, chunkSize, sortSize, fanIn int) Options {
	o.tuning = stages.Tuning{ChunkSize: chunkSize, SortSize: sortSize, FanIn: fanIn, TaskSize: 1}
	return o
}

// Aligned cuts even a small file where its shards end.
func Aligned(o Options) Options {
	o.tuning = stages.Tuning{AlignFrom: 1, TaskSize: 1}
	return o
}
