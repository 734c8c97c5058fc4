package passes

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
)

// A counter works out the statistics of the records that are stored, and counts their tokens.
type counter struct {
	names   *operator.SplitNames
	columns []operator.Column
	// statistics is nil if they are turned off. It numbers the splits by their place in splits.
	statistics       *stats.Counter
	splits           []int64
	tokenized        []operator.Tokenized
	tokens, unknowns int64

	view       batch.Batch
	share      *batch.Batch
	shareMarks stats.Marks
}

func newCounter(t *operator.Task, stored *operator.Schema) (*counter, error) {
	c := &counter{names: t.Env.Splits, columns: operator.ColumnsOf(stored.Fields), share: batch.New(operator.LeavesOf(stored.Fields))}
	var leaves []schema.Leaf
	for _, f := range stored.Fields {
		leaf, err := f.LeafWithNames(t.Ctx, t.Notes)
		if err != nil {
			return nil, err
		}
		leaves = append(leaves, leaf)
	}
	c.tokenized = stored.Tokenized()
	if !t.Env.Spec.Output.NoStatistics {
		c.statistics = stats.NewCounter(leaves)
	}
	return c, nil
}

// add takes those of a batch's records that are in one split.
func (c *counter) add(r *operator.Records, split int64, members []int) {
	if members[0] == 0 {
		c.countTokens(r)
	}
	if c.statistics == nil {
		return
	}
	if !slices.Contains(c.splits, split) {
		c.splits = append(c.splits, split)
	}
	records := r.View(&c.view, c.columns)
	marks := &stats.Marks{File: r.Source.Ordinal, Positions: r.Ints(operator.Position), Depths: r.Ints(operator.Depth), Whole: r.Source.Whole}
	if len(members) < r.Len {
		c.share.Truncate(0)
		c.share.Append(records, members)
		c.shareMarks.Pick(marks, members)
		records, marks = c.share, &c.shareMarks
	}
	c.statistics.Add(slices.Index(c.splits, split), records, marks)
}

func (c *counter) countTokens(r *operator.Records) {
	for _, t := range c.tokenized {
		c.tokens += t.Count(r, 0, r.Len)
		c.unknowns += t.CountUnknown(r)
	}
}

func (c *counter) addTo(findings *stats.Findings) {
	findings.Tokens += c.tokens
	findings.UnknownTokens += c.unknowns
	if c.statistics == nil {
		return
	}
	var names []string
	for _, split := range c.splits {
		names = append(names, c.names.Of(split))
	}
	findings.Statistics.Merge(c.statistics.Take(names))
}
