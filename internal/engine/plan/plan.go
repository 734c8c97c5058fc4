// Package plan cuts a build's input into ranges, and finds what an earlier build has done of each.
package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
)

// A Plan is what a build has decided to do.
type Plan struct {
	publish.Target
	Ranges []Range
	// Learned is the path of what has been learned already, if the build is not to learn.
	Learned string `json:",omitempty"`
	// Baseline is the path of the statistics that drift is measured against, if there are any.
	Baseline string `json:",omitempty"`
}

// A Source gives the plan to a step that needs it, from memory or from storage.
type Source func(context.Context) (Plan, error)

// A Range is one task of converting.
type Range struct {
	Pieces sources.Range
	// Key names the range's work: an equal key means equal parts.
	Key string
	// Receipts are the paths of earlier attempts' receipts.
	Receipts []string `json:",omitempty"`
}

// A Planner cuts files for a pool to convert.
type Planner struct {
	Pool      *convert.Pool
	RangeSize int64
	// AlignFrom is the size above which a split is cut where its shards end.
	AlignFrom int64
}

// Cut returns the ranges of some files, in order.
func (p Planner) Cut(ctx context.Context, files []sources.File) (all []sources.Range, err error) {
	for len(files) > 0 {
		end := slices.IndexFunc(files, func(f sources.File) bool { return f.Split != files[0].Split })
		if end < 0 {
			end = len(files)
		}
		ranges, err := p.cutSplit(ctx, files[:end])
		if err != nil {
			return nil, err
		}
		all, files = append(all, ranges...), files[end:]
	}
	return all, nil
}

func (p Planner) cutSplit(ctx context.Context, files []sources.File) ([]sources.Range, error) {
	var whole sources.Range
	for _, file := range files {
		whole = append(whole, sources.Whole(file))
	}
	if p.Pool.HasLimit() {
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
	return sources.Plan(ctx, files, p.RangeSize, variant.Settings)
}

// WithReceipts gives each range its key, and the receipts in dir that have it. Rules is a hash of all else that decides a range's parts.
func WithReceipts(ctx context.Context, ranges []sources.Range, rules, dir string) (planned []Range, err error) {
	kept, err := storage.List(ctx, dir)
	receipts := map[string][]string{}
	for _, receipt := range kept {
		key, _, _ := strings.Cut(storage.Base(receipt.Path), ".")
		receipts[key] = append(receipts[key], receipt.Path)
	}
	for _, pieces := range ranges {
		r := Range{Pieces: pieces, Key: settings.Hash(rules, pieces)[:32]}
		if !slices.ContainsFunc(pieces, func(piece sources.Piece) bool { return piece.IsPipe }) {
			r.Receipts = receipts[r.Key]
		}
		planned = append(planned, r)
	}
	return planned, err
}
