// Package drop removes features.
package drop

import (
	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
)

// Kind takes a []string of names.
var Kind = operator.Kind{Name: "drop", Decode: decode, New: newDrop}

func decode(d *schema.Decoder, node *yaml.Node, _ schema.Positions) any { return d.Texts(node) }

type drop struct{ out *operator.Schema }

func newDrop(site *operator.Site) operator.Operator {
	names, ok := operator.SettingsAt[[]string](site)
	if !ok {
		return nil
	}
	var dropped operator.Set
	for _, name := range names {
		dropped.Add(operator.ColumnsOf(site.Fields(site.In, "", name))...)
		dropped.Add(operator.ColumnsOf(site.In.MasksOf(name))...)
	}
	out := site.In.Clone()
	out.SetNodes(operator.Only(out.Nodes, func(c operator.Column) bool { return !dropped.Has(c) }))
	return drop{out}
}

func (d drop) Output() *operator.Schema { return d.out }

// Plan has no work: a column that nothing needs is left behind by itself.
func (d drop) Plan(*operator.Later) operator.Plan { return operator.Plan{} }
