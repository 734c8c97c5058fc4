package engine

import (
	"cmp"
	"context"

	"github.com/recordmill/recordmill/internal/engine/rounds"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/shards"
)

// planRound lists the topics. The output must be claimed first, or another build could move the dataset past what was listed.
func (r *Request) planRound(ctx context.Context, old *shards.Manifest, learns bool) (round rounds.Round, err error) {
	if !r.extends(old) {
		old = new(shards.Manifest)
	}
	if r.isCheck {
		return round, nil // which reads a topic as it does a file
	}
	if round, err = rounds.Plan(ctx, r.Spec, old.Topics, r.StartAt); err != nil {
		return round, err
	}
	for i := 0; i < len(round.Lost) && r.SkipLost; i++ {
		r.warn("skipped: " + round.Lost[i])
	}
	round.CanWait = round.Lost == nil && !round.IsFirst && r.AwaitsShard && !r.fillsShard(old, round.Offsets)
	round.FixesStart = round.IsFirst && r.StartAt.IsLatest
	switch {
	case round.Lost != nil && !r.SkipLost:
		return round, round.Loss()
	case round.FixesStart && old.Files == nil && r.Learned == "" && learns:
		return round, &shards.Refusal{Message: "with --start=latest a new dataset has no records to learn from; give a time, or --learned"}
	}
	return round, nil
}

// fillsShard estimates that from what the records so far have taken.
func (r *Request) fillsShard(m *shards.Manifest, offsets int64) bool {
	bytes := int64(0)
	for _, split := range m.Splits {
		bytes += split.Bytes
	}
	return float64(offsets)*float64(bytes)/float64(max(m.Read, 1)) >= float64(cmp.Or(r.Output.ShardSize, schema.DefaultShardSize))
}

// lag counts the offsets that a dataset, which may be nil, does not cover. It is nil without topics, and if the brokers do not tell.
func (r *Request) lag(ctx context.Context, m *shards.Manifest) *int64 {
	if !r.Input.ReadsTopics() || r.isCheck {
		return nil
	}
	round, err := rounds.Plan(ctx, r.Spec, cmp.Or(m, new(shards.Manifest)).Topics, r.StartAt)
	if err != nil {
		return nil
	}
	return &round.Offsets
}
