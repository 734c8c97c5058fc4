// Package pack joins the records' sequences into rows of fixed lengths.
//
// It sees a split as all its values end to end, and cuts that into stretches at fixed offsets.
// So the rows depend on the data alone, and a task finds its start from the weights of the stored blocks.
package pack

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Kind takes a *schema.Pack.
var Kind = operator.Kind{Name: "pack", Decode: decode, New: newPack, Gathers: true}

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	p := new(schema.Pack)
	d.Fields(node, "pack", at, "", schema.Keys{
		"length": func(n *yaml.Node) {
			if n.Kind != yaml.MappingNode {
				p.Length = d.Count(n)
				return
			}
			p.Lengths = map[string]int{}
			d.Entries(n, "length", func(name string, position schema.Position, value *yaml.Node) {
				at["length."+name], p.Lengths[name] = position, d.Count(value)
			})
		},
		"fill": func(n *yaml.Node) {
			p.Fill = map[string]string{}
			d.Entries(n, "fill", func(name string, position schema.Position, value *yaml.Node) {
				at["fill."+name], p.Fill[name] = position, d.Text(value)
			})
		},
		"method": func(n *yaml.Node) { p.Whole = d.Choice(n, "method", "concat", "whole") == "whole" },
	})
	return p
}

// What follows a feature's name in those of the two that say where its records lie.
const (
	segmentsSuffix  = "_segment_ids"
	positionsSuffix = "_positions"
)

type pack struct {
	site     *operator.Site
	settings *schema.Pack
	out      *operator.Schema
	// fields are the stored features, which are all packed. Made has three columns for each: its own, its segment ids and its positions.
	fields []operator.Field
	made   []operator.Column
	lanes  []lane
	// laneOf is by field.
	laneOf []int
	// rowSize is the sum of the lanes' lengths.
	rowSize int64
}

func newPack(site *operator.Site) operator.Operator {
	settings, ok := operator.SettingsAt[*schema.Pack](site)
	if !ok || settings == nil {
		return nil
	}

	p := &pack{site: site, settings: settings, out: site.In.Clone(), fields: site.In.Stored().Fields}
	if p.fields == nil {
		site.Problem("", "it needs a stored feature")
	}
	for _, f := range p.fields {
		if !isPackable(f) || slices.ContainsFunc(site.In.MasksOf(f.Key), func(mask operator.Field) bool { return mask.Node.MarksFilling }) {
			site.FeatureProblem(f, "", "pack needs every stored feature to be a sequence of numbers that is not optional, padded, "+
				"encoded or in a group; store: false or a step drop leaves one out")
		}
	}
	if !site.HasProblems() {
		p.findLanes()
		p.checkFill()
	}
	if site.HasProblems() {
		return nil
	}
	var nodes []operator.Node
	for i, f := range p.fields {
		nodes = append(nodes, p.packed(*f.Node, p.lanes[p.laneOf[i]].length)...)
	}
	p.out.SetNodes(nodes)
	p.made = operator.ColumnsOf(p.out.Fields)
	p.out.Origin = operator.Origin{Noun: "packed row"}
	p.out.Coded = nil
	p.out.LoseTrack()
	return p
}

func isPackable(f operator.Field) bool {
	isSequence := f.SequenceRank == 1 && len(f.Shape) == 1
	return isSequence && len(f.Path) == 1 && !f.Optional && !f.DType.IsBytes() && f.Feature.Encoding == ""
}

func (p *pack) packed(n operator.Node, length int) []operator.Node {
	n.Shape, n.Default = []int{length}, ""
	nodes := []operator.Node{n}
	for _, suffix := range []string{segmentsSuffix, positionsSuffix} {
		feature := schema.Feature{Name: n.Name + suffix, DType: schema.Int32, Shape: n.Shape, SequenceRank: 1}
		nodes = append(nodes, operator.Node{Feature: feature, Column: p.out.NewInts(), MaskOf: n.Name, MarksFilling: suffix == segmentsSuffix})
	}
	return nodes
}

func (p *pack) Output() *operator.Schema { return p.out }

// The step's own counts, of the places in its rows.
const (
	valuesCount  = "values"
	fillingCount = "filling"
)

func (p *pack) Plan(later *operator.Later) operator.Plan {
	columns := operator.ColumnsOf(p.fields)
	check := operator.Phase{In: p.site.In, Reads: columns, MayReject: true, Start: p.startChecking}
	packing := operator.Phase{Name: "Pack", Reads: append(slices.Clone(columns), operator.Split), Exchange: p}
	made := operator.NewSet(slices.Concat(p.made, []operator.Column{operator.Position, operator.Depth})...)
	made.Remove(columns...)
	packing.Makes = made.List()
	phases := slices.Concat(p.site.In.NotingStored(later.Env), p.site.In.CountingSources(), []operator.Phase{packing})
	if len(columns) > 1 || p.settings.Whole {
		phases = slices.Insert(phases, 0, check)
	}
	return operator.Plan{Phases: append(phases, p.out.NamesOfLabels()...), Report: func(r *operator.Report) error {
		own := accounts.Reshaped{RowsIn: r.Own.In - r.Own.Rejected, RecordsOut: r.Own.Out}
		own.Values, own.Filling = r.Own.Counts[valuesCount], r.Own.Counts[fillingCount]
		r.All.Add(accounts.Accounts{Pack: &own})
		return nil
	}}
}

func (p *pack) startChecking(c *operator.Context) (operator.Processor, error) {
	return operator.ProcessorFunc(func(r *operator.Records) error {
		for row := range r.Len {
			if fault := p.faultOf(r, row); fault != nil {
				c.Reject(r, row, fault)
			}
		}
		return c.Emit(r)
	}), nil
}

func (p *pack) faultOf(r *operator.Records, row int) *record.Error {
	for i, f := range p.fields {
		lane := p.lanes[p.laneOf[i]]
		first := p.fields[lane.first]
		length, own := r.Columns[first.Column].Length(row), r.Columns[f.Column].Length(row)
		var cause string
		switch {
		case own != length:
			cause = fmt.Sprintf("pack needs sequences of equal length, but this has %s and %s has %d; "+
				"if they may differ, give each feature a length, with method: whole", display.Count(own, "value"), display.Quote(first.Key), length)
		case p.settings.Whole && own > lane.length:
			cause = fmt.Sprintf("%s do not fit a row of %d; set max_length, or method: concat", display.Count(own, "value"), lane.length)
		default:
			continue
		}
		return &record.Error{Feature: f.Key, Kind: "shape", Cause: cause}
	}
	return nil
}
