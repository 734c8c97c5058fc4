package follow_test

import (
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

// The image is 4 wide and 2 high.
const line = `{"photo": [[1, 2, 3, 4], [5, 6, 7, 8]], "width": 4, "height": 2, "area": 2, "mask": [[0, 0, 9, 9], [0, 0, 9, 9]],
"polygons": [[1, 0, 3, 0, 3, 1]], "keypoints": [2, 1, 2, 0, 0, 0, 0.5, 1, 1]}`

func project(t *testing.T, spec string) *buildtest.Project {
	return buildtest.With(t, spec, strings.ReplaceAll(line, "\n", " "))
}

func TestNumbersFollowTheirImage(t *testing.T) {
	p := project(t, `features:
  photo: {type: image, resize: {shorter: 4}, store: false}
  width: {dtype: int64, like: photo}
  tall: {dtype: int64, value: height(photo)}
  area: {dtype: float32, like: photo}
  polygons: {dtype: float64, sequence_rank: 2, like: photo}
  height: {dtype: int64, like: none}`)
	p.Build()
	p.Want("train", `{"width":8,"tall":4,"area":8.0,"polygons":[[2.0,0.0,6.0,0.0,6.0,2.0]],"height":2}`)
}

func TestAKeypointOutsideTheCropIsNotLabelled(t *testing.T) {
	p := project(t, `features:
  raw: {type: image, from: photo, store: false}
  keypoints: {dtype: float32, sequence_rank: 1}
  mask: mask
steps:
  - features:
      image: {type: image, from: raw, resize: {height: 2, width: 2, crop: center}}
      keypoints: {dtype: float32, sequence_rank: 1, like: image}
      mask: mask
  - features: {side: {dtype: int64, value: width(mask)}}
  - drop: [image, mask]`)
	p.Build()
	p.Want("train", `{"keypoints":[1.0,1.0,2.0,0.0,0.0,0.0,0.0,0.0,0.0],"side":2}`)
}

func TestWhatWouldBeLeftBehindIsRefused(t *testing.T) {
	const resized = "features: {photo: {type: image, resize: {shorter: 4}}, "
	for spec, want := range map[string]string{
		resized + "p: {type: json, from: polygons, like: none}}\nsteps: [features: {mask: {type: mask, from: p}}]": `cannot follow "photo"`,
		resized + "width: int64}":                                                                              `"width" would no longer fit it`,
		resized + "polygons: {dtype: float32, sequence_rank: 2}}":                                              `"polygons" would no longer fit it`,
		resized + "keypoints: {dtype: int32, sequence_rank: 1, like: photo}}":                                  "needs a dtype such as float32",
		resized + "mask: {type: image, resize: {shorter: 4}}}":                                                 "would blend class ids",
		resized + "other: {type: image, from: photo}, mask: mask}":                                             `"mask" would no longer fit it`,
		resized + "mask: {type: mask, like: width}}":                                                           "name an image",
		resized + "polygons: {dtype: float32, sequence_rank: 2, like: photo, layout: xyz}}":                    "layout",
		"features: {photo: image, mask: mask}\nsteps: [features: {photo: {type: image, resize: {longer: 2}}}]": `"mask" would no longer fit it`,
	} {
		project(t, spec).Fails(want)
	}
}
