// Package keep drops the records that fail a rule.
package keep

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
)

// Kind takes a []schema.Rule.
var Kind = operator.Kind{Name: "keep", Decode: decode, New: newKeep, Filters: true}

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	return d.Rules(node, "keep", at)
}

type keep struct {
	site  *operator.Site
	rules []schema.Rule
}

func newKeep(site *operator.Site) operator.Operator {
	rules, ok := operator.SettingsAt[[]schema.Rule](site)
	if !ok {
		return nil
	}
	Check(site, rules)
	return &keep{site, rules}
}

// Check notes the problems that show before the rules are compiled.
func Check(site *operator.Site, rules []schema.Rule) {
	for _, rule := range rules {
		if strings.TrimSpace(rule.Name) == "" {
			site.Problems.Add(site.Step.At.Of("rule "+rule.Name), "a rule needs a name")
		}
	}
}

func (k *keep) Output() *operator.Schema { return k.site.In }

func (k *keep) Plan(*operator.Later) operator.Plan {
	plan := operator.Plan{Report: func(r *operator.Report) error {
		Report(r, k.rules)
		return nil
	}}
	expressions := k.site.Expressions()
	for _, rule := range k.rules {
		plan.Phases = append(plan.Phases, Phase(expressions.Condition(rule, "the rule "), rule.Name, k.site.In))
	}
	return plan
}

// Phase applies one rule.
func Phase(condition *operator.Expression, name string, in *operator.Schema) operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		evaluator := condition.NewEvaluator()
		return operator.ProcessorFunc(func(r *operator.Records) error {
			for record, holds := range evaluator.Holds(c, r, nil) {
				if !holds {
					c.Drop(r, record, name)
				}
			}
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{In: in, Reads: condition.Reads, MayReject: true, Start: start}
}

// Report adds what the rules dropped to the build's accounts. Each is listed, even if it dropped nothing.
func Report(r *operator.Report, rules []schema.Rule) {
	dropped := map[string]int64{}
	for _, rule := range rules {
		dropped[rule.Name] = r.Own.Dropped[rule.Name]
	}
	r.All.Dropped = accounts.Sum(r.All.Dropped, dropped)
}
