package decide

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A route is one way in which an input's records come into a build: through a parent, or directly.
type route struct {
	input  shards.Input
	parent *parent
	// file is for a direct route.
	file *sources.File
}

// checkRoutes refuses a build whose inputs hold the same records twice, unless the spec drops duplicates itself.
// Two parents may come from one file if they made different records of it, as two filters do.
func (r Request) checkRoutes(ctx context.Context, files []sources.File, parents []parent) error {
	if parents == nil || r.dropsDuplicates() {
		return nil
	}
	byVersion := map[string][]route{}
	for i, file := range files {
		input := shards.Input{Name: settings.InputName(r.Dir, file.Path), Source: file.Source, Version: file.WholeVersion()}
		byVersion[input.Version] = append(byVersion[input.Version], route{input: input, file: &files[i]})
	}
	for i := range parents {
		p := &parents[i]
		for _, input := range slices.Concat(p.manifest.Inherited, p.manifest.Inputs) {
			next := route{input: input, parent: p}
			next.input.Source = p.source
			repeats := func(earlier route) bool {
				return r.repeats(ctx, next, earlier) && r.takeTheSame(p.source, earlier.input.Source)
			}
			if j := slices.IndexFunc(byVersion[input.Version], repeats); j >= 0 {
				return r.refuseRoutes(byVersion[input.Version][j], next)
			}
			byVersion[input.Version] = append(byVersion[input.Version], next)
		}
	}
	return nil
}

// repeats reports whether a route through a parent brings the records of an earlier one.
func (r Request) repeats(ctx context.Context, next, earlier route) bool {
	a, b := next.parent, earlier.parent
	if next.input.Version == "" || a == b {
		return false
	}
	sum := a.manifest.Checksums[next.input.Name]
	if b == nil {
		return mayNameOneFile(next.input.Name, earlier.input.Name) || sum != "" && !storage.IsBucket(earlier.file.Path) && !r.differs(ctx, *earlier.file, sum)
	}
	if !mayBeOneFile(next.input.Name, earlier.input.Name, sum, b.manifest.Checksums[earlier.input.Name]) {
		return false
	}
	// How a parent's own parents made their records is not on record, so only the same ones are known to agree.
	return next.input.Through == "" && earlier.input.Through == "" &&
		maps.Equal(settings.OfRecords(a.manifest), settings.OfRecords(b.manifest)) &&
		settings.FeatureChanges(a.spec.Features, b.spec.Features, "", false) == nil
}

func (r Request) dropsDuplicates() bool {
	return r.Dedup != nil || slices.ContainsFunc(r.Steps, func(step schema.Step) bool { return step.Kind == "dedup" })
}

// takeTheSame reports whether two sources make the same records of one file. With rules, features or fields of their own they may not.
func (r Request) takeTheSame(a, b string) bool { return a == b || r.OwnWay(a) == r.OwnWay(b) }

// checkSharedFiles refuses a file that two sources would take the same records from: into train and another split,
// or twice into one. Sources that name the very same paths are taken to mean the second.
func (r Request) checkSharedFiles(files []sources.File) error {
	if len(r.Input.Sources) < 2 {
		return nil
	}
	var names storage.RealNames
	readers := map[string][]*sources.File{}
	for i := range files {
		file, identity := &files[i], names.File(files[i].Path)
		for _, earlier := range readers[identity] {
			if remedy := r.remedyForSharing(earlier, file); remedy != "" {
				return r.refuse("the sources %s and %s both read %s, so its records would be %s",
					display.Quote(earlier.Source), display.Quote(file.Source), display.Escape(file.Path), remedy)
			}
		}
		readers[identity] = append(readers[identity], file)
	}
	return nil
}

// remedyForSharing words what is wrong with two readings of one file and what to do, or returns "".
func (r Request) remedyForSharing(a, b *sources.File) string {
	switch {
	case a.Source == b.Source || !r.takeTheSame(a.Source, b.Source):
		return ""
	case a.Split != b.Split && (a.Split == schema.DefaultSplit || b.Split == schema.DefaultSplit):
		return "in both the splits " + a.Split + " and " + b.Split + "; narrow their paths"
	case a.Split != b.Split || r.dropsDuplicates() || reflect.DeepEqual(r.OfSource(a.Source).Input.Splits, r.OfSource(b.Source).Input.Splits):
		return ""
	}
	return "stored twice; narrow their paths, or add dedup"
}

func (r Request) refuseRoutes(earlier, next route) error {
	other := "is input too"
	if earlier.parent != nil {
		other = display.Escape(earlier.parent.dir) + " was made from in the same way"
	}
	return r.refuse("%s was made from %s, which %s, so its records would be stored twice; leave one out, or add dedup",
		display.Escape(next.parent.dir), display.Escape(next.input.Name), other)
}
