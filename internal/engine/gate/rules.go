package gate

import (
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/shards"
)

// filter returns the rules that keep lets through. It is given each one's key, its feature if it has one, and its words.
func filter(e *schema.Expect, keep func(rule, feature, words string) bool) *schema.Expect {
	kept := &schema.Expect{MaxMissing: map[string]float64{}, MaxDrift: map[string]float64{}}
	if e == nil {
		return kept
	}
	if e.MinRecords > 0 && keep(MinRecords, "", fmt.Sprint(MinRecords, ": ", e.MinRecords)) {
		kept.MinRecords = e.MinRecords
	}
	if e.MaxDropped != nil && keep("max_dropped", "", fmt.Sprint("max_dropped: ", *e.MaxDropped)) {
		kept.MaxDropped = e.MaxDropped
	}
	for _, name := range e.Disjoint {
		if keep("disjoint", name, "disjoint: "+name) {
			kept.Disjoint = append(kept.Disjoint, name)
		}
	}
	for name, limit := range e.MaxMissing {
		if keep("max_missing", name, fmt.Sprintf("max_missing of %s: %v", name, limit)) {
			kept.MaxMissing[name] = limit
		}
	}
	// Without a baseline, drift is of each run against the dataset, which says nothing of the dataset alone.
	for name, limit := range e.MaxDrift {
		if e.Baseline != "" && keep("max_drift", name, fmt.Sprintf("max_drift of %s: %v", name, limit)) {
			kept.MaxDrift[name], kept.Baseline = limit, e.Baseline
		}
	}
	return kept
}

// Rules words each rule of an expect, which may be nil, as a manifest lists them.
func Rules(e *schema.Expect) (rules []string) {
	filter(e, func(_, _, words string) bool {
		rules = append(rules, words)
		return false
	})
	slices.Sort(rules)
	return rules
}

// Without returns the rules that a dataset has not been judged by.
func Without(e *schema.Expect, m *shards.Manifest) *schema.Expect {
	return filter(e, func(rule, feature, words string) bool {
		// A dataset from before its rules were listed shows only those that it has broken.
		isAccepted := func(b shards.Breach) bool { return m.Expected == nil && b.Rule == rule && b.Feature == feature }
		return !slices.Contains(m.Expected, words) && !slices.ContainsFunc(m.Accepted, isAccepted)
	})
}

// About returns the rules for features that a dataset has. An append may bring more.
func About(e *schema.Expect, stored *schema.Spec) *schema.Expect {
	return filter(e, func(_, feature, _ string) bool {
		return slices.ContainsFunc(stored.Leaves(), func(l schema.Leaf) bool { return l.Key == feature })
	})
}
