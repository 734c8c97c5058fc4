package transforms

import (
	"context"
	"strconv"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/stages"
)

// A round of the graph spreads one stage's tasks over the workers. Flink walks the graph by recursion, and
// overflows its stack at about 35 rounds. So a build with more stages keeps the rounds for those that have much to do.
const mostRounds = 16

func nameRounds(stageNames []string) (names []string) {
	if len(stageNames) <= mostRounds {
		return stageNames
	}
	for i := range mostRounds {
		names = append(names, "Round"+strconv.Itoa(i+1))
	}
	return names
}

// deservesRound reports whether a stage gets one of the rounds that are left. The last is kept for writing the shards.
func deservesRound(next engine.Next, rounds int) bool {
	return rounds >= next.Stages || rounds > 1 && len(next.Tasks) > 1
}

// startRound emits the first stage that deserves a round. Those before it run here.
func startRound(ctx context.Context, request *engine.Request, next engine.Next, rounds int, emit func([]byte)) error {
	for next.Checkpoint != nil && !deservesRound(next, rounds) {
		results, err := runHere(ctx, request, next)
		if err != nil {
			return err
		}
		if next, err = request.Advance(ctx, *next.Checkpoint, results); err != nil {
			return err
		}
	}
	if next.Checkpoint != nil {
		emit(mustJSON(element{Checkpoint: next.Checkpoint}))
	}
	for _, task := range next.Tasks {
		emit(mustJSON(element{Task: &task}))
	}
	return nil
}

func runHere(ctx context.Context, request *engine.Request, next engine.Next) ([]stages.Message, error) {
	if next.Tasks == nil {
		return nil, nil
	}
	bundle, err := request.NewBundle(ctx, next.Checkpoint.Output)
	if err != nil {
		return nil, err
	}
	for _, task := range next.Tasks {
		bundle.Add(task)
	}
	results, err := bundle.Wait()
	for _, result := range results {
		countRecords(ctx, result.Counts)
	}
	return results, err
}
