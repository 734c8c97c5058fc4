package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/recordmill/recordmill/internal/engine/gate"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// metRules holds a hash of each dataset and rules that this process has found to agree, so that a watch judges once.
var metRules sync.Map

// A breachError stops a build before it has begun.
type breachError struct {
	error
	breaches []shards.Breach
}

func (e *breachError) Unwrap() error { return e.error }

func breachesOf(err error) []shards.Breach {
	if e, ok := errors.AsType[*breachError](err); ok {
		return e.breaches
	}
	return nil
}

// judgeByNewRules holds the dataset that is there to the rules of expect that it has not been judged by.
func (r *Request) judgeByNewRules(ctx context.Context, dir string, m *shards.Manifest) error {
	rules := gate.Without(r.Expect, m)
	key := settings.Hash(dir, m.Fingerprint, rules)
	if _, isMet := metRules.Load(key); isMet || gate.Rules(rules) == nil || m.Records() == 0 {
		return nil
	}
	counted := &schema.Expect{MinRecords: rules.MinRecords, MaxDropped: rules.MaxDropped}
	if r.Append {
		counted.MinRecords = 0 // it is about what each run adds
	}
	breaches, _ := gate.Judge(counted, gate.Facts{Records: m.Records(), Accounts: m.AllAccounts()})
	rules.MinRecords, rules.MaxDropped = 0, nil
	found, err := r.judgeRecords(ctx, dir, rules)
	if err != nil {
		return err
	}
	if breaches = append(breaches, found...); breaches != nil && !r.Accept {
		advice := fmt.Errorf("%w\nthat is so of the dataset that is in %s already; --accept lets it stand", gate.Error(breaches, true), display.Escape(r.Output.Dir))
		return &breachError{advice, breaches}
	}
	for _, breach := range breaches {
		r.warn("accepted: " + breach.Message)
	}
	if breaches == nil {
		metRules.Store(key, true)
	}
	return nil
}

// judgeRecords reads a whole dataset as the input of a check.
func (r *Request) judgeRecords(ctx context.Context, dir string, rules *schema.Expect) ([]shards.Breach, error) {
	stored, err := shards.ReadSpec(ctx, dir)
	if err != nil {
		return nil, err
	}
	spec := (*schema.Spec)(stored)
	if rules = gate.About(rules, spec); gate.Rules(rules) == nil {
		return nil, nil
	}
	spec.Expect, spec.Input = rules, schema.Input{Splits: []schema.Split{{Name: schema.DefaultSplit, Paths: []string{dir}}}}
	spec.Output.Dir = storage.Join(dir, "none")
	check := Request{Values: settings.Values{Spec: spec, MaxRecordSize: math.MaxInt32 - 1}, Threads: r.Threads, Accept: true}
	outcome, err := check.Check(ctx)
	return outcome.Breaches, err
}
