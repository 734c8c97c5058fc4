// Package passes cuts a program's phases into passes over the records, and runs one task of a pass.
//
// A pass takes records from the input, from a stash or from an exchange. It takes them through phases that follow
// one another, and gives them to the next stash, to an exchange or to the sink. A survey reads a stash and stores no records.
package passes

import (
	"cmp"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/engine/stash"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/sink"
)

// A Pass is one of them.
type Pass struct {
	// Name is that of its stage.
	Name string
	// From is the stash that it reads, if any. Else it reads the exchange that is its first link, or the input.
	From  *stash.Layout
	Links []operator.Link
	// Inputs has the columns that it needs of its records.
	Inputs operator.Set
	// Surveys run before it, over the same stash. Then runs after it.
	Surveys []*Survey
	Then    []operator.Stage

	// It ends in a stash, or in an exchange, or else in the sink.
	toStash    *stash.Layout
	toExchange *operator.Link
	// end stands for where it ends, in counts and messages.
	end     operator.Link
	program *operators.Program
	// first is the index of its first link in the program, and surveys those of its surveys.
	first   int
	surveys []int
	// bySource has the first pass as it is for each source, if the spec has those.
	bySource map[string]*Pass
}

// For returns the first pass as it is for the records of a source.
func (p *Pass) For(source string) *Pass { return cmp.Or(p.bySource[source], p) }

// Exchange returns the one that the pass reads, or nil.
func (p *Pass) Exchange() operator.Exchange {
	if len(p.Links) == 0 {
		return nil
	}
	return p.Links[0].Exchange
}

// IsLast reports whether the pass ends in the sink.
func (p *Pass) IsLast() bool { return p.toStash == nil && p.toExchange == nil }

// MayLose reports whether a record that gets into the pass can be rejected or listed as dropped there.
func (p *Pass) MayLose() bool {
	return p.program.Env.KeepsDropped || slices.ContainsFunc(p.Links, func(l operator.Link) bool { return l.MayReject })
}

// Cut returns the passes of a program, in order. The first reads the input.
func Cut(program *operators.Program, output sink.Sink) []*Pass {
	all := findPasses(program)
	needed := neededAtEnd(program, output)
	for i, pass := range slices.Backward(all) {
		end := len(program.Links)
		if i+1 < len(all) {
			end = all[i+1].first
		}
		pass.fuse(program.Links[pass.first:end], needed)
		if i == 0 {
			pass.fuseSources(program.Links[:end], needed)
		}
		if needed = pass.Inputs; i > 0 {
			needed = pass.connect(all[i-1])
		}
	}
	for _, pass := range all {
		pass.name()
	}
	return all
}

// findPasses begins one at each exchange, and at each survey that cannot share the stash of the one before.
func findPasses(program *operators.Program) []*Pass {
	all := []*Pass{{program: program}}
	canReplay := false
	for i, link := range program.Links {
		if link.Exchange != nil || link.IsSurvey && !canReplay {
			all = append(all, &Pass{program: program, first: i})
		}
		if link.IsSurvey {
			last := all[len(all)-1]
			last.surveys = append(last.surveys, i)
		}
		canReplay = link.IsSurvey || canReplay && (link.IsCheap || link.IsPure)
	}
	return all
}

func neededAtEnd(program *operators.Program, output sink.Sink) operator.Set {
	needed := operator.NewSet(operator.ColumnsOf(program.Stored.Fields)...)
	needed.Add(output.Needs()...)
	if !program.Env.Spec.Output.NoStatistics {
		needed.Add(operator.Position, operator.Depth)
	}
	return needed
}

func withoutSurveys(links []operator.Link) []operator.Link {
	return slices.DeleteFunc(slices.Clone(links), func(l operator.Link) bool { return l.IsSurvey })
}

func (p *Pass) fuse(links []operator.Link, needed operator.Set) {
	needed = needed.Clone()
	needed.Add(operator.Split)
	p.end = operator.Link{Phase: &operator.Phase{In: p.program.Stored}, Step: len(p.program.Steps)}
	links = withoutSurveys(links)
	if links[0].Exchange != nil {
		links = slices.Insert(links, 1, operator.Link{Phase: numbering(), Step: links[0].Step})
	}
	p.Links, p.Inputs = operator.Fuse(links, needed, p.program.Env)
	for _, link := range p.Links {
		p.Then = append(p.Then, link.Then...)
	}
}

func (p *Pass) fuseSources(links []operator.Link, needed operator.Set) {
	p.bySource = map[string]*Pass{}
	for _, source := range p.program.Env.Spec.Input.Sources {
		own := *p
		own.Then = nil
		own.fuse(operator.LinksFor(source.Name, links), needed)
		p.bySource[source.Name] = &own
	}
}

// Rounds returns how often the pass reads its stash.
func (p *Pass) Rounds(notes operator.Notes) int {
	if i := p.chooser(); i >= 0 {
		return p.Links[i].Rounds(notes)
	}
	return 1
}

func (p *Pass) chooser() int {
	return slices.IndexFunc(p.Links, func(l operator.Link) bool { return l.Rounds != nil })
}

// linksIn returns those of a round. After the first, the links before the one that has asked for it count nothing.
func (p *Pass) linksIn(round int) []operator.Link {
	if round == 0 {
		return p.Links
	}
	return slices.Concat(repeated(p.Links[:p.chooser()], ""), p.Links[p.chooser():])
}

// connect makes the pass before it end where it begins, and returns the columns which that must give.
func (p *Pass) connect(before *Pass) operator.Set {
	if p.Exchange() != nil {
		before.toExchange = &p.Links[0]
		return p.Inputs
	}
	surveyed, others := operator.Set{}, p.Inputs.Clone()
	for _, index := range p.surveys {
		p.addSurvey(index)
		surveyed.Add(p.Surveys[len(p.Surveys)-1].Inputs.List()...)
	}
	for _, survey := range p.Surveys {
		others.Add(survey.Inputs.List()...)
	}
	p.From = stash.NewLayout(p.program.Steps[p.program.Links[p.first].Step].Out, surveyed, others)
	before.toStash = p.From
	return p.From.Columns()
}

func (p *Pass) name() {
	switch {
	case p.From != nil:
		p.Name = "Apply"
	case p.Exchange() != nil:
		p.Name = p.Links[0].Name
	default:
		p.Name = "Serialize"
	}
	if next := p.toExchange; next != nil {
		p.Then = append(p.Then, next.Exchange.Stages(next.Live)...)
	}
}

// numbering gives the records of an exchange their Number, so that those which are lost are listed in order.
func numbering() *operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		column, next := batch.NewColumn(batch.Scalar(schema.Int64)), int64(0)
		return operator.ProcessorFunc(func(r *operator.Records) error {
			for i := range column.ResetInts(r.Len) {
				column.Ints[i] = next
				next++
			}
			r.Columns[operator.Number] = column
			return c.EmitBatch(r)
		}), nil
	}
	return &operator.Phase{Start: start}
}
