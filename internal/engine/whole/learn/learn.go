package learn

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

const (
	// mostClasses bounds those that a spec learns, in all its labels.
	mostClasses = 2_000_000
	maxNameSize = 1024
)

// A learner adds up each name's counts, and stores all that has been learned.
type learner struct{ *stages.Build }

type class struct {
	Name  string `json:"n"`
	Count int64  `json:"c"`
}

func (l learner) Divide(_ context.Context, state *stages.State) ([]parts.Slice, error) {
	cut := l.EvenSlices(state.Keys[0])
	state.Keys = nil
	return cut, nil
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

// Run returns the path of the classes that it has found, by column.
func (l learner) Run(ctx context.Context, _ *convert.Worker, _ int, slice parts.Slice) (string, error) {
	found := make([][]class, len(l.Pool.Kept))
	var header []byte
	var total int64
	end := func() {
		if total > 0 {
			column, name := binary.BigEndian.Uint32(header), string(header[4:])
			if f := l.Pool.Kept[column].Feature; total >= int64(f.Learn.MinCount) && name != f.Unknown {
				found[column] = append(found[column], class{name, total})
				if most := f.Learn.MaxClasses; most > 0 && len(found[column]) > 2*most+1<<14 {
					found[column] = trim(found[column], f.Learn)
				}
			}
		}
	}
	err := slice.Read(ctx, func(r *parts.Reader) error {
		return r.Each(func(e parts.Entry) error {
			if !bytes.Equal(e.Header, header) {
				end()
				header, total = append(header[:0], e.Header...), 0
			}
			count, _ := binary.Varint(e.Body)
			total += count
			return nil
		})
	})
	end()
	if err != nil {
		return "", err
	}
	for column, classes := range found {
		if classes != nil {
			found[column] = trim(classes, l.Pool.Kept[column].Feature.Learn)
		}
	}
	path := l.Output.Temp(stages.PartsDir, rand.Text())
	return path, storage.WriteJSON(ctx, path, storage.Scratch, found)
}

func (l learner) Collect(ctx context.Context, state *stages.State, paths []string) error {
	if state.Learned != "" || state.Summary.Records == 0 {
		return nil
	}
	var sums map[int]stats.ExactTotal
	if err := json.Unmarshal(state.Carried, &sums); err != nil {
		return err
	}
	all, err := l.readClasses(ctx, paths)
	learned := steps.Learned{Features: map[string]steps.Figures{}}
	for column := 0; column < len(all) && err == nil; column++ {
		if leaf := l.Pool.Kept[column]; leaf.Feature.Learns() {
			learned.Features[leaf.Key], err = figuresOf(leaf, all[column], sums[column])
		}
	}
	if err != nil {
		return err
	}
	state.Learned, state.Carried = l.Output.Temp("learned-"+rand.Text()), nil
	return storage.WriteJSON(ctx, state.Learned, storage.Scratch, learned)
}

func (l learner) readClasses(ctx context.Context, paths []string) ([][]class, error) {
	all := make([][]class, len(l.Pool.Kept))
	for _, path := range paths {
		var found [][]class
		if err := storage.ReadJSON(ctx, path, &found); err != nil {
			return nil, err
		}
		total, largest := 0, 0
		for column, classes := range found {
			if classes != nil {
				all[column] = trim(append(all[column], classes...), l.Pool.Kept[column].Feature.Learn)
			}
			total += len(all[column])
			if len(all[column]) > len(all[largest]) {
				largest = column
			}
		}
		if total > mostClasses {
			return nil, &sources.DataError{Message: fmt.Sprintf("feature %s: a spec learns at most %s classes in all; set max_classes or min_count, and unknown",
				display.Quote(l.Pool.Kept[largest].Key), display.Number(mostClasses))}
		}
	}
	return all, nil
}

func figuresOf(leaf schema.Leaf, classes []class, sum stats.ExactTotal) (figures steps.Figures, err error) {
	if leaf.Feature.Unknown != "" {
		figures.Names = []string{leaf.Feature.Unknown}
	}
	for _, c := range classes {
		figures.Names = append(figures.Names, c.Name)
	}
	if leaf.Feature.Learn == nil && sum.Count > 0 {
		mean, std := sum.Moments()
		figures.Moments = &steps.Moments{Count: sum.Count, Mean: mean, Std: std, Min: sum.Min, Max: sum.Max}
	}
	if figures.Names == nil && figures.Moments == nil {
		err = &sources.DataError{Message: "feature " + display.Quote(leaf.Key) + ": the split train has no value to learn from"}
	}
	return figures, err
}
