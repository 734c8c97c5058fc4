// Package single takes one record at a time through a spec's steps, as a server does.
package single

import (
	"context"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Single is one goroutine's means to do that. Once its buffers have grown, a spec without steps allocates nothing.
type Single struct {
	Reader *features.Reader
	// Out describes the records that it gives.
	Out *operator.Schema

	task    *operator.Task
	rules   *features.Rules
	chain   operator.Chain
	source  operator.Source
	split   *batch.Column
	columns []operator.Column
	view    batch.Batch
	encoder *encode.Encoder
	// namesSplits says that the steps give each record its split.
	namesSplits bool

	verdict Verdict
	fault   *record.Error
}

// A Verdict says what became of a record that was not bad.
type Verdict struct {
	// Records holds it, unless the rule Dropped has dropped it. They are valid until the next is taken.
	Records *operator.Records
	Dropped string
	// Split is "" unless the spec's partition gives one for a single record.
	Split string
}

// Options are as in an operator.Env.
type Options struct {
	// Source, if set, is that of the spec's sources which the records are taken to come from.
	Source       string
	Learned      string
	AllowsPython bool
}

// Compile compiles a spec that is not part of a build. The caller closes the program.
func Compile(spec *schema.Spec, o Options) (*operators.Program, error) {
	return operators.Compile(&operator.Env{Spec: spec, Learned: o.Learned, AllowsPython: o.AllowsPython, MaxRecordSize: schema.DefaultMaxRecordSize})
}

// Check is Compile for a spec all of whose steps must work on one record.
func Check(spec *schema.Spec, o Options) (*operators.Program, error) {
	if o.Source == "" {
		spec = spec.WithoutSources()
	} else if spec.Input.SourceNumber(o.Source) < 0 {
		return nil, schema.Problems{{Message: "the spec has no source " + display.Quote(o.Source)}}
	}
	program, err := Compile(spec, o)
	if err != nil {
		return nil, err
	}
	for _, link := range program.Links {
		if link.Exchange != nil || link.FansOut {
			return nil, schema.Problems{{Message: program.Steps[link.Step].Title +
				" does not give one record for each, so it needs a build; leave it out to serialize single records"}}
		}
	}
	if program.Learns() && o.Learned == "" {
		return nil, schema.Problems{{Message: "learn, fill, scale and buckets need figures from a dataset; " +
			"give its folder as the option Learned, or in Python as learned"}}
	}
	return program, nil
}

// Reach returns how many of a program's steps can be applied to one record.
func Reach(program *operators.Program) int {
	for _, link := range program.Links {
		if link.Exchange != nil || link.FansOut || link.IsForeseen && program.Env.Learned == "" {
			return link.Step
		}
	}
	return len(program.Steps)
}

// Load reads the files that the steps need, and what was learned, and returns the task that holds those.
func Load(ctx context.Context, program *operators.Program, warn func(string)) (*operator.Task, error) {
	hashes := map[string]string{}
	files, err := program.FindFiles(ctx, hashes)
	if err != nil {
		return nil, err
	}
	if err := program.Load(ctx, files, warn); err != nil {
		return nil, err
	}
	task := &operator.Task{Ctx: ctx, Env: program.Env, Notes: operator.NewNotes(map[string]string{}), Columns: program.Columns}
	err = program.Prepare(&operator.Preparation{Ctx: ctx, Notes: task.Notes, Hashes: hashes})
	if refusal, ok := errors.AsType[*operator.Refusal](err); ok {
		err = schema.Problems{{Message: refusal.Message}}
	}
	return task, err
}

// Open loads a program that Check has given, and starts all its steps.
func Open(ctx context.Context, program *operators.Program, source string) (*Single, error) {
	task, err := Load(ctx, program, func(string) {})
	if err != nil {
		return nil, err
	}
	rules := program.RulesOf(source)
	if input := &program.Env.Spec.Input; source != "" {
		if rules, err = rules.Renamed(input.Sources[input.SourceNumber(source)].Fields()); err != nil {
			return nil, err
		}
	}
	s, err := New(task, program, source, rules, len(program.Steps))
	task.Ctx = context.WithoutCancel(ctx)
	if err == nil {
		s.SetFile(task.Ctx, "", nil)
	}
	return s, err
}

// New starts the first so many steps. It leaves out their verdicts, which change no record and need all of them.
func New(task *operator.Task, program *operators.Program, source string, rules *features.Rules, steps int) (_ *Single, err error) {
	out := program.Steps[steps-1].Out.Stored()
	s := &Single{Out: out, task: task, rules: rules, columns: operator.ColumnsOf(out.Fields), split: batch.NewColumn(out.Leaf(operator.Split))}
	s.encoder = encode.New(operator.LeavesOf(out.Fields), program.Env.Spec.Output.SequenceExample)
	if s.Reader, err = rules.NewReader(task, program.Columns); err != nil {
		return nil, err
	}
	var links []operator.Link
	isDealtLater := false
	for _, link := range operator.LinksFor(source, program.Links) {
		needsAll := link.IsSurvey || link.Verdicts != "" || link.Rounds != nil || link.Then != nil
		if link.Step < steps && !needsAll && !link.EndsStep {
			link.IsRepeat = true
			links = append(links, link)
			s.namesSplits = s.namesSplits || link.Divides
		} else {
			isDealtLater = isDealtLater || link.Divides
		}
	}
	s.namesSplits = s.namesSplits && !isDealtLater
	links, _ = operator.Fuse(links, operator.NewSet(append(slices.Clone(s.columns), operator.Split)...), program.Env)
	s.chain = operator.Chain{Task: task, ListsDropped: true, OnRepeatedLoss: func(loss operator.Loss) {
		s.fault, s.verdict.Dropped = loss.Fault, loss.Rule
	}}
	return s, s.chain.Start(links, operator.ProcessorFunc(func(r *operator.Records) error {
		s.verdict.Records = r
		return nil
	}))
}

// Notes returns those with what was learned.
func (s *Single) Notes() operator.Notes { return s.task.Notes }

// Spec returns the one that was compiled.
func (s *Single) Spec() *schema.Spec { return s.task.Env.Spec }

// SetFile says where the next records come from. Fields are those that a file's path gives.
func (s *Single) SetFile(ctx context.Context, dir string, fields map[string]string) {
	s.task.Ctx, s.source.Dir = ctx, dir
	s.Reader.SetFile(s.task, &s.source, fields)
}

// SetHasSchema says whether the next records come from a file with one.
func (s *Single) SetHasSchema(hasSchema bool) { s.source.HasSchema = hasSchema }

// Take runs a record of the split train. A bad one gives a *record.Error.
func (s *Single) Take(g *features.Given) (Verdict, error) { return s.TakeIn(operator.Train, g) }

// TakeIn is Take for the split with a SplitID.
func (s *Single) TakeIn(split int64, g *features.Given) (Verdict, error) {
	s.Reader.Converter.Reset()
	if err := g.AddTo(s.Reader.Converter); err != nil {
		if rule := s.Reader.DroppedBy(g); rule != "" && !errors.As(err, new(features.FileError)) {
			return Verdict{Dropped: rule}, nil
		}
		return Verdict{}, err
	}
	r := s.Reader.Records()
	s.split.ResetInts(1)[0] = split
	r.Columns[operator.Split] = s.split
	s.verdict, s.fault = Verdict{}, nil
	if err := s.chain.Process(r); err != nil {
		return Verdict{}, err
	}
	if s.fault != nil {
		return Verdict{}, s.fault
	}
	if s.verdict.Records != nil && s.namesSplits {
		s.verdict.Split = s.task.Env.Splits.Of(s.verdict.Records.Ints(operator.Split)[0])
	}
	return s.verdict, nil
}

// AppendExample appends that of a record that was kept.
func (s *Single) AppendExample(dst []byte, v Verdict) ([]byte, error) {
	s.encoder.Pack(v.Records.View(&s.view, s.columns))
	if s.encoder.Sizes[0] > encode.MaxSize {
		return dst, record.TooLarge()
	}
	return s.encoder.AppendExample(dst), nil
}
