package printing

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Choose returns the named features and groups of a spec.
func Choose(spec *schema.Spec, names []string) ([]schema.Feature, error) {
	var keys []string
	for _, leaf := range spec.Leaves() {
		keys = append(keys, leaf.Key)
	}
	for _, name := range names {
		if !choosesAny(name, keys) {
			return nil, fmt.Errorf("there is no feature %s%s", display.Quote(name), display.Suggest(name, keys))
		}
	}
	return prune(spec.Features, "", names), nil
}

// Warnings words the chosen names that no record had. Without a spec, that shows only at the end.
func (p *Printer) Warnings() (warnings []string) {
	var keys []string
	isBare := false
	for i := range p.Threads {
		bare := &p.Threads[i].bare
		keys, isBare = slices.AppendSeq(keys, maps.Keys(bare.seen)), isBare || bare.seen != nil
	}
	for _, name := range p.Threads[0].bare.only {
		if isBare && !choosesAny(name, keys) {
			warnings = append(warnings, "no record that was printed has the feature "+display.Quote(name)+display.Suggest(name, keys))
		}
	}
	return warnings
}

func choosesAny(name string, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return isChosen(key, []string{name}) })
}

func isChosen(key string, names []string) bool {
	return names == nil || slices.ContainsFunc(names, func(name string) bool {
		rest, ok := strings.CutPrefix(key, name)
		return ok && (rest == "" || rest[0] == '/')
	})
}

func prune(features []schema.Feature, prefix string, names []string) (kept []schema.Feature) {
	for _, f := range features {
		if !isChosen(prefix+f.Name, names) {
			f.Features = prune(f.Features, prefix+f.Name+"/", names)
			if f.Features == nil {
				continue
			}
		}
		kept = append(kept, f)
	}
	return kept
}
