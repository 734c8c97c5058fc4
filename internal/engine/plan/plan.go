// Package plan cuts a build's input into ranges.
package plan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/read"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/sources"
)

// A Plan is what a build has decided to do.
type Plan struct {
	publish.Target
	Ranges []sources.Range
	// Earlier is the dataset that is extended, if any, and Notes are those that the steps have prepared.
	Earlier *operator.Earlier `json:",omitempty"`
	Notes   map[string]string
	// Rules is a hash of all but the input that decides a task's result. IsForced says that none is reused.
	Rules    string
	IsForced bool `json:",omitempty"`
	// Baseline is the path of the statistics that drift is measured against, if there are any.
	Baseline string `json:",omitempty"`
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
}

// Cut returns the ranges of some files, in order.
func (p Planner) Cut(ctx context.Context, files []sources.File) (all []sources.Range, err error) {
	for len(files) > 0 {
		split := files[0].Split
		end := slices.IndexFunc(files, func(f sources.File) bool { return f.Split != split || f.Source != files[0].Source })
		if end < 0 {
			end = len(files)
		}
		own := p.of(files[0].Source)
		if files[0].Ordinal > 0 || end < len(files) && files[end].Split == split {
			own.AlignFrom = math.MaxInt64 // the split's shards hold other sources too
		}
		ranges, err := own.cutSplit(ctx, files[:end])
		if err != nil {
			return nil, err
		}
		all, files = append(all, ranges...), files[end:]
	}
	return all, nil
}

const (
	// DefaultRangeSize is the usual RangeSize.
	DefaultRangeSize = 32 << 20
	// namedFilesRangeSize is smaller, since a record that names a file is far more work than its own bytes.
	namedFilesRangeSize = 4 << 20
)

// of returns the planner for the files of a source.
func (p Planner) of(source string) Planner {
	p.Pass = p.Pass.For(source)
	if p.Program.RulesOf(source).NamesFiles() && p.Program.Env.Spec.OfSource(source).Input.Format != "files" {
		p.RangeSize = cmp.Or(p.RangeSize, namedFilesRangeSize)
	}
	p.RangeSize = cmp.Or(p.RangeSize, DefaultRangeSize)
	return p
}

func (p Planner) cutSplit(ctx context.Context, files []sources.File) ([]sources.Range, error) {
	var whole sources.Range
	for _, file := range files {
		whole = append(whole, sources.Whole(file))
	}
	if p.Pool.Limit > 0 {
		return []sources.Range{whole}, nil // the first records of a split can be told only by reading it in order
	}
	variant, err := p.Pool.VariantFor(ctx, files[0])
	if err != nil {
		return nil, sources.Explain(files[0], err)
	}
	if aligned, err := p.alignedRanges(ctx, files, whole, variant.Settings); err != nil || aligned != nil {
		for _, pieces := range aligned {
			pieces[0].IsAligned = true
		}
		return aligned, err
	}
	if counted, err := p.countedRange(ctx, files, whole, variant.Settings); err != nil || counted != nil {
		return []sources.Range{counted}, err
	}
	ranges, err := sources.Plan(ctx, files, p.RangeSize, variant.Settings)
	// A split that cannot be cut, as a compressed file cannot, may well make one shard.
	if size := whole.Bytes(); len(ranges) == 1 && size > p.AlignFrom/32 && size/4 < p.AlignFrom && p.canAlign() {
		ranges[0][0].IsAligned = true
	}
	return ranges, err
}
