package delta

import (
	"context"
	"maps"
	"slices"
)

// A Compaction has put the rows of some files of one partition into others, and changed none.
type Compaction struct{ From, Into []string }

// Compactions returns those that the log of the table in dir still shows, from the oldest.
func Compactions(ctx context.Context, dir string) (all []Compaction, _ error) {
	l, err := listLog(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, version := range slices.Sorted(maps.Keys(l.commits)) {
		actions, err := l.readCommit(ctx, version)
		if err != nil {
			return nil, err
		}
		all = append(all, compactionsIn(actions)...)
	}
	return all, nil
}

func compactionsIn(commit []action) (found []Compaction) {
	// A removal need not name its partition. Then the whole commit is one.
	isDivided := !slices.ContainsFunc(commit, func(a action) bool { return a.Remove != nil && a.Remove.PartitionValues == nil })
	byPartition := map[string]Compaction{}
	for _, a := range commit {
		file := a.Add
		if file == nil {
			file = a.Remove
		}
		if file == nil || file.DataChange {
			continue
		}
		key := ""
		if isDivided {
			key = file.partition()
		}
		c := byPartition[key]
		if file == a.Add {
			c.Into = append(c.Into, file.name())
		} else {
			c.From = append(c.From, file.name())
		}
		byPartition[key] = c
	}
	for _, key := range slices.Sorted(maps.Keys(byPartition)) {
		if c := byPartition[key]; c.From != nil {
			found = append(found, c)
		}
	}
	return found
}
