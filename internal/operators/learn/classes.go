package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

// mostClasses bounds those that a step learns, in all its labels.
const mostClasses = 2_000_000

type class struct {
	Name  string `json:"n"`
	Count int64  `json:"c"`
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

// addUp returns the path of the classes that it has found, by feature.
func (l *learn) addUp(t *operator.Task, slice parts.Slice) (string, error) {
	found := make([][]class, len(l.features))
	c := spill.NewCursor(t.Ctx, namesLayout, slice)
	for c.Valid() {
		high, low, number := c.Int(0), c.Int(1), c.Int(2)
		own, mustStay := class{Name: string(c.Text(4))}, false
		for ; c.Valid() && c.Int(0) == high && c.Int(1) == low; c.Next() {
			own.Count += max(c.Int(3), 0)
			mustStay = mustStay || c.Int(3) == isNeeded
		}
		asked := l.features[number].asked
		if own.Count < int64(asked.Learn.MinCount) && !mustStay || own.Name == asked.Unknown {
			continue
		}
		found[number] = append(found[number], own)
		if most := asked.Learn.MaxClasses; most > 0 && len(found[number]) > 2*most+1<<14 {
			found[number] = trim(found[number], asked.Learn)
		}
	}
	if err := c.Close(); err != nil {
		return "", err
	}
	for number, classes := range found {
		if classes != nil {
			found[number] = trim(classes, l.features[number].asked.Learn)
		}
	}
	file, err := t.Folder.Write(0, func(w io.Writer) error { return json.NewEncoder(w).Encode(found) })
	return file.Path, err
}

func (l *learn) collect(r *operator.Round, paths []string) error {
	if r.Notes.Get(givenNote) != "" || r.State.Total() == 0 {
		return nil
	}
	classes, err := l.readClasses(r.Ctx, paths)
	if err != nil {
		return err
	}
	sums, err := l.readSums(r)
	if err != nil {
		return err
	}
	learned := map[string]Figures{}
	for number, f := range l.features {
		if !f.isCounted {
			continue
		}
		figures := f.figuresOf(classes[number], sums[number])
		if figures.Names == nil && figures.Moments == nil || !l.hasSplit(r.State) {
			return l.nothingToLearn(f, r.State)
		}
		learned[f.key] = figures
	}
	_, err = addFigures(r.Ctx, r.Notes, learned)
	return err
}

// hasSplit reports whether the split to learn from may have records. Train may yet be dealt to it.
func (l *learn) hasSplit(state *operator.State) bool {
	return state.Records[l.from] > 0 || state.Records[schema.DefaultSplit] > 0
}

func (l *learn) nothingToLearn(f *feature, state *operator.State) error {
	if !l.hasSplit(state) {
		return &sources.DataError{Message: "learn, fill and scale take their figures from the split train, and there is none; --learned applies those of another dataset"}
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

func (l *learn) readClasses(ctx context.Context, paths []string) ([][]class, error) {
	all := make([][]class, len(l.features))
	for _, path := range paths {
		var found [][]class
		if err := storage.ReadJSON(ctx, path, &found); err != nil {
			return nil, err
		}
		total, largest := 0, 0
		for number, classes := range found {
			if classes != nil {
				all[number] = trim(append(all[number], classes...), l.features[number].asked.Learn)
			}
			total += len(all[number])
			if len(all[number]) > len(all[largest]) {
				largest = number
			}
		}
		if total > mostClasses {
			return nil, &sources.DataError{Message: fmt.Sprintf("feature %s: a step learns at most %s classes in all; set max_classes or min_count, and unknown",
				display.Quote(l.features[largest].read.Key), display.Number(mostClasses))}
		}
	}
	return all, nil
}

func (f *feature) figuresOf(classes []class, sum stats.ExactTotal) (figures Figures) {
	if f.asked.Unknown != "" {
		figures.Names = []string{f.asked.Unknown}
	}
	for _, c := range classes {
		figures.Names = append(figures.Names, c.Name)
	}
	if sum.Count > 0 {
		mean, std := sum.Moments()
		figures.Moments = &Moments{Count: sum.Count, Mean: mean, Std: std, Min: sum.Min, Max: sum.Max}
	}
	return figures
}
