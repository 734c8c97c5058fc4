package transforms

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms/internal/convert"
)

const planFile = "plan.json"

// A plan is what a build has decided to do. Workers in other processes read it from storage.
type plan struct {
	// Base is the next manifest, without the files that this build adds.
	Base shards.Manifest
	// Extends says that Base lists an earlier dataset's files.
	Extends bool
	// Repairs says that the dataset there has the same fingerprint, and is damaged.
	Repairs bool
	Ranges  []plannedRange
}

type plannedRange struct {
	Index  int
	Pieces sources.Range
	// Key names the range's work: an equal key means equal parts.
	Key string
	// Receipts are those of earlier attempts.
	Receipts []string `json:",omitempty"`
}

func (j *job) cut(ctx context.Context, files []sources.File, settings *sources.Settings) (ranges []sources.Range, err error) {
	if j.Options.Limit == 0 {
		return sources.Plan(ctx, files, j.Options.RangeSize, settings)
	}
	// The first records of a split can be told only by reading it in order.
	for i, file := range files {
		if i == 0 || file.Split != files[i-1].Split {
			ranges = append(ranges, nil)
		}
		ranges[len(ranges)-1] = append(ranges[len(ranges)-1], sources.Whole(file))
	}
	return ranges, nil
}

// planRanges cuts each split, in line with its shards where it can.
func (j *job) planRanges(ctx context.Context, files []sources.File, engine *convert.Engine) (planned []plannedRange, err error) {
	for len(files) > 0 {
		end := slices.IndexFunc(files, func(f sources.File) bool { return f.Split != files[0].Split })
		if end < 0 {
			end = len(files)
		}
		var ranges []sources.Range
		if j.Options.Limit == 0 {
			ranges, err = j.alignedRanges(ctx, files[:end], engine)
		}
		if err == nil && ranges == nil {
			ranges, err = j.cut(ctx, files[:end], &engine.Settings)
		}
		if err != nil {
			return nil, err
		}
		for _, pieces := range ranges {
			planned = append(planned, plannedRange{Pieces: pieces})
		}
		files = files[end:]
	}
	return planned, nil
}

func (j *job) writePlan(ctx context.Context, p *prepared, files []sources.File) error {
	engine, err := j.newEngine()
	if err != nil {
		return err
	}
	ranges, err := j.planRanges(ctx, files, engine)
	if err != nil {
		return err
	}
	kept, err := storage.List(ctx, p.output.Kept(receiptsDir))
	if err != nil {
		return err
	}
	receipts := map[string][]string{}
	for _, receipt := range kept {
		key, _, _ := strings.Cut(storage.Base(receipt.Path), ".")
		receipts[key] = append(receipts[key], receipt.Path)
	}
	rules := hash(shards.FormatVersion, j.Spec.Features, p.plan.Base.Settings, engine.Splits)
	for i, planned := range ranges {
		planned.Index, planned.Key = i, hash(rules, planned.Pieces)[:32]
		if !slices.ContainsFunc(planned.Pieces, func(piece sources.Piece) bool { return piece.IsPipe }) {
			planned.Receipts = receipts[planned.Key]
		}
		p.plan.Ranges = append(p.plan.Ranges, planned)
	}
	if j.Options.Runner == localRunner && !j.Options.Detached {
		return nil // its steps share the launcher's session, and a plan of many files is large
	}
	return storage.WriteJSON(ctx, p.output.Temp(planFile), storage.Scratch, p.plan)
}

func (s *session) readPlan(ctx context.Context) (p plan, err error) {
	if s.plan != nil {
		return *s.plan, ctx.Err()
	}
	err = storage.ReadJSON(ctx, s.output.Temp(planFile), &p)
	if errors.Is(err, fs.ErrNotExist) && !storage.IsBucket(s.output.Dir) {
		err = unseenPath(s.output.Dir)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = storage.ErrLeaseLost
	}
	return p, err
}
