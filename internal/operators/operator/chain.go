package operator

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A Link is a phase at its place in a pass.
type Link struct {
	*Phase
	// Step is the number of the account that it counts in, and EndsStep says that it is that step's last phase.
	Step     int
	EndsStep bool
	// Source, if set, names the only one whose records it is for.
	Source string
	// IsRepeat says that another pass counts and lists what this one loses.
	IsRepeat bool
	// Scope keeps the tables and notes of a survey that is only tried out apart from the real ones.
	Scope string

	// Live has the columns that are needed after the phase, and dead those that it is the last to need.
	Live Set
	dead []Column
}

// LinksFor returns those of some links that the records of a source go through.
func LinksFor(source string, links []Link) []Link {
	return slices.DeleteFunc(slices.Clone(links), func(l Link) bool { return l.Source != "" && l.Source != source })
}

// Fuse readies some links for running in turn, given the columns that are needed after the last. It leaves out
// the phases that nothing needs, and returns the columns that are needed before the first.
func Fuse(links []Link, needed Set, env *Env) (fused []Link, inputs Set) {
	needed = needed.Clone()
	for _, link := range slices.Backward(links) {
		if link.IsPure && len(needed.Among(link.Makes)) == 0 && !link.EndsStep {
			continue
		}
		link.Live, link.dead = needed.Clone(), nil
		reads := link.needs(env)
		for _, c := range slices.Concat(reads, link.Makes) {
			if !needed.Has(c) && c != Number {
				link.dead = append(link.dead, c)
			}
		}
		needed.Add(reads...)
		needed.Remove(link.Makes...)
		fused = append(fused, link)
	}
	slices.Reverse(fused)
	return fused, needed
}

// needs returns the columns that the link reads, with those that it needs to report a record that it loses.
func (l Link) needs(env *Env) []Column {
	reads := slices.Clone(l.Reads)
	if l.IsPure || l.IsRepeat || l.IsSurvey || l.In == nil {
		return reads
	}
	if l.MayReject || env.KeepsDropped {
		reads = append(reads, l.In.Origin.Columns(env.KeepsDropped)...)
	}
	if l.MayReject {
		reads = slices.Concat(reads, l.In.ProtectedColumns(env), l.In.LineageColumns(env))
	}
	return reads
}

// A Tally is what one thread, or one task, has counted.
type Tally struct {
	// Steps is by the number of a step. Their In is left for whoever has them all.
	Steps    []accounts.Step
	Sources  map[string]*accounts.Source `json:",omitempty"`
	Findings stats.Findings
}

// Step returns the account with a number.
func (t *Tally) Step(number int) *accounts.Step {
	if number >= len(t.Steps) {
		t.Steps = append(t.Steps, make([]accounts.Step, number+1-len(t.Steps))...)
	}
	return &t.Steps[number]
}

// Add adds another, and may keep parts of it.
func (t *Tally) Add(other Tally) {
	for number, step := range other.Steps {
		t.Step(number).Add(step)
	}
	t.Sources = accounts.SumSources(t.Sources, other.Sources)
	t.Findings.Merge(other.Findings)
}

// A Chain takes batches through some phases, on one thread. It is the one driver of builds, checks, previews and serializers.
type Chain struct {
	Task  *Task
	Tally Tally
	// Verdicts has, of each table that the phases name, the part for the chain's records.
	Verdicts map[string]parts.Slice
	// Round counts how often the records have been given before, for a phase with Rounds.
	Round int
	// OnLoss is told of each record that is rejected, and OnRepeatedLoss of those that a repeat rejects.
	// With ListsDropped they are told of dropped ones too.
	OnLoss, OnRepeatedLoss func(Loss)
	ListsDropped           bool
	// Input, if set, gives a record's text by its Number, or nil.
	Input func(number int64) []byte
	// AfterBatch, if set, follows each [Context.EmitBatch].
	AfterBatch func() error

	contexts []*Context
	end      Processor
}

// Start starts the links' processors. What the last gives goes to end.
func (ch *Chain) Start(links []Link, end Processor) error {
	ch.end = end
	for i := range links {
		c := ch.NewContext(&links[i])
		if i > 0 {
			ch.contexts[i-1].next = c
		}
		ch.contexts = append(ch.contexts, c)
	}
	for _, c := range ch.contexts {
		if c.link.Exchange != nil {
			continue // it is where the records come from
		}
		var err error
		if c.processor, err = c.link.Start(c); err != nil {
			return err
		}
	}
	return nil
}

// NewContext returns one for a link that counts in the chain's tally.
func (ch *Chain) NewContext(link *Link) *Context {
	return &Context{Task: ch.Task, Notes: ch.Task.Notes.In(link.Scope), chain: ch, link: link}
}

// First returns the context of the first link.
func (ch *Chain) First() *Context { return ch.contexts[0] }

// Process takes a batch through all the links.
func (ch *Chain) Process(r *Records) error {
	switch {
	case r.Len == 0:
		return nil
	case len(ch.contexts) == 0:
		return ch.end.Process(r)
	}
	return ch.contexts[0].processor.Process(r)
}

// Abort frees what the processors hold, after a failure or after Close.
func (ch *Chain) Abort() {
	for _, c := range ch.contexts {
		if judge, ok := c.processor.(*Judge); ok {
			_ = judge.Close() // its error has been reported, or another has
		}
	}
}

// Close ends the processors in order.
func (ch *Chain) Close() error {
	for _, c := range ch.contexts {
		if closer, ok := c.processor.(Closer); ok {
			if err := closer.Close(); err != nil {
				return err
			}
		}
	}
	return nil
}
