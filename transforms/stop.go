package transforms

import (
	"context"
	"strconv"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
)

// stopDir holds a marker for each range that has failed, for other processes to see.
const stopDir = "stop"

// stopAfter ends the ranges after one that has failed. Earlier ones go on, so
// that the error reported is the first, and its line is known.
func (s *session) stopAfter(index int) (isNews bool) {
	for {
		last := s.lastWanted.Load()
		if last <= int64(index) || s.lastWanted.CompareAndSwap(last, int64(index)) {
			return last > int64(index)
		}
	}
}

// noteRange stops later ranges, in other processes too, once a finished one shows that the build must fail.
func (s *session) noteRange(ctx context.Context, index int, r *receipt) {
	s.mu.Lock()
	s.rejected, s.lastDone = s.rejected+r.Tally.Rejected, max(s.lastDone, index)
	allowance, total, lastDone := s.Options.MaxBadRecords, s.rejected, s.lastDone
	s.mu.Unlock()
	switch {
	case r.Failure != "" || allowance.isSpent(r.Tally.Rejected):
	case allowance.isSpent(total) && s.Options.Runner == localRunner:
		index = lastDone // other runners may run a range twice, and count it twice
	default:
		return
	}
	if s.stopAfter(index) && s.ctx == nil {
		// Without the marker the others only work for longer.
		_ = storage.WriteFile(ctx, s.output.Temp(stopDir, strconv.Itoa(index)), storage.Scratch, nil)
	}
}

func (s *session) watchForStop(ctx context.Context) {
	every(ctx, 5*time.Second, func() {
		markers, _ := storage.List(ctx, s.output.Temp(stopDir))
		for _, marker := range markers {
			if index, err := strconv.Atoi(storage.Base(marker.Path)); err == nil {
				s.stopAfter(index)
			}
		}
	})
}
