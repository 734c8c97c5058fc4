package learn

import (
	"cmp"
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
			phase.Reads = slices.Concat(phase.Reads, f.columns(), []operator.Column{operator.Split})
		}
	}
	var protected []operator.Column
	if phase.Reads != nil {
		protected = l.site.In.ProtectedColumns(env)
	}
	phase.Reads = append(phase.Reads, protected...)
	phase.Start = func(c *operator.Context) (operator.Processor, error) {
		own := &counter{learn: l, context: c, protected: protected, split: splitFilter{id: operator.SplitID(l.from)}}
		own.written = c.Table(l.table("names"), namesLayout)
		for _, f := range l.features {
			own.counts = append(own.counts, l.newCounts(f, env))
		}
		return own, nil
	}
	phase.Then = operator.Merging("Counts", l.table("names"), namesLayout)
	if slices.ContainsFunc(l.features, func(f *feature) bool { return f.by != operator.NoColumn }) {
		phase.Then = append(phase.Then, operator.Merging("Keyed", l.table("keyed"), keyedLayout)...)
		phase.Then = append(phase.Then, operator.NewStage("SumKeys", l.divideKeyed, l.sumKeys, nil))
	}
	phase.Then = append(phase.Then, operator.NewStage("Learn", l.divide, l.addUp, l.collect))
	if l.withBuckets() != nil {
		phase.Then = append(phase.Then, operator.NewStage("Locate", l.divideHistograms, l.locate, l.collectSearches))
	}
	return phase
}

// A splitFilter leaves the records of one split in a batch.
type splitFilter struct {
	id      int64
	inSplit []int
}

func (f *splitFilter) keep(r *operator.Records) {
	f.inSplit = f.inSplit[:0]
	for record, split := range r.Ints(operator.Split) {
		if split == f.id {
			f.inSplit = append(f.inSplit, record)
		}
	}
	if len(f.inSplit) < r.Len {
		r.Keep(f.inSplit)
	}
}

// A counter counts the names of labels, and sums and counts numbers.
type counter struct {
	*learn
	context   *operator.Context
	protected []operator.Column
	split     splitFilter
	// counts is by feature.
	counts  []*counts
	written *operator.Table
	numbers []int64
}

// counts are those of one feature. What it does not need is empty or nil.
type counts struct {
	names     nameCounts
	keyed     keyedNumbers
	sum       *stats.ExactSum
	histogram *histogram
}

func (l *learn) newCounts(f *feature, env *operator.Env) *counts {
	own := new(counts)
	if f.needsMoments() {
		own.sum = new(stats.ExactSum)
	}
	if f.hasBuckets() {
		own.histogram = l.newHistogram(f, env)
	}
	return own
}

func (c *counter) Process(r *operator.Records) error {
	if err := c.noteNeeded(r); err != nil {
		return err
	}
	c.split.keep(r)
	held := 0
	for i, f := range c.features {
		own, column := c.counts[i], r.Columns[f.read.Column]
		if f.isCounted && f.isLabel() {
			c.numbers = own.names.add(column, c.numbers[:0])
		}
		if f.by != operator.NoColumn {
			own.keyed.add(r.Columns[f.by], column)
		}
		if own.sum != nil {
			own.sum.Add(column)
		}
		if own.histogram != nil {
			own.histogram.addColumn(column, f.remainders(r))
		}
		held += own.names.size() + own.keyed.size()
	}
	if held < c.context.Task.Env.SortSize {
		return nil
	}
	return c.writeHeld()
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

// writeHeld writes what grows with the data.
func (c *counter) writeHeld() error {
	for feature, own := range c.counts {
		for number, count := range own.names.counts {
			if err := c.writeName(feature, own.names.names.At(number), count); err != nil {
				return err
			}
		}
		own.names = nameCounts{}
		if c.features[feature].by == operator.NoColumn {
			continue
		}
		if err := own.keyed.write(c.context.Table(c.table("keyed"), keyedLayout), feature); err != nil {
			return err
		}
	}
	return nil
}

func (c *counter) writeSum(feature int, sum *stats.ExactSum) error {
	if sum == nil {
		return nil
	}
	total, err := json.Marshal(sum.Total())
	if err != nil {
		return err
	}
	return c.context.Table(c.table("sums"), sumsLayout).AddWithText(total, int64(feature))
}

func (c *counter) writeHistogram(feature int, h *histogram) error {
	if h == nil {
		return nil
	}
	return c.context.Table(c.table("histograms"), histogramsLayout).AddWithText(h.encode(), int64(feature))
}

func (c *counter) Close() error {
	for feature, own := range c.counts {
		if err := cmp.Or(c.writeSum(feature, own.sum), c.writeHistogram(feature, own.histogram)); err != nil {
			return err
		}
	}
	return c.writeHeld()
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
