package report

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// colours is how many split colours the style sheet has.
const colours = 6

// A page is what the template shows.
type page struct {
	*Dataset
	Style                   template.CSS
	Description             []string
	Totals, SampleStatement string
	ShardRows               [][]string
	Funnel                  []funnelRow
	Sources                 []sourceRow
	Drops                   *droppedSection
	Missing                 *balance
	Cards                   []card
	Pictures                []shownImage
	Rows                    []recordRow

	samples []*sample
}

// A card shows one feature.
type card struct {
	Key, Kind, Notes string
	// Spreads holds each split's minimum, mean and maximum, if the feature has them.
	Spreads    [][]string
	Balance    *balance
	Histograms []*histogram
}

// HTML returns a page that needs no other file and runs no script. It reads a bounded sample of the shards.
func (d *Dataset) HTML(ctx context.Context) ([]byte, error) {
	reader, err := serializer.NewDeserializer((*specs.Spec)(d.spec))
	if err != nil {
		return nil, err
	}
	p := &page{Dataset: d, Style: template.CSS(pageStyle), Description: strings.Split(d.spec.Description, "\n"), Totals: d.totals(), ShardRows: d.shardRows()[1:]}
	for i, split := range d.Splits {
		s, err := d.sampleSplit(ctx, split, reader)
		if err != nil {
			return nil, err
		}
		p.samples = append(p.samples, s)
		if err := p.addRecords(i, reader); err != nil {
			return nil, err
		}
	}
	p.Funnel, p.Sources = d.Ledger().funnel(), d.Ledger().sourceRows()
	if p.Drops, err = d.droppedSection(ctx); err != nil {
		return nil, err
	}
	p.SampleStatement, p.Missing = p.sampleStatement(), p.missingValues()
	for i := range d.Features {
		p.Cards = append(p.Cards, p.card(i))
	}
	return render(pageSource, p)
}

// render parses a template only now, so that no other command pays for it at start.
func render(source string, content any) ([]byte, error) {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"escape": display.Escape, "number": display.Number[int64], "bytes": display.Bytes, "percent": percent,
		"count": display.Count[int], "colour": func(split int) int { return split % colours },
	}).Parse(source)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, content)
	return out.Bytes(), err
}

func (p *page) sampleStatement() string {
	var records int64
	shards := 0
	for _, s := range p.samples {
		records, shards = records+s.records, shards+s.shards
	}
	text := "The sample is all " + display.Count(records, "record") + "."
	if records < p.Records {
		text = fmt.Sprintf("The sample is %s of %s (%s), from the start of %s. Unless the dataset is shuffled, the rest may differ.",
			display.Number(records), display.Count(p.Records, "record"), percent(records, p.Records), display.Count(shards, "shard"))
	}
	if !p.HasStatistics {
		return text + " The dataset was built without statistics, so every chart comes from the sample."
	}
	return text + " Charts marked “sample” come from it, and those marked “estimate” from a sample that the build took. " +
		"All other figures cover every record."
}

// source says what a chart that prefers the statistics was drawn from.
func (p *page) source() string {
	if p.HasStatistics {
		return "all records"
	}
	return "sample"
}

func (p *page) missingValues() *balance {
	b := &balance{Title: p.source()}
	for i, f := range p.Features {
		var row []bar
		for split, s := range p.samples {
			count, all := s.features[i].missing, s.records
			if exact := f.BySplit[p.Splits[split].Name]; exact != nil {
				count, all = exact.Missing, exact.Missing+exact.Present
			}
			row = append(row, bar{share(count, all), percent(count, all), display.Number(count) + " of " + display.Number(all)})
		}
		if slices.ContainsFunc(row, func(b bar) bool { return b.Size > 0 }) {
			b.Names, b.Rows = append(b.Names, display.Excerpt(f.Key)), append(b.Rows, row)
		}
	}
	scale(b.Rows, 100)
	return b
}

func (p *page) card(index int) card {
	f := &p.Features[index]
	c := card{Key: display.Excerpt(f.Key), Kind: f.kind()}
	if f.Total != nil {
		c.Notes = notes(f.Total)
	}
	var numbers, lengths [][]float64
	var categories []map[string]int64
	isFreeText := false
	for split, s := range p.samples {
		found := &s.features[index]
		numbers, lengths, categories = append(numbers, found.numbers.items), append(lengths, found.lengths), append(categories, found.categories)
		isFreeText = isFreeText || found.isFreeText
		switch exact := f.BySplit[p.Splits[split].Name]; {
		case exact != nil && f.Type == schema.ClassLabel:
			categories[split] = exact.Labels
		case exact != nil && f.Total.Values != nil && f.DType != schema.Bool:
			c.Spreads = append(c.Spreads, f.spread(exact))
		}
	}
	distinct := mergedCounts(categories)
	switch {
	case f.Type == schema.ClassLabel:
		c.Balance = newBalance("Label balance · "+p.source(), categories)
	case f.DType == schema.Bool, !isFreeText && len(distinct) > 0 && sum(distinct) >= 2*int64(len(distinct)):
		c.Balance = newBalance("Values · sample", categories)
	case f.DType.IsBytes():
		c.addHistogram(newHistogram("Size in bytes · sample", numbers, true))
	case f.Total != nil && f.Total.Values.Buckets() != nil:
		for i, split := range p.Splits {
			numbers[i] = evenlySpread(f.BySplit[split.Name].Values)
		}
		title := "Values · all records"
		if f.Total.IsEstimate() {
			title = "Values · estimate"
		}
		c.addHistogram(newHistogram(title, numbers, !f.DType.IsFloat()))
	default:
		c.addHistogram(newHistogram("Values · sample", numbers, !f.DType.IsFloat()))
	}
	c.addHistogram(newHistogram("Length · sample", lengths, true))
	return c
}

func (c *card) addHistogram(h *histogram) {
	if h != nil {
		c.Histograms = append(c.Histograms, h)
	}
}
