package features

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/keep"
	"github.com/recordmill/recordmill/internal/operators/lookup"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/samples"
	"github.com/recordmill/recordmill/internal/python"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Reading is the first operator of every spec. It makes the spec's own features from the input and its lookups.
// It also applies the keep rules outside the list of steps, each as soon as the features that it names are there.
type Reading struct {
	step *step
	spec *schema.Spec
	// keys are the input fields that are no features and are read to be compared. Those of lookups come first.
	keys       []record.Key
	keyColumns []operator.Column
	lookupKeys int
	lookupsBy  [][]operator.Column
	// tableRows has, for each lookup, the column of the row that a record has found.
	tableRows []operator.Column

	// Rules is set once the operator has been planned.
	Rules *Rules
}

// NewReading takes the site of a spec's keep rules.
func NewReading(site *operator.Site) *Reading {
	spec := site.Spec
	keep.Check(site, spec.Keep)
	r := &Reading{step: layOut(site, spec.Features, true), spec: spec}
	if problem := python.CheckReference(spec.Input.Python); spec.Input.Python != "" && problem != "" {
		site.Problems.Add(spec.Position("input.python"), "input.python: %s", problem)
	} else if spec.Input.Python != "" && (spec.Input.Format != "" || spec.Input.ReadsTopics()) {
		site.Problems.Add(spec.Position("input.python"), "input.python reads files, and takes the place of format")
	}
	for _, l := range spec.Input.Lookups {
		var by []operator.Column
		for _, name := range l.Names() {
			by = append(by, r.columnFor(name, true))
		}
		r.lookupsBy = append(r.lookupsBy, by)
	}
	r.lookupKeys = len(r.keys)
	out := r.step.out
	r.codeLookups()
	out.InputFields = map[string]operator.Column{}
	if partition := spec.Input.Partition; partition != nil {
		for _, name := range partition.By {
			out.InputFields[name] = r.columnFor(name, false)
		}
	}
	out.AsRead = r.step.asMade
	return r
}

// codeLookups lets later steps move the number of a table's row in place of its texts.
func (r *Reading) codeLookups() {
	s := r.step
	s.out.Coded = map[operator.Column]*operator.Coding{}
	rowsOf := map[*schema.Lookup]operator.Column{}
	for i := range r.spec.Input.Lookups {
		s.asMade.NewInts()
		r.tableRows = append(r.tableRows, s.out.NewInts())
		rowsOf[&r.spec.Input.Lookups[i]] = r.tableRows[i]
	}
	s.walkOwn(func(at place) bool {
		l := r.spec.Input.LookupOf(at.feature)
		for i := at.first; i < at.last && l != nil && !l.Many; i++ {
			if leaf := s.leaves[i]; leaf.DType.IsBytes() && len(leaf.Shape) == 0 {
				s.out.Coded[s.columns[i]] = &operator.Coding{Codes: rowsOf[l]}
			}
		}
		return false
	})
}

// columnFor returns that of the feature with the given key or input name, or else of a key that reads that field.
func (r *Reading) columnFor(name string, isOptional bool) operator.Column {
	s := r.step
	found := s.leafNamed(name)
	s.walkOwn(func(at place) bool {
		if found < 0 && !at.feature.IsGroup() && at.feature.Value.Text == "" && strings.Join(at.inputPath, "/") == name {
			found = at.first
		}
		return found < 0
	})
	if found >= 0 {
		return s.columns[found]
	}
	leaf := batch.Scalar(schema.String)
	leaf.Optional = isOptional
	s.asMade.NewColumn(leaf)
	r.keys = append(r.keys, record.Key{Field: name, IsOptional: isOptional})
	r.keyColumns = append(r.keyColumns, s.out.NewColumn(leaf))
	return r.keyColumns[len(r.keyColumns)-1]
}

// Output implements operator.Operator.
func (r *Reading) Output() *operator.Schema { return r.step.out }

// readingFiles are what a worker needs to load the operator.
type readingFiles struct {
	Tables     lookup.Files `json:",omitempty"`
	Tokenizers any
	Code       python.Code `json:",omitzero"`
}

// Plan implements operator.Operator.
func (r *Reading) Plan(later *operator.Later) operator.Plan {
	s := r.step
	lookups, byName := r.newLookups()
	d := s.newDerivations(byName)
	r.Rules = &Rules{python: &python.Pool{Timeout: r.spec.Input.Timeout}}
	phases := []operator.Phase{markingSchemas, markingInputs}
	for _, rule := range r.spec.Keep {
		condition := d.expressions.Condition(rule, "the rule ")
		test := keep.Phase(condition, rule.Name, s.asMade)
		needed := d.closure(test.Reads)
		for _, phase := range d.phases(d.making(needed)) {
			phase.For = condition
			phases = append(phases, phase)
		}
		own := r.newTrial(d, needed, phases, test)
		own.condition = condition
		r.Rules.trials = append(r.Rules.trials, own)
		phases = append(phases, test)
	}
	r.Rules.reading = r.newReader(d, r.spec.Input, len(r.keys), func(operator.Column) bool { return true })
	if later.Env.Appendable {
		phases = slices.Insert(phases, 0, samples.Hashing(r.spec.SourceName(), s.asMade, r.Rules.reading.columns, r.keyColumns))
	}
	plan := s.plan(later, d, append(phases, d.phases(d.all)...))
	plan.FindFiles, plan.Close = r.findFiles, r.Rules.python.Close
	plan.Load = func(ctx context.Context, found any, warn func(string)) error {
		files, err := operator.FilesAs[readingFiles](found)
		if err != nil {
			return err
		}
		r.Rules.python.Code = files.Code
		if err := s.loadTokenizers(ctx, files.Tokenizers, warn); err != nil {
			return err
		}
		return lookup.Load(ctx, r.spec, lookups, files.Tables, warn)
	}
	plan.Report = func(report *operator.Report) error {
		keep.Report(report, r.spec.Keep)
		for _, l := range lookups {
			l.Report(report)
		}
		return s.checkRates(report)
	}
	return plan
}

// markingSchemas makes the column HasSchema, which stays with a record when its Source does not.
var markingSchemas = constant(operator.HasSchema, func(r *operator.Records) int64 {
	if r.Source.HasSchema {
		return 1
	}
	return 0
})

var markingInputs = constant(operator.Input, func(r *operator.Records) int64 { return int64(r.Source.Input) })

func (r *Reading) newLookups() (lookups []*lookup.Lookup, byName map[string]*lookup.Lookup) {
	s := r.step
	byName = map[string]*lookup.Lookup{}
	for i, by := range r.lookupsBy {
		features := make([]*schema.Feature, len(by))
		for part, column := range by {
			if !slices.Contains(r.keyColumns, column) {
				features[part] = s.asMade.Leaf(column).Feature
				s.site.CheckKeyLabel(s.asMade.Leaf(column), "the lookup "+display.Quote(r.spec.Input.Lookups[i].Name))
			}
		}
		l, err := lookup.New(&r.spec.Input.Lookups[i], by, features)
		if s.note(err); l != nil {
			l.Rows, l.Coded = r.tableRows[i], s.out.Coded
		}
		lookups, byName[r.spec.Input.Lookups[i].Name] = append(lookups, l), l
	}
	return lookups, byName
}

func (r *Reading) findFiles(ctx context.Context, hashes map[string]string) (any, error) {
	tables, err := lookup.FindFiles(ctx, r.spec, hashes)
	if err != nil {
		return nil, err
	}
	files := readingFiles{Tables: tables}
	if r.spec.Input.Python != "" {
		if files.Code, err = python.Find(ctx, r.spec.Dir, r.spec.Input.Python); err != nil {
			return nil, fmt.Errorf("input.python: %w", err)
		}
		hashes[python.Setting+"the input"] = files.Code.Hash()
	}
	files.Tokenizers, err = r.step.findTokenizers(ctx, hashes)
	return files, err
}

// newReader compiles the features that are read and wanted, and so many of the keys.
func (r *Reading) newReader(d *derivations, input schema.Input, keys int, isWanted func(operator.Column) bool) (own reader) {
	var read []schema.Feature
	var err error
	read, own.columns = d.thoseRead(isWanted)
	own.program, err = record.CompilePart(&schema.Spec{Input: input, Output: r.spec.Output, Features: read}, r.keys[:keys])
	r.step.note(err)
	own.keyColumns = r.keyColumns[:keys]
	return own
}

// newTrial returns the means to try a rule on a record that is bad in other ways. The phases are all those before the rule.
func (r *Reading) newTrial(d *derivations, needed operator.Set, phases []operator.Phase, test operator.Phase) trial {
	t := trial{reader: r.newReader(d, schema.Input{}, r.lookupKeys, needed.Has)}
	for _, phase := range phases {
		if slices.ContainsFunc(phase.Makes, needed.Has) {
			t.links = append(t.links, operator.Link{Phase: &phase, IsRepeat: true})
		}
	}
	t.links, _ = operator.Fuse(append(t.links, operator.Link{Phase: &test, IsRepeat: true}), operator.Set{}, nil)
	return t
}
