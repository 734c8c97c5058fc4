package features

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// asRead returns the features as they are first made. Those that wait for what is learned have room for their gaps.
// A feature of tokens or of text_stats takes its text from one of those in computed, if it names that.
func asRead(asked, computed []schema.Feature, isInside bool) (read []schema.Feature) {
	for _, f := range asked {
		switch isScalar := len(f.Dims()) == 0 && !isInside; {
		case f.Type == schema.Tokens:
			read = append(read, tokensAndTexts(f, computed)...)
			continue
		case f.Type == schema.TextStats:
			read = append(read, measuresAndText(f, computed)...)
			continue
		case f.Type == schema.Video:
			read = append(read, framesAndFile(f)...)
			continue
		case f.IsFollowed():
			read = append(read, f, f.LayoutOf())
			continue
		case f.IsGroup():
			f.Features = asRead(f.Features, nil, isInside || f.SequenceRank > 0 || f.Optional)
		case f.Learn != nil && f.Default == NoClass && isScalar:
			f.Default, f.Optional = "", true
		case f.Learn != nil && f.Default == NoClass:
			f.Default = `""`
		case f.Fill == "" || f.Default != "":
		case isScalar:
			f.Optional = true
		case !f.Optional || schema.CountUnknown(f.Dims()) > 0:
			f.Default = "NaN"
		}
		if hasRemainders(f) {
			f.DType = schema.Float64
			read = append(read, f, f.Remainder())
			continue
		}
		read = append(read, f)
	}
	return read
}

// hasRemainders reports whether a feature's dtype may be that of its buckets, so that its input may have any numbers.
// It is then read as floats, which an unstored feature of the same name follows.
func hasRemainders(f schema.Feature) bool { return f.Quantiles > 0 && !f.DType.IsFloat() }

// NoClass is the default that gives a label no class.
const NoClass = "-1"

// withFixedBoxes keeps images from being turned or cropped where the record's boxes could not follow.
func (s *step) withFixedBoxes(own []schema.Feature) []schema.Feature {
	var images, boxes int
	isDerived := s.site.Number > 0
	for _, top := range slices.Concat(s.features, own) {
		for _, leaf := range schema.LeavesOf(top) {
			switch leaf.Feature.Type {
			case schema.Image:
				if !leaf.Feature.IsLayout() {
					images++
				}
			case schema.BBox:
				boxes++
			default:
				continue
			}
			isDerived = isDerived || top.Value.Text != "" || leaf.Feature.Value.Text != "" || s.site.Spec.Input.LookupOf(&top) != nil
		}
	}
	if s.hasLaterBoxes() {
		boxes, isDerived = boxes+1, true
	}
	if boxes == 0 || images == 1 && !isDerived {
		return own
	}
	return mapLeaves(own, "", func(key string, f *schema.Feature) {
		switch m := &f.Media; {
		case f.Type != schema.Image:
		case m.Resize.Crop != "" || m.Orientation == "apply":
			s.site.Problems.Add(f.Position(""), "feature %s: boxes follow a crop or a turn only if a record has one image, "+
				"and that and the boxes come from its own fields", display.Quote(key))
		case m.Orientation == "" || m.Orientation == schema.TurnLeavesBehind:
			m.Orientation = schema.TurnRefused
		}
	})
}

// hasLaterBoxes reports whether a later step makes boxes from something else.
func (s *step) hasLaterBoxes() bool {
	isNewBox := func(l schema.Leaf) bool { return l.Feature.Type == schema.BBox }
	return slices.ContainsFunc(s.site.Spec.Steps[s.site.Number:], func(later schema.Step) bool {
		features, _ := schema.SettingsOf[[]schema.Feature](later) // another kind of step has none
		return later.Kind == kindName && slices.ContainsFunc(schema.LeavesOf(features...), isNewBox)
	})
}

// mapLeaves returns a copy of some features in which each that is no group has been changed.
func mapLeaves(features []schema.Feature, prefix string, change func(key string, f *schema.Feature)) []schema.Feature {
	features = slices.Clone(features)
	for i := range features {
		if f := &features[i]; f.IsGroup() {
			f.Features = mapLeaves(f.Features, prefix+f.Name+"/", change)
		} else {
			change(prefix+f.Name, f)
		}
	}
	return features
}

// A nodeMaker describes a step's features to later steps. It goes through their leaves in order.
type nodeMaker struct {
	step *step
	next int
}

// nodes takes some features as they were asked for and as they are read. It returns them as they are made, and once they are finished.
func (m *nodeMaker) nodes(asked, read []schema.Feature, isUnstored bool, within *bound) (asMade, finished []operator.Node) {
	for _, f := range asked {
		f.Unstored = f.Unstored || isUnstored
		if f.Type == schema.Tokens {
			nodes, count := m.tokenNodes(f)
			asMade, finished = append(asMade, nodes...), append(finished, nodes...)
			read = read[count:]
			continue
		}
		if f.Type == schema.TextStats {
			group := m.measuresNode(f)
			asMade, finished = append(asMade, group), append(finished, group)
			read = read[2:]
			continue
		}
		if f.Type == schema.Video {
			frames := m.videoNode(f)
			asMade, finished = append(asMade, frames), append(finished, frames)
			read = read[2:]
			continue
		}
		own := within
		if f.Length.Max > 0 {
			own = &bound{feature: f, key: m.keyOf(f)}
			m.step.bounds = append(m.step.bounds, own)
		}
		parts := f.Finished()
		made, done := operator.Node{Feature: read[0]}, operator.Node{Feature: parts[0]}
		if f.IsGroup() {
			made.Members, done.Members = m.nodes(f.Features, read[0].Features, f.Unstored, own)
		} else {
			made.Column = m.step.columns[m.next]
			m.finishLeaf(&done, f, own)
		}
		asMade, finished = append(asMade, made), append(finished, done)
		if len(parts) > 1 {
			own.mask = m.step.out.NewInts()
			finished = append(finished, operator.Node{Feature: parts[1], Column: own.mask, MaskOf: f.Name, MarksFilling: true})
		}
		read = read[1:]
		if f.IsFollowed() {
			m.next, read = m.next+1, read[1:]
		}
		if hasRemainders(f) {
			done.Pending.Remainders = m.remainders(own)
			read = read[1:]
		}
	}
	return asMade, finished
}

// keyOf returns that of the feature or group whose leaves come next.
func (m *nodeMaker) keyOf(f schema.Feature) string {
	path := m.step.leaves[m.next].Path
	return strings.Join(path[:len(path)+1-len(schema.LeavesOf(f)[0].Path)], "/")
}

func (m *nodeMaker) finishLeaf(n *operator.Node, asked schema.Feature, within *bound) {
	s, leaf := m.step, m.step.leaves[m.next]
	if !asked.Unstored {
		s.keys[s.columns[m.next]] = leaf.Key
	}
	n.Column = s.addFollower(m.next, asked)
	n.UnknownClass = asked.Unknown
	m.next++
	if asked.Learns() {
		n.Pending = &operator.Pending{Asked: asked, Classes: s.earlierClasses(asked.NamesFrom)}
	}
	if !asked.Unstored {
		s.keys[n.Column] = leaf.Key
	}
	if within == nil {
		return
	}
	member := member{from: n.Column, to: s.out.NewColumn(leaf), isPadded: within.feature.Length.Pad != ""}
	if n.Pending != nil {
		// What is still to be learned must not see the padding.
		n.Pending.Pad, n.Pending.IsForGroup = within.feature.Length.Pad, within.feature.IsGroup()
		member.isPadded = false
	}
	within.members = append(within.members, member)
	n.Column = member.to
	if !asked.Unstored {
		s.keys[n.Column] = leaf.Key
	}
}

// remainders returns their column, which is cut as that of their feature is.
func (m *nodeMaker) remainders(within *bound) operator.Column {
	column, leaf := m.step.columns[m.next], m.step.leaves[m.next]
	m.next++
	if within == nil {
		return column
	}
	cut := m.step.out.NewColumn(leaf)
	within.members = append(within.members, member{from: column, to: cut})
	return cut
}
