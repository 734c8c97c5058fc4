package decide

import (
	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/lookup"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// mixedWays stands for the way of a source whose files were not all read by the same settings.
const mixedWays = "mixed"

// ways returns that of each of the spec's sources, by a manifest's settings.
func (r Request) ways(m *shards.Manifest) map[string]string {
	ways := map[string]string{}
	for _, own := range r.BySource() {
		ways[own.SourceName()] = r.Way(m, own.SourceName())
	}
	return ways
}

// staleSources returns those whose old files would give other records if they were read today.
func (r Request) staleSources(old *shards.Manifest, stored *schema.Spec, next *shards.Manifest) map[string]bool {
	was := r.Ledger.Ways
	if was == nil {
		was = r.ways(old)
	}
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
	for source, isStale := range r.staleSources(old, stored, next) {
		if isStale {
			marks.Ways[source] = mixedWays
		}
	}
	for _, heir := range found.heirs {
		marks.Ways[heir] = mixedWays
	}
	return marks
}

// whyStale words why a source's files are read again.
func (r Request) whyStale(source string, old, next *shards.Manifest) string {
	for _, l := range r.OfSource(source).Input.Lookups {
		if setting := features.SourceSetting(source, lookup.TableSetting+l.Name); old.Settings[setting] != next.Settings[setting] {
			return "the table of the lookup " + display.Quote(l.Name) + " has changed"
		}
	}
	return schema.InSource(source, "the old files were read with other settings, features or tables")
}
