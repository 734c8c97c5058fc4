package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

const (
	noValue = "-"
	// estimateNote goes below any table that has an estimate.
	estimateNote = "A figure after ~ is an estimate from a sample."
)

// marked puts a sign before a figure that is an estimate.
func marked(figure string, isEstimate bool) string {
	if isEstimate {
		return "~" + figure
	}
	return figure
}

func (d *Dataset) totals() string {
	count := 0
	for _, split := range d.Splits {
		count += len(split.Shards)
	}
	text := fmt.Sprintf("%s in %s, %s", display.Count(d.Records, "record"), display.Count(count, "shard"), display.Bytes(d.Bytes))
	if d.Compression != "" && d.Compression != "none" {
		text += ", " + d.Compression
	}
	if d.Rejected > 0 {
		text += "; " + display.Count(d.Rejected, "bad record") + " skipped"
	}
	return text
}

// kind spells a feature's type and shape, as in int32[?, 4].
func (f *Feature) kind() string {
	text := cmp.Or(string(f.Type), string(f.DType))
	if len(f.Shape) == 0 {
		return text
	}
	dims := make([]string, len(f.Shape))
	for i, dim := range f.Shape {
		dims[i] = strconv.Itoa(dim)
		if dim == schema.Unknown {
			dims[i] = "?"
		}
	}
	return text + "[" + strings.Join(dims, ", ") + "]"
}

// percent never rounds a part to nothing or to the whole.
func percent(part, whole int64) string {
	if part == 0 || whole == 0 {
		return "0%"
	}
	switch share := 100 * float64(part) / float64(whole); {
	case share < 0.1:
		return "<0.1%"
	case share > 99.9 && part < whole:
		return ">99.9%"
	default:
		return strings.TrimSuffix(strconv.FormatFloat(share, 'f', 1, 64), ".0") + "%"
	}
}

func missing(s *stats.Feature) string {
	if s.Missing == 0 {
		return "0"
	}
	return display.Number(s.Missing) + " (" + percent(s.Missing, s.Missing+s.Present) + ")"
}

func rounded(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// spread returns the minimum, mean and maximum of a feature's numbers. A class's index is no quantity.
func (f *Feature) spread(s *stats.Feature) []string {
	n := s.Values
	if n == nil || f.Type == schema.ClassLabel {
		return []string{noValue, noValue, noValue}
	}
	cells := []string{string(n.Min), noValue, string(n.Max)}
	if n.Mean != nil {
		cells[1] = rounded(*n.Mean)
	}
	for i, cell := range cells {
		if v, err := strconv.ParseFloat(cell, 64); err == nil && f.DType.IsFloat() {
			cells[i] = rounded(v)
		}
	}
	return cells
}

func span(n *stats.Numbers) string {
	if n.Min == n.Max {
		return string(n.Min)
	}
	return string(n.Min) + " to " + string(n.Max)
}

// notes words the statistics that only some features have.
func notes(s *stats.Feature) string {
	var parts, lengths []string
	for _, n := range s.Lengths {
		if n != nil {
			lengths = append(lengths, span(n))
		}
	}
	if lengths != nil {
		parts = append(parts, "length "+strings.Join(lengths, ", then "))
	}
	if s.Bytes != nil && span(s.Bytes) == "1" {
		parts = append(parts, "1 byte")
	} else if s.Bytes != nil {
		parts = append(parts, span(s.Bytes)+" bytes")
	}
	if s.NaN > 0 {
		parts = append(parts, display.Number(s.NaN)+" NaN")
	}
	if s.Infinite > 0 {
		parts = append(parts, display.Number(s.Infinite)+" infinite")
	}
	return strings.Join(parts, "; ")
}

// byCount returns the keys of counts, the most frequent first.
func byCount(counts map[string]int64) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

func sum(counts map[string]int64) (total int64) {
	for _, count := range counts {
		total += count
	}
	return total
}
