package features

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/follow"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// layoutsByField has what the fields of common layouts hold.
var layoutsByField = map[string]string{
	"segmentation": "xy", "polygon": "xy", "polygons": "xy", "points": "xy", "landmarks": "xy", "keypoints": "xyv",
	"width": "width", "height": "height", "area": "area",
}

var maskFieldPattern = regexp.MustCompile(`(?i)^(masks?|segmentation|segmentation_mask|label_map|annotation)$`)

func fieldOf(f *schema.Feature) string {
	path := f.InputPath()
	return strings.ToLower(path[len(path)-1])
}

func isStill(l schema.Leaf) bool {
	return l.Feature.Type == schema.Image && len(l.Shape) == 0 && !l.Feature.IsLayout()
}

func isMoved(l schema.Leaf) bool {
	return l.Feature.Media.Resize != schema.Resize{} || l.Feature.Media.Orientation == "apply"
}

// withFollowers settles which image each feature is like, and refuses one that would be left behind by its image.
func (s *step) withFollowers(asked []schema.Feature) []schema.Feature {
	images := slices.DeleteFunc(schema.LeavesOf(asked...), func(l schema.Leaf) bool { return !isStill(l) })
	isFollowed := map[string]bool{}
	asked = mapLeaves(asked, "", func(key string, f *schema.Feature) {
		if f.Type == schema.Mask && f.Like == "" && len(images) == 1 {
			f.Like = images[0].Key
		} else if f.Type == schema.Mask && f.Like == "" && len(images) == 0 {
			s.refuseLateMask(key, f)
		}
		if f.Like != "" && f.Like != schema.LikeNothing {
			isFollowed[s.follow(key, f, images)] = true
		}
	})
	leftBehind := s.leftBehind(asked, len(images))
	return mapLeaves(asked, "", func(key string, f *schema.Feature) {
		own := schema.Leaf{Feature: f}
		if !slices.ContainsFunc(images, func(l schema.Leaf) bool { return l.Key == key }) {
			return
		}
		if f.Like == "" && f.Media.Resize != (schema.Resize{}) && (maskFieldPattern.MatchString(f.Name) || maskFieldPattern.MatchString(fieldOf(f))) {
			s.site.Problems.Add(f.Position("type"), "feature %s: resizing it as an image would blend class ids; "+
				"set type: mask or, if it is a picture, like: none", display.Quote(key))
		}
		if leftBehind != nil && isMoved(own) {
			s.refuseLeftBehind(key, f, *leftBehind)
		} else if leftBehind != nil && f.Media.Orientation == "" {
			f.Media.Orientation = schema.TurnLeavesBehind
		}
		if isFollowed[key] {
			*f = f.Followed()
		}
	})
}

// refuseLateMask is for one that comes after the step which may have changed its image.
func (s *step) refuseLateMask(key string, mask *schema.Feature) {
	for _, l := range schema.LeavesOf(s.features...) {
		if isStill(l) && l.Feature.Media != (schema.Media{}) {
			s.site.Problems.Add(mask.Position(""), "feature %s: it cannot follow %s, which an earlier step may have resized or turned; "+
				"declare the two together, or set like: none", display.Quote(key), display.Quote(l.Key))
			return
		}
	}
}

// follow returns the key of the image that a feature is like.
func (s *step) follow(key string, f *schema.Feature, images []schema.Leaf) string {
	problem := func(cause string) string {
		s.site.Problems.Add(f.Position("like"), "feature %s: %s", display.Quote(key), cause)
		f.Like = schema.LikeNothing
		return ""
	}
	i := slices.IndexFunc(images, func(l schema.Leaf) bool { return l.Key == f.Like || l.Key == strings.ReplaceAll(f.Like, ".", "/") })
	if i < 0 {
		return problem("like must be none, or name an image that stands among the same features and in no sequence")
	}
	resize := images[i].Feature.Media.Resize
	if f.Type != schema.Mask {
		f.Layout = cmp.Or(f.Layout, layoutsByField[fieldOf(f)], "xy")
	}
	switch isSide := f.Layout == "width" || f.Layout == "height"; {
	case f.Media.Resize != schema.Resize{} && f.Media.Resize != resize:
		return problem("it takes the size of its image, so leave out resize, or set like: none")
	case f.Type == schema.Mask:
	case isSide && (len(f.Dims()) > 0 || f.DType.Bits() < 32):
		return problem("an image's side is one number of 32 bits or more")
	case !isSide && !f.DType.IsFloat():
		return problem("what follows an image gets fractions, so it needs a dtype such as float32")
	case f.Layout == "area" && resize.Crop != "":
		return problem("an area cannot follow a crop, which may cut its object; leave it out, or set like: none")
	case !isSide && f.Layout != "area" && len(f.Dims()) == 0:
		return problem("points are a list of numbers; for one number, layout says whether it is a width, a height or an area")
	}
	f.Like, f.Media.Resize = images[i].Key, resize
	return f.Like
}

// leftBehind returns a stored feature that seems to be in an image's coordinates, and does not follow one in this step.
func (s *step) leftBehind(asked []schema.Feature, images int) *schema.Leaf {
	earlier := slices.DeleteFunc(slices.Clone(s.features), func(old schema.Feature) bool {
		return slices.ContainsFunc(asked, func(f schema.Feature) bool { return f.Name == old.Name })
	})
	old := schema.LeavesOf(storedOnly(earlier)...)
	for i, l := range slices.Concat(old, schema.LeavesOf(storedOnly(asked)...)) {
		f, isOwn := l.Feature, i >= len(old)
		layout := layoutsByField[fieldOf(f)]
		switch {
		case images == 0, f.Like == schema.LikeNothing, f.Like != "" && isOwn:
		case f.Type == schema.Mask, f.Like != "":
			return &l
		case layout == "" || f.Value.Text != "" || f.DType.IsBytes() || f.Type != "" && f.Type != schema.JSON:
		case layout == "width" || layout == "height":
			if len(l.Shape) == 0 && f.Type == "" {
				return &l
			}
		case len(l.Shape) > 0 || f.Type == schema.JSON:
			return &l
		}
	}
	return nil
}

// storedOnly is schema.AsStored, but leaves the features as they were asked for.
func storedOnly(features []schema.Feature) (stored []schema.Feature) {
	for _, f := range features {
		if isGroup := f.IsGroup(); !f.Unstored {
			if f.Features = storedOnly(f.Features); f.IsGroup() == isGroup {
				stored = append(stored, f)
			}
		}
	}
	return stored
}

func (s *step) refuseLeftBehind(key string, image *schema.Feature, l schema.Leaf) {
	s.site.Problems.Add(image.Position(""), "feature %s: it is resized or turned, and %s would no longer fit it; "+
		"declare that beside it with like: %s, so that it follows, or with like: none to keep it as it is",
		display.Quote(key), display.Quote(l.Key), display.Excerpt(key))
}

// addFollower returns the column that replaces a leaf's, or that leaf's own if it follows nothing and is no mask.
func (s *step) addFollower(leaf int, asked schema.Feature) operator.Column {
	if asked.Type != schema.Mask && (asked.Like == "" || asked.Like == schema.LikeNothing) {
		return s.columns[leaf]
	}
	f := &follow.Follower{Leaf: s.leaves[leaf], From: s.columns[leaf], To: s.out.NewColumn(s.leaves[leaf])}
	if i := slices.IndexFunc(s.leaves[s.firstLeaf:], func(l schema.Leaf) bool { return l.Key == asked.Like && l.Feature.IsLayout() }); i >= 0 {
		f.Layout = s.columns[s.firstLeaf+i]
	}
	s.followers = append(s.followers, f)
	return f.To
}
