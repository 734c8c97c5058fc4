package build

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/decide"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rounds"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/support/panics"
	"github.com/recordmill/recordmill/shards"
)

// What the first step leaves for workers in other processes.
const (
	planFile  = "plan.json"
	filesFile = "files.json"
)

// prepare claims the output, and works out what is to be done.
// Unless it fails, the caller must release the output.
func (r *Request) prepare(ctx context.Context, pool *convert.Pool, files []sources.File) (output *publish.Output, d decide.Decision, p plan.Plan, err error) {
	if output, err = publish.Claim(ctx, cmp.Or(r.scratch, r.Output.Dir), r.LeaseTerm); err != nil {
		return nil, d, p, err
	}
	if r.Append && r.Input.Format != "files" {
		// An empty file may yet be filled, which would be a change if it were listed.
		files = slices.DeleteFunc(files, func(f sources.File) bool { return f.Size == 0 && !f.IsPipe })
	}
	existing, err := output.Look(ctx)
	var named steps.Files
	var learned *steps.Learned
	if err == nil {
		named, r.Hashes, err = pool.FindFiles(ctx)
	}
	if err == nil {
		learned, err = r.findLearned(ctx, pool.Program, existing)
	}
	var round rounds.Round
	if err == nil {
		round, err = r.planRound(ctx, existing.Manifest)
	}
	if err == nil {
		request := decide.Request{Values: r.Values, Round: round, Overwrite: r.Overwrite || r.Force, Force: r.Force, Allowance: r.Allowance, Ready: r.Ready, Warn: r.warn}
		if round.FixesStart && r.IsWatch {
			// Files might make the round wait for min_records, and "latest" would move on meanwhile. They are left for the next.
			request.Ready = func(path, version string) bool { r.Ready(path, version); return false }
		}
		d, err = request.Decide(ctx, output.Dir, existing, files)
	}
	if err == nil && !d.UpToDate && learned != nil {
		p.Learned = output.Temp(filenames.Learned)
		err = storage.WriteJSON(ctx, p.Learned, storage.Scratch, learned)
	}
	if err == nil && !d.UpToDate {
		p.Baseline, err = r.keepBaseline(ctx, output)
	}
	if err == nil && !d.UpToDate {
		err = panics.Catch(func() error { return r.plan(ctx, pool, output, d, named, &p) })
	}
	if err != nil {
		_ = release(ctx, output, isResumable(err)) // the first error says more
	}
	return output, d, p, err
}

// findLearned returns what the build is to apply in place of learning, if anything: that of the dataset that it extends, or of --learned.
func (r *Request) findLearned(ctx context.Context, program *steps.Program, existing publish.Existing) (*steps.Learned, error) {
	read := func(dir string) (*steps.Learned, error) {
		learned, err := steps.ReadLearned(ctx, dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, &shards.Refusal{Message: display.Escape(dir) + " has no " + filenames.Learned + ", so nothing was learned there"}
		} else if err != nil {
			return nil, err
		}
		finish, err := program.NewFinish(learned)
		if err != nil {
			return nil, &shards.Refusal{Message: display.Escape(dir) + ": " + err.Error()}
		}
		return &finish.Learned, nil
	}
	var given, own *steps.Learned
	var err error
	if r.Learned != "" {
		given, err = read(r.Learned)
		r.Hashes["--learned"] = settings.Hash(given)[:32]
	}
	old := existing.Manifest
	if err != nil || !steps.Learns(r.Spec) || !r.extends(old) || !old.Appendable || existing.Damage != "" {
		return given, err
	}
	if own, err = read(r.Output.Dir); err == nil && given != nil && settings.Hash(given) != settings.Hash(own) {
		err = &shards.Refusal{Message: display.Escape(r.Output.Dir) + ": cannot append: --learned has other figures than the dataset"}
	}
	return own, err
}

func (r *Request) findFiles(ctx context.Context) ([]sources.File, error) {
	options := sources.FindOptions{Exclude: r.Output.Dir, AllowNone: r.IsWatch, Warn: r.warn, IsSettled: r.Ready, WithoutTopics: !r.isCheck, Start: r.StartAt}
	files, err := sources.Find(ctx, r.Spec, options)
	if errors.Is(err, sources.ErrNoMatch) && r.Append {
		// The inputs of a dataset that grows may have been cleared away.
		if _, noDataset := shards.ReadManifest(ctx, r.Output.Dir); noDataset == nil {
			r.warn(err.Error())
			options.AllowNone = true
			files, err = sources.Find(ctx, r.Spec, options)
		}
	}
	for i := 0; i < len(files) && err == nil && !r.isLocal(); i++ {
		files[i], err = files[i].Absolute() // workers elsewhere have another working folder
	}
	return files, err
}

// addSplitsOf gives the request's own copy of the spec the splits that datasets among the files bring, and reports whether any was new.
func (r *Request) addSplitsOf(files []sources.File) (isAnyNew bool) {
	for i, file := range files {
		if (i == 0 || file.Split != files[i-1].Split) && !slices.ContainsFunc(r.Input.Splits, func(s schema.Split) bool { return s.Name == file.Split }) {
			r.Input.Splits, isAnyNew = append(slices.Clip(r.Input.Splits), schema.Split{Name: file.Split, Paths: []string{}, IsNamed: true}), true
		}
	}
	return isAnyNew
}

func (r *Request) plan(ctx context.Context, pool *convert.Pool, output *publish.Output, d decide.Decision, named steps.Files, p *plan.Plan) (err error) {
	if err := pool.Load(ctx, named); err != nil {
		return err
	}
	pool.WarnOfGuesses(r.warn)
	ranges, cutErr := plan.Planner{Pool: pool, RangeSize: r.RangeSize, AlignFrom: r.Tuning.AlignFrom}.Cut(ctx, d.Files)
	withoutInputs, err := r.Manifest(nil)
	if err = cmp.Or(cutErr, err); err != nil {
		return err
	}
	p.Target = d.Target
	p.Ranges, err = plan.WithReceipts(ctx, ranges, settings.Hash(withoutInputs.Fingerprint, convert.StatedSplits(pool.Program), stages.ReceiptFormat), output.Kept(stages.ReceiptsDir))
	for i := 0; i < len(p.Ranges) && r.Force; i++ {
		p.Ranges[i].Receipts = nil
	}
	if err != nil || r.Runner == directRunner && !r.Detached {
		return err // that runner's steps find the plan in memory, and a plan of many files is large
	}
	if pool.HasFiles() {
		if err := storage.WriteJSON(ctx, output.Temp(filesFile), storage.Scratch, named); err != nil {
			return err
		}
	}
	return storage.WriteJSON(ctx, output.Temp(planFile), storage.Scratch, p)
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

// release clears temporary files, but for the finished ranges if the build can be resumed, and gives up the output.
func release(ctx context.Context, output *publish.Output, resumable bool) error {
	ctx = context.WithoutCancel(ctx)
	return cmp.Or(output.Clean(ctx, resumable), output.Release(ctx))
}
