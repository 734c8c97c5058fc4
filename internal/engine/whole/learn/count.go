package learn

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/values"
)

// A counter reads the rows to learn from. It sums the numbers, and sorts the labels' counts: an
// entry's header is the number of a column and a name, its key the hash of that, and its body a count.
type counter struct{ *stages.Build }

type countTask struct {
	stages.Pass
	// From is the number of the split to learn from.
	From int
}

type counts struct {
	stages.Written
	// Sums is by column.
	Sums map[int]stats.ExactTotal
}

func (c counter) Divide(ctx context.Context, state *stages.State) (tasks []countTask, err error) {
	p, err := c.Plan(ctx)
	state.Learned = p.Learned
	if err != nil || p.Learned != "" || state.Summary.Records == 0 {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Clone(state.Splits), func(name string) bool { return name == convert.Unassigned })
	from := schema.DefaultSplit
	if len(names) == 1 {
		from = names[0]
	} else if !slices.Contains(names, from) {
		return nil, &sources.DataError{Message: "learn, fill and scale take their figures from the split train, and there is none; --learned applies those of another dataset"}
	}
	for _, task := range c.Passes(state, func(split string) bool { return split == from || split == convert.Unassigned }) {
		tasks = append(tasks, countTask{task, state.SplitNumber(from)})
	}
	return tasks, nil
}

func (c counter) Run(ctx context.Context, _ *convert.Worker, _ int, task countTask) (result counts, err error) {
	out, b := c.NewKeySorter(ctx), batch.New(c.Pool.Kept)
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
	err = task.Each(ctx, func(row parts.Entry, _ int64, split int) error {
		if split != task.From {
			return nil
		}
		rows.Read(b, row.Body)
		if !stages.IsBatchFull(b, &size, row) {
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
	result.Written, err = out.Close(err)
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

func (n *nameCounts) spill(out *stages.Outlet, column int) error {
	var header, body []byte
	for number, count := range n.counts {
		if name := n.names.At(number); filenames.IsClassName(values.ViewString(name)) {
			header, body = append(binary.BigEndian.AppendUint32(header[:0], uint32(column)), name...), binary.AppendVarint(body[:0], count)
			if err := out.Add(0, xxhash.Sum64(header), header, body); err != nil {
				return err
			}
		}
	}
	*n = nameCounts{}
	return nil
}

// Collect has the state carry the sums to the learner.
func (c counter) Collect(_ context.Context, state *stages.State, results []counts) (err error) {
	var written []stages.Written
	sums := map[int]stats.ExactTotal{}
	for _, r := range results {
		written = append(written, r.Written)
		for column, sum := range r.Sums {
			sums[column] = sum.Plus(sums[column])
		}
	}
	state.SetKeys(written...)
	state.Carried, err = json.Marshal(sums)
	return err
}
