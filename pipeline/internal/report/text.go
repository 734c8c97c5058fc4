package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/support/display"
)

const (
	shardsListed = 8
	labelsListed = 3
)

// Text returns the tables of splits, shards and features, safe to print on a terminal.
func (d *Dataset) Text() string {
	sections := []string{
		display.Escape(d.Name + " " + d.Version + ": " + d.totals()),
		Aligned(d.splitRows(), "lrrrr"), Aligned(d.shardRows(), "lrr"), Aligned(d.featureRows(), "llrrrrl"),
	}
	if accounts := d.Ledger().Lines(); accounts != nil {
		sections = slices.Insert(sections, 1, strings.Join(accounts, "\n"))
	}
	if slices.ContainsFunc(d.Features, func(f Feature) bool { return f.Total != nil && f.Total.TopIsEstimate }) {
		sections = append(sections, estimateNote)
	}
	if !d.HasStatistics {
		sections = append(sections, "The dataset was built without statistics.")
	}
	return strings.Join(sections, "\n\n")
}

func (d *Dataset) splitRows() [][]string {
	rows := [][]string{{"SPLIT", "RECORDS", "SHARE", "SHARDS", "SIZE"}}
	for _, s := range d.Splits {
		rows = append(rows, []string{s.Name, display.Number(s.Records), percent(s.Records, d.Records), display.Number(len(s.Shards)), display.Bytes(s.Bytes)})
	}
	return rows
}

func (d *Dataset) shardRows() [][]string {
	rows := [][]string{{"SHARD", "RECORDS", "SIZE"}}
	for _, split := range d.Splits {
		for i, shard := range split.Shards {
			if left := len(split.Shards) - i; i == shardsListed && left > 1 {
				rows = append(rows, []string{"... and " + display.Number(left) + " more"})
				break
			}
			rows = append(rows, []string{shard.Name, display.Number(shard.Records), display.Bytes(shard.Bytes)})
		}
	}
	return rows
}

func (d *Dataset) featureRows() [][]string {
	rows := [][]string{{"FEATURE", "TYPE"}}
	if d.HasStatistics {
		rows[0] = append(rows[0], "MISSING", "MIN", "MEAN", "MAX", "NOTES")
	}
	for _, f := range d.Features {
		row := []string{f.Key, f.kind()}
		if s := f.Total; s != nil {
			row = append(append(row, missing(s)), f.spread(s)...)
			row = append(row, strings.Trim(notes(s)+"; "+commonLabels(s)+commonStrings(s), "; "))
		}
		rows = append(rows, row)
	}
	return rows
}

func commonStrings(f *stats.Feature) string {
	var parts []string
	for _, top := range f.Top[:min(len(f.Top), labelsListed)] {
		if top.Count > 1 {
			parts = append(parts, display.Quote(top.Value)+" "+marked(percent(top.Count, f.Bytes.Count), f.TopIsEstimate))
		}
	}
	return strings.Join(parts, ", ")
}

func commonLabels(f *stats.Feature) string {
	counts := f.Labels
	var parts []string
	for i, name := range byCount(counts) {
		if i == labelsListed {
			parts = append(parts, display.Number(len(counts)-i)+" more")
			break
		}
		parts = append(parts, name+" "+percent(counts[name], f.Labelled()))
	}
	return strings.Join(parts, ", ")
}

// Aligned escapes cells and pads them into columns. Sides has an l or an r for each column.
func Aligned(rows [][]string, sides string) string {
	widths := make([]int, len(sides))
	for _, row := range rows {
		for i := range row {
			row[i] = display.Escape(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			if sides[i] == 'l' {
				row[i] = fmt.Sprintf("%-*s", widths[i], cell)
			} else {
				row[i] = fmt.Sprintf("%*s", widths[i], cell)
			}
		}
		lines[r] = strings.TrimRight(strings.Join(row, "  "), " ")
	}
	return strings.Join(lines, "\n")
}
