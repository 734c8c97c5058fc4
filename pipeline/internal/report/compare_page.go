package report

import (
	"cmp"
	"context"
	_ "embed"
	"html/template"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/support/display"
)

//go:embed compare.html
var comparisonSource string

// An overlay shows one feature of both sides.
type overlay struct {
	Key, Kind, Drift string
	Balance          *balance
	Histogram        *histogram
}

// HTML returns a page that needs no other file and runs no script, with the features that drifted most at the top.
func (c *Comparison) HTML(context.Context) ([]byte, error) {
	features := slices.DeleteFunc(slices.Clone(c.Features), func(d Difference) bool { return d.Drift == nil })
	slices.SortStableFunc(features, func(a, b Difference) int { return cmp.Compare(*b.Drift, *a.Drift) })
	var overlays []overlay
	for _, d := range features {
		o := overlay{Key: display.Excerpt(d.Key), Kind: d.types(), Drift: d.drift()}
		if d.A.counts.Shares() != nil {
			o.Balance = newBalance("", []map[string]int64{d.A.categories(), d.B.categories()})
			o.Balance.markEstimates(d.A.counts.IsEstimate(), d.B.counts.IsEstimate())
		} else {
			o.Histogram = newHistogram("", [][]float64{evenlySpread(d.A.counts.Values), evenlySpread(d.B.counts.Values)}, !d.A.DType.IsFloat() && !d.B.DType.IsFloat())
		}
		overlays = append(overlays, o)
	}
	tables := [][][]string{c.featureRows()}
	if c.A.Split == "" {
		tables = slices.Insert(tables, 0, c.splitRows())
	}
	content := map[string]any{"Style": template.CSS(pageStyle), "Sides": []string{c.A.title(), c.B.title()}, "Tables": tables, "Overlays": overlays}
	if c.hasEstimates() {
		content["Note"] = estimateNote
	}
	return render(comparisonSource, content)
}

// categories counts the classes, or estimates the frequent strings and the rest.
func (d *Declared) categories() map[string]int64 {
	if d.counts.Labels != nil {
		return d.counts.Labels
	}
	counts := map[string]int64{}
	for text, share := range d.counts.Shares() {
		counts[text] = int64(math.Round(share * float64(d.counts.Bytes.Count)))
	}
	if rest := d.counts.Bytes.Count - sum(counts); rest > d.counts.Bytes.Count/100 {
		counts["(rare or long)"] += rest
	}
	return counts
}
