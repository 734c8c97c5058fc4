package mix

import (
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// The records are gone through once for each use of the most used, so that no copy follows its original, even without a shuffle.
// Past mostRounds, which bounds that reading, a round gives each batch more than once.
const mostRounds = 8

// The step's own counts begin with these. Those by value are kept only if the values are few.
const (
	sizePrefix      = "size of "
	sourceInPrefix  = "in of source "
	sourceOutPrefix = "out of source "
	repeatsCount    = "repeats"
	mostCounted     = 100
)

func (m *mix) rounds(notes operator.Notes) int {
	rounds, _ := strconv.Atoi(notes.Get(m.table("rounds"))) // the survey has set it
	return rounds
}

func (m *mix) choosing() operator.Phase {
	phase := operator.Phase{In: m.site.In, Reads: []operator.Column{m.class, m.size, m.isBad, operator.Split}, Rounds: m.rounds}
	if m.site.In.HasSources {
		phase.Reads = append(phase.Reads, operator.SourceNumber)
	}
	phase.Start = func(c *operator.Context) (operator.Processor, error) {
		classes, err := m.loadClasses(c.Task.Ctx, c.Notes)
		own := &chooser{mix: m, context: c, classes: map[int64]*class{}, rounds: int64(m.rounds(c.Notes))}
		for _, class := range classes {
			own.classes[class.ID] = class
		}
		return own, err
	}
	return phase
}

type chooser struct {
	*mix
	context *operator.Context
	classes map[int64]*class
	rounds  int64
	// uses has how often each record of the batch is given in all rounds.
	uses   []int64
	chosen []int
	copy   operator.Copy
}

func (c *chooser) Process(r *operator.Records) error {
	classes, numbers, most := r.Ints(c.class), r.Ints(operator.Number), int64(0)
	isBad := r.Ints(c.isBad)
	c.uses = c.uses[:0]
	for row, split := range r.Ints(operator.Split) {
		uses := int64(1) // a bad record goes on once, to the step that rejects it
		if class := c.classes[classes[row]]; split == operator.Train && class != nil && isBad[row] == 0 {
			uses = class.uses(c.ticket(numbers[row]))
		}
		c.uses, most = append(c.uses, uses), max(most, uses)
	}
	round := int64(c.context.Round())
	if round == 0 {
		c.count(r)
	}
	for use := round; use < most; use += c.rounds {
		if use == 0 {
			continue // the batch itself is given last, since later steps may change it
		}
		if err := c.emitCopies(r, use); err != nil {
			return err
		}
	}
	if round > 0 {
		return nil
	}
	for row, uses := range c.uses {
		if uses == 0 {
			c.context.Drop(r, row, Rule)
		}
	}
	return c.context.Emit(r)
}

// emitCopies gives the records that have a use with this number, from 0.
func (c *chooser) emitCopies(r *operator.Records, use int64) error {
	c.chosen = c.chosen[:0]
	for row, uses := range c.uses {
		if uses > use {
			c.chosen = append(c.chosen, row)
		}
	}
	copies := c.copy.Of(r, 0, r.Len)
	copies.Keep(c.chosen)
	if positions := copies.Columns[operator.Position]; positions != nil {
		for i, position := range positions.Ints {
			positions.Ints[i] = int64(parts.ShuffleKey(position, -c.site.Number, use))
		}
	}
	c.context.Count(repeatsCount, copies.Len)
	return c.context.Emit(copies)
}

// count adds up each stretch of records that are alike, since a count by name is dear.
func (c *chooser) count(r *operator.Records) {
	classes, sizes := r.Ints(c.class), r.Ints(c.size)
	splits, isBad := r.Ints(operator.Split), r.Ints(c.isBad)
	for start, end := 0, 0; start < r.Len; start = end {
		source := c.context.SourceOf(r, start)
		var records, size, uses int64
		for ; end < r.Len && classes[end] == classes[start] && splits[end] == splits[start] && c.context.SourceOf(r, end) == source; end++ {
			if isBad[end] == 0 {
				records++
				size += sizes[end] * c.uses[end]
				uses += c.uses[end]
			}
		}
		class := c.classes[classes[start]]
		if splits[start] != operator.Train || class == nil {
			continue
		}
		if len(c.classes) <= mostCounted {
			c.context.Count(sizePrefix+class.Name, int(size))
		}
		if source != "" {
			c.context.Count(sourceInPrefix+source, int(records))
			c.context.Count(sourceOutPrefix+source, int(uses))
		}
	}
}

func (m *mix) report(r *operator.Report) error {
	for name, in := range r.Own.Counts {
		if source, ok := strings.CutPrefix(name, sourceInPrefix); ok && in > 0 {
			r.All.Sources[source].Epochs *= float64(r.Own.Counts[sourceOutPrefix+source]) / float64(in)
		}
	}
	return nil
}
