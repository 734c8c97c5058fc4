package pack

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/padding"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A lane is some features that are equally long in each record, and so lie in a row in the same way.
// With one length for all there is one lane. Otherwise each feature has its own, which its masks share.
type lane struct {
	// first is the index of its first field.
	first, length int
}

func (l lane) sizeOf(b *batch.Batch, record int) int { return b.Columns[l.first].Length(record) }

// weigh returns a record's values in all lanes.
func (p *pack) weigh(b *batch.Batch, record int) (size int64) {
	for _, lane := range p.lanes {
		size += int64(lane.sizeOf(b, record))
	}
	return size
}

func (p *pack) fieldNamed(name string) int {
	return slices.IndexFunc(p.fields, func(f operator.Field) bool { return f.Key == name })
}

// checkNames refuses a key's entries for features that are not packed.
func (p *pack) checkNames(key string, names []string) {
	for _, name := range names {
		if p.fieldNamed(name) < 0 {
			p.site.Problem(key+"."+name, "there is no stored feature %s%s", display.Quote(name), p.site.Advice(p.site.In.Stored(), name))
		}
	}
}

func (p *pack) findLanes() {
	p.laneOf = make([]int, len(p.fields))
	if p.settings.Lengths == nil {
		p.lanes = []lane{{length: p.settings.Length}}
	} else {
		p.checkNames("length", slices.Sorted(maps.Keys(p.settings.Lengths)))
		p.addLaneOfEach()
	}
	if !p.settings.Whole && !p.site.HasProblems() {
		if slices.ContainsFunc(p.lanes, func(l lane) bool { return l.length != p.lanes[0].length }) {
			p.site.Problem("length", "concat cuts all features at the same places, so different lengths need method: whole")
		}
		p.lanes = p.lanes[:1]
		clear(p.laneOf)
	}
	for _, lane := range p.lanes {
		if lane.length < 1 || lane.length > schema.MaxPadded {
			p.site.Problem("", "it needs a length, of at most %s", display.Number(schema.MaxPadded))
		}
		p.rowSize += int64(lane.length)
	}
}

// ownerOf returns the index of the field that a mask describes, or else of the field itself.
func (p *pack) ownerOf(i int) int {
	if owner := p.fieldNamed(p.fields[i].Node.MaskOf); owner >= 0 {
		return p.ownerOf(owner)
	}
	return i
}

func (p *pack) addLaneOfEach() {
	for i, f := range p.fields {
		owner := p.ownerOf(i)
		length, isGiven := p.settings.Lengths[p.fields[owner].Key]
		own, hasOwn := p.settings.Lengths[f.Key]
		switch {
		case !isGiven && owner == i:
			p.site.Problem("length", "it has no length for the feature %s", display.Quote(f.Key))
		case isGiven && hasOwn && own != length:
			p.site.Problem("length."+f.Key, "it goes with %s, so it has that length", display.Quote(p.fields[owner].Key))
		}
		if p.laneOf[i] = slices.IndexFunc(p.lanes, func(l lane) bool { return l.first == owner }); p.laneOf[i] < 0 {
			p.laneOf[i] = len(p.lanes)
			p.lanes = append(p.lanes, lane{owner, max(length, 1)})
		}
	}
}

// checkFill leaves a learned label for later, when its classes are known.
func (p *pack) checkFill() {
	p.checkNames("fill", slices.Sorted(maps.Keys(p.settings.Fill)))
	for _, f := range p.fields {
		if f.Node.Classes != nil {
			continue
		}
		if _, err := p.fillerOf(f.Leaf); err != nil {
			p.site.Problem("fill."+f.Key, "%v", err)
		}
	}
}

// fillerOf returns nil for a feature that is filled with 0.
func (p *pack) fillerOf(leaf schema.Leaf) (*batch.Column, error) {
	text, isGiven := p.settings.Fill[leaf.Key]
	if !isGiven {
		return nil, nil
	}
	if !json.Valid([]byte(text)) {
		text = string(values.AppendString(nil, []byte(text)))
	}
	return padding.Filler(leaf, text, false)
}

func (p *pack) fillers(c *operator.Context) ([]*batch.Column, error) {
	fillers := make([]*batch.Column, len(p.fields))
	for i, f := range p.fields {
		leaf, err := f.LeafWithNames(c.Task.Ctx, c.Notes)
		if err != nil {
			return nil, err
		}
		if fillers[i], err = p.fillerOf(leaf); err != nil {
			return nil, &sources.DataError{Message: p.site.TitleOf("fill") + ": " + err.Error()}
		}
	}
	return fillers, nil
}
