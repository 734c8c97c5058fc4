package learn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// mostClasses bounds those that a step learns, in all its labels.
const mostClasses = 2_000_000

// classesLayout has the number of a feature, a count that falls as it sorts, and a name. That is the order of the classes.
var classesLayout = spill.Ints(2, 3).WithText()

type class struct {
	Name  string
	Count int64
}

// trim puts a label's classes in order, and keeps as many as it may have.
func trim(classes []class, limits *schema.Learn) []class {
	slices.SortFunc(classes, func(a, b class) int {
		if a.Count != b.Count {
			return cmp.Compare(b.Count, a.Count)
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return classes[:min(len(classes), cmp.Or(limits.MaxClasses, len(classes)))]
}

func (l *learn) divide(r *operator.Round) ([]parts.Slice, error) {
	return r.Slices(r.TakeTable(l.table("names"))), nil
}

// addUp finds the classes among some names. Those of a label with max_classes wait in memory, since few may stay.
func (l *learn) addUp(t *operator.Task, slice parts.Slice) (_ operator.None, err error) {
	table, best := t.Table(l.table("classes"), classesLayout), make([][]class, len(l.features))
	c := spill.NewCursor(t.Ctx, namesLayout, slice)
	var name []byte
	for c.Valid() && err == nil {
		high, low, number := c.Int(0), c.Int(1), c.Int(2)
		name = append(name[:0], c.Text(4)...)
		count, mustStay := int64(0), false
		for ; c.Valid() && c.Int(0) == high && c.Int(1) == low; c.Next() {
			count += max(c.Int(3), 0)
			mustStay = mustStay || c.Int(3) == isNeeded
		}
		switch asked := l.features[number].asked; {
		case count < int64(asked.Learn.MinCount) && !mustStay, string(name) == asked.Unknown:
		case asked.Learn.MaxClasses == 0:
			err = table.AddWithText(name, number, ^count)
		default:
			best[number] = withClass(best[number], name, count, asked.Learn)
		}
	}
	for number, classes := range best {
		for i := 0; i < len(classes) && err == nil; i++ {
			err = table.AddWithText(values.View(classes[i].Name), int64(number), ^classes[i].Count)
		}
	}
	return operator.None{}, cmp.Or(err, c.Close())
}

// withClass adds one to a label's best so far, unless the last trimming shows that it cannot stay.
func withClass(best []class, name []byte, count int64, limits *schema.Learn) []class {
	most := limits.MaxClasses
	if len(best) >= most {
		if last := best[most-1]; count < last.Count || count == last.Count && string(name) > last.Name {
			return best
		}
	}
	if best = append(best, class{string(name), count}); len(best) == most || len(best) > 2*most {
		return trim(best, limits)
	}
	return best
}

func (l *learn) collect(r *operator.Round, _ []operator.None) error {
	if r.Notes.Get(givenNote) != "" || r.State.Total() == 0 {
		return nil
	}
	classes, err := l.readClasses(r)
	if err != nil {
		return err
	}
	sums, err := l.readSums(r)
	if err != nil {
		return err
	}
	keys, err := l.readKeys(r)
	if err != nil {
		return err
	}
	learned := map[string]Figures{}
	for number, f := range l.features {
		if !f.isCounted || !f.isLabel() && !f.needsMoments() {
			continue
		}
		figures := f.figuresOf(classes[number], sums[number])
		if figures.Names == nil && figures.Moments == nil || !l.hasSplit(r.State) {
			return l.nothingToLearn(f, r.State)
		}
		figures.By, figures.Keys = f.asked.ScaleBy, keys[number]
		if f.isTooNarrow(figures.Moments) || slices.ContainsFunc(slices.Collect(maps.Values(figures.Keys)), f.isTooNarrow) {
			const cause = ": its values differ by less than 1e-314, which a float64 cannot scale exactly; multiply them first, with value"
			return &sources.DataError{Message: "feature " + display.Quote(f.read.Key) + cause}
		}
		learned[f.key] = figures
	}
	_, err = l.addFigures(r.Ctx, r.Notes, learned)
	return err
}

func (f *feature) isTooNarrow(m *Moments) bool {
	needsStd := f.asked.Scale == "z_score" || f.asked.Scale != "" && f.asked.Fill != ""
	return needsStd && m.Min != m.Max && m.Std < leastStd
}

// hasSplit reports whether the split to learn from may have records. Train may yet be dealt to it.
func (l *learn) hasSplit(state *operator.State) bool {
	return state.Records[l.from] > 0 || state.Records[schema.DefaultSplit] > 0
}

func (l *learn) nothingToLearn(f *feature, state *operator.State) error {
	if !l.hasSplit(state) {
		return &sources.DataError{Message: "learn, fill, scale and buckets take their figures from the split train, and there is none; " +
			"--learned applies those of another dataset"}
	}
	return &sources.DataError{Message: "feature " + display.Quote(f.read.Key) + ": the split " + l.from + " has no value to learn from"}
}

func (l *learn) readSums(r *operator.Round) ([]stats.ExactTotal, error) {
	sums := make([]stats.ExactTotal, len(l.features))
	for _, run := range r.TakeTable(l.table("sums")) {
		c := spill.NewCursor(r.Ctx, sumsLayout, parts.Slice{Runs: []parts.Run{run}})
		var err error
		for ; c.Valid() && err == nil; c.Next() {
			var total stats.ExactTotal
			err = json.Unmarshal(c.Text(1), &total)
			sums[c.Int(0)] = total.Plus(sums[c.Int(0)])
		}
		if err = cmp.Or(err, c.Close()); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

// readClasses returns the names of each feature's.
func (l *learn) readClasses(r *operator.Round) ([][]string, error) {
	names, total := make([][]string, len(l.features)), 0
	c := spill.NewCursor(r.Ctx, classesLayout, parts.Slice{Runs: r.TakeTable(l.table("classes"))})
	for ; c.Valid() && total <= mostClasses; c.Next() {
		number := c.Int(0)
		if most := l.features[number].asked.Learn.MaxClasses; most == 0 || len(names[number]) < most {
			names[number] = append(names[number], string(c.Text(2)))
			total++
		}
	}
	if err := c.Close(); err != nil || total <= mostClasses {
		return names, err
	}
	largest := 0
	for number := range names {
		if len(names[number]) > len(names[largest]) {
			largest = number
		}
	}
	return nil, &sources.DataError{Message: fmt.Sprintf("feature %s: a step learns at most %s classes in all; set max_classes or min_count, and unknown",
		display.Quote(l.features[largest].read.Key), display.Number(mostClasses))}
}

func (f *feature) figuresOf(names []string, sum stats.ExactTotal) Figures {
	figures := Figures{Names: names}
	if f.asked.Unknown != "" {
		figures.Names = slices.Insert(names, 0, f.asked.Unknown)
	}
	if sum.Count > 0 {
		figures.Moments = momentsOf(sum)
	}
	return figures
}

func momentsOf(sum stats.ExactTotal) *Moments {
	mean, std, rounding := sum.Moments()
	m := &Moments{Count: sum.Count, Mean: mean, Std: std, Min: sum.Min, Max: sum.Max}
	if math.Abs(rounding) > negligible {
		m.MeanRounding = rounding
	}
	return m
}
