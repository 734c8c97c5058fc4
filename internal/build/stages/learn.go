package stages

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/batch"
	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/rows"
	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/filenames"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/stats"
	"github.com/recordmill/recordmill/internal/steps"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/textset"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

const (
	// MostClasses bounds those that a spec learns, in all its labels.
	MostClasses = 2_000_000
	maxNameSize = 1024
)

// A counter reads the rows to learn from. It sums the numbers, and sorts the labels' counts: an
// entry's header is the number of a column and a name, its key the hash of that, and its body a count.
type counter struct{ *Build }

type countTask struct {
	pass
	// From is the number of the split to learn from.
	From int
}

type counts struct {
	Written
	// Sums is by column.
	Sums map[int]stats.ExactTotal
}

func (c counter) Divide(ctx context.Context, state *State) (tasks []countTask, err error) {
	p, err := c.Plan(ctx)
	state.Learned = p.Learned
	if err != nil || p.Learned != "" || state.Summary.Records == 0 {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Clone(state.Splits), func(name string) bool { return name == convert.Undealt })
	from := specs.DefaultSplit
	if len(names) == 1 {
		from = names[0]
	} else if !slices.Contains(names, from) {
		return nil, &sources.DataError{Message: "learn, fill and scale take their figures from the split train, and there is none; --learned applies those of another dataset"}
	}
	for _, task := range c.passes(state, func(split string) bool { return split == from || split == convert.Undealt }) {
		tasks = append(tasks, countTask{task, state.splitNumber(from)})
	}
	return tasks, nil
}

func (c counter) Run(ctx context.Context, _ *convert.Worker, _ int, task countTask) (result counts, err error) {
	out, b := c.newOutlet(ctx, c.Output.Temp(partsDir), true, true), batch.New(c.Pool.Kept)
	sums, names := map[int]*stats.ExactSum{}, make([]nameCounts, len(b.Columns))
	count := func(isLast bool) error {
		held := 0
		for i := range b.Columns {
			switch column := &b.Columns[i]; {
			case column.Leaf.Feature.Learn != nil:
				held += names[i].add(column)
			case column.Leaf.Feature.Learns():
				if sums[i] == nil {
					sums[i] = new(stats.ExactSum)
				}
				sums[i].Add(column)
			}
		}
		b.Truncate(0)
		for i := 0; i < len(names) && (isLast || held > c.SortSize); i++ {
			if err := names[i].spill(out, i); err != nil {
				return err
			}
		}
		return nil
	}
	size := 0
	err = task.each(ctx, func(row parts.Entry, _ int64, split int) error {
		if split != task.From {
			return nil
		}
		rows.Read(b, row.Body)
		if !isBatchFull(b, &size, row) {
			return nil
		}
		return count(false)
	})
	if err == nil {
		err = count(true)
	}
	result.Sums = map[int]stats.ExactTotal{}
	for column, sum := range sums {
		result.Sums[column] = sum.Total()
	}
	result.Written, err = out.close(err)
	return result, err
}

// nameCounts counts one label's names until they are spilled.
type nameCounts struct {
	names  textset.Set
	counts []int64
}

// add returns how many bytes the counts take.
func (n *nameCounts) add(column *batch.Column) int {
	for i := range column.Texts.Ends {
		if name := column.Texts.At(i); len(name) <= maxNameSize {
			number := n.names.Add(name)
			n.counts = convert.Grown(n.counts, number)
			n.counts[number]++
		}
	}
	return n.names.Size() + 8*len(n.counts)
}

func (n *nameCounts) spill(out *outlet, column int) error {
	var header, body []byte
	for number, count := range n.counts {
		if name := n.names.At(number); filenames.IsClassName(values.ViewString(name)) {
			header, body = append(binary.BigEndian.AppendUint32(header[:0], uint32(column)), name...), binary.AppendVarint(body[:0], count)
			if err := out.add(0, xxhash.Sum64(header), header, body); err != nil {
				return err
			}
		}
	}
	*n = nameCounts{}
	return nil
}

func (c counter) Collect(_ context.Context, state *State, results []counts) error {
	state.Keys, state.Sums = make([][]parts.Run, 1), map[int]stats.ExactTotal{}
	for _, r := range results {
		state.Keys = gather(state.Keys, r.Written)
		for column, sum := range r.Sums {
			state.Sums[column] = sum.Plus(state.Sums[column])
		}
	}
	return nil
}

// A learner adds up each name's counts, and stores all that has been learned.
type learner struct{ *Build }

type class struct {
	Name  string `json:"n"`
	Count int64  `json:"c"`
}

func (l learner) Divide(_ context.Context, state *State) ([]parts.Slice, error) {
	cut := l.evenSlices(state.Keys[0])
	state.Keys = nil
	return cut, nil
}

// trim puts a label's classes in order, and keeps as many as it may have.
func trim(classes []class, limits *specs.Learn) []class {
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
	path := l.Output.Temp(partsDir, rand.Text())
	return path, storage.WriteJSON(ctx, path, storage.Scratch, found)
}

func (l learner) Collect(ctx context.Context, state *State, paths []string) error {
	if state.Learned != "" || state.Summary.Records == 0 {
		return nil
	}
	all, err := l.readClasses(ctx, paths)
	learned := steps.Learned{Features: map[string]steps.Figures{}}
	for column := 0; column < len(all) && err == nil; column++ {
		if leaf := l.Pool.Kept[column]; leaf.Feature.Learns() {
			learned.Features[leaf.Key], err = figuresOf(leaf, all[column], state.Sums[column])
		}
	}
	if err != nil {
		return err
	}
	state.Learned, state.Sums = l.Output.Temp("learned-"+rand.Text()), nil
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
		if total > MostClasses {
			return nil, &sources.DataError{Message: fmt.Sprintf("feature %s: a spec learns at most %s classes in all; set max_classes or min_count, and unknown",
				display.Quote(l.Pool.Kept[largest].Key), display.Number(MostClasses))}
		}
	}
	return all, nil
}

func figuresOf(leaf specs.Leaf, classes []class, sum stats.ExactTotal) (figures steps.Figures, err error) {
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
