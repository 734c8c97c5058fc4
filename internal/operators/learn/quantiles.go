package learn

// Quantiles are found by selection. The step's survey counts each feature's numbers in a histogram, which tells the cell
// that holds each bound. Where a cell holds only one number, that is all. Otherwise a second survey sorts the numbers of just those cells.

import (
	"cmp"
	"encoding/json"
	"math"
	"math/bits"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// histogramsLayout has the number of a feature, and an encoded histogram.
var histogramsLayout = spill.Ints(1, 1).WithText()

// A search is for the bounds of one feature. It has either those, or the cells that hold them.
type search struct {
	Feature int
	Bounds  []number `json:",omitempty"`

	Shift uint
	Cells []uint64 `json:",omitempty"`
	// Ranks has that of each bound, from 1, among the numbers in those cells.
	Ranks []int64 `json:",omitempty"`
}

func (f *feature) hasBuckets() bool { return f.asked.Quantiles > 0 }

// withBuckets returns the numbers of those features.
func (l *learn) withBuckets() (numbers []uint64) {
	for number, f := range l.features {
		if f.hasBuckets() {
			numbers = append(numbers, uint64(number))
		}
	}
	return numbers
}

// newHistogram gives a feature many more cells than bounds, as far as memory allows, so that few numbers are left to sort.
func (l *learn) newHistogram(f *feature, env *operator.Env) *histogram {
	const bytesPerCell = 128
	wanted := max(1<<11, 20*f.asked.Quantiles)
	most := max(min(wanted, env.SortSize/bytesPerCell/len(l.withBuckets())), 4)
	return &histogram{cells: newTally(16), mostCells: most}
}

// remainders returns those of a batch's values, or nil if all are 0.
func (f *feature) remainders(r *operator.Records) []int64 {
	column := f.read.Node.Pending.Remainders
	if column == operator.NoColumn {
		return nil
	}
	var all int64
	for _, remainder := range r.Ints(column) {
		all |= remainder
	}
	if all == 0 {
		return nil
	}
	return r.Ints(column)
}

// isNumber reports whether a column's value is there, and is not NaN.
func isNumber(column *batch.Column, i int) bool {
	return !math.IsNaN(column.Floats[i]) && (!column.IsScalar || !column.Absent[i])
}

func (h *histogram) addColumn(column *batch.Column, remainders []int64) {
	h.hasRemainders = h.hasRemainders || remainders != nil
	hasGaps := column.IsScalar && simd.CountLeadingFalse(column.Absent) < len(column.Absent)
	cells, shift := h.cells, h.shift&63
	for i, v := range column.Floats {
		if math.IsNaN(v) || hasGaps && column.Absent[i] {
			continue
		}
		key := keyOf(v)
		if at := cells.find(key >> shift); at.count > 0 {
			at.count++
		} else {
			h.add(key, 1)
			cells, shift = h.cells, h.shift&63
		}
	}
}

// A featureTask has one feature's part of a table.
type featureTask struct {
	Feature int
	Slice   parts.Slice
}

func byFeature(runs []parts.Run, numbers []uint64) (tasks []featureTask) {
	for i, slice := range parts.CutByKey(runs, numbers) {
		tasks = append(tasks, featureTask{int(numbers[i]), slice})
	}
	return tasks
}

func (l *learn) divideHistograms(r *operator.Round) ([]featureTask, error) {
	runs := r.TakeTable(l.table("histograms"))
	if len(runs) == 0 {
		return nil, nil
	}
	return byFeature(runs, l.withBuckets()), nil
}

// locate adds up a feature's histograms, and finds the cells of its bounds.
func (l *learn) locate(t *operator.Task, task featureTask) (search, error) {
	f := l.features[task.Feature]
	all := l.newHistogram(f, t.Env)
	for _, run := range task.Slice.Runs {
		one := task.Slice
		one.Runs = []parts.Run{run}
		c := spill.NewCursor(t.Ctx, histogramsLayout, one)
		for ; c.Valid(); c.Next() {
			all.merge(c.Text(1))
		}
		if err := c.Close(); err != nil {
			return search{}, err
		}
	}
	s := all.search(f.asked.Quantiles)
	s.Feature = task.Feature
	return s, nil
}

// rankOf returns ceil(k * count / quantiles), which the product could overflow.
func rankOf(k, quantiles int, count int64) int64 {
	high, low := bits.Mul64(uint64(k), uint64(count))
	rank, rest := bits.Div64(high, low, uint64(quantiles))
	return int64(rank + min(rest, 1))
}

func (h *histogram) search(quantiles int) search {
	var cells []slot
	var total int64
	for cell, count := range h.cells.all() {
		cells = append(cells, slot{cell, count})
		total += count
	}
	slices.SortFunc(cells, func(a, b slot) int { return cmp.Compare(a.key, b.key) })
	s := search{Shift: h.shift}
	// Seen counts the numbers up to the end of a cell, and skipped those in the cells that hold no bound.
	var seen, skipped int64
	k := 1
	for _, cell := range cells {
		seen += cell.count
		first := k
		for ; k < quantiles && rankOf(k, quantiles, total) <= seen; k++ {
			s.Bounds = append(s.Bounds, number{key: cell.key})
			s.Ranks = append(s.Ranks, rankOf(k, quantiles, total)-skipped)
		}
		if k == first {
			skipped += cell.count
		} else {
			s.Cells = append(s.Cells, cell.key)
		}
	}
	if h.isExact() {
		return search{Bounds: s.Bounds}
	}
	s.Bounds = nil
	return s
}

// collectSearches keeps the bounds that have been found, and leaves the other searches to the second survey.
func (l *learn) collectSearches(r *operator.Round, searches []search) error {
	if r.Notes.Get(givenNote) != "" || r.State.Total() == 0 {
		return nil
	}
	if len(searches) == 0 {
		return l.nothingToLearn(l.features[l.withBuckets()[0]], r.State)
	}
	var open []search
	for _, s := range searches {
		if s.Bounds == nil && s.Cells == nil || !l.hasSplit(r.State) {
			return l.nothingToLearn(l.features[s.Feature], r.State)
		}
		if s.Bounds == nil {
			open = append(open, s)
		}
	}
	if err := l.addBounds(r, searches); err != nil || open == nil {
		return err
	}
	data, err := json.Marshal(open)
	if err != nil {
		return err
	}
	return r.Notes.Write(r.Ctx, l.table("searches"), data)
}

func (l *learn) addBounds(r *operator.Round, searches []search) error {
	all, err := readFigures(r.Ctx, r.Notes)
	if err != nil {
		return err
	}
	more := map[string]Figures{}
	for _, s := range searches {
		key := l.features[s.Feature].key
		figures := all.Features[key]
		figures.Bounds = s.Bounds
		more[key] = figures
	}
	_, err = l.addFigures(r.Ctx, r.Notes, more)
	return err
}
