package schema

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/support/display"
)

// Expect holds what a build's records must meet to be published. Shares are from 0 to 1, and features are stored ones.
type Expect struct {
	MinRecords int64
	// MaxDropped bounds the share of the records read that keep rules and dedup drop.
	MaxDropped *float64
	// MaxRemoved bounds the share of a dataset's records that one sync removes.
	MaxRemoved *float64
	MaxMissing map[string]float64
	// Disjoint names features of which no value may be in two splits.
	Disjoint []string
	// MaxDrift is measured against the dataset in the folder Baseline or, without one, the one that is replaced or appended to.
	MaxDrift map[string]float64
	Baseline string
}

func (d *Decoder) expect(node *yaml.Node, at Positions) *Expect {
	e := new(Expect)
	byFeature := func(n *yaml.Node, what string) map[string]float64 {
		limits := map[string]float64{}
		for _, p := range d.pairs(n, what) {
			limits[p.key.Value] = d.share(p.value)
		}
		return limits
	}
	d.Fields(node, "expect", at, "expect.", Keys{
		"min_records": func(n *yaml.Node) { e.MinRecords = d.integer(n, 0, math.MaxInt64) },
		"max_dropped": func(n *yaml.Node) { e.MaxDropped = new(d.share(n)) },
		"max_removed": func(n *yaml.Node) { e.MaxRemoved = new(d.share(n)) },
		"max_missing": func(n *yaml.Node) { e.MaxMissing = byFeature(n, "max_missing") },
		"disjoint":    func(n *yaml.Node) { e.Disjoint = d.Texts(n) },
		"max_drift":   func(n *yaml.Node) { e.MaxDrift = byFeature(n, "max_drift") },
		"baseline":    func(n *yaml.Node) { e.Baseline = d.resolvedPath(n) },
	})
	return e
}

func (d *Decoder) share(n *yaml.Node) float64 {
	if !d.isOneValue(n) {
		return 0
	}
	text := n.Value
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		text = strings.TrimSpace(percent) + "e-2" // dividing by 100 would round twice
	}
	share, err := strconv.ParseFloat(text, 64)
	if err != nil || !(share >= 0 && share <= 1) {
		d.Problem(n, "want a share, such as 5%% or 0.05, got %s", display.Quote(n.Value))
		return 0
	}
	return share
}

// maxDisjoint bounds the features that expect.disjoint names.
const maxDisjoint = 256

// Check takes the stored spec.
func (e *Expect) Check(stored *Spec, problems *Problems) {
	if len(e.Disjoint) > maxDisjoint {
		problems.Add(stored.at.Of("expect.disjoint"), "expect.disjoint takes at most %d features", maxDisjoint)
	}
	for _, name := range e.Disjoint {
		if leaf, ok := stored.leafNamed(problems, "expect.disjoint", name); ok && len(leaf.Shape) > 0 {
			problems.Add(stored.at.Of("expect.disjoint"), "expect.disjoint: the feature %s must be one value, not a list", display.Quote(name))
		}
	}
	for i, limits := range []map[string]float64{e.MaxMissing, e.MaxDrift} {
		key := []string{"expect.max_missing", "expect.max_drift"}[i]
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			stored.leafNamed(problems, key, name)
		}
		if len(limits) > 0 && stored.Output.NoStatistics {
			problems.Add(stored.at.Of(key), "%s is judged from the statistics, so they cannot be turned off", key)
		}
	}
	if e.Baseline != "" && len(e.MaxDrift) == 0 {
		problems.Add(stored.at.Of("expect.baseline"), "expect.baseline is for max_drift, which names no feature")
	}
}

// leafNamed returns the feature that one of the spec's keys names, if there is one.
func (s *Spec) leafNamed(problems *Problems, key, name string) (leaf Leaf, ok bool) {
	var keys []string
	for _, leaf := range s.Leaves() {
		if leaf.Key == name {
			return leaf, true
		}
		keys = append(keys, leaf.Key)
	}
	problems.Add(s.at.Of(key), "%s: there is no feature %s%s", key, display.Quote(name), display.Suggest(name, keys))
	return Leaf{}, false
}
