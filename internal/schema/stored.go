package schema

import (
	"cmp"
	"slices"
)

// What follows a feature's name in the names of those that steps add.
const (
	maskSuffix      = "_mask"
	lossMaskSuffix  = "_loss_mask"
	segmentsSuffix  = "_segment_ids"
	positionsSuffix = "_positions"
)

// Stored returns the spec of the records as a dataset holds them: without the steps and the features that
// are not stored, and with what the steps add, such as masks. A label keeps Learn.
func (s *Spec) Stored() *Spec {
	stored := *s
	stored.Keep, stored.Dedup, stored.Group, stored.Pack, stored.Expect, stored.Input.Lookups = nil, nil, nil, nil, nil, nil
	stored.Features = storedFeatures(s.Features)
	if p := s.Input.Partition; p != nil && (p.Weights == nil || p.Stratify != "") {
		stored.Input.Partition = nil
	}
	if s.Group != nil {
		stored.Features = s.Group.apply(stored.Features)
	}
	if s.Pack != nil {
		stored.Features = s.Pack.apply(stored.Features)
	}
	return &stored
}

// LookupOf returns the lookup that one of the spec's own features reads, or nil.
func (in *Input) LookupOf(f *Feature) *Lookup {
	for i := range in.Lookups {
		if path := f.InputPath(); f.Value.Text == "" && len(path) > 0 && path[0] == in.Lookups[i].Name {
			return &in.Lookups[i]
		}
	}
	return nil
}

func storedFeatures(features []Feature) (stored []Feature) {
	for _, f := range features {
		if f.Unstored {
			continue
		}
		if f.Type == Tokens {
			stored = append(stored, f.storedTokens()...)
			continue
		} else if f.IsGroup() {
			f.Features = storedFeatures(f.Features)
			if f.Features == nil {
				continue
			}
		}
		if f.Learns() || f.Separator != "" || f.Length.Pad != "" || f.Unknown != "" {
			f.Default = "" // it is a value from before those steps
		}
		if f.Fill != "" && len(f.Dims()) == 0 {
			f.Optional = false
		}
		length := f.Length
		f.Value, f.Separator, f.Length, f.Unknown, f.Fill, f.Scale = Expression{}, "", Length{}, "", "", ""
		stored = append(stored, length.apply(f)...)
	}
	return stored
}

// storedTokens returns the ids, their mask if they are padded, and their loss mask if they are a chat.
func (f *Feature) storedTokens() []Feature {
	stored := f.Length.apply(Feature{Name: f.Name, DType: Int32, SequenceRank: 1, Optional: f.Optional && f.Default == "", at: f.at})
	if f.Tokenizer.Chat {
		stored = append(stored, stored[0])
		stored[len(stored)-1].Name += lossMaskSuffix
	}
	return stored
}

// apply returns a sequence as it is once padded, and then its mask.
func (l Length) apply(f Feature) []Feature {
	if l.Pad == "" || f.SequenceRank < 1 {
		return []Feature{f}
	}
	f.Shape = withLength(&f, l.Max)
	return []Feature{f, {Name: f.Name + maskSuffix, DType: Int32, Shape: []int{l.Max}, SequenceRank: 1, Optional: f.Optional, at: f.at}}
}

func withLength(f *Feature, length int) []int {
	shape := slices.Clone(f.Shape)
	if len(shape) == 0 {
		shape = slices.Repeat([]int{Unknown}, max(f.SequenceRank, 1))
	}
	if f.Type == Image && f.Shape == nil {
		shape = append(shape, Unknown, Unknown, cmp.Or(f.Media.Channels, 3))
	}
	shape[0] = length
	return shape
}

// name returns that of the sequence of groups that the rows become.
func (g *Group) name() string {
	if g.RLDS {
		return cmp.Or(g.Into, "steps")
	}
	return cmp.Or(g.Into, "rows")
}

func (g *Group) apply(features []Feature) (grouped []Feature) {
	rows := Feature{Name: g.name(), SequenceRank: 1, RLDS: g.RLDS}
	for _, f := range features {
		if slices.Contains(g.By, f.Name) {
			grouped = append(grouped, f)
		} else {
			rows.Features = append(rows.Features, f)
		}
	}
	if g.Window.Size > 0 {
		rows.Shape = []int{g.Window.Size}
	}
	return append(grouped, g.Length.apply(rows)...)
}

func (p *Pack) apply(features []Feature) (packed []Feature) {
	for _, f := range features {
		f.Shape, f.Default = []int{p.Length}, ""
		packed = append(packed, f)
		for _, suffix := range []string{segmentsSuffix, positionsSuffix} {
			packed = append(packed, Feature{Name: f.Name + suffix, DType: Int32, Shape: f.Shape, SequenceRank: 1, at: f.at})
		}
	}
	return packed
}
