package passes

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/engine/stash"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A Survey reads the records of a stash, as the cheap phases before it leave them, and stores none.
type Survey struct {
	Name string
	// Scope is that of its tables and notes, and of those of the stages in Then.
	Scope  string
	Links  []operator.Link
	Inputs operator.Set
	Then   []operator.Stage
	// IsSettled is as in a phase.
	IsSettled func(operator.Notes) bool

	// doomed names the table for the records that its links reject, if it is a trial.
	doomed string
}

// repeated returns links that count nothing, in a scope.
func repeated(links []operator.Link, scope string) []operator.Link {
	links = slices.Clone(links)
	for i := range links {
		links[i].IsRepeat, links[i].Scope = true, scope
	}
	return links
}

func (p *Pass) newSurvey(before []operator.Link, link operator.Link, scope string) *Survey {
	s := &Survey{Name: link.Name, Scope: scope, IsSettled: link.IsSettled, Then: slices.Clone(link.Then)}
	for i := range s.Then {
		s.Then[i].Scope = scope
	}
	links := repeated(append(slices.Clip(before), link), scope)
	s.Links, s.Inputs = operator.Fuse(links, operator.NewSet(operator.Split, operator.Doomed), p.program.Env)
	s.Inputs.Remove(operator.Doomed)
	return s
}

// addSurvey adds that of a link of the program, after the trial that it needs.
func (p *Pass) addSurvey(index int) {
	link, before := p.program.Links[index], withoutSurveys(p.program.Links[p.first:index])
	if tried := triedAfter(p.program.Links[index+1:]); link.Foresees && p.program.Env.SkipsBad && tried != nil {
		table := "doomed at " + strconv.Itoa(index)
		p.addTrial(before, tried, table)
		dooming := operator.Marking(operator.Doomed, table)
		before = append(before, operator.Link{Phase: &dooming})
	}
	p.Surveys = append(p.Surveys, p.newSurvey(before, link, ""))
}

// triedAfter returns those of the links after a survey that show which records will be rejected.
// They end where records are put together.
func triedAfter(links []operator.Link) []operator.Link {
	end := 0
	for i, link := range links {
		if link.Exchange != nil {
			break
		}
		if link.MayReject {
			end = i + 1
		}
	}
	if end == 0 {
		return nil
	}
	return links[:end]
}

// addTrial adds the surveys that take all the records through some later links, as if no verdict had been given.
func (p *Pass) addTrial(links, tried []operator.Link, table string) {
	scope := table + ": "
	links = slices.Clone(links)
	for _, link := range tried {
		switch {
		case link.IsForeseen:
			survey := p.newSurvey(links, link, scope)
			survey.Name = "Try" + survey.Name
			p.Surveys = append(p.Surveys, survey)
		case link.Verdicts != "" || link.Rounds != nil:
			links = append(links, operator.Link{Phase: zeros(link.Makes)})
		case !link.IsSurvey:
			links = append(links, link)
		}
	}
	trial := &Survey{Name: "FindBad", Scope: scope, doomed: table, Then: operator.Merging("Bad", table, operator.VerdictLayout)}
	trial.Links, trial.Inputs = operator.Fuse(repeated(links, scope), operator.NewSet(operator.Split), p.program.Env)
	p.Surveys = append(p.Surveys, trial)
}

// zeros stands in for a phase with verdicts.
func zeros(columns []operator.Column) *operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		made := batch.New(spill.Ints(len(columns), 0).Leaves)
		return operator.ProcessorFunc(func(r *operator.Records) error {
			for i := range made.Columns {
				clear(made.Columns[i].ResetInts(r.Len))
			}
			r.Put(columns, made)
			return c.Emit(r)
		}), nil
	}
	return &operator.Phase{Makes: columns, IsPure: true, Start: start}
}

// notingPieces ends a trial in which records are taken apart.
func notingPieces(doomed *operator.Table) operator.ProcessorFunc {
	previous := int64(-1)
	return func(r *operator.Records) error {
		for _, number := range r.Ints(operator.Number) {
			if number == previous {
				continue
			}
			previous = number
			if err := doomed.AddInts(number, operator.WillBeStored); err != nil {
				return err
			}
		}
		return nil
	}
}

// A StashTask is one of a pass or a survey that reads a stash.
type StashTask struct {
	stash.Task
	// Verdicts has its part of each table that the links name.
	Verdicts map[string]parts.Slice `json:",omitempty"`
	Round    int                    `json:",omitempty"`
}

// Divide returns the tasks of a pass that reads a stash, in all its rounds.
func (p *Pass) Divide(r *operator.Round, stretches []stash.Stretch) (tasks []StashTask) {
	once := DivideStash(r, stretches, p.Links)
	for round := range p.Rounds(r.Notes) {
		for _, task := range once {
			task.Round = round
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// DivideStash returns the tasks of taking a stash's records through some links.
func DivideStash(r *operator.Round, stretches []stash.Stretch, links []operator.Link) (tasks []StashTask) {
	var firsts []uint64
	for _, task := range stash.Divide(stretches, r.Env.Sizes) {
		tasks = append(tasks, StashTask{Task: task, Verdicts: map[string]parts.Slice{}})
		firsts = append(firsts, uint64(task.First))
	}
	for _, link := range links {
		if link.Verdicts == "" {
			continue
		}
		for i, slice := range parts.CutByKey(r.State.Tables[link.Verdicts], firsts) {
			tasks[i].Verdicts[link.Verdicts] = slice
		}
	}
	return tasks
}

// Run does one task of the survey.
func (s *Survey) Run(t *operator.Task, from *stash.Layout, task StashTask) error {
	chain := &operator.Chain{Task: t, Verdicts: task.Verdicts}
	var failure error
	end := operator.Discard
	if s.doomed != "" {
		table := chain.NewContext(&operator.Link{}).Table(s.doomed, operator.VerdictLayout)
		chain.OnRepeatedLoss = func(loss operator.Loss) {
			failure = cmp.Or(failure, table.AddInts(loss.Number, operator.WillBeRejected))
		}
		if slices.ContainsFunc(s.Links, func(l operator.Link) bool { return l.FansOut }) {
			end = notingPieces(table)
		}
	}
	defer chain.Abort()
	if err := chain.Start(s.Links, end); err != nil {
		return err
	}
	if err := from.Read(t, task.Task, s.Inputs, chain); err != nil {
		return err
	}
	return cmp.Or(failure, chain.Close())
}
