package stages

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/storage"
)

// A Stop ends the ranges after one that has failed. Earlier ones go on, so
// that the error reported is the first, and its line is known.
type Stop struct {
	// Dir, if set, holds a marker for each range that has failed, for other processes to see.
	Dir string
	// RunsOnce says that no range runs twice, so that the rejects of all can be added up.
	RunsOnce bool

	// firstUnwanted is 0 until a range has failed.
	firstUnwanted atomic.Int64
	mu            sync.Mutex
	// rejected and lastDone cover the ranges that this process has finished.
	rejected int64
	lastDone int
}

func (s *Stop) wants(number int) bool {
	first := s.firstUnwanted.Load()
	return first == 0 || int64(number) < first
}

func (s *Stop) after(number int) (isNews bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.wants(number + 1) {
		return false
	}
	s.firstUnwanted.Store(int64(number + 1))
	return true
}

// noteRange stops later ranges once a finished one shows that the build must fail.
func (s *Stop) noteRange(ctx context.Context, number int, hasFailed bool, rejected int64, allowance rejects.Allowance) {
	if number == readAgain {
		return
	}
	s.mu.Lock()
	s.rejected, s.lastDone = s.rejected+rejected, max(s.lastDone, number)
	total, lastDone := s.rejected, s.lastDone
	s.mu.Unlock()
	switch {
	case hasFailed || allowance.IsSpent(rejected):
	case s.RunsOnce && allowance.IsSpent(total):
		number = lastDone
	default:
		return
	}
	if s.after(number) && s.Dir != "" {
		// Without the marker the others only work for longer.
		_ = storage.WriteFile(ctx, storage.Join(s.Dir, strconv.Itoa(number)), storage.Scratch, nil)
	}
}

// Poll heeds the markers of other processes.
func (s *Stop) Poll(ctx context.Context) {
	markers, _ := storage.List(ctx, s.Dir)
	for _, marker := range markers {
		if number, err := strconv.Atoi(storage.Base(marker.Path)); err == nil {
			s.after(number)
		}
	}
}
