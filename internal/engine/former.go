package engine

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/decide"
	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/revision"
	"github.com/recordmill/recordmill/internal/engine/rewrite"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/provenance"
	"github.com/recordmill/recordmill/shards"
)

// A former is the dataset that a build goes on from. The zero value stands for none.
type former struct {
	operator.Former
	manifest *shards.Manifest
	ledger   *ledger.Ledger
	// earlier is nil unless records can be added to it.
	earlier *operator.Earlier
}

func (r *Request) formerOf(ctx context.Context, dir string, existing publish.Existing) (f former, err error) {
	m := existing.Manifest
	if !r.extends(m) || existing.Damage != "" || !m.Appendable && !r.Sync {
		return f, nil
	}
	f = former{Former: operator.Former{Dir: dir, Deletions: m.Deletions}, manifest: m}
	if f.ledger, err = ledger.Read(ctx, dir, m); err != nil || !m.Appendable {
		return f, err
	}
	spec, err := shards.ReadSpec(ctx, dir)
	if err != nil {
		return f, err
	}
	f.earlier = &operator.Earlier{Dir: dir, Spec: (*schema.Spec)(spec), Facts: m.Facts, Files: map[string]checksum.Sum{}}
	f.earlier.HasStaleKeys = f.ledger.HasStaleKeys
	for _, file := range m.Files {
		if !ledger.Owns(file.Name) {
			f.earlier.Files[file.Name] = checksum.Sum{Bytes: file.Bytes, CRC32C: file.CRC32C}
		}
	}
	for _, shard := range f.ledger.Shards {
		f.earlier.Shards = append(f.earlier.Shards, operator.Shard{Path: shard.Path, Split: shard.Split, Bytes: shard.Bytes})
	}
	return f, nil
}

// planRevision works out what a decision means for the records that are there.
func (r *Request) planRevision(ctx context.Context, f former, d decide.Decision) (p plan.Revision, err error) {
	p = plan.Revision{Change: d.Change, Marks: d.Marks, Unlisted: d.Unlisted, GoesOn: f.manifest != nil}
	p.Change.Time, p.Change.Command = revision.Now(), "build"
	if f.manifest == nil {
		return p, nil
	}
	p.Before, p.Change.Command = f.manifest.Records(), "append"
	if r.Sync {
		p.Change.Command = "sync"
	}
	if !d.Target.Extends {
		p.Change.Removed, p.OldShards = p.Before, len(f.ledger.Shards)
	}
	if d.Unlisted == nil {
		return p, nil
	}
	dataset, err := rewrite.Describe(ctx, f.Dir, f.manifest)
	if err == nil {
		p.Removal, err = dataset.PlanRemoval(ctx, f.ledger, d.Unlisted, d.Gone)
	}
	p.Change.Removed, p.OldShards = p.Removal.Records, p.Removal.Shards()
	return p, err
}

// identify gives each file the ID by which its records will be known.
func (r *Request) identify(files []sources.File) {
	for i := range files {
		if files[i].ID = provenance.Lasting; files[i].Partition == nil {
			files[i].ID = ledger.IDOf(r.InputOf(files[i]))
		}
	}
}

// listedSources names those of which the dataset has files that it would lose if they vanished.
func (r *Request) listedSources(ctx context.Context) (names []string) {
	old, err := shards.ReadManifest(ctx, r.Output.Dir)
	if err != nil {
		return nil // there is none, or the build will say what is wrong with it
	}
	for _, own := range r.BySource() {
		isOwn := func(input shards.Input) bool { return input.Source == own.SourceName() }
		if !own.Input.Spool && slices.ContainsFunc(old.Inputs, isOwn) {
			names = append(names, own.SourceName())
		}
	}
	return names
}
