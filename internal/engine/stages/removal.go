package stages

import (
	"encoding/json"

	"github.com/recordmill/recordmill/internal/engine/rewrite"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage"
)

// removing returns the stage in which a sync takes the records of changed and removed inputs out of their shards.
func (b *Build) removing() *stage {
	s := &stage{name: "RemoveRecords"}
	s.divide = func(r *round) ([]any, error) { return operator.AsAny(r.plan.Removal.Tasks), nil }
	s.run = func(j *job) error {
		var task rewrite.Task
		if err := json.Unmarshal(j.body, &task); err != nil {
			return err
		}
		result, err := task.Do(j.task.Ctx, j.task.Folder, b.Sink, min(b.Pool.Threads, 4))
		if err == nil {
			j.receipt.Result, err = json.Marshal(result)
		}
		return err
	}
	s.collect = func(r *round) error {
		return r.readReceipts(func(_ int, own *receipt) (bool, error) {
			if own == nil {
				return false, ErrIncomplete
			}
			var result rewrite.Result
			err := json.Unmarshal(own.Result, &result)
			r.state.Rewritten = append(r.state.Rewritten, result)
			return true, err
		})
	}
	return s
}

// afterRemoval returns the earlier dataset as the steps are to see it: without the records that have been taken out.
func afterRemoval(earlier *operator.Earlier, results []rewrite.Result) *operator.Earlier {
	if results == nil {
		return earlier
	}
	byName := map[string]operator.StagedShard{}
	for _, result := range results {
		byName[result.Names[0]] = result.Shard
	}
	rest := *earlier
	rest.Shards = nil
	for _, shard := range earlier.Shards {
		next, isRewritten := byName[storage.Base(shard.Path)]
		if isRewritten {
			shard.Path = next.Path
		}
		if !isRewritten || next.Records > 0 {
			rest.Shards = append(rest.Shards, shard)
		}
	}
	return &rest
}
