package schema

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/support/display"
)

const (
	maxRank = 32
	// maxValues is the most that a record under 2 GiB could hold.
	maxValues = math.MaxInt32
)

// featureCheck collects the problems of one feature.
type featureCheck struct {
	*Feature
	key      string
	problems *Problems
}

func (c featureCheck) problem(key, format string, args ...any) {
	c.problems.Add(c.at.Of(key), "feature %s: %s", display.Quote(c.key), fmt.Sprintf(format, args...))
}

// SoundFeatures returns copies of the features without problems, so that one mistake is reported once.
func SoundFeatures(features []Feature, problems *Problems) []Feature {
	return soundFeatures(features, "", 0, problems)
}

func soundFeatures(features []Feature, prefix string, outerRank int, problems *Problems) (sound []Feature) {
	for _, f := range features {
		before := len(*problems)
		c := featureCheck{&f, prefix + f.Name, problems}
		c.checkKind()
		c.checkShape(outerRank)
		c.checkOwnKeys()
		c.checkTypeSettings()
		c.checkSteps(outerRank)
		if f.Optional && outerRank > 0 {
			c.problem("optional", "inside a sequence a gap cannot be stored, so it cannot be optional; give it a default")
		}
		isSound := len(*problems) == before
		if f.IsGroup() {
			f.Features = soundFeatures(f.Features, c.key+"/", outerRank+f.SequenceRank, problems)
			isSound = isSound && f.Features != nil
		}
		if isSound {
			sound = append(sound, f)
		}
	}
	return sound
}

func (c featureCheck) checkKind() {
	if c.Name == "" || !utf8.ValidString(c.Name) {
		c.problem("", "a name must be text, and not empty")
	}
	if c.From != nil && len(c.From) == 0 {
		c.problem("from", "from needs a field's name or path")
	}
	switch stored, known := typeDTypes[c.Type]; {
	case c.IsGroup() && (c.DType != "" || c.Type != ""):
		c.problem("features", "a group has features, and no dtype or type")
	case c.IsGroup() && len(c.Features) == 0:
		c.problem("features", "a group needs at least one feature")
	case c.IsGroup():
	case c.Type != "" && !known:
		c.problem("type", "%s", NotOneOf("type", c.Type, slices.Sorted(maps.Keys(typeDTypes))))
	case c.Type != "" && c.DType != "" && c.DType != stored:
		c.problem("dtype", "type %s is stored as %s; leave dtype out", c.Type, stored)
	case c.Type == "" && c.DType == "":
		c.problem("", "it needs a dtype, a type or features")
	case c.Type == "" && !slices.Contains(dtypes, c.DType):
		c.problem("dtype", "%s", NotOneOf("dtype", c.DType, dtypes))
	}
}

func (c featureCheck) checkShape(outerRank int) {
	if c.SequenceRank < 0 || outerRank+max(c.SequenceRank, len(c.Shape)) > maxRank {
		c.problem("shape", "a rank is from 0 to %d, with the dimensions of its groups", maxRank)
		return
	}
	count := 1.0
	for _, dim := range c.Shape {
		count *= float64(max(dim, 1))
		if dim < Unknown {
			c.problem("shape", "a dimension is a length, or null where unknown")
		}
	}
	switch past := len(c.Shape) - c.SequenceRank; {
	case c.Shape == nil:
	case count > maxValues:
		c.problem("shape", "the shape holds %.3g values, more than a record of 2 GiB can", count)
	case past < 0:
		c.problem("sequence_rank", "sequence_rank %d is more than the shape's rank, %d", c.SequenceRank, len(c.Shape))
	case c.Type == Mask && (past != 3 || c.Shape[len(c.Shape)-1] != 1):
		c.problem("shape", "a mask's shape is [height, width, 1], after any sequence dimensions")
	case c.Type == Image && past != 3:
		c.problem("shape", "an image's shape is [height, width, channels], after any sequence dimensions")
	case c.Type == Image && !slices.Contains([]int{Unknown, 1, 2, 3, 4}, c.Shape[len(c.Shape)-1]):
		c.problem("shape", "an image has 1 to 4 channels")
	case c.Type == BBox && past > 0 && (past > 1 || c.Shape[c.SequenceRank] != 4):
		c.problem("shape", "a box's shape is [4], after any sequence dimensions")
	case past > 0 && (c.IsGroup() || !slices.Contains([]Type{"", Image, Mask, BBox, Timestamp, Audio}, c.Type)):
		c.problem("shape", "here every dimension must be a sequence; set sequence_rank: %d", len(c.Shape))
	}
}

// checkOwnKeys refuses keys that would have no effect on this kind of feature.
func (c featureCheck) checkOwnKeys() {
	isSeen, isNumber := c.Type == Image || c.Type == Video, c.Type == "" && !c.IsGroup() && !c.DType.IsBytes() && c.DType != Bool
	for _, rule := range []struct {
		key, owner     string
		given, allowed bool
	}{
		{"encoding", "numbers and bools", c.Encoding != "", c.DType != "" && c.Type == "" && !c.DType.IsBytes()},
		{"parse", "strings, bytes, images, audio and files", c.Base64, c.DType.IsBytes() || c.NamesFiles()},
		{"names", "type class_label", c.Names != nil, c.Type == ClassLabel},
		{"num_classes", "type class_label", c.NumClasses != 0, c.Type == ClassLabel},
		{"root", "types image, mask, video, audio and file", c.Root != "", c.NamesFiles()},
		{"resize", "types image, mask and video", c.Media.Resize != Resize{}, isSeen || c.Type == Mask},
		{"quality", "types image and video", c.Media.Quality != 0, isSeen},
		{"orientation", "type image", c.Media.Orientation != "", c.Type == Image},
		{"check", "type image", c.Media.Check != "", c.Type == Image},
		{"channels", "types image, video and audio", c.Media.Channels != 0, isSeen || c.Type == Audio},
		{"store_as", "types image, video and audio", c.Media.StoreAs != "", isSeen || c.Type == Audio},
		{"fps", "type video, as are start and end", c.Media.FPS != 0 || c.Media.Start != "" || c.Media.End != "", c.Type == Video},
		{"like", "masks and numbers; anything else can only be like none", c.Like != "", c.Like == "none" && !c.IsGroup() || c.Type == Mask || isNumber},
		{"sample_rate", "type audio", c.Media.SampleRate != 0, c.Type == Audio},
		{"layout", "types bbox and timestamp, and numbers with like", c.Layout != "", c.Type == BBox || c.Type == Timestamp || isNumber && c.Like != ""},
		{"size", "type bbox", c.Size != nil, c.Type == BBox},
		{"clip", "type bbox", c.Clip, c.Type == BBox},
		{"unit", "type timestamp", c.Unit != "", c.Type == Timestamp},
		{"epoch", "type timestamp", c.Epoch != "", c.Type == Timestamp},
		{"narrow", "floats", c.Narrow, c.Type == "" && c.DType.IsFloat()},
		{"learn", "type class_label", c.Learn != nil, c.Type == ClassLabel},
		{"names_from", "type class_label", c.NamesFrom != "", c.Type == ClassLabel},
		{"unknown", "type class_label", c.Unknown != "", c.Type == ClassLabel},
		{"fill", "floats", c.Fill != "", c.Type == "" && c.DType.IsFloat() || c.Quantiles > 0},
		{"buckets", "numbers", c.Quantiles != 0, isNumber},
		{"scale", "floats", c.Scale != "", c.Type == "" && c.DType.IsFloat()},
		{"rlds", "a sequence of groups", c.RLDS, c.IsGroup() && c.SequenceRank == 1},
		{"separator", "a feature with a sequence_rank or a shape, and no group", c.Separator != "", !c.IsGroup() && (c.SequenceRank > 0 || len(c.Shape) > 0 && !c.IsPicture() || c.Type == BBox)},
		{"max_length", "a sequence; set sequence_rank", c.Length.Max != 0, c.SequenceRank > 0 || c.Type == Tokens || c.Type == Video},
		{"tokenizer", "type tokens, as are bos, eos, chat, prompt, pair, words and the keys for special tokens", c.Tokenizer != Tokenizer{}, c.Type == Tokens},
	} {
		if rule.given && !rule.allowed {
			c.problem(rule.key, "%s is only for %s", rule.key, rule.owner)
		}
	}
	switch {
	case c.Default == "null" && c.Type != JSON:
		c.problem("default", "a default cannot be null; to leave the value out, use optional: true")
	case c.IsGroup() && c.Default != "" && (c.Default != "[]" || c.SequenceRank == 0):
		c.problem("default", "only a sequence of groups takes a default, and only []; give its features defaults")
	case c.Encoding != "" && c.Encoding != RawBytes && c.Encoding != Zlib:
		c.problem("encoding", "%s", NotOneOf("encoding", c.Encoding, []Encoding{RawBytes, Zlib}))
	}
}

// checkLeaves finds what only shows once groups are flattened.
func (s *Spec) checkLeaves(problems *Problems) {
	owners := map[string]string{}
	for _, leaf := range s.Leaves() {
		c := featureCheck{leaf.Feature, leaf.Key, problems}
		if s.Output.SequenceExample && leaf.SequenceRank > 2 && s.Steps == nil {
			c.problem("sequence_rank", "a SequenceExample holds sequence ranks up to 2, and this is %d", leaf.SequenceRank)
		}
		for _, name := range leaf.claims(s.Output.SequenceExample) {
			if owner, taken := owners[name]; taken {
				c.problem("", "it would share %s with feature %s", display.Excerpt(name), display.Quote(owner))
				break
			}
			owners[name] = leaf.Key
		}
	}
}

// claims words the keys and files that no other leaf may have.
func (l Leaf) claims(sequenceExample bool) []string {
	claims := []string{"the key " + l.Key}
	for _, keys := range l.Keys(sequenceExample) {
		for _, key := range append(keys.RowLengths, keys.Values) {
			if key != l.Key {
				claims = append(claims, "the key "+key)
			}
		}
	}
	if l.Feature.Names != nil || l.Feature.Learn != nil {
		claims = append(claims, "the file "+l.LabelsFile())
	}
	return claims
}
