package settings

import (
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/shards"
)

// readSetting is the one that every source has, so that a manifest shows which there were.
const readSetting = "is read"

// addSources adds to a manifest's settings those in which each source differs from the spec.
func (v Values) addSources(shared map[string]string) {
	for number, source := range v.Input.Sources {
		own := v
		own.Spec, own.Hashes = v.OfSource(source.Name), nil
		// Its own features have a setting each, which covers all their keys.
		own.Features, own.Steps = v.Features, nil
		for name, value := range own.settings() {
			if shared[name] != value {
				shared[features.SourceSetting(source.Name, name)] = value
			}
		}
		shared[features.SourceSetting(source.Name, readSetting)] = "in place " + strconv.Itoa(number+1)
		for _, f := range source.Features {
			lasting := without(compact(f), append([]string{"Path", "Root"}, choices...)...)
			shared[features.SourceSetting(source.Name, sourceFeaturePrefix+f.Name)] = Hash(lasting)[:16]
			if whole := v.withPortablePaths(f); asJSON(whole) != asJSON(lasting) {
				shared[features.SourceSetting(source.Name, choicesPrefix+f.Name)] = Hash(whole)[:16]
			}
		}
	}
}

// NewSources names those that a dataset was not built with.
func (v Values) NewSources(stored *shards.Manifest) (names []string) {
	for _, source := range v.Input.Sources {
		if stored.Settings[features.SourceSetting(source.Name, readSetting)] == "" {
			names = append(names, source.Name)
		}
	}
	return names
}

const sourceFeaturePrefix = "the feature "

// isLastingOfSource is isLasting for a setting that may be a source's. A source that is new or gone may have any.
func isLastingOfSource(name string, stored, next *shards.Manifest, storedSpec *schema.Spec) bool {
	rest, isOfSource := strings.CutPrefix(name, features.SourcePrefix)
	source, setting, hasSetting := strings.Cut(rest, ": ")
	if !isOfSource || !hasSetting {
		return isLasting(name, stored, storedSpec)
	}
	if mark := features.SourceSetting(source, readSetting); stored.Settings[mark] == "" || next.Settings[mark] == "" {
		return false
	}
	if feature, ok := strings.CutPrefix(setting, sourceFeaturePrefix); ok {
		isOld := slices.ContainsFunc(storedSpec.Features, func(f schema.Feature) bool { return f.Name == feature })
		return isOld || stored.Settings[name] != "" || stored.Settings[unstoredName+feature] != ""
	}
	return isLasting(setting, stored, storedSpec)
}
