package operator

import (
	"cmp"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/rules/record"
)

// A Context is a processor's link to the build. It is for one thread.
type Context struct {
	Task  *Task
	Notes Notes

	chain     *Chain
	link      *Link
	processor Processor
	next      *Context
	// isLost marks the records of the current batch that do not go on. It is empty while there are none.
	isLost []bool
	kept   []int
	err    error
}

// Live returns the columns that are needed after the phase.
func (c *Context) Live() Set { return c.link.Live }

// Emit passes a batch on, without the records that were rejected or dropped.
func (c *Context) Emit(r *Records) error {
	if err := c.err; err != nil {
		c.err, c.isLost = nil, c.isLost[:0]
		return err
	}
	for _, column := range c.link.dead {
		r.Columns[column] = nil
	}
	c.Sweep(r)
	if c.link.EndsStep && !c.link.IsRepeat {
		c.chain.Tally.Step(c.link.Step).Out += int64(r.Len)
	}
	switch {
	case r.Len == 0:
		return nil
	case c.next == nil:
		return c.chain.end.Process(r)
	}
	return c.next.processor.Process(r)
}

// EmitBatch is Emit for the phase at which a batch enters the chain.
func (c *Context) EmitBatch(r *Records) error {
	if err := c.Emit(r); err != nil || c.chain.AfterBatch == nil {
		return err
	}
	return c.chain.AfterBatch()
}

// Sweep takes the records that were rejected or dropped out of a batch. Emit does that too.
func (c *Context) Sweep(r *Records) {
	if len(c.isLost) == 0 {
		return
	}
	c.kept = c.kept[:0]
	for record, isLost := range c.isLost {
		if !isLost {
			c.kept = append(c.kept, record)
		}
	}
	c.isLost = c.isLost[:0]
	r.Keep(c.kept)
}

// Reject makes a record of the current batch a bad one, unless it is lost already.
func (c *Context) Reject(r *Records, record int, fault *record.Error) {
	if rule := c.link.For.DropsFor(fault); rule != "" {
		c.Drop(r, record, rule)
	} else if c.mark(r, record) {
		c.report(c.link.In, r, record, Loss{Fault: fault})
	}
}

// Drop leaves a record of the current batch out, under the name of a rule.
func (c *Context) Drop(r *Records, record int, rule string) { c.DropWith(r, record, rule, nil) }

// DropWith is Drop with the Detail of a Loss.
func (c *Context) DropWith(r *Records, record int, rule string, detail []byte) {
	if c.mark(r, record) {
		c.report(c.link.In, r, record, Loss{Rule: rule, Detail: detail})
	}
}

func (c *Context) mark(r *Records, record int) (isNews bool) {
	if len(c.isLost) == 0 {
		c.isLost = slices.Grow(c.isLost, r.Len)[:r.Len]
		clear(c.isLost)
	}
	isNews = !c.isLost[record]
	c.isLost[record] = true
	return isNews
}

// RejectUnmade counts a bad record that an exchange never emits. One of the given records, of the given schema, stands for it.
func (c *Context) RejectUnmade(s *Schema, r *Records, record int, fault *record.Error) {
	c.report(s, r, record, Loss{Fault: fault})
}

func (c *Context) report(s *Schema, r *Records, record int, loss Loss) {
	tell := c.chain.OnLoss
	loss.SourceName = c.SourceOf(r, record)
	if c.link.IsRepeat {
		tell = c.chain.OnRepeatedLoss
	} else {
		c.count(loss)
	}
	if tell == nil || loss.Fault == nil && !c.chain.ListsDropped {
		return
	}
	loss.Step = c.link.Step
	s.describe(&loss, r, record, c.Task.Env.Splits, c.chain.Input)
	tell(loss)
	if loss.Fault != nil {
		c.CheckGuards(s.Guards, r, record, loss)
		c.noteRejected(s.Lineages, r, record)
	}
}

func (c *Context) count(loss Loss) {
	if loss.SourceName != "" {
		c.chain.Tally.Source(loss.SourceName).Lose(loss.Rule)
	}
	account := c.chain.Tally.Step(c.link.Step)
	if loss.Fault != nil {
		account.Rejected++
		return
	}
	if account.Dropped == nil {
		account.Dropped = map[string]int64{}
	}
	account.Dropped[loss.Rule]++
}

// Fail makes the next Emit fail, unless err is nil.
func (c *Context) Fail(err error) { c.err = cmp.Or(c.err, err) }

// Err returns what Fail was given.
func (c *Context) Err() error { return c.err }

// Count adds to one of the step's own counts.
func (c *Context) Count(name string, n int) {
	if c.link.IsRepeat || n == 0 {
		return
	}
	account := c.chain.Tally.Step(c.link.Step)
	if account.Counts == nil {
		account.Counts = map[string]int64{}
	}
	account.Counts[name] += int64(n)
}

// Findings returns where the phase notes what it has seen in the values.
func (c *Context) Findings() *stats.Findings {
	if c.link.IsRepeat {
		return new(stats.Findings)
	}
	return &c.chain.Tally.Findings
}

// NamedFiles returns that of a converter with the given rules.
func (c *Context) NamedFiles(rules *record.Program) map[string]string {
	findings := c.Findings()
	if rules.NamesFiles() && findings.NamedFiles == nil {
		findings.NamedFiles = map[string]string{}
	}
	return findings.NamedFiles
}

// Round is as in the Chain.
func (c *Context) Round() int { return c.chain.Round }

// IsRepeat reports whether another pass takes the same records through the phase, and is the one that counts.
func (c *Context) IsRepeat() bool { return c.link.IsRepeat }

// Table is Task.Table within the phase's scope.
func (c *Context) Table(name string, layout spill.Layout) *Table {
	return c.Task.table(c.link.Scope+name, layout)
}
