package transforms

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/stats"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/parts"
)

// state is what the ranges gave, on its way to the commit.
type state struct {
	Outcome    outcome
	Statistics stats.Dataset
	Rejects    []rangeRejects
	// Runs and Records are by split. A split whose runs are being merged has none here.
	Runs    [][]parts.Run
	Records []int64
	// Merges and Shards are how many of each the next step must find.
	Merges, Shards int
}

var errIncomplete = errors.New("the runner left some of the work undone; the job may have been cancelled")

// layOut takes the results of one round, and returns the tasks of the next with the path of the state that goes with them.
func (s *session) layOut(ctx context.Context, round int, path string, results []taskResult, o *outcome) (string, []task, error) {
	p, err := s.readPlan(ctx)
	if err != nil {
		return "", nil, err
	}
	st := new(state)
	if round == 0 {
		err = s.collectRanges(ctx, &p, results, st)
		*o = st.Outcome
	} else if err = storage.ReadJSON(ctx, path, st); err == nil {
		err = st.collectMerges(results)
	}
	if err != nil {
		return "", nil, err
	}
	var tasks []task
	if round < s.rounds() {
		tasks = s.mergeTasks(st)
	} else {
		tasks = s.shardTasks(st, &p.Base)
	}
	path = s.output.Temp("state-" + rand.Text())
	return path, tasks, storage.WriteJSON(ctx, path, storage.Scratch, st)
}

// collectRanges reads the receipts in the order of the input, up to the first failure.
func (s *session) collectRanges(ctx context.Context, p *plan, results []taskResult, st *state) error {
	paths := make([]string, len(p.Ranges))
	for _, result := range results {
		if r := result.Range; paths[r.Index] == "" {
			if paths[r.Index] = r.Receipt; r.Reused {
				st.Outcome.ReusedRanges++
			}
		}
	}
	tally, lines, failure := convert.Tally{Records: make([]int64, len(s.engine.Splits))}, lineCounter{}, ""
	st.Runs, st.Outcome.Ranges = make([][]parts.Run, len(s.engine.Splits)), len(paths)
	allowance := s.Options.MaxBadRecords
	err := eachReceipt(ctx, paths, func(index int, r *receipt) bool {
		tally.Add(r.Tally)
		if before := lines.next(p.Ranges[index], r.Tally.Lines); r.Rejects != nil {
			st.Rejects = append(st.Rejects, rangeRejects{r.Rejects, before})
		}
		for split, runs := range r.Runs {
			st.Runs[split] = append(st.Runs[split], runs...)
		}
		failure = r.Failure
		return failure == "" && !allowance.isSpent(tally.Rejected)
	})
	most := int64(-1)
	if allowance.isSpent(tally.Rejected) {
		most = allowance.most()
	}
	if st.Outcome.setTally(&tally); err == nil {
		st.Outcome.Examples, err = rejectExamples(ctx, st.Rejects, most)
	}
	st.Statistics, st.Records = tally.Findings.Statistics, tally.Records
	return cmp.Or(err, s.judge(&st.Outcome, &tally, failure, p.Extends || s.Options.Ready != nil && tally.Rejected == 0))
}

// eachReceipt visits receipts in order while visit asks for more, reading a few ahead.
func eachReceipt(ctx context.Context, paths []string, visit func(index int, r *receipt) bool) error {
	for first := 0; first < len(paths); first += storage.Requests {
		batch := make([]receipt, min(storage.Requests, len(paths)-first))
		var reads errgroup.Group
		reads.SetLimit(storage.Concurrency(ctx))
		for i := range batch {
			if path := paths[first+i]; path != "" {
				reads.Go(func() error { return storage.ReadJSON(ctx, path, &batch[i]) })
			}
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		for i := range batch {
			if paths[first+i] == "" {
				return errIncomplete
			}
			if !visit(first+i, &batch[i]) {
				return nil
			}
		}
	}
	return nil
}
