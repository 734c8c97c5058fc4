// Package partition divides the split train: by a hash, by rules, by a feature's value, or by class.
package partition

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Kind takes a *schema.Partition.
var Kind = operator.Kind{Name: "partition", Decode: decode, New: newPartition}

// kindSplit is that of a record which gets no split.
const kindSplit = "split"

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	p := new(schema.Partition)
	d.Fields(node, "a partition", at, "", schema.Keys{
		"by":       func(n *yaml.Node) { p.By = d.Texts(n) },
		"stratify": func(n *yaml.Node) { p.Stratify = d.Text(n) },
		"from":     func(n *yaml.Node) { p.From = d.Text(n) },
		"rules":    func(n *yaml.Node) { p.Rules = d.Rules(n, "rules", at) },
		"weights": func(n *yaml.Node) {
			p.Weights = map[string]float64{}
			d.Entries(n, "weights", func(name string, position schema.Position, value *yaml.Node) {
				weight, err := strconv.ParseFloat(value.Value, 64)
				if err != nil {
					weight = -1 // which is refused with the other problems
				}
				at["rule "+name], p.Weights[name] = position, weight
			})
		},
	})
	return p
}

type partition struct {
	site     *operator.Site
	settings *schema.Partition
	out      *operator.Schema
	// field is that of from, or of stratify.
	field operator.Field
	by    []operator.Column
	// hash is the column that has the hash of each record's key.
	hash operator.Column
}

func newPartition(site *operator.Site) operator.Operator {
	settings, ok := operator.SettingsAt[*schema.Partition](site)
	if !ok || settings == nil {
		return nil
	}
	p := &partition{site: site, settings: settings, out: site.In.Clone()}
	p.checkWays()
	p.checkOrder()
	p.addSplits()
	p.findFeatures()
	p.hash = p.out.NewInts()
	return p
}

func (p *partition) checkWays() {
	s, total := p.settings, 0.0
	for name, weight := range s.Weights {
		total += weight
		if !(weight >= 0) || math.IsInf(weight, 1) {
			p.problemAt(name, "the weight of %s must be a number, 0 or more", display.Quote(name))
			total = 1
		}
	}
	switch byHash, byRule := s.Weights != nil || s.By != nil || s.Stratify != "", len(s.Rules) > 0; {
	case byHash && (byRule || s.From != ""), byRule && s.From != "":
		p.site.Problem("", "a partition has one of weights, rules and from; by and stratify go with weights")
	case total == 0 && !byRule && s.From == "":
		p.site.Problem("", "a partition needs weights, such as {train: 9, test: 1}, or rules, or from")
	}
}

func (p *partition) problemAt(split, format string, args ...any) {
	p.site.Problems.Add(p.site.Step.At.Of("rule "+split), format, args...)
}

func (p *partition) checkOrder() {
	in := p.site.In
	if in.LearnedAt != nil {
		p.site.Problem("", "the feature %s has learned from train before this, and so would have seen the records of the other splits; put the partition first",
			display.Quote(in.Learned[0]))
	}
	if in.RepeatedBy != "" {
		p.site.Problem("", "%s repeats records before this, and its repeats are for train alone; put the partition first", in.RepeatedBy)
	}
	if len(in.Splits) > 0 && !slices.Contains(in.Splits, schema.DefaultSplit) {
		p.site.Problem("", "a partition divides input.paths or the split train, and there is neither")
	}
}

// addSplits checks the names of the splits that it makes, and puts them in the place of train.
func (p *partition) addSplits() {
	names, what := slices.Sorted(maps.Keys(p.settings.Weights)), "weight"
	p.out.Weighted = append(p.out.Weighted, names...)
	p.out.HasOpenSplits = p.out.HasOpenSplits || p.settings.From != ""
	for _, rule := range p.settings.Rules {
		names, what = append(names, rule.Name), "rule"
	}
	if p.settings.From == "" {
		p.out.Splits = slices.DeleteFunc(slices.Clone(p.out.Splits), func(name string) bool { return name == schema.DefaultSplit })
	}
	for _, name := range names {
		schema.CheckSplitName(p.site.Problems, p.site.Step.At.Of("rule "+name), name)
		hasFiles := func(s schema.Split) bool { return s.Name == name && len(s.Paths) > 0 }
		if name != schema.DefaultSplit && slices.ContainsFunc(p.site.Spec.Input.Splits, hasFiles) {
			p.problemAt(name, "the split %s has both its own files and a %s", display.Quote(name), what)
		}
		if !slices.Contains(p.out.Splits, name) {
			p.out.Splits = append(p.out.Splits, name)
		}
	}
}

func (p *partition) findFeatures() {
	site, visible := p.site, p.site.Visible()
	for _, name := range p.settings.By {
		if site.Number == 0 {
			p.by = append(p.by, site.In.InputFields[name])
		} else {
			p.by = append(p.by, operator.ColumnsOf(site.Fields(visible, "by", name))...)
		}
	}
	if name := p.settings.Stratify; name != "" {
		p.field, _ = site.Scalar(visible, "stratify", name)
	}
	if name := p.settings.From; name != "" {
		var ok bool
		if p.field, ok = site.Scalar(visible, "from", name); ok && p.field.DType != schema.String && p.field.Feature.Names == nil {
			site.Problem("from", "it needs a string, or a label with names")
		}
	}
}

func (p *partition) Output() *operator.Schema { return p.out }

func (p *partition) Plan(later *operator.Later) operator.Plan {
	switch {
	case p.settings.Stratify != "":
		return p.newStrata(later).plan(later)
	case p.settings.Weights != nil:
		return operator.Plan{Phases: []operator.Phase{p.newHashing(later).phase(), p.byWeights()}}
	case p.settings.From != "":
		return operator.Plan{Phases: []operator.Phase{p.byValue()}}
	}
	return operator.Plan{Phases: []operator.Phase{p.byRules()}}
}
