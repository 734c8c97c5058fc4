// Package mix samples and repeats the records of train, so that each value of a feature has its share.
//
// Each record has a ticket, a number that follows from the seed and its place. A survey sorts the tickets, with each
// record's class and size. A class is then used so many times whole, and once more up to the ticket that fills its share.
package mix

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Settings are the keys of the step.
type Settings struct {
	// By names the feature whose values are mixed, or is "_source".
	By string
	// Weights is by value. Without any, all values have equal shares.
	Weights map[string]float64
	// Size is what a record counts for, if not 1.
	Size schema.Expression
	// Total is the size of all that is given, if not the most that MaxRepeats allows. That is 1 unless set.
	Total      int64
	MaxRepeats int
}

// Kind takes a *Settings.
var Kind = operator.Kind{Name: "mix", Decode: decode, New: newMix}

// Rule stands for the rule of a record that is not chosen, where dropped records are listed.
const Rule = "mix"

const mostRepeats = 1_000_000

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	s := new(Settings)
	d.Fields(node, "mix", at, "", schema.Keys{
		"by":          func(n *yaml.Node) { s.By = d.Text(n) },
		"weights":     func(n *yaml.Node) { s.Weights = decodeWeights(d, n, at) },
		"size":        func(n *yaml.Node) { s.Size = d.Expression(n) },
		"max_repeats": func(n *yaml.Node) { s.MaxRepeats = d.Count(n) },
		"total": func(n *yaml.Node) {
			total, err := strconv.ParseFloat(d.Text(n), 64)
			if err != nil || total < 1 || total > 1<<53 || total != math.Trunc(total) {
				d.Problem(n, "total must be a whole number of 1 or more, such as 20000000 or 2e7")
			}
			s.Total = int64(total)
		},
	})
	if at["weights"].Line == 0 {
		d.Problem(node, "mix needs weights, such as {web: 70, books: 30}, or weights: equal")
	}
	return s
}

func decodeWeights(d *schema.Decoder, node *yaml.Node, at schema.Positions) map[string]float64 {
	if node.Kind == yaml.ScalarNode {
		d.Choice(node, "weights", "equal")
		return nil
	}
	weights := map[string]float64{}
	d.Entries(node, "weights", func(name string, position schema.Position, value *yaml.Node) {
		weight, err := strconv.ParseFloat(value.Value, 64)
		if err != nil {
			weight = -1 // which is refused with the other problems
		}
		at["weights."+name], weights[name] = position, weight
	})
	return weights
}

type mix struct {
	site     *operator.Site
	settings Settings
	out      *operator.Schema
	// by has no column if the step goes by the source.
	by operator.Field
	// class holds the hash of each record's value, and size what it counts for.
	class, size operator.Column
	// isBad is 1 for a record that a later step will reject.
	isBad operator.Column
}

func newMix(site *operator.Site) operator.Operator {
	settings, ok := operator.SettingsAt[*Settings](site)
	if !ok {
		return nil
	}
	if settings == nil || settings.By == "" {
		site.Problem("", "it needs by: the feature whose values are to have their shares")
		return nil
	}
	m := &mix{site: site, settings: *settings, out: site.In.Clone()}
	m.settings.MaxRepeats = max(settings.MaxRepeats, 1)
	m.findBy()
	m.checkWeights()
	if m.settings.MaxRepeats > mostRepeats || m.settings.Total < 0 {
		site.Problem("max_repeats", "it is at most %s, and total is positive", display.Number(mostRepeats))
	}
	if len(site.In.Splits) > 0 && !slices.Contains(site.In.Splits, schema.DefaultSplit) {
		site.Problem("", "it mixes the split train, and there is none")
	}
	if m.settings.MaxRepeats > 1 {
		m.out.RepeatedBy = site.Title()
	}
	m.class, m.size = m.out.NewInts(), m.out.NewInts()
	m.isBad = m.out.NewInts()
	return m
}

func (m *mix) findBy() {
	site, name := m.site, m.settings.By
	if name == schema.SourceField && site.In.HasSources && site.In.FieldsNamed(name) == nil {
		return
	}
	var ok bool
	if m.by, ok = site.Scalar(site.Visible(), "by", name); ok && (m.by.DType.IsFloat() || m.by.DType == schema.Bytes) {
		site.Problem("by", "it needs a string, a label, an integer or a bool")
	}
}

func (m *mix) checkWeights() {
	total := 0.0
	for _, name := range slices.Sorted(maps.Keys(m.settings.Weights)) {
		weight := m.settings.Weights[name]
		if total += weight; !(weight >= 0) || math.IsInf(weight, 1) {
			m.site.Problem("weights."+name, "it must be a number, 0 or more")
		}
	}
	if m.settings.Weights != nil && total == 0 {
		m.site.Problem("weights", "at least one must be above 0")
	}
}

func (m *mix) Output() *operator.Schema { return m.out }

func (m *mix) table(name string) string { return m.site.ID() + " " + name }

func (m *mix) Plan(*operator.Later) operator.Plan {
	phases := []operator.Phase{m.measuring(), m.survey(), operator.Marking(m.isBad, m.table("bad")), m.choosing()}
	return operator.Plan{Phases: append(phases, m.out.NamesOfLabels()...), Prepare: m.refuseAppend, Report: m.report}
}

func (m *mix) refuseAppend(p *operator.Preparation) error {
	if p.Earlier == nil {
		return nil
	}
	return &operator.Refusal{Message: display.Escape(p.Earlier.Dir) + ": cannot append: " + m.site.Title() +
		" chooses among all the records, so new ones would change which old ones belong; build anew with --append --overwrite"}
}

// ticket is different for each record, and has nothing to do with its place in the shuffle.
func (m *mix) ticket(number int64) uint64 {
	return parts.ShuffleKey(m.site.Spec.Output.Seed, -m.site.Number, number)
}
