// Package plan cuts a build's input into ranges.
package plan

import (
	"cmp"
	"context"

	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/read"
	"github.com/recordmill/recordmill/internal/engine/rewrite"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/shards"
)

// A Plan is what a build has decided to do.
type Plan struct {
	publish.Target
	Revision
	Ranges []sources.Range
	// Lots has the number of the range after each, if the records are to be laid out in several.
	Lots []int `json:",omitempty"`
	// Earlier is the dataset that is extended, if any, and Notes are those that the steps have prepared.
	Earlier *operator.Earlier `json:",omitempty"`
	Notes   map[string]string
	// Rules is a hash of all but the input that decides a task's result. IsForced says that none is reused.
	Rules    string
	IsForced bool `json:",omitempty"`
	// Missing has the inputs that an append no longer finds.
	Missing []shards.Input `json:",omitempty"`
	// Baseline is the path of the statistics that drift is measured against, if there are any.
	Baseline string `json:",omitempty"`
}

// InputBytes returns the size of all the ranges.
func (p *Plan) InputBytes() (bytes int64) {
	for _, pieces := range p.Ranges {
		bytes += pieces.Bytes()
	}
	return bytes
}

// A Revision is what a build does to a dataset that grows, beside adding records.
type Revision struct {
	// Change is the entry for its history, without the new records. GoesOn says that there are earlier entries.
	Change shards.Change
	GoesOn bool
	Marks  ledger.Marks
	// Before counts the records that the dataset has, and OldShards those of its shards that do not stay as they are.
	Before    int64
	OldShards int
	// Unlisted has the inputs whose records Removal takes out.
	Unlisted []shards.Input `json:",omitempty"`
	Removal  rewrite.Removal
}

// Lost returns how many records the dataset loses if so many are added: those of inputs that are gone,
// and those by which the inputs that are read again have shrunk.
func (r Revision) Lost(added int64) int64 {
	return r.Removal.OfGone + max(r.Change.Removed-r.Removal.OfGone-added, 0)
}

// A Source gives the plan to a step that needs it, from memory or from storage.
type Source func(context.Context) (Plan, error)

// A Planner cuts files for a pool to read.
type Planner struct {
	Program *operators.Program
	// Pass is the first.
	Pass  *passes.Pass
	Sink  sink.Sink
	Pool  *read.Pool
	Notes operator.Notes
	// RangeSize is 0 for the usual one.
	RangeSize int64
	// AlignFrom is the size above which a split is cut where its shards end.
	AlignFrom int64
	// IsLocal says that this process does all the work.
	IsLocal bool
}

// Cut returns the ranges of some files, in order.
func (p Planner) Cut(ctx context.Context, files []sources.File) (all []sources.Range, err error) {
	for _, ofSplit := range stretches(files, func(f sources.File) string { return f.Split }) {
		ranges, err := p.cutSplit(ctx, ofSplit)
		if err != nil {
			return nil, err
		}
		all = append(all, ranges...)
	}
	return all, nil
}

// stretches cuts some files wherever a key changes.
func stretches(files []sources.File, key func(sources.File) string) (all [][]sources.File) {
	for start, end := 0, 0; start < len(files); start = end {
		for end < len(files) && key(files[end]) == key(files[start]) {
			end++
		}
		all = append(all, files[start:end])
	}
	return all
}

// A share is one source's files in a split.
type share struct {
	files   []sources.File
	bytes   int64
	reading *sources.Settings
	// isOfWholeFiles says that each file is one record.
	isOfWholeFiles bool
}

// wholeOf returns all of some files as one range.
func wholeOf(files []sources.File) sources.Range {
	whole := make(sources.Range, len(files))
	for i, file := range files {
		whole[i] = sources.Whole(file)
	}
	return whole
}

func (p Planner) sharesOf(ctx context.Context, files []sources.File) (shares []share, _ error) {
	for _, own := range stretches(files, func(f sources.File) string { return f.Source }) {
		variant, err := p.Pool.VariantFor(ctx, own[0])
		if err != nil {
			return nil, sources.Explain(own[0], err)
		}
		s := share{files: own, reading: variant.Settings, isOfWholeFiles: true}
		for i := range own {
			s.isOfWholeFiles = s.isOfWholeFiles && sources.IsOneRecord(own[i], s.reading)
			s.bytes += own[i].Size
		}
		shares = append(shares, s)
	}
	return shares, nil
}

const (
	// DefaultRangeSize is the usual RangeSize.
	DefaultRangeSize = 32 << 20
	// namedFilesRangeSize is smaller, since a record that names a file is far more work than its own bytes.
	namedFilesRangeSize = 4 << 20
)

func (p Planner) rangeSize(s share) int64 {
	if s.reading.Input.Python != "" {
		// A file's size says little of a function's work, and one range keeps only one interpreter busy.
		const ranges = 256
		return cmp.Or(p.RangeSize, min(1+s.bytes/ranges, DefaultRangeSize))
	}
	if p.Program.RulesOf(s.files[0].Source).NamesFiles() && s.reading.Input.Format != "files" {
		return cmp.Or(p.RangeSize, namedFilesRangeSize)
	}
	return cmp.Or(p.RangeSize, DefaultRangeSize)
}

func (p Planner) cutSplit(ctx context.Context, files []sources.File) (ranges []sources.Range, _ error) {
	shares, err := p.sharesOf(ctx, files)
	if err != nil {
		return nil, err
	}
	if p.Pool.Limit > 0 {
		for _, s := range shares {
			ranges = append(ranges, wholeOf(s.files)) // the first records can be told only by reading in order
		}
		return ranges, nil
	}
	if aligned, err := p.alignedRanges(ctx, shares); err != nil || aligned != nil {
		for _, pieces := range aligned {
			pieces[0].IsAligned = true
		}
		return aligned, err
	}
	if len(shares) == 1 {
		if counted, err := p.countedRange(ctx, shares[0]); err != nil || counted != nil {
			return []sources.Range{counted}, err
		}
	}
	for _, s := range shares {
		own, err := sources.Plan(ctx, s.files, p.rangeSize(s), s.reading)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, own...)
	}
	// A split that cannot be cut, as a compressed file cannot, may well make one shard.
	if size := ranges[0].Bytes(); len(ranges) == 1 && size > p.AlignFrom/32 && size/4 < p.AlignFrom && p.canAlign() {
		ranges[0][0].IsAligned = true
	}
	return ranges, nil
}
