// Package explode makes a record of each element of a sequence, or of each window of it.
package explode

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/window"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Settings are the keys of the step.
type Settings struct {
	// Of names the sequences, which must be equally long in each record.
	Of     []string
	Window schema.Window
	// Index and Count name new features: a piece's number from 0, and how many its record gave.
	Index, Count string
}

// Kind takes a *Settings.
var Kind = operator.Kind{Name: "explode", Decode: decode, New: newExplode}

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	s := new(Settings)
	d.Fields(node, "explode", at, "", schema.Keys{
		"of":     func(n *yaml.Node) { s.Of = d.Texts(n) },
		"window": func(n *yaml.Node) { s.Window = window.Decode(d, n, at) },
		"index":  func(n *yaml.Node) { s.Index = d.Text(n) },
		"count":  func(n *yaml.Node) { s.Count = d.Text(n) },
	})
	return s
}

type explode struct {
	site     *operator.Site
	settings *Settings
	out      *operator.Schema
	// measured has a field of each sequence, and cut the columns of all of them and of their masks.
	measured     []operator.Field
	cut          operator.Set
	index, count operator.Column
}

func newExplode(site *operator.Site) operator.Operator {
	settings, ok := operator.SettingsAt[*Settings](site)
	if !ok {
		return nil
	}
	if settings == nil || len(settings.Of) == 0 {
		site.Problem("", "it needs of: the sequence to take apart; %s", site.Available())
		return nil
	}
	window.Check(site, settings.Window)
	e := &explode{site: site, settings: settings, out: site.In.Clone()}
	for _, name := range settings.Of {
		e.addSequence(name)
	}
	nodes := e.reshaped(site.In.Nodes)
	nodes, e.index = site.WithScalar(e.out, nodes, "index", settings.Index, schema.Int64)
	nodes, e.count = site.WithScalar(e.out, nodes, "count", settings.Count, schema.Int64)
	e.out.SetNodes(nodes)
	e.out.Origin.IsPiece = true
	e.out.Origin.Overlaps = site.In.Origin.Overlaps || window.Overlaps(settings.Window)
	e.out.Lineages = site.In.SharedLineages()
	return e
}

func (e *explode) addSequence(name string) {
	fields := e.site.Fields(e.site.In, "of", name)
	if fields == nil {
		return
	}
	outermost := outermostSequence(e.site.In.Nodes, fields[0].Path)
	switch key := strings.Join(outermost, "/"); {
	case outermost == nil || len(outermost) > 1 && len(e.site.In.FieldsNamed(key)) < len(fields):
		e.site.Problem("of", "the feature %s is no sequence: it has no sequence_rank; %s", display.Quote(name), e.site.Available())
	case key != name && key != strings.ReplaceAll(name, ".", "/"):
		e.site.Problem("of", "only a whole sequence can be taken apart; name %s, not %s", display.Quote(key), display.Quote(name))
	default:
		e.measured = append(e.measured, fields[0])
		e.cut.Add(operator.ColumnsOf(slices.Concat(fields, e.site.In.MasksOf(name)))...)
	}
}

// outermostSequence returns the path of the first sequence on the way to a leaf, or nil.
func outermostSequence(nodes []operator.Node, path []string) []string {
	for depth, name := range path {
		n := nodes[operator.Named(nodes, name)]
		if n.SequenceRank > 0 {
			return path[:depth+1]
		}
		nodes = n.Members
	}
	return nil
}

// reshaped returns the nodes as the pieces have them.
func (e *explode) reshaped(nodes []operator.Node) []operator.Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		n := &nodes[i]
		if n.SequenceRank == 0 {
			n.Members = e.reshaped(n.Members)
			continue
		}
		if operator.Only(nodes[i:i+1], e.cut.Has) == nil {
			continue
		}
		n.Optional, n.Default = false, ""
		if e.settings.Window.Size > 0 {
			n.Shape = n.ShapeWithLength(window.Length(e.settings.Window))
			continue
		}
		n.SequenceRank--
		n.RLDS = false
		if len(n.Shape) > 1 {
			n.Shape = n.Shape[1:]
		} else {
			n.Shape = nil
		}
	}
	return nodes
}

func (e *explode) Output() *operator.Schema { return e.out }

func (e *explode) Plan(*operator.Later) operator.Plan {
	phase := operator.Phase{In: e.site.In, Reads: operator.ColumnsOf(e.measured), FansOut: true, Start: e.start}
	phase.Makes = operator.NewSet(e.index, e.count).List()
	phase.MayReject = len(e.measured) > 1
	return operator.Plan{Phases: append([]operator.Phase{phase}, e.out.NamesOfLabels()...)}
}
