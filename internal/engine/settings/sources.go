package settings

import (
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/operators"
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
	return isLastingInSource(setting, stored.Settings[name] != "", stored, storedSpec)
}

// isLastingInSource takes a setting's name without its source's. WasSet says that the stored dataset has it.
func isLastingInSource(setting string, wasSet bool, stored *shards.Manifest, storedSpec *schema.Spec) bool {
	if feature, ok := strings.CutPrefix(setting, sourceFeaturePrefix); ok {
		isOld := slices.ContainsFunc(storedSpec.Features, func(f schema.Feature) bool { return f.Name == feature })
		return isOld || wasSet || stored.Settings[unstoredName+feature] != ""
	}
	return isLasting(setting, stored, storedSpec)
}

// ChangesOfHeir words what an append may not change, where a source takes over files that another has read.
func ChangesOfHeir(storedSpec *schema.Spec, stored, next *shards.Manifest, former, heir string) (changes []string) {
	was, is := ofSource(stored, former), ofSource(next, heir)
	if was == nil {
		return nil
	}
	for _, name := range namesInEither(was, is) {
		if was[name] != is[name] && isLastingInSource(name, was[name] != "", stored, storedSpec) {
			changes = append(changes, wordChange(name, was[name], is[name]))
		}
	}
	return changes
}

// ofSource returns the settings by which a source was read, or nil if the manifest does not have it.
func ofSource(m *shards.Manifest, source string) map[string]string {
	all, hasSources := map[string]string{}, false
	for name, value := range m.Settings {
		if !strings.HasPrefix(name, features.SourcePrefix) {
			all[name] = value
		}
		hasSources = hasSources || strings.HasSuffix(name, ": "+readSetting)
	}
	if source == "" && hasSources || source != "" && m.Settings[features.SourceSetting(source, readSetting)] == "" {
		return nil
	}
	for name, value := range m.Settings {
		if own, ok := strings.CutPrefix(name, features.SourceSetting(source, "")); ok && source != "" {
			all[own] = value
		}
	}
	return all
}

// Way returns a hash of the settings that decide which records a source's files give, or "" if the manifest does not have the source.
func (v Values) Way(m *shards.Manifest, source string) string {
	all := ofSource(m, source)
	if all == nil {
		return ""
	}
	way := OfRecords(&shards.Manifest{Settings: all})
	delete(way, readSetting)
	way["--max_record_size"] = all["--max_record_size"]
	if operators.UsesSeed(v.Spec) {
		way["output.seed"] = all["output.seed"]
	}
	return Hash(way)[:16]
}

// OwnWay returns a text that differs between two sources if they may take different things from one file.
func (v Values) OwnWay(name string) string {
	source := v.Input.Sources[v.Input.SourceNumber(name)]
	var fields []map[string]string
	for _, split := range source.Input.Splits {
		if len(split.Fields) > 0 {
			fields = append(fields, split.Fields)
		}
	}
	return asJSON([]any{ruleTexts(source.Keep), source.Features, fields, source.Input.Records, source.Input.Lookups})
}
