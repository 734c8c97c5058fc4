package features

import (
	"context"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/tokens"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Shared is the first operator of a spec with sources. It describes the spec's own features, which every [Source] fills.
// It reads nothing itself.
type Shared struct {
	reading *Reading
	out     *operator.Schema
	Sources []*Source
}

// A Source reads the records of one into columns of its own, and then hands those over as the shared ones.
type Source struct {
	*Reading
	Name   string
	number int
	shared *Shared
	// problems become the spec's, under the source's name.
	problems schema.Problems
	own, as  []operator.Column
	// readyMasks has a phase for each loss mask that the source reads, and so has not judged in making it.
	readyMasks []operator.Phase
}

// NewShared takes the site of a spec's keep rules.
func NewShared(site *operator.Site) *Shared {
	s := &Shared{reading: NewReading(site)}
	last := s.reading.Output()
	for number, spec := range site.Spec.BySource() {
		if site.HasProblems() {
			break
		}
		source := &Source{Name: spec.SourceName(), number: number, shared: s}
		in := last.Clone()
		in.SetNodes(nil)
		source.Reading = NewReading(&operator.Site{Spec: spec, Step: spec.ShortStep("keep", spec.Keep), In: in, Problems: &source.problems})
		if source.problems == nil {
			source.pairColumns()
		}
		source.passOnProblems()
		s.Sources, last = append(s.Sources, source), source.Reading.Output()
	}
	shared := s.reading.Output()
	s.out = last.Clone()
	s.out.SetNodes(shared.Nodes)
	s.out.AsRead, s.out.InputFields = shared.AsRead, shared.InputFields
	s.out.Coded, s.out.HasSources = nil, true
	return s
}

// Output implements operator.Operator.
func (s *Shared) Output() *operator.Schema { return s.out }

// Plan loads the tokenizers for those who decode, and judges what the sources must agree in.
func (s *Shared) Plan(later *operator.Later) operator.Plan {
	step := s.reading.step
	return operator.Plan{FindFiles: step.findTokenizers, Load: step.loadTokenizers, Checks: step.checksOfLoss(later)}
}

func (s *Source) passOnProblems() {
	s.shared.reading.step.site.Problems.AddOfSource(s.Name, s.problems)
	s.problems = nil
}

func (s *Source) pairColumns() {
	own, shared := s.Reading.Output(), s.shared.reading.Output()
	s.pairFields(own, shared)
	s.pairFields(own.AsRead, shared.AsRead)
	for _, t := range s.shared.reading.step.tokenFeatures() {
		own := s.step.tokenFeatures()
		i := slices.IndexFunc(own, func(replacement *tokens.Feature) bool { return replacement.Key == t.Key })
		switch {
		case t.Untrained == operator.NoColumn:
		case i >= 0:
			s.pair(own[i].Untrained, t.Untrained)
		default:
			s.readyMasks = append(s.readyMasks, t.JudgingReadyMask())
		}
	}
	for name, column := range shared.InputFields {
		isField := slices.Contains(s.shared.reading.keyColumns, column)
		switch i := slices.Index(s.as, column); {
		case isField && slices.Contains(s.keyColumns, own.InputFields[name]):
			s.pair(own.InputFields[name], column)
		case i < 0 || s.own[i] != own.InputFields[name]:
			s.problems.Add(s.spec.Position("input.partition"),
				"input.partition goes by the field %s, which the sources read in different ways; go by a feature's name", display.Quote(name))
		}
	}
}

func (s *Source) pairFields(own, shared *operator.Schema) {
	byKey := map[string]operator.Field{}
	for _, f := range own.Fields {
		byKey[f.Key] = f
	}
	paired := operator.NewSet(s.as...)
	for _, f := range shared.Fields {
		if !paired.Has(f.Column) {
			s.pair(byKey[f.Key].Column, f.Column)
		}
		if pending := f.Node.Pending; pending != nil && pending.Remainders != operator.NoColumn {
			s.pair(byKey[f.Key].Node.Pending.Remainders, pending.Remainders)
		}
	}
}

func (s *Source) pair(own, as operator.Column) {
	s.own = append(s.own, own)
	s.as = append(s.as, as)
}

// Output implements operator.Operator.
func (s *Source) Output() *operator.Schema { return s.shared.out }

// InputFields returns the columns, after the source's work, of the fields that a partition of its own goes by.
func (s *Source) InputFields() map[string]operator.Column {
	fields := maps.Clone(s.Reading.Output().InputFields)
	for name, column := range fields {
		if i := slices.Index(s.own, column); i >= 0 {
			fields[name] = s.as[i]
		}
	}
	return fields
}

// Spec returns the one by which the source is read.
func (s *Source) Spec() *schema.Spec { return s.spec }

// Plan implements operator.Operator.
func (s *Source) Plan(later *operator.Later) operator.Plan {
	ownLater := operator.Later{Env: later.Env, Stored: later.Stored}
	for i, column := range s.as {
		if later.Read.Has(column) {
			ownLater.Read.Add(s.own[i])
		}
	}
	plan := s.Reading.Plan(&ownLater)
	s.passOnProblems()
	numbering := constant(operator.SourceNumber, func(*operator.Records) int64 { return int64(s.number) })
	plan.Phases = slices.Concat([]operator.Phase{numbering}, plan.Phases, []operator.Phase{s.handingOver()}, s.readyMasks)
	plan.Checks = nil // they are made of the shared columns
	findFiles := plan.FindFiles
	plan.FindFiles = func(ctx context.Context, hashes map[string]string) (any, error) {
		own := map[string]string{}
		files, err := findFiles(ctx, own)
		for name, hash := range own {
			hashes[SourceSetting(s.Name, name)] = hash
		}
		return files, sources.InSource(s.Name, err)
	}
	return plan
}

// SourceSetting returns the name under which a manifest has a setting of a source, or of the spec if that is "".
func SourceSetting(source, setting string) string {
	if source == "" {
		return setting
	}
	return SourcePrefix + source + ": " + setting
}

// SourcePrefix begins each of those names.
const SourcePrefix = "source "

func (s *Source) handingOver() operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		return operator.ProcessorFunc(func(r *operator.Records) error {
			for i, own := range s.own {
				r.Columns[s.as[i]] = r.Columns[own]
			}
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{Reads: s.own, Makes: s.as, IsPure: true, Start: start}
}

// constant returns a phase that gives all the records of a batch one value.
func constant(column operator.Column, valueOf func(*operator.Records) int64) operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		made := batch.NewColumn(batch.Scalar(schema.Int64))
		return operator.ProcessorFunc(func(r *operator.Records) error {
			value := valueOf(r)
			for i := range made.ResetInts(r.Len) {
				made.Ints[i] = value
			}
			r.Columns[column] = made
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{Makes: []operator.Column{column}, IsPure: true, Start: start}
}
