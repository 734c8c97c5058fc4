package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/gate"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// keepBaseline copies the statistics that drift is measured against to where any worker finds them, even
// once the dataset is replaced. It returns their path, or "" if there are none.
func (r *Request) keepBaseline(ctx context.Context, output *publish.Output) (string, error) {
	if r.Expect == nil || len(r.Expect.MaxDrift) == 0 {
		return "", nil
	}
	var baseline stats.Dataset
	err := storage.ReadJSON(ctx, storage.Join(cmp.Or(r.Expect.Baseline, r.Output.Dir), filenames.Statistics), &baseline)
	if errors.Is(err, fs.ErrNotExist) && r.Expect.Baseline != "" {
		r.warn("expect.baseline: " + display.Escape(r.Expect.Baseline) + " has no " + filenames.Statistics + ", so drift is not checked")
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrNotJSON) && r.Expect.Baseline == "" {
		return "", nil
	} else if err != nil {
		return "", err
	}
	path := output.Temp("baseline.json")
	return path, storage.WriteJSON(ctx, path, storage.Scratch, baseline)
}

// judge puts the breaches of expect in the summary, and fails unless they are accepted. A watch that has too few records waits for more.
func (r *Request) judge(ctx context.Context, planned plan.Plan, state *stages.State) (waits bool, _ error) {
	s := &state.Summary
	if r.Expect == nil {
		return false, nil
	}
	facts := gate.Facts{Records: s.Records, Accounts: s.Accounts, Statistics: state.Tally.Findings.Statistics, Leaks: state.Leaks}
	if planned.Baseline != "" {
		if err := storage.ReadJSON(ctx, planned.Baseline, &facts.Baseline); err != nil {
			return false, err
		}
	}
	var breaches []shards.Breach
	var notes []string
	if s.Read > 0 {
		breaches, notes = gate.Judge(r.Expect, facts)
	}
	breaches = append(breaches, gate.JudgeRemoval(r.Expect, planned.Lost(s.Records), planned.Before)...)
	if breaches != nil && breaches[0].Rule == gate.MinRecords && r.IsWatch && !r.Accept {
		return true, nil
	}
	s.Breaches, s.Warnings = breaches, append(s.Warnings, notes...)
	if breaches != nil && !r.Accept {
		return false, gate.Error(breaches, r.isCheck)
	}
	for _, breach := range breaches {
		s.Warnings = append(s.Warnings, "accepted: "+breach.Message)
	}
	return false, nil
}
