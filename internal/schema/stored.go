package schema

import (
	"cmp"
	"slices"
)

// MaskSuffix follows a feature's name in that of the mask which tells its values from its padding.
const MaskSuffix = "_mask"

// Storing returns the spec of a dataset that has the given features: this one, without its steps.
func (s *Spec) Storing(features []Feature) *Spec {
	stored := *s
	stored.Features = features
	stored.Keep = nil
	stored.Dedup = nil
	stored.Group = nil
	stored.Pack = nil
	stored.Steps = nil
	stored.Expect = nil
	stored.Input.Lookups = nil
	stored.Input.Sources = nil
	stored.Input.Python = ""
	stored.Source = ""
	if p := s.Input.Partition; p != nil && (p.Weights == nil || p.Stratify != "") {
		stored.Input.Partition = nil
	}
	return &stored
}

// AsStored returns the features that are stored, as they are once their own keys have been applied, with their masks.
// A label keeps Learn.
func AsStored(features []Feature) (stored []Feature) {
	for _, f := range features {
		if f.Unstored {
			continue
		}
		if f.IsGroup() {
			if f.Features = AsStored(f.Features); f.Features == nil {
				continue
			}
		}
		stored = append(stored, f.Finished()...)
	}
	return stored
}

// Finished returns the feature as it is once its own keys have been applied, and then its masks.
// It leaves the features of a group as they are.
func (f Feature) Finished() []Feature {
	switch f.Type {
	case Tokens:
		return f.finishedTokens()
	case TextStats:
		return f.finishedTextStats()
	case Video:
		f = f.asFrames()
	}
	if f.Like != "" && f.Type != Mask && f.Type != Image {
		f.Media, f.Layout = Media{}, ""
	}
	f.isFollowed = false
	if f.Media.Orientation == TurnLeavesBehind {
		f.Media.Orientation = ""
	}
	if f.Learns() || f.Separator != "" || f.Length.Pad != "" || f.Unknown != "" {
		f.Default = "" // it is a value from before those keys
	}
	if f.Fill != "" && len(f.Dims()) == 0 {
		f.Optional = false
	}
	if f.Quantiles > 0 {
		f.DType = Int64
		f.Narrow = false
	}
	length := f.Length
	f.Value = Expression{}
	f.Separator = ""
	f.Length = Length{}
	f.Unknown, f.NamesFrom = "", ""
	f.Fill, f.Scale = "", ""
	f.ConstantIsZero = false
	f.ScaleBy = ""
	f.Quantiles = 0
	return length.Apply(f)
}

// Apply returns a sequence as it is once padded, and then its mask.
func (l Length) Apply(f Feature) []Feature {
	if l.Pad == "" || f.SequenceRank < 1 {
		return []Feature{f}
	}
	f.Shape = f.ShapeWithLength(l.Max)
	mask := Feature{Name: f.Name + MaskSuffix, DType: Int32, Shape: []int{l.Max}, SequenceRank: 1, at: f.at}
	mask.Optional, mask.Unstored = f.Optional, f.Unstored
	return []Feature{f, mask}
}

// ShapeWithLength returns a sequence's whole shape, with another first dimension.
func (f *Feature) ShapeWithLength(length int) []int {
	shape := slices.Clone(f.Shape)
	if len(shape) == 0 {
		shape = slices.Repeat([]int{Unknown}, max(f.SequenceRank, 1))
	}
	if f.Type == Mask && f.Shape == nil {
		shape = append(shape, Unknown, Unknown, 1)
	} else if f.Type == Image && f.Shape == nil {
		shape = append(shape, Unknown, Unknown, cmp.Or(f.Media.Channels, 3))
	}
	shape[0] = length
	return shape
}
