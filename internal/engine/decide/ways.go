package decide

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators/exclude"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/lookup"
	"github.com/recordmill/recordmill/internal/python"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// ways returns that of each of the spec's sources, by a manifest's settings and by what the files' names in it do not show.
func (r Request) ways(m *shards.Manifest) map[string]string {
	specDir, _ := storage.Abs(cmp.Or(r.Dir, ".")) // the input has been found from there
	ways := map[string]string{}
	for _, own := range r.BySource() {
		var roots []schema.Split
		source := r.of(own.SourceName())
		hasPathFields := func(input shards.Input) bool {
			return input.Source == own.SourceName() && source.hasPathFields(input.Name)
		}
		if source.readsPathBelowRoot() && slices.ContainsFunc(m.Inputs, hasPathFields) {
			roots = own.Input.Splits
		}
		ways[own.SourceName()] = settings.Hash(r.Way(m, own.SourceName()), keyedNames(specDir+"/spec"), roots)[:16]
	}
	return ways
}

// formerWays returns nil for a dataset without a ledger, unless that was made in one run or could not be read anew in any case.
func (r Request) formerWays(old *shards.Manifest, stored *schema.Spec) map[string]string {
	if r.Ledger.Ways == nil && (r.hasLastingInput() || settings.IsOfOneRun(old, stored)) {
		return r.ways(old)
	}
	return r.Ledger.Ways
}

// staleSources returns those whose old files would give other records if they were read today.
func (r Request) staleSources(old *shards.Manifest, stored *schema.Spec, next *shards.Manifest) map[string]bool {
	was := r.formerWays(old, stored)
	isListed := map[string]bool{}
	for _, input := range old.Inputs {
		isListed[input.Source] = true
	}
	isStale, hasOtherFeatures := map[string]bool{}, r.hasOtherFeatures(stored)
	for source, way := range r.ways(next) {
		isStale[source] = isListed[source] && (way != was[source] || hasOtherFeatures)
	}
	return isStale
}

// marksAfterAppend leaves it to a later sync to read again what the append leaves as it is.
func (r Request) marksAfterAppend(old *shards.Manifest, stored *schema.Spec, next *shards.Manifest, found comparison) ledger.Marks {
	marks := ledger.Marks{Ways: r.ways(next), HasHeirs: r.Ledger.HasHeirs || len(found.heirs) > 0}
	marks.HasSeams = r.hasSeams() || r.Tie != "" && !r.GrowsExactly(old.Deletions != nil)
	for source, isStale := range r.staleSources(old, stored, next) {
		if isStale {
			marks.Ways[source] = ledger.MixedWays
		}
	}
	for _, heir := range found.heirs {
		marks.Ways[heir] = ledger.MixedWays
	}
	return marks
}

// hasSeams takes it that a dataset from before ledgers has them, since its steps may have tied records in other ways.
func (r Request) hasSeams() bool { return r.Ledger.HasSeams || r.Ledger.Ways == nil && r.Tie != "" }

// changedStepFiles words that a step or the input has another benchmark or other code than the old records met, or returns "".
func (r Request) changedStepFiles(old *shards.Manifest) string {
	for _, name := range slices.Sorted(maps.Keys(r.Hashes)) {
		isOfStep := strings.HasPrefix(name, exclude.Setting) || strings.HasPrefix(name, python.Setting+"step ")
		isOfReader := strings.HasSuffix(name, python.Setting+"the input") && old.Settings[name] != ""
		if (isOfStep || isOfReader) && old.Settings[name] != r.Hashes[name] {
			return name + " has changed"
		}
	}
	return ""
}

// whyStale words why a source's files are read again.
func (r Request) whyStale(source string, old, next *shards.Manifest) string {
	for _, l := range r.OfSource(source).Input.Lookups {
		if setting := features.SourceSetting(source, lookup.TableSetting+l.Name); old.Settings[setting] != next.Settings[setting] {
			return "the table of the lookup " + display.Quote(l.Name) + " has changed"
		}
	}
	if changed := r.changedStepFiles(old); changed != "" {
		return changed
	}
	if r.Ledger.Ways == nil {
		return "the dataset does not say by which settings each file was read"
	}
	return schema.InSource(source, "the old files were read with other settings, features or tables")
}
