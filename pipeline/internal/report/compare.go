package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Side is a dataset, or one of its splits.
type Side struct {
	Path    string `json:"path"`
	Split   string `json:"split,omitempty"`
	Records int64  `json:"records"`
	// Splits has the records of each.
	Splits map[string]int64 `json:"splits"`

	dataset *Dataset
}

// Side returns one split, or for "" all of them.
func (d *Dataset) Side(split string) Side {
	side := Side{Path: d.shown, Split: split, Splits: map[string]int64{}, dataset: d}
	for _, s := range d.Splits {
		if split == "" || s.Name == split {
			side.Splits[s.Name], side.Records = s.Records, side.Records+s.Records
		}
	}
	return side
}

func (s Side) title() string {
	return display.Escape(strings.TrimSuffix(s.Path+", split "+s.Split, ", split ")) + ": " + display.Count(s.Records, "record")
}

// A Comparison is the output of diff --json.
type Comparison struct {
	A        Side         `json:"a"`
	B        Side         `json:"b"`
	Features []Difference `json:"features"`
}

// A Difference compares one feature. Either side may lack it.
type Difference struct {
	Key string `json:"key"`
	// Change is added, removed, changed or same, as to how the feature is declared.
	Change string    `json:"change"`
	A      *Declared `json:"a"`
	B      *Declared `json:"b"`
	// Drift is nil where the statistics do not tell.
	Drift   *float64 `json:"drift"`
	Measure string   `json:"measure,omitempty"`
	// IsEstimate says that the drift rests on a sample of either side.
	IsEstimate bool `json:"drift_is_estimate,omitempty"`
}

// Declared is a feature on one side.
type Declared struct {
	Type    string   `json:"type"`
	Missing *float64 `json:"missing,omitempty"`
	Mean    *float64 `json:"mean,omitempty"`

	*Feature `json:"-"`
	counts   *stats.Feature
}

func (s Side) declared(key string) *Declared {
	i := slices.IndexFunc(s.dataset.Features, func(f Feature) bool { return f.Key == key })
	if i < 0 {
		return nil
	}
	f := &s.dataset.Features[i]
	d := &Declared{Type: f.declaration(), Feature: f, counts: f.Total}
	if s.Split != "" {
		d.counts = f.BySplit[s.Split]
	}
	if d.counts != nil && s.Records > 0 {
		d.Missing = new(float64(d.counts.Missing) / float64(s.Records))
	}
	if d.counts != nil && d.counts.Values != nil && d.counts.Labels == nil {
		d.Mean = d.counts.Values.Mean
	}
	return d
}

// declaration is the kind, with what else decides how stored values are read.
func (f *Feature) declaration() string {
	parts, declared := []string{f.kind()}, f.leaf.Feature
	if classes := cmp.Or(len(declared.Names), declared.NumClasses); classes > 0 {
		parts[0] += " of " + display.Number(classes)
	}
	if f.Optional {
		parts = append(parts, "optional")
	}
	return strings.Join(slices.DeleteFunc(append(parts, string(declared.Encoding), declared.Unit), func(s string) bool { return s == "" }), ", ")
}

// Compare goes by the stored statistics, and opens no shard.
func Compare(a, b Side) *Comparison {
	c, isListed := &Comparison{A: a, B: b}, map[string]bool{}
	for _, f := range slices.Concat(a.dataset.Features, b.dataset.Features) {
		if isListed[f.Key] {
			continue
		}
		d := Difference{Key: f.Key, Change: "same", A: a.declared(f.Key), B: b.declared(f.Key)}
		switch {
		case d.A == nil:
			d.Change = "added"
		case d.B == nil:
			d.Change = "removed"
		case d.A.Type != d.B.Type, d.A.DType != d.B.DType, d.A.SequenceRank != d.B.SequenceRank, !slices.Equal(d.A.leaf.Feature.Names, d.B.leaf.Feature.Names):
			d.Change = "changed"
		}
		if d.A != nil && d.B != nil {
			if drift, measure := stats.Drift(d.A.counts, d.B.counts); measure != "" {
				d.Drift, d.Measure = &drift, measure
				d.IsEstimate = d.A.counts.IsEstimate() || d.B.counts.IsEstimate()
			}
		}
		c.Features, isListed[f.Key] = append(c.Features, d), true
	}
	return c
}

// Text returns the tables of splits and features, safe to print on a terminal.
func (c *Comparison) Text() string {
	sections := []string{"A  " + c.A.title() + "\nB  " + c.B.title(), Aligned(c.featureRows(), "lllrrr")}
	if c.A.Split == "" {
		sections = slices.Insert(sections, 1, Aligned(c.splitRows(), "lrrr"))
	}
	if slices.ContainsFunc(c.Features, func(d Difference) bool { return d.Drift == nil && d.Change == "same" }) {
		sections = append(sections, "A feature has no drift where a side stores no distribution of it.")
	}
	if c.hasEstimates() {
		sections = append(sections, estimateNote)
	}
	return strings.Join(sections, "\n\n")
}

func (c *Comparison) hasEstimates() bool {
	return slices.ContainsFunc(c.Features, func(d Difference) bool { return d.IsEstimate })
}

func (c *Comparison) splitRows() [][]string {
	rows, all := [][]string{{"SPLIT", "A", "B", "CHANGE"}}, mergedCounts([]map[string]int64{c.A.Splits, c.B.Splits})
	for _, name := range slices.Sorted(maps.Keys(all)) {
		a, b := c.A.Splits[name], c.B.Splits[name]
		rows = append(rows, []string{name, display.Number(a), display.Number(b), []string{"-", "", "+"}[cmp.Compare(b, a)+1] + display.Number(max(b-a, a-b))})
	}
	return rows
}

func (c *Comparison) featureRows() [][]string {
	rows := [][]string{{"FEATURE", "CHANGE", "TYPE", "MISSING", "MEAN", "DRIFT"}}
	for _, d := range c.Features {
		rows = append(rows, []string{
			d.Key, strings.TrimPrefix(d.Change, "same"), d.types(),
			d.both(func(s *Declared) string {
				if s.Missing == nil {
					return noValue
				}
				return percent(s.counts.Missing, s.counts.Missing+s.counts.Present)
			}),
			d.both(func(s *Declared) string {
				if s.Mean == nil {
					return noValue
				}
				return rounded(*s.Mean)
			}),
			d.drift(),
		})
	}
	return rows
}

func (d Difference) types() string {
	text := d.both(func(s *Declared) string { return s.Type })
	if d.Change == "changed" && d.A.Type == d.B.Type && d.A.leaf.Feature.Names != nil {
		text += ", other classes"
	}
	return text
}

// both words something of each side that has the feature, once if they agree.
func (d Difference) both(word func(*Declared) string) string {
	a, b := word(cmp.Or(d.A, d.B)), word(cmp.Or(d.B, d.A))
	if a == b {
		return a
	}
	return fmt.Sprintf("%s -> %s", a, b)
}

func (d Difference) drift() string {
	if d.Drift == nil {
		return noValue
	}
	return marked(strconv.FormatFloat(*d.Drift, 'f', 3, 64), d.IsEstimate)
}
