// Package deleted leaves out the records that a dataset's rules of deletion cover, so that no append or sync brings them back.
//
// The rules are known only once the output is claimed, and the stages are fixed before that. So every dataset that grows has the phase.
package deleted

import (
	"encoding/json"
	"sync"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/where"
	"github.com/recordmill/recordmill/internal/schema"
)

const rulesNote = "rules of deletion"

// Prepare notes the rules of the dataset that the build goes on from.
func Prepare(p *operator.Preparation) error {
	if len(p.Former.Deletions) == 0 {
		return nil
	}
	data, err := json.Marshal(p.Former.Deletions)
	if err != nil {
		return err
	}
	return p.Notes.Write(p.Ctx, rulesNote, data)
}

// Phase takes the final records. It names no column as read, since the stored ones are there in any case,
// and earlier steps must not work differently for its sake.
func Phase(spec *schema.Spec, stored *operator.Schema) operator.Phase {
	rules := &rules{spec: spec, stored: stored}
	start := func(c *operator.Context) (operator.Processor, error) {
		if c.Notes.Get(rulesNote) == "" || c.IsRepeat() {
			return operator.ProcessorFunc(c.Emit), nil
		}
		filter, err := rules.load(c)
		if err != nil {
			return nil, err
		}
		var fields []operator.Field
		for _, f := range filter.Features {
			fields = append(fields, stored.FieldsNamed(f.Name)...)
		}
		return &sieve{context: c, tester: filter.NewTester(), examples: operator.NewExamples(spec, fields)}, nil
	}
	return operator.Phase{Start: start}
}

// rules are compiled once in a process.
type rules struct {
	spec   *schema.Spec
	stored *operator.Schema

	mu     sync.Mutex
	filter *where.Filter
}

func (r *rules) load(c *operator.Context) (*where.Filter, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.filter != nil {
		return r.filter, nil
	}
	data, err := c.Notes.Read(c.Task.Ctx, rulesNote)
	if err != nil {
		return nil, err
	}
	var conditions []string
	if err := json.Unmarshal(data, &conditions); err != nil {
		return nil, err
	}
	features, err := r.stored.FeaturesWithNames(c.Task.Ctx, c.Notes)
	if err != nil {
		return nil, err
	}
	r.filter, err = where.Compile(r.spec.Storing(features), "a rule of deletion", conditions...)
	return r.filter, err
}

// A sieve serializes what the rules read, so that they see just what they saw in the shards: a float with fewer digits, say.
type sieve struct {
	context  *operator.Context
	tester   *where.Tester
	examples *operator.Examples
	kept     []int
}

func (s *sieve) Process(r *operator.Records) error {
	s.examples.Take(r)
	for record := range r.Len {
		if err := s.tester.Add(s.examples.At(record)); err != nil {
			return err
		}
	}
	isDeleted, faults := s.tester.Test()
	s.examples.Release()
	s.kept = s.kept[:0]
	for record := range r.Len {
		if !isDeleted[record] {
			s.kept = append(s.kept, record)
		}
	}
	findings := s.context.Findings()
	findings.Deleted += int64(r.Len - len(s.kept))
	findings.Unjudged += int64(len(faults))
	// They are not dropped as by a rule of keep, which would list their text in dropped.jsonl.
	r.Keep(s.kept)
	return s.context.Emit(r)
}
