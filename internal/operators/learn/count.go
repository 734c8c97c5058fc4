package learn

import (
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/values"
)

// maxNameSize is that of the longest value that can become a class.
const maxNameSize = 1024

var (
	// namesLayout has the halves of a hash of all that follows the count; the number of a feature; a count; and a name.
	namesLayout = spill.Ints(4, 2).WithText().OfHashes()
	// sumsLayout has the number of a feature, and a stats.ExactTotal as JSON.
	sumsLayout = spill.Ints(1, 1).WithText()
)

// isNeeded stands for the count of a name that must be a class however rare it is, since a record that
// has it must not be rejected. That is one for which dedup has dropped others, and perhaps those that had the name in train.
const isNeeded = -1

func (l *learn) table(name string) string { return l.site.ID() + " " + name }

// survey reads nothing if all the step's figures are those of other steps.
func (l *learn) survey(env *operator.Env) operator.Phase {
	phase := operator.Phase{Name: "Count", IsSurvey: true, IsForeseen: true}
	phase.IsSettled = func(notes operator.Notes) bool { return notes.Get(givenNote) != "" }
	for _, f := range l.features {
		if f.isCounted {
			phase.Reads = append(phase.Reads, f.read.Column, operator.Split)
		}
	}
	var protected []operator.Column
	if phase.Reads != nil {
		protected = l.site.In.ProtectedColumns(env)
	}
	phase.Reads = append(phase.Reads, protected...)
	phase.Start = func(c *operator.Context) (operator.Processor, error) {
		own := &counter{learn: l, context: c, protected: protected, split: operator.SplitID(l.from)}
		own.written = c.Table(l.table("names"), namesLayout)
		own.names, own.sums = make([]nameCounts, len(l.features)), make([]*stats.ExactSum, len(l.features))
		return own, nil
	}
	phase.Then = slices.Concat(
		operator.Merging("Counts", l.table("names"), namesLayout),
		[]operator.Stage{operator.NewStage("Learn", l.divide, l.addUp, l.collect)},
	)
	return phase
}

// A counter counts the names of labels, and sums numbers.
type counter struct {
	*learn
	context   *operator.Context
	protected []operator.Column
	split     int64
	// names and sums are by feature.
	names   []nameCounts
	sums    []*stats.ExactSum
	written *operator.Table
	inSplit []int
	numbers []int64
}

func (c *counter) Process(r *operator.Records) error {
	if err := c.noteNeeded(r); err != nil {
		return err
	}
	c.inSplit = c.inSplit[:0]
	for record, split := range r.Ints(operator.Split) {
		if split == c.split {
			c.inSplit = append(c.inSplit, record)
		}
	}
	if len(c.inSplit) < r.Len {
		r.Keep(c.inSplit)
	}
	held := 0
	for i, f := range c.features {
		switch column := r.Columns[f.read.Column]; {
		case !f.isCounted:
		case f.isLabel():
			c.numbers = c.names[i].add(column, c.numbers[:0])
			held += c.names[i].size()
		default:
			if c.sums[i] == nil {
				c.sums[i] = new(stats.ExactSum)
			}
			c.sums[i].Add(column)
		}
	}
	if held < c.context.Task.Env.SortSize {
		return nil
	}
	return c.writeNames()
}

func (c *counter) noteNeeded(r *operator.Records) error {
	for _, protected := range c.protected {
		for record, isProtected := range r.Ints(protected) {
			if isProtected == 0 {
				continue
			}
			if err := c.noteNamesOf(r, record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *counter) noteNamesOf(r *operator.Records, record int) error {
	for number, f := range c.features {
		if !f.isCounted || !f.isLabel() || f.asked.Unknown != "" {
			continue
		}
		column := r.Columns[f.read.Column]
		for i := column.Start(record); i < column.Start(record+1); i++ {
			if err := c.writeName(number, column.Texts.At(i), isNeeded); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *counter) writeName(feature int, name []byte, count int64) error {
	if len(name) > maxNameSize || !filenames.IsClassName(values.ViewString(name)) {
		return nil
	}
	hash := xxh3.Hash128Seed(name, uint64(feature))
	return c.written.AddWithText(name, int64(hash.Hi), int64(hash.Lo), int64(feature), count)
}

func (c *counter) writeNames() error {
	for feature := range c.names {
		own := &c.names[feature]
		for number, count := range own.counts {
			if err := c.writeName(feature, own.names.At(number), count); err != nil {
				return err
			}
		}
		*own = nameCounts{}
	}
	return nil
}

func (c *counter) Close() error {
	for feature, sum := range c.sums {
		if sum == nil {
			continue
		}
		total, err := json.Marshal(sum.Total())
		if err != nil {
			return err
		}
		if err := c.context.Table(c.table("sums"), sumsLayout).AddWithText(total, int64(feature)); err != nil {
			return err
		}
	}
	return c.writeNames()
}

// nameCounts counts one label's names until they are written.
type nameCounts struct {
	names  textset.Set
	counts []int64
}

// add works in a buffer, which it returns.
func (n *nameCounts) add(column *batch.Column, numbers []int64) []int64 {
	numbers = n.names.AddAll(numbers, column.Texts.Values, column.Texts.Ends, maxNameSize)
	n.counts = append(n.counts, make([]int64, n.names.Len()-len(n.counts))...)
	for _, number := range numbers {
		if number >= 0 {
			n.counts[number]++
		}
	}
	return numbers
}

func (n *nameCounts) size() int { return n.names.Size() + 8*len(n.counts) }
