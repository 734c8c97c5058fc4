package decide

import (
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A route is one way in which an input's records come into a build: through a parent, or directly.
type route struct {
	input  shards.Input
	parent *parent
}

// checkRoutes refuses a build whose inputs hold the same records twice, unless the spec drops duplicates itself.
// Two parents may come from one file if they made different records of it, as two filters do.
func (r Request) checkRoutes(files []sources.File, parents []parent) error {
	isDedup := func(step schema.Step) bool { return step.Kind == "dedup" }
	if parents == nil || r.Dedup != nil || slices.ContainsFunc(r.Steps, isDedup) {
		return nil
	}
	byVersion := map[string][]route{}
	for _, file := range files {
		input := shards.Input{Name: settings.PathName(r.Dir, file.Path), Source: file.Source, Version: file.WholeVersion()}
		byVersion[input.Version] = append(byVersion[input.Version], route{input: input})
	}
	for i := range parents {
		p := &parents[i]
		for _, input := range slices.Concat(p.manifest.Inherited, p.manifest.Inputs) {
			next := route{input, p}
			next.input.Source = p.source
			if j := slices.IndexFunc(byVersion[input.Version], next.repeats); j >= 0 {
				return r.refuseRoutes(byVersion[input.Version][j], next)
			}
			byVersion[input.Version] = append(byVersion[input.Version], next)
		}
	}
	return nil
}

// repeats reports whether a route through a parent brings the records of an earlier one.
func (r route) repeats(earlier route) bool {
	// Two sources may well take different things from one file.
	if r.input.Version == "" || r.input.Source != earlier.input.Source || r.parent == earlier.parent || !mayNameOneFile(r.input.Name, earlier.input.Name) {
		return false
	}
	if earlier.parent == nil {
		return true
	}
	a, b := r.parent, earlier.parent
	sum, earlierSum := a.manifest.Checksums[r.input.Name], b.manifest.Checksums[earlier.input.Name]
	if sum != "" && earlierSum != "" && sum != earlierSum {
		return false
	}
	// How a parent's own parents made their records is not on record, so only the same ones are known to agree.
	return r.input.Through == "" && earlier.input.Through == "" &&
		maps.Equal(settings.OfRecords(a.manifest), settings.OfRecords(b.manifest)) &&
		settings.FeatureChanges(a.spec.Features, b.spec.Features, "", false) == nil
}

func (r Request) refuseRoutes(earlier, next route) error {
	other := "is input too"
	if earlier.parent != nil {
		other = display.Escape(earlier.parent.dir) + " was made from in the same way"
	}
	return r.refuse("%s was made from %s, which %s, so its records would be stored twice; leave one out, or add dedup",
		display.Escape(next.parent.dir), display.Escape(next.input.Name), other)
}
