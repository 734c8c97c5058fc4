package schema

// A Length bounds a sequence. The zero value does not.
type Length struct {
	Max int
	// Truncate is what happens to a longer one: its "end" is cut, which is the default, or its "start", or it is an "error".
	Truncate string
	// Pad, if set, is the value that fills a shorter one, as JSON text.
	Pad string
}

// Learn makes a label's classes from the data. A limit of 0 is none.
type Learn struct{ MaxClasses, MinCount int }

// Learns reports whether the feature needs figures from the whole dataset.
func (f *Feature) Learns() bool { return f.Learn != nil || f.Fill != "" || f.Rescales() }

// Rescales reports whether the stored numbers mean something only together with what was learned.
func (f *Feature) Rescales() bool { return f.Scale != "" || f.Quantiles > 0 }

// Remainder returns a feature that reads the same numbers, and holds by how much each exceeds its nearest float64.
// That is 0 for all but integers beyond 2^53. The two together order decimals and integers of 64 bits exactly.
func (f Feature) Remainder() Feature {
	f.DType = Int64
	f.Unstored = true
	f.isRemainder = true
	return f
}

// Followed returns an image that other features are like.
func (f Feature) Followed() Feature {
	f.isFollowed = true
	return f
}

// IsFollowed reports whether [Feature.Followed] has made the feature.
func (f *Feature) IsFollowed() bool { return f.isFollowed }

// LayoutOf returns a feature that reads the same image, and holds only its size and its turn.
func (f Feature) LayoutOf() Feature {
	f.Unstored, f.isLayout = true, true
	return f
}

// IsLayout reports whether [Feature.LayoutOf] has made the feature.
func (f *Feature) IsLayout() bool { return f.isLayout }

// IsRemainder reports whether [Feature.Remainder] has made the feature.
func (f *Feature) IsRemainder() bool { return f.isRemainder }
