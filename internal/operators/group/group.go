// Package group makes a record from the rows that share a key, or from each window of them.
//
// The rows are sorted by the hash of their key, their split and their order. So a group's rows come together, in batches.
package group

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/window"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Kind takes a *schema.Group.
var Kind = operator.Kind{Name: "group", Decode: decode, New: newGroup, Gathers: true, WhyNone: "each group is bad, or shorter than a window"}

// withinAppend lets a key that an earlier append had begin another group.
const withinAppend = "append"

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	g := new(schema.Group)
	d.Fields(node, "group", at, "", d.WithLength(&g.Length, schema.Keys{
		"by":       func(n *yaml.Node) { g.By = d.Texts(n) },
		"order_by": func(n *yaml.Node) { g.OrderBy = d.Text(n) },
		"into":     func(n *yaml.Node) { g.Into = d.Text(n) },
		"rlds":     func(n *yaml.Node) { g.RLDS = d.Flag(n) },
		"window":   func(n *yaml.Node) { g.Window = window.Decode(d, n, at) },
		"max_gap":  func(n *yaml.Node) { g.MaxGap = d.Text(n) },
		"once":     func(n *yaml.Node) { g.Once = d.Texts(n) },
		"first":    func(n *yaml.Node) { g.First = d.Text(n) },
		"last":     func(n *yaml.Node) { g.Last = d.Text(n) },
		"within":   func(n *yaml.Node) { g.Within = d.Choice(n, "within", withinAppend) },
	}))
	return g
}

type group struct {
	site     *operator.Site
	settings *schema.Group
	out      *operator.Schema
	// by and order are as the step's keys see them. Order has no column if there is none.
	by    []operator.Field
	order operator.Field
	gap   *gap
	once  []operator.Field
	// members are the fields that go into the sequence, as the rows have them.
	members           []operator.Field
	first, last, mask operator.Column
	store             keystore.Store
	// coded are the members that are sorted as their codes.
	coded []operator.Column
	// protected are the columns of the rows' guards, and watched those and the columns of their lineages.
	protected, watched []operator.Column
	// lineage is the groups' own, and heirs are those to which they pass their fates.
	lineage operator.Lineage
	heirs   []operator.Lineage
}

func newGroup(site *operator.Site) operator.Operator {
	settings, ok := operator.SettingsAt[*schema.Group](site)
	if !ok || settings == nil {
		return nil
	}
	g := &group{site: site, settings: settings, out: site.In.Clone(), store: keystore.Store{ID: site.ID()}}
	shared := g.findShared()
	g.findOrder()
	window.Check(site, settings.Window)
	if settings.Window.Size > 0 && settings.Length != (schema.Length{}) {
		site.Problem("window", "windows have their size, so they take no max_length or pad")
	}
	if site.HasProblems() {
		return nil
	}
	g.findMembers(shared)
	g.out.SetNodes(g.withSequence(operator.Only(site.In.Nodes, shared.Has)))
	g.out.Origin = operator.Origin{Noun: "group", Key: g.by, Overlaps: window.Overlaps(settings.Window)}
	// A key of its own does not keep together what overlapped before.
	g.out.Origin.IsMixed = site.In.Origin.Overlaps || site.In.Origin.IsMixed
	g.out.Coded = nil
	g.addLineage()
	return g
}

// findShared returns the columns that stay outside the sequence.
func (g *group) findShared() (shared operator.Set) {
	site := g.site
	if len(g.settings.By) == 0 {
		site.Problem("", "it needs by: the features that a group's rows share")
	}
	for _, name := range g.settings.By {
		if f, ok := site.Scalar(site.Visible(), "by", name); ok {
			g.by = append(g.by, f)
			shared.Add(operator.ColumnsOf(site.In.FieldsNamed(name))...)
		}
	}
	for _, name := range g.settings.Once {
		g.once = slices.Concat(g.once, site.Fields(site.In, "once", name), site.In.MasksOf(name))
	}
	shared.Add(operator.ColumnsOf(g.once)...)
	return shared
}

func (g *group) findOrder() {
	site, name := g.site, g.settings.OrderBy
	if name == "" {
		if g.settings.MaxGap != "" {
			site.Problem("max_gap", "it is a step in order_by, so it needs that")
		}
		return
	}
	var ok bool
	if g.order, ok = site.Scalar(site.Visible(), "order_by", name); !ok {
		return
	}
	if f := g.order.Feature; g.order.Optional && f.Default == "" || f.Fill != "" {
		site.Problem("order_by", "every row needs a value of %s, so it cannot be optional", display.Quote(name))
	}
	if g.settings.MaxGap != "" {
		var err error
		if g.gap, err = parseGap(g.settings.MaxGap, g.order.Leaf); err != nil {
			site.Problem("max_gap", "%v", err)
		}
	}
}

// findMembers leaves out the unstored features that cannot stand in the sequence.
func (g *group) findMembers(shared operator.Set) {
	var inside []schema.Leaf
	for _, f := range g.site.In.Fields {
		leaf := f.Leaf
		leaf.Shape = append([]int{schema.Unknown}, leaf.Shape...)
		_, unpadded := g.settings.Length.Problem([]schema.Leaf{leaf})
		switch {
		case shared.Has(f.Column):
		case f.Node.Unstored && (f.Optional || f.HasUnknownInside() || unpadded != "" || g.site.Spec.Steps == nil):
		case f.Optional && f.Node.MaskOf != "":
		case f.Optional:
			g.site.FeatureProblem(f, "optional", "group puts it inside a sequence, where a gap cannot be stored; give it a default, or name it in once")
		case f.HasUnknownInside():
			g.site.FeatureProblem(f, "shape", "its length may differ between a group's rows, so make that dimension a sequence with sequence_rank")
		default:
			g.members, inside = append(g.members, f), append(inside, leaf)
		}
	}
	if g.members == nil && !g.site.HasProblems() {
		g.site.Problem("", "it needs a stored feature beside those of by and once")
	}
	if key, problem := g.settings.Length.Problem(inside); problem != "" {
		g.site.Problem(key, "%s", problem)
	}
}

// withSequence adds the one that the rows become, and its mask.
func (g *group) withSequence(nodes []operator.Node) []operator.Node {
	s := g.settings
	rows := schema.Feature{Name: cmp.Or(s.Into, "rows"), SequenceRank: 1, RLDS: s.RLDS}
	if s.RLDS {
		rows.Name = cmp.Or(s.Into, "steps")
	}
	if s.Window.Size > 0 && window.Length(s.Window) != schema.Unknown {
		rows.Shape = []int{s.Window.Size}
	}
	if operator.Named(nodes, rows.Name) >= 0 {
		g.site.Problem("into", "the rows and a feature of by or once would both be named %s; give into another name", display.Quote(rows.Name))
	}
	members := operator.Only(g.site.In.Nodes, operator.NewSet(operator.ColumnsOf(g.members)...).Has)
	members, g.first = g.site.WithScalar(g.out, members, "first", s.First, schema.Bool)
	members, g.last = g.site.WithScalar(g.out, members, "last", s.Last, schema.Bool)
	finished := s.Length.Apply(rows)
	if members != nil {
		nodes = append(nodes, operator.Node{Feature: finished[0], Members: members})
	}
	if len(finished) > 1 {
		g.mask = g.out.NewInts()
		nodes = append(nodes, operator.Node{Feature: finished[1], Column: g.mask, MaskOf: rows.Name, MarksFilling: true})
	}
	return nodes
}

func (g *group) Output() *operator.Schema { return g.out }

// Key implements operator.Keyed.
func (g *group) Key() []operator.Field { return g.by }

// The step's own counts. Each is of rows that are in no record.
const (
	rowsUncovered = "rows_uncovered"
	rowsCut       = "rows_cut"
	rowsRejected  = "rows_rejected"
)

func (g *group) Plan(later *operator.Later) operator.Plan {
	phase := operator.Phase{Name: "Group", In: g.out, MayReject: true, Exchange: g}
	phase.Makes = g.made().List()
	g.store.IsInShards = keystore.StayAsTheyAre(g.by, later.Stored)
	g.protected = g.site.In.ProtectedColumns(later.Env)
	g.watched = slices.Concat(g.protected, g.site.In.LineageColumns(later.Env))
	phase.Reads = g.reads()
	for _, f := range g.members {
		if coding := g.site.In.Coded[f.Column]; coding != nil && f.Column != g.order.Column && !f.Node.Unstored {
			g.coded = append(g.coded, f.Column)
			phase.Reads, phase.Makes = append(phase.Reads, coding.Codes), append(phase.Makes, f.Column)
		}
	}
	plan := operator.Plan{Report: report}
	phase.Finally = g.fateStages(later.Env)
	if g.checksKeys(later.Env) {
		phase.Then, plan.Prepare = g.keyStages(), g.checkEarlier
		phase.Finally = append(phase.Finally, g.store.Writing(later.Env)...)
	}
	plan.Phases = slices.Concat(g.checkOfOrder(), []operator.Phase{phase}, g.out.NamesOfLabels())
	return plan
}

func (g *group) reads() []operator.Column {
	reads := operator.NewSet(operator.Split, g.order.Column)
	reads.Add(operator.ColumnsOf(slices.Concat(g.by, g.once))...)
	reads.Add(g.watched...)
	return reads.List()
}

// made returns the columns that the rows do not bring.
func (g *group) made() operator.Set {
	return operator.NewSet(g.first, g.last, g.mask, g.lineage.High, g.lineage.Low, operator.Position, operator.Depth)
}

func report(r *operator.Report) error {
	own := accounts.Reshaped{RowsIn: r.Own.In, RecordsOut: r.Own.Out}
	own.RowsUncovered = r.Own.Counts[rowsUncovered]
	own.RowsCut = r.Own.Counts[rowsCut]
	own.RowsRejected = r.Own.Counts[rowsRejected]
	r.All.Add(accounts.Accounts{Group: &own})
	return nil
}
