package engine

import (
	"context"
	"errors"

	"github.com/recordmill/recordmill/internal/engine/decide"
	"github.com/recordmill/recordmill/internal/engine/gate"
	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/shards"
)

// commit publishes the dataset. It is a step, since a launcher may be gone by then.
func (r *Request) commit(ctx context.Context, p *process, state *stages.State) error {
	planned, err := p.build.Plan(ctx)
	if err != nil {
		return err
	}
	state.Summary.Warnings = append(state.Summary.Warnings, state.Warnings...)
	request, samples := decide.Request{Values: r.Values}, state.Tally.Findings.Samples
	if err := request.AddSamples(ctx, &planned.Base, planned.Missing, samples.Lowest, samples.Met); err != nil {
		return err
	}
	waits, err := r.judge(ctx, planned, state)
	if err != nil {
		return err
	}
	o := Outcome{Status: Built, Summary: state.Summary, OldShards: planned.OldShards}
	switch {
	case waits:
		o = Outcome{Status: UpToDate, IsWaiting: true}
	case r.isCheck:
		o.Status = Checked
	case r.Sync && planned.GoesOn:
		o.Status = Synced
	case planned.Extends:
		o.Status = Appended
	case o.Records == 0 && !planned.MayBeEmpty:
		o.Status = UpToDate // a watch has found only empty files so far
	}
	if o.Status != UpToDate && o.Status != Checked {
		o.Manifest, err = r.publish(ctx, p.build, planned, state)
		if o.Change = state.Summary.Change; errors.Is(err, publish.ErrConfirmed) {
			o = Outcome{Status: UpToDate}
		} else if err != nil {
			return err
		}
	}
	if !r.Detached {
		return p.outcomes.record(ctx, o)
	}
	for _, warning := range o.Warnings {
		r.warn(warning)
	}
	return release(ctx, p.build.Output, false)
}

func (r *Request) publish(ctx context.Context, b *stages.Build, planned plan.Plan, state *stages.State) (*shards.Manifest, error) {
	if output := b.Output; r.Runner != directRunner {
		// An earlier attempt of this step may have got part or all of the way.
		if err := output.CompleteSwap(ctx); err != nil {
			return nil, err
		}
		if current := publish.Published(ctx, output.Dir, planned.Base.Fingerprint); current != nil && !planned.Repairs {
			return current, nil
		}
	}
	request := decide.Request{Values: r.Values}
	isAnyOther, err := request.AddNamedFiles(ctx, &planned.Target, state.Tally.Findings.NamedFiles)
	if err != nil {
		return nil, err
	} else if isAnyOther && !r.Sync {
		// Old records were made when such a file was missing or different, which a sync must still find out.
		planned.Marks.Ways = map[string]string{"": ledger.MixedWays}
	}
	planned.Base.Expected = gate.Rules(r.Expect)
	return b.Commit(ctx, planned, state)
}
