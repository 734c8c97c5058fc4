package transforms

import (
	"context"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/shards"
)

// decide compares the job with the dataset that is there, and returns the files to convert.
func (j *job) decide(ctx context.Context, p *prepared, files []sources.File) ([]sources.File, error) {
	existing, err := p.output.Look(ctx)
	if err != nil {
		return nil, err
	}
	p.current = existing.Manifest
	if p.plan.Base, err = j.manifestFor(files); err != nil {
		return nil, err
	}
	old, o := existing.Manifest, &j.Options
	isSame := old != nil && old.Fingerprint == p.plan.Base.Fingerprint && !slices.ContainsFunc(files, func(f sources.File) bool { return f.IsPipe })
	switch {
	case isSame && existing.Damage == "" && (o.Append || o.MaxBadRecords.allows(old.Rejected, old.Records())):
		p.upToDate = true
		return nil, nil
	case old == nil || o.Overwrite:
		p.plan.Repairs = old != nil && old.Fingerprint == p.plan.Base.Fingerprint
		if files, p.current = p.takeReady(j, files), nil; p.isWaiting {
			p.plan.Base, err = j.manifestFor(files)
		}
		p.upToDate = len(files) == 0 && o.Ready != nil
	case existing.Damage != "":
		err = j.refuse("the dataset is damaged: %s; --overwrite builds it anew", display.Escape(existing.Damage))
	case o.Append:
		files, err = j.decideAppend(ctx, p, files)
	default:
		err = j.refuseDifferent(ctx, p, isSame)
	}
	if err != nil || p.upToDate {
		return nil, err
	}
	return files, existing.CheckReplaceable(j.Spec.Output.Dir)
}

func (j *job) refuse(format string, args ...any) error {
	return &shards.Refusal{Message: display.Escape(j.Spec.Output.Dir) + ": " + fmt.Sprintf(format, args...)}
}

func (j *job) refuseDifferent(ctx context.Context, p *prepared, isSame bool) error {
	stored, err := shards.ReadSpec(ctx, p.output.Dir)
	if err != nil {
		return err
	}
	changes := slices.Concat(featureChanges(stored.Features, j.Spec.Features, "", false), settingChanges(p.current, &p.plan.Base, nil), inputChanges(p.current, &p.plan.Base))
	if isSame {
		changes = []string{fmt.Sprintf("it was built skipping %s, more than --max_bad_records allows", display.Count(p.current.Rejected, "bad record"))}
	} else if len(changes) == 0 {
		changes = []string{"its description changed, or the input is a pipe"}
	}
	remedy := "--overwrite replaces it"
	if p.current.Appendable {
		remedy += ", and --append adds new files to it"
	}
	return j.refuse("a different dataset is there: %s; %s", listSome(changes), remedy)
}

// takeReady returns the new files that may be read now, numbered afresh, in the memory of files.
func (p *prepared) takeReady(j *job, files []sources.File) []sources.File {
	ordinals, ready := map[string]int{}, files[:0]
	for _, file := range files {
		if j.Options.Ready == nil || j.Options.Ready(file.Path, file.Version) {
			file.Ordinal = ordinals[file.Split]
			ordinals[file.Split]++
			ready = append(ready, file)
		}
	}
	p.isWaiting = len(ready) < len(files)
	return ready
}
