package transforms

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/parts"
)

// Where finished ranges are kept.
const (
	receiptsDir = "ranges"
	partsDir    = "parts"
)

// A receipt says what one range gave. A fault in the input is data here, since a range does not know its line numbers.
type receipt struct {
	Tally convert.Tally
	// Runs is by split.
	Runs [][]parts.Run
	// Rejects holds convert.Reject values, a JSON line each.
	Rejects parts.Run
	Failure string
	// IsPartial says that the range stopped before its end.
	IsPartial bool
}

type rangeResult struct {
	Index int
	// Receipt is a path, or "" for a range that was stopped because an earlier one failed.
	Receipt           string
	Reused            bool
	Records, Rejected int64
}

// serialize turns a range into parts, unless an earlier build has.
func (s *session) serialize(ctx context.Context, worker *convert.Worker, planned *plannedRange) (*rangeResult, error) {
	result := &rangeResult{Index: planned.Index}
	r, path, err := s.reuse(ctx, planned)
	if result.Reused = r != nil; err == nil && r == nil {
		r, err = s.convertRange(ctx, worker, planned)
		if path = s.output.Kept(receiptsDir, planned.Key+"."+rand.Text()); err == nil {
			err = storage.WriteJSON(ctx, path, storage.Scratch, r)
		}
	}
	if errors.Is(err, convert.ErrUnwanted) {
		return result, nil
	} else if err != nil {
		return nil, s.explainUnseen(planned, err)
	}
	s.noteRange(ctx, planned.Index, r)
	result.Receipt, result.Records, result.Rejected = path, r.Tally.Total(), r.Tally.Rejected
	return result, nil
}

func unseenPath(path string) error {
	return fmt.Errorf("the workers cannot see the local path %s; use a bucket, or a disk that all of them share", display.Escape(path))
}

// explainUnseen says so where a worker in another process lacks a local input that the launcher had.
func (s *session) explainUnseen(planned *plannedRange, err error) error {
	if path := planned.Pieces[0].Path; s.ctx == nil && !storage.IsBucket(path) && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w (%w)", unseenPath(path), err)
	}
	return err
}

// reuse returns an earlier attempt's receipt, if its parts are all there and sound.
func (s *session) reuse(ctx context.Context, planned *plannedRange) (*receipt, string, error) {
	for _, path := range planned.Receipts {
		var r receipt
		err := storage.ReadJSON(ctx, path, &r)
		if err == nil && !r.IsPartial {
			if err = parts.Check(ctx, slices.Concat(append(slices.Concat(r.Runs...), r.Rejects)...)); err == nil {
				s.engine.BytesRead.Add(inputBytes(planned.Pieces))
				return &r, path, nil
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrNotJSON) && !errors.Is(err, parts.ErrDamaged) {
			return nil, "", err
		}
	}
	return nil, "", nil
}

func (s *session) convertRange(ctx context.Context, worker *convert.Worker, planned *plannedRange) (*receipt, error) {
	dir, splits := s.output.Kept(partsDir), len(s.engine.Splits)
	out := &rangeOutput{session: s, index: planned.Index, rejects: parts.NewWriter(ctx, dir, parts.PlainBlockSize)}
	defer out.abort()
	if s.Spec.Output.Shuffle {
		out.sorter = parts.NewSorter(ctx, dir, splits, s.Tuning.SortSize)
	} else {
		for range splits {
			w := parts.NewWriter(ctx, dir, parts.PlainBlockSize)
			w.OnePart, out.writers = s.storesPartsAsTheyAre(), append(out.writers, w)
		}
	}
	tally, err := worker.Convert(ctx, planned.Pieces, out)
	r := &receipt{Tally: tally}
	if errors.As(err, new(*sources.DataError)) {
		r.Failure = err.Error()
	} else if err != nil {
		return nil, err
	}
	r.IsPartial = r.Failure != "" || s.Options.MaxBadRecords.isSpent(tally.Rejected)
	return r, out.close(r)
}
