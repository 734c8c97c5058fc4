package schema

import (
	"slices"

	"github.com/recordmill/recordmill/internal/support/display"
)

// MaxPadded bounds what a few bytes of spec can make each record take.
const MaxPadded = 1 << 24

// maxQuantiles bounds the buckets of one feature.
const maxQuantiles = 100_000

// checkSteps checks the steps that one feature has.
func (c featureCheck) checkSteps(outerRank int) {
	if problem := NotOneOf("fill", c.Fill, []string{"mean"}); c.Fill != "" && problem != "" {
		c.problem("fill", "%s; for a fixed value use default", problem)
	}
	if problem := NotOneOf("scale", c.Scale, []string{"z_score", "min_max"}); c.Scale != "" && problem != "" {
		c.problem("scale", "%s", problem)
	}
	c.checkTokens()
	c.checkLearning()
	switch isComputed := c.Value.Text != ""; {
	case c.Type == Tokens && c.Tokenizer.Path == "":
		c.problem("type", "tokens need a tokenizer, such as tokenizer.json or hf://openai-community/gpt2")
	case c.Type == Tokens && (outerRank > 0 || c.SequenceRank > 0 || c.Shape != nil):
		c.problem("type", "tokens are one sequence from one text, so they take no shape or sequence_rank, and cannot stand in a sequence")
	case c.Type == TextStats && (outerRank > 0 || c.SequenceRank > 0 || c.DType != ""):
		c.problem("type", "text_stats are a group of measures of one text, so they take no dtype or sequence_rank, and cannot stand in a sequence")
	case c.Type == Video && (outerRank > 0 || c.SequenceRank > 0 || c.Shape != nil):
		c.problem("type", "a video is one sequence from one file, so it takes no shape or sequence_rank, and cannot stand in a sequence")
	case isComputed && c.From != nil:
		c.problem("value", "give from or value, not both")
	case isComputed && c.Size != nil:
		c.problem("size", "size names input fields, so with value divide by them in the expression")
	case isComputed && outerRank > 0:
		c.problem("value", "inside a sequence of groups there is no value; give the whole sequence one, with map")
	case c.Length != Length{} && outerRank > 0:
		c.problem("max_length", "only a record's outermost sequence has a max_length")
	case c.Length.Max > 0 && len(c.Shape) > 0 && c.Shape[0] != Unknown:
		c.problem("max_length", "give max_length or the length in shape, not both")

	case c.Fill != "" && c.Default != "" && len(c.Shape)+c.SequenceRank == 0:
		c.problem("fill", "give fill or default, not both")
	case c.IsGroup() && (c.Optional || isComputed) && computesAny(c.Features):
		c.problem("features", "a group that is optional or has a value cannot hold tokens, text_stats, a video or a feature with a value")
	}
	if key, problem := c.Length.Problem(appendLeaves(nil, []Feature{*c.Feature}, Leaf{})); problem != "" {
		c.problem(key, "%s", problem)
	}
}

func (c featureCheck) checkLearning() {
	switch {
	case c.ScaleBy != "" && c.Scale == "":
		c.problem("scale", "scale needs a method: z_score or min_max")
	case c.Quantiles == 0:
	case c.Quantiles < 2 || c.Quantiles > maxQuantiles:
		c.problem("buckets", "quantiles is from 2 to %s", display.Number(maxQuantiles))
	case c.Scale != "":
		c.problem("buckets", "give buckets or scale, not both")
	case c.Encoding != "":
		c.problem("buckets", "give buckets or encoding, not both; a later features step can encode the buckets")
	}
}

func computesAny(features []Feature) bool {
	return slices.ContainsFunc(features, func(f Feature) bool {
		return f.Value.Text != "" || f.Type == Tokens || f.Type == TextStats || f.Type == Video || computesAny(f.Features)
	})
}

// Problem words what is wrong with a Length for a sequence of the given leaves.
func (l Length) Problem(leaves []Leaf) (key, problem string) {
	ragged := slices.IndexFunc(leaves, func(leaf Leaf) bool { return len(leaf.Shape) > 0 && CountUnknown(leaf.Shape[1:]) > 0 })
	switch {
	case l.Max <= 0 && l != Length{}:
		return "pad", "pad and truncate need a max_length"
	case l.Truncate != "" && NotOneOf("", l.Truncate, []string{"end", "start", "error"}) != "":
		return "truncate", NotOneOf("truncate", l.Truncate, []string{"end", "start", "error"})
	case l.Pad == "":
	case l.Max > MaxPadded:
		return "max_length", "with pad, max_length is at most " + display.Number(MaxPadded)
	case l.Pad[0] == '[' || l.Pad[0] == '{' || l.Pad == "null":
		return "pad", "pad is one value, such as 0"
	case ragged >= 0:
		return "pad", "pad makes the shape fixed, so every dimension inside the sequence needs a length; state the shape of " +
			display.Quote(leaves[ragged].Key) + " or, if it is a sequence in a group, give it a max_length and a pad of its own"
	case slices.ContainsFunc(leaves, func(leaf Leaf) bool { return leaf.Feature.IsPicture() || leaf.Feature.Type == Video }):
		return "pad", "no value can stand for an image, so a sequence of them cannot be padded"
	}
	return "", ""
}
