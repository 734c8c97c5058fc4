package ledger

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// Statistics can be added up but not taken apart. So each shard, or each few, have a tally of their own, and the
// dataset's are the sum of those. Every sumSize tallies are also kept added up, so that few files need be read.
const sumSize = 16

// WriteTally stores some statistics as they are before Finish.
func WriteTally(folder *parts.Folder, counted stats.Dataset) (parts.File, error) {
	data, err := json.Marshal(counted)
	if err != nil {
		return parts.File{}, err
	}
	return folder.WriteBytes(data)
}

// AddTally returns the number of a new one, or 0 if there is no file.
func (l *Ledger) AddTally(file parts.File) int {
	if file.Path == "" {
		return 0
	}
	l.numbered++
	l.tallies[l.numbered] = file
	return l.numbered
}

// liveTallies returns those of the shards, in rising order.
func (l *Ledger) liveTallies() (numbers []int) {
	for _, shard := range l.Shards {
		if shard.Tally != 0 && shard.Records > 0 {
			numbers = append(numbers, shard.Tally)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// cover divides some tallies, in rising order, into whole sums and the rest.
func (l *Ledger) cover(numbers []int) (sums, rest []int) {
	isSummed := map[int]bool{}
	isMissing := func(member int) bool { _, found := slices.BinarySearch(numbers, member); return !found }
	for _, sum := range slices.Sorted(maps.Keys(l.sums)) {
		if slices.ContainsFunc(l.sums[sum], isMissing) {
			continue
		}
		sums = append(sums, sum)
		for _, member := range l.sums[sum] {
			isSummed[member] = true
		}
	}
	return sums, slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return isSummed[number] })
}

// renewSums gives up those that have lost a member, and makes new ones where enough tallies have none.
func (l *Ledger) renewSums(ctx context.Context, folder *parts.Folder) error {
	whole, loose := l.cover(l.liveTallies())
	maps.DeleteFunc(l.sums, func(sum int, _ []int) bool { return !slices.Contains(whole, sum) })
	for ; len(loose) >= sumSize; loose = loose[sumSize:] {
		sum, err := l.addTotal(ctx, folder, loose[:sumSize])
		if err != nil {
			return err
		}
		l.sums[sum] = loose[:sumSize]
	}
	return nil
}

// addTotal returns the number of a new tally that adds up some others.
func (l *Ledger) addTotal(ctx context.Context, folder *parts.Folder, numbers []int) (int, error) {
	total, err := l.total(ctx, numbers)
	if err != nil {
		return 0, err
	}
	file, err := WriteTally(folder, total)
	return l.AddTally(file), err
}

func (l *Ledger) total(ctx context.Context, numbers []int) (total stats.Dataset, _ error) {
	sums, rest := l.cover(numbers)
	for some := range slices.Chunk(slices.Concat(sums, rest), storage.Requests) {
		read := make([]stats.Dataset, len(some))
		var reading errgroup.Group
		reading.SetLimit(storage.Concurrency(ctx))
		for i, number := range some {
			reading.Go(func() error { return readJSON(ctx, l.tallies[number], &read[i]) })
		}
		if err := reading.Wait(); err != nil {
			return total, err
		}
		for _, counted := range read {
			total.Merge(counted)
		}
	}
	return total, nil
}

// Statistics adds up those of all the shards, each of which must have a tally.
func (l *Ledger) Statistics(ctx context.Context, folder *parts.Folder) (stats.Dataset, error) {
	if err := l.renewSums(ctx, folder); err != nil {
		return stats.Dataset{}, err
	}
	return l.total(ctx, l.liveTallies())
}

// JoinTallies gives one to all the shards that share any with those from first up to end, which are to become one.
func (l *Ledger) JoinTallies(ctx context.Context, folder *parts.Folder, first, end int) (err error) {
	var numbers []int
	for _, shard := range l.Shards[first:end] {
		numbers = append(numbers, shard.Tally)
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	joined := numbers[0]
	if joined != 0 && len(numbers) > 1 {
		joined, err = l.addTotal(ctx, folder, numbers)
	}
	for i := range l.Shards {
		if _, isJoined := slices.BinarySearch(numbers, l.Shards[i].Tally); isJoined {
			l.Shards[i].Tally = joined
		}
	}
	return err
}
