package upkeep

import (
	"context"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/rewrite"
	"github.com/recordmill/recordmill/internal/rules/expr"
	"github.com/recordmill/recordmill/internal/rules/where"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/storage/provenance"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Deletion removes the records for which a condition holds, and keeps that as a rule for later builds.
type Deletion struct {
	Options
	Where string
	// RemovesRaw also removes the lists that hold raw input.
	RemovesRaw bool
}

var rawLists = []string{filenames.Rejected, filenames.Dropped}

const useSync = "take the records out of the input, and build with --sync"

// Run deletes from the dataset in dir. It clears away the work of a stopped build, which may hold the records too.
func (d Deletion) Run(ctx context.Context, dir string) (result Result, _ error) {
	err := d.editing(ctx, dir, false, func(ctx context.Context, e *edit) (err error) {
		result, err = d.delete(ctx, e)
		return err
	})
	return result, err
}

func (d Deletion) delete(ctx context.Context, e *edit) (Result, error) {
	if err := d.check(e); err != nil {
		return Result{}, err
	}
	searches := d.searches(e)
	d.announce(searches)
	found, err := e.run(ctx, searches)
	if err != nil {
		return Result{}, err
	}
	result := Result{Manifest: e.old, Change: &shards.Change{Command: "delete", Where: d.Where}}
	var removals []rewrite.Task
	for i, task := range searches {
		if found[i].Records() == 0 {
			continue
		}
		task.Writes, task.Counts = true, e.dataset.HasStatistics
		removals = append(removals, task)
		result.Change.Removed += found[i].Records()
		result.OldShards++
		if found[i].Shard.Records > 0 {
			result.NewShards++
		}
	}
	result.Change.Records = e.old.Records() - result.Change.Removed
	d.warnOfLeftovers(e)
	isKnown := slices.Contains(e.old.Deletions, d.Where)
	removesLists := d.RemovesRaw && slices.ContainsFunc(rawLists, e.old.Has)
	if d.DryRun || isKnown && removals == nil && !removesLists {
		return result, nil
	}
	if err := e.remove(ctx, removals, found); err != nil {
		return Result{}, err
	}
	if !isKnown {
		e.Manifest.Deletions = append(slices.Clip(e.old.Deletions), d.Where)
	}
	for i := 0; i < len(rawLists) && d.RemovesRaw; i++ {
		delete(e.Files, rawLists[i])
	}
	result.Manifest, err = e.publish(ctx, result.Change)
	return result, err
}

// check refuses a condition by which the stored features cannot tell which records are meant.
func (d Deletion) check(e *edit) error {
	refuse := func(cause string) error { return &shards.Refusal{Message: cause + "; " + useSync} }
	if e.old.Pack != nil {
		return refuse("the dataset is packed, so each of its rows holds parts of several records")
	}
	filter, err := where.Compile(e.spec, "--where", d.Where)
	if err != nil && strings.Contains(err.Error(), expr.NoSuchFeature) {
		return &shards.Refusal{Message: err.Error() + "\nif the stored features cannot tell, " + useSync}
	} else if err != nil {
		return err
	}
	for _, key := range filter.Keys {
		if rewrite.IsAmong(e.dataset.Scaled, key) {
			return refuse("--where: " + display.Quote(key) + " is stored scaled or in buckets, so it no longer has the input's values")
		}
	}
	return nil
}

// searches returns a task for each shard. Where one change would void the tallies of many shards, they count as they go.
func (d Deletion) searches(e *edit) (tasks []rewrite.Task) {
	sharing := map[int]int{}
	for _, shard := range e.Ledger.Shards {
		sharing[shard.Tally]++
	}
	sourceOf := sourcesOf(e.old)
	for _, shard := range e.Ledger.Shards {
		task := e.dataset.NewTask(shard)
		task.Where, task.SourceOf = d.Where, sourceOf
		isWidelyShared := sharing[shard.Tally] > max(len(e.Ledger.Shards)/4, 1)
		task.Counts = e.dataset.HasStatistics && !d.DryRun && (shard.Tally == 0 || isWidelyShared)
		tasks = append(tasks, task)
	}
	return tasks
}

// sourcesOf returns nil for a dataset without sources.
func sourcesOf(m *shards.Manifest) map[provenance.ID]string {
	if m.Sources == nil {
		return nil
	}
	sourceOf := rewrite.SourcesOf(m.Inputs)
	if m.Topics != nil && !slices.ContainsFunc(m.Topics, func(t shards.Topic) bool { return t.Source != m.Topics[0].Source }) {
		sourceOf[provenance.Lasting] = m.Topics[0].Source
	}
	return sourceOf
}

// remove takes the results of the searches too, which may have the tallies that are needed.
func (e *edit) remove(ctx context.Context, removals []rewrite.Task, found []rewrite.Result) error {
	if removals == nil {
		return nil
	}
	counted := map[string]parts.File{}
	for _, result := range found {
		counted[result.Names[0]] = result.Tally
	}
	var ready []rewrite.Result
	for _, task := range e.dataset.Recounts(e.Ledger, removals) {
		if shard := task.Shards[0]; counted[shard.Name].Path != "" {
			ready = append(ready, rewrite.Result{Names: []string{shard.Name}, Shard: shard, Tally: counted[shard.Name]})
		} else {
			removals = append(removals, task)
		}
	}
	results, err := e.run(ctx, removals)
	if err != nil {
		return err
	}
	e.Apply(append(results, ready...))
	// In a bucket, each new name costs a copy.
	e.KeepsOrder = !e.old.Appendable || !storage.IsBucket(e.dataset.Dir)
	e.Ledger.HasStaleKeys = true
	e.Manifest.Accepted = withoutValues(e.old.Accepted)
	if !e.dataset.HasStatistics {
		return nil
	}
	return e.AddUpStatistics(ctx, e.spec)
}

// withoutValues returns some breaches without the examples of values that they name.
func withoutValues(breaches []shards.Breach) []shards.Breach {
	breaches = slices.Clone(breaches)
	for i := range breaches {
		if b := &breaches[i]; b.Examples != nil {
			b.Message, b.Examples = strings.TrimSuffix(b.Message, ": "+strings.Join(b.Examples, "; ")), nil
		}
	}
	return breaches
}

func (d Deletion) warnOfLeftovers(e *edit) {
	for _, name := range rawLists {
		if e.old.Has(name) && !d.RemovesRaw {
			d.Warn(name + " holds raw input, which the rule cannot judge; --remove_raw removes that file")
		}
	}
	if e.dataset.Labels != nil {
		d.Warn("the names of learned classes stay, even those that only deleted records had; to learn anew, " +
			"take the records out of the input and build with --overwrite")
	}
}
