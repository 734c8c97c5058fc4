package transforms

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/filenames"
	"github.com/recordmill/recordmill/internal/stats"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

// commit publishes the dataset. It is inside the graph, since a launcher may be gone by then.
func (s *session) commit(ctx context.Context, b baton, results []taskResult, o *outcome) error {
	p, err := s.readPlan(ctx)
	if errors.Is(err, storage.ErrLeaseLost) && s.Options.Detached && published(ctx, s.output.Dir, b.Fingerprint) != nil {
		return nil // an earlier attempt published it and cleared up
	}
	var st state
	if err == nil {
		err = storage.ReadJSON(ctx, b.State, &st)
	}
	if err != nil {
		return err
	}
	*o = st.Outcome
	switch {
	case o.Records == 0 && !p.Extends:
		o.Status = UpToDate // a watch has found only empty files so far
	case p.Extends:
		o.Manifest, err = s.publish(ctx, &p, &st, results)
		o.Status = Appended
	default:
		o.Manifest, err = s.publish(ctx, &p, &st, results)
		o.Status = Built
	}
	if err != nil {
		o.Status, o.Manifest = "", nil
		return err
	}
	if !s.Options.Detached {
		return s.record(ctx, o)
	}
	for _, warning := range o.Warnings {
		logWarning(ctx, warning)
	}
	return (&prepared{output: s.output}).finish(ctx, nil)
}

func (s *session) publish(ctx context.Context, p *plan, st *state, results []taskResult) (*shards.Manifest, error) {
	if s.Options.Runner != localRunner {
		// An earlier attempt of this step may have got part or all of the way.
		if err := s.output.CompleteSwap(ctx); err != nil {
			return nil, err
		}
		if current := published(ctx, s.output.Dir, p.Base.Fingerprint); current != nil && !p.Repairs {
			return current, nil
		}
	}
	staged, err := st.stagedShards(results, s.engine.Splits)
	if err != nil {
		return nil, err
	}
	if !s.Spec.Output.NoStatistics {
		file, err := s.stageStatistics(ctx, p, st.Statistics)
		if staged = append(staged, file); err != nil {
			return nil, err
		}
	}
	if st.Outcome.Rejected > 0 {
		file, err := s.stageRejects(ctx, p, st.Rejects)
		if staged = append(staged, file); err != nil {
			return nil, err
		}
	}
	p.Base.Rejected += st.Outcome.Rejected
	return s.output.Publish(ctx, p.Base, s.Spec, staged)
}

// published returns the manifest in dir if it has the fingerprint, and else nil.
func published(ctx context.Context, dir, fingerprint string) *shards.Manifest {
	if m, err := shards.ReadManifest(ctx, dir); err == nil && m.Fingerprint == fingerprint {
		return m
	}
	return nil
}

// stagedShards takes each file once, and makes sure that together they hold every record.
func (st *state) stagedShards(results []taskResult, splits []string) (staged []publish.Staged, err error) {
	for _, result := range results {
		staged = append(staged, result.Shards...)
	}
	slices.SortFunc(staged, func(a, b publish.Staged) int { return cmp.Compare(a.Name, b.Name) })
	staged = slices.CompactFunc(staged, func(a, b publish.Staged) bool { return a.Name == b.Name })
	records, count := make([]int64, len(splits)), 0
	for _, file := range staged {
		if file.Split != "" {
			records[slices.Index(splits, file.Split)] += file.Records
			count++
		}
	}
	if count != st.Shards || !slices.Equal(records, st.Records) {
		return nil, errIncomplete
	}
	return staged, nil
}

func (s *session) stageStatistics(ctx context.Context, p *plan, added stats.Dataset) (publish.Staged, error) {
	var all stats.Dataset
	if p.Extends {
		if err := storage.ReadJSON(ctx, storage.Join(s.output.Dir, filenames.Statistics), &all); err != nil {
			return publish.Staged{}, err
		}
	}
	var keys []string
	for _, leaf := range s.Spec.Leaves() {
		keys = append(keys, leaf.Key)
	}
	all.Merge(added)
	all.Finish(keys)
	return s.output.Stage(ctx, filenames.Statistics, 1, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(all)
	})
}
