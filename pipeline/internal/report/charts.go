package report

import (
	"math"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/support/display"
)

const (
	mostBins        = 20
	categoriesShown = 12
)

// A histogram has a panel for each split, all with the same bins and the same scale of shares.
type histogram struct {
	Title, Low, High string
	Panels           [][]bar
}

// A bar is a share of one split. Size is a percentage of the room that the bar has.
type bar struct {
	Size       float64
	Text, Hint string
}

// newHistogram bins each split's numbers, or returns nil if there are none. Whole numbers get bins of whole width.
func newHistogram(title string, bySplit [][]float64, whole bool) *histogram {
	all := slices.Concat(bySplit...)
	if len(all) == 0 {
		return nil
	}
	low, high := slices.Min(all), slices.Max(all)
	// Dividing first keeps the widest range of float64 finite.
	bins, width := mostBins, high/mostBins-low/mostBins
	if whole {
		width = math.Ceil((high - low + 1) / mostBins)
		bins = min(int(math.Ceil((high-low+1)/width)), mostBins)
	} else if width == 0 {
		bins, width = 1, 1
	}
	h, tallest := &histogram{Title: title, Low: rounded(low), High: rounded(high)}, 0.0
	for _, numbers := range bySplit {
		counts, panel := make([]int64, bins), make([]bar, bins)
		for _, v := range numbers {
			counts[min(max(int((v/2-low/2)/width*2), 0), bins-1)]++
		}
		for i, count := range counts {
			from, to := low+float64(i)*width, low+float64(i+1)*width
			if whole {
				to--
			}
			hint := rounded(from)
			to = min(to, high)
			if to > from {
				hint += " to " + rounded(to)
			}
			panel[i] = bar{Size: share(count, int64(len(numbers))), Hint: hint + ": " + percent(count, int64(len(numbers)))}
			tallest = max(tallest, panel[i].Size)
		}
		h.Panels = append(h.Panels, panel)
	}
	scale(h.Panels, tallest)
	return h
}

// evenlySpread stands in for some numbers with a thousand that are distributed as their statistics say.
func evenlySpread(all *stats.Numbers) (numbers []float64) {
	const points = 1000
	below := 0.0
	for _, b := range all.Buckets() {
		for next := (float64(len(numbers)) + 0.5) / points; next < below+b.Share; next += 1.0 / points {
			numbers = append(numbers, b.Low+(b.High-b.Low)*(next-below)/b.Share)
		}
		below += b.Share
	}
	if numbers != nil {
		numbers[0], _ = all.Min.Float64()
		numbers[len(numbers)-1], _ = all.Max.Float64()
	}
	return numbers
}

func share(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

// scale makes the largest bar fill its room, and keeps the smallest in sight.
func scale(rows [][]bar, largest float64) {
	for _, row := range rows {
		for i := range row {
			if row[i].Size > 0 {
				row[i].Size = max(math.Round(100*row[i].Size/largest), 2)
			}
		}
	}
}

// A balance has a row for each name, and in it a bar for each split.
type balance struct {
	Title string
	Names []string
	Rows  [][]bar
}

// newBalance shows the most frequent categories, and the rest as one. It returns nil if there are none.
func newBalance(title string, bySplit []map[string]int64) *balance {
	total := mergedCounts(bySplit)
	if len(total) == 0 {
		return nil
	}
	b, names, widest := &balance{Title: title}, byCount(total), 0.0
	addRow := func(label string, names []string) {
		row := make([]bar, len(bySplit))
		for i, counts := range bySplit {
			count, all := int64(0), sum(counts)
			for _, name := range names {
				count += counts[name]
			}
			row[i] = bar{share(count, all), percent(count, all), display.Number(count) + " of " + display.Number(all)}
			widest = max(widest, row[i].Size)
		}
		b.Names, b.Rows = append(b.Names, label), append(b.Rows, row)
	}
	for i, name := range names {
		if rest := names[i:]; i == categoriesShown && len(rest) > 1 {
			addRow(display.Count(len(rest), "other"), rest)
			break
		}
		if name == "" {
			addRow(strconv.Quote(name), names[i:i+1])
		} else {
			addRow(display.Excerpt(name), names[i:i+1])
		}
	}
	scale(b.Rows, widest)
	return b
}

// markEstimates takes, for each split, whether its shares are estimates.
func (b *balance) markEstimates(isEstimate ...bool) {
	if b == nil {
		return
	}
	for _, row := range b.Rows {
		for i := range row {
			row[i].Text = marked(row[i].Text, isEstimate[i])
			row[i].Hint = marked(row[i].Hint, isEstimate[i])
		}
	}
}

func mergedCounts(bySplit []map[string]int64) map[string]int64 {
	total := map[string]int64{}
	for _, counts := range bySplit {
		for name, count := range counts {
			total[name] += count
		}
	}
	return total
}
