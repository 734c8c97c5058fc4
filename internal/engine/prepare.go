package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/decide"
	"github.com/recordmill/recordmill/internal/engine/gate"
	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/panics"
	"github.com/recordmill/recordmill/shards"
)

// What the first step leaves for workers in other processes.
const (
	planFile  = "plan.json"
	filesFile = "files.json"
)

// prepare claims the process's output, and works out what is to be done. Unless it fails, the caller must release the output.
func (r *Request) prepare(ctx context.Context, p *process, files []sources.File) (d decide.Decision, planned plan.Plan, err error) {
	output, err := publish.Claim(ctx, cmp.Or(r.scratch, r.Output.Dir), r.LeaseTerm)
	if err != nil {
		return d, planned, err
	}
	defer func() {
		if err = exported(err); err != nil {
			_ = release(ctx, output, isResumable(err)) // the first error says more
		}
	}()
	p.setOutput(output, false)
	existing, err := output.Look(ctx)
	if err != nil {
		return d, planned, err
	}
	r.Hashes = map[string]string{}
	named, err := p.build.Program.FindFiles(ctx, r.Hashes)
	if err != nil {
		return d, planned, err
	}
	// What a step refuses matters only if there is anything to do, and a changed setting says more.
	former, err := r.formerOf(ctx, output.Dir, existing)
	if err != nil {
		return d, planned, err
	}
	planned.Earlier = former.earlier
	stepsErr := r.prepareSteps(ctx, p.build, former, &planned)
	if stepsErr != nil && (former.Dir == "" || r.Learned != "") {
		return d, planned, stepsErr
	}
	if d, err = r.decide(ctx, p.build, existing, former.ledger, files); err != nil {
		return d, planned, err
	}
	if d.Current != nil && (d.UpToDate || d.Target.Extends) {
		if err := r.judgeByNewRules(ctx, output.Dir, d.Current); err != nil {
			return d, planned, err
		}
	}
	if d.UpToDate && d.IsAmended && !r.DryRun && !existing.IsFrozen {
		return d, planned, output.Amend(ctx, *d.Current)
	} else if d.UpToDate {
		return d, planned, nil
	}
	if planned.Earlier != nil && !d.Target.Extends {
		planned.Earlier = nil // a sync reads all the input anew
		stepsErr = r.prepareSteps(ctx, p.build, former, &planned)
	}
	if stepsErr != nil {
		return d, planned, stepsErr
	}
	if planned.Revision, err = r.planRevision(ctx, former, d); err != nil || r.DryRun {
		return d, planned, err
	}
	err = panics.Catch(func() error { return r.plan(ctx, p, d, named, &planned) })
	return d, planned, err
}

// exported gives a step's refusal the type that users know.
func exported(err error) error {
	if refusal, ok := errors.AsType[*operator.Refusal](err); ok {
		return &shards.Refusal{Message: refusal.Message}
	}
	return err
}

func (r *Request) prepareSteps(ctx context.Context, b *stages.Build, former former, planned *plan.Plan) error {
	planned.Notes = map[string]string{}
	notes := stages.NotesOf(b.Output, planned.Notes)
	return b.Program.Prepare(&operator.Preparation{Ctx: ctx, Earlier: planned.Earlier, Former: former.Former, Notes: notes, Hashes: r.Hashes})
}

func (r *Request) decide(ctx context.Context, b *stages.Build, existing publish.Existing, book *ledger.Ledger, files []sources.File) (decide.Decision, error) {
	if r.Append {
		// An empty file may yet be filled, which would be a change if it were listed.
		files = slices.DeleteFunc(files, func(f sources.File) bool {
			return f.Size == 0 && !f.IsPipe && r.OfSource(f.Source).Input.Format != "files"
		})
	}
	round, err := r.planRound(ctx, existing.Manifest, b.Program.Learns())
	if err != nil {
		return decide.Decision{}, err
	}
	request := decide.Request{
		Values: r.Values, Round: round, Overwrite: r.Overwrite || r.Force, Force: r.Force, Allowance: r.Allowance, Ready: r.Ready, Warn: r.warn,
		Sync: r.Sync, Tie: b.Program.Tie(), GrowsExactly: b.Program.GrowsExactly, Ledger: book,
	}
	if round.FixesStart && r.IsWatch {
		// Files might make the round wait for min_records, and "latest" would move on meanwhile. They are left for the next.
		request.Ready = func(path, version string) bool { r.Ready(path, version); return false }
	}
	return request.Decide(ctx, b.Output.Dir, existing, files)
}

func (r *Request) findFiles(ctx context.Context) ([]sources.File, error) {
	options := sources.FindOptions{Exclude: r.Output.Dir, AllowNone: r.IsWatch, Warn: r.warn, IsSettled: r.Ready, WithoutTopics: !r.isCheck, Start: r.StartAt}
	if r.IsWatch && r.Sync {
		options.Required = r.listedSources(ctx)
	}
	files, err := sources.Find(ctx, r.Spec, options)
	if errors.Is(err, sources.ErrNoMatch) && r.Append {
		// The inputs of a dataset that grows may have been cleared away.
		if old, noDataset := shards.ReadManifest(ctx, r.Output.Dir); noDataset == nil {
			warning := err.Error()
			options.AllowNone, options.Required = true, r.requiredSources(old)
			if files, err = sources.Find(ctx, r.Spec, options); err == nil {
				r.warn(warning)
			}
		}
	}
	for i := 0; i < len(files) && err == nil && !r.isLocal(); i++ {
		files[i], err = files[i].Absolute() // workers elsewhere have another working folder
	}
	return files, err
}

// requiredSources names those that must have files: the new ones and, in a sync, all but those whose files are deleted once they are read.
func (r *Request) requiredSources(old *shards.Manifest) []string {
	names := r.NewSources(old)
	for _, own := range r.BySource() {
		if r.Sync && !own.Input.Spool {
			names = append(names, own.SourceName())
		}
	}
	return names
}

// addSplitsOf gives the request's own copy of the spec the splits that datasets among the files bring, and reports whether any was new.
func (r *Request) addSplitsOf(files []sources.File) (isAnyNew bool) {
	for i, file := range files {
		if (i == 0 || file.Split != files[i-1].Split) && !slices.ContainsFunc(r.Input.AllSplits(), func(s schema.Split) bool { return s.Name == file.Split }) {
			r.Input.Splits, isAnyNew = append(slices.Clip(r.Input.Splits), schema.Split{Name: file.Split, Paths: []string{}, IsNamed: true}), true
		}
	}
	return isAnyNew
}

func (r *Request) plan(ctx context.Context, p *process, d decide.Decision, named operators.Files, planned *plan.Plan) (err error) {
	b := p.build
	if planned.Baseline, err = r.keepBaseline(ctx, b.Output); err != nil {
		return err
	}
	if err := b.Program.Load(ctx, named, r.warn); err != nil {
		return err
	}
	p.isLoaded = true
	planner := plan.Planner{Program: b.Program, Pass: b.Passes[0], Sink: b.Sink, Pool: b.Pool, RangeSize: r.RangeSize, AlignFrom: r.Tuning.AlignFrom}
	planner.IsLocal = r.Runner == "direct"
	planner.Notes = stages.NotesOf(b.Output, planned.Notes)
	if b.Program.Env.Appendable {
		r.identify(d.Files)
		if err := (decide.Request{Values: r.Values}).OrderSamples(ctx, planner.Notes, &d.Target.Base, d.Missing); err != nil {
			return err
		}
	}
	if r.Sync && b.Program.IsTraced() && len(b.Passes) == 1 && !r.Output.Shuffle && r.Output.NumShards == 0 {
		planned.Ranges, planned.Lots, err = planner.CutLots(ctx, d.Files, r.Tuning.LotSize)
	} else {
		planned.Ranges, err = planner.Cut(ctx, d.Files)
	}
	if err != nil {
		return err
	}
	withoutInputs, err := r.Manifest(nil)
	if err != nil {
		return err
	}
	planned.Target, planned.Missing, planned.IsForced = d.Target, d.Missing, r.Force
	planned.Rules = settings.Hash(withoutInputs.Fingerprint, b.Program.Stored.Splits, b.Program.Env.SkipsBad, gate.Rules(r.Expect))
	if r.isLocal() {
		return nil // its steps find the plan in memory, and a plan of many files is large
	}
	if err := storage.WriteJSON(ctx, b.Output.Temp(filesFile), storage.Scratch, named); err != nil {
		return err
	}
	return storage.WriteJSON(ctx, b.Output.Temp(planFile), storage.Scratch, planned)
}

func readPlan(ctx context.Context, output *publish.Output) (p plan.Plan, err error) {
	err = storage.ReadJSON(ctx, output.Temp(planFile), &p)
	if errors.Is(err, fs.ErrNotExist) && !storage.IsBucket(output.Dir) {
		err = stages.Unseen(output.Dir)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = storage.ErrLeaseLost
	}
	return p, err
}

// isResumable reports whether a build that ended so has done work that is worth keeping.
func isResumable(failure error) bool {
	return failure != nil && !errors.As(failure, new(*sources.DataError))
}

// release clears temporary files, but for those of finished tasks if the build can be resumed, and gives up the output.
func release(ctx context.Context, output *publish.Output, resumable bool) error {
	ctx = context.WithoutCancel(ctx)
	return cmp.Or(output.Clean(ctx, resumable), output.Release(ctx))
}
