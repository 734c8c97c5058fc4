package schema

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
)

// Media says what an image or audio becomes. What is zero stays as each file has it.
type Media struct {
	Resize Resize
	// Channels is 1, 3 or 4 for an image. For audio, 1 mixes any number down, and another is what files must have.
	Channels int
	// StoreAs is "jpeg" or "png" for an image, and "samples" or "file" for audio.
	StoreAs string
	// Quality is that of a JPEG that is encoded anew, from 1 to 100.
	Quality int
	// Orientation is "apply" or "ignore", for that in an image's EXIF data.
	Orientation string
	// Check is "header" to store an image that needs no change without reading its pixels. It is "pixels" unless set.
	Check      string `json:",omitempty"`
	SampleRate int
	// FPS is how many of a video's frames are taken for each second. Start and End name the features that hold those seconds.
	FPS        float64 `json:",omitempty"`
	Start, End string  `json:",omitempty"`
}

// LikeNothing is the like of a feature that stays as it is, whatever becomes of an image.
const LikeNothing = "none"

// These are values of Media.Orientation that no spec states. They are the default, except that an image which would be turned is a bad record.
const (
	// TurnRefused is for an image whose boxes could not follow a turn.
	TurnRefused = "refuse"
	// TurnLeavesBehind is for one beside coordinates that do not follow it. If it is not turned, it may have any EXIF data.
	TurnLeavesBehind = "refuse a turn"
)

// A Resize gives Shorter, Longer, or both Height and Width.
type Resize struct {
	Shorter, Longer, Height, Width int
	// Crop is "center" to keep the aspect of an image that gets a Height and a Width.
	Crop string
}

const (
	// maxSide is the most that a JPEG can have.
	maxSide       = 65_535
	maxSampleRate = 768_000
)

// HasSamples reports whether the feature is audio that is stored as numbers.
func (f *Feature) HasSamples() bool { return f.Type == Audio && f.Media.StoreAs != "file" }

// NamesFiles reports whether a string for the feature is the path of a file.
func (f *Feature) NamesFiles() bool {
	return f.IsPicture() || f.Type == File || f.Type == Audio || f.Type == Video
}

// IsPicture reports whether the feature is stored as an image's file.
func (f *Feature) IsPicture() bool { return f.Type == Image || f.Type == Mask }

// asFrames returns the sequence of images that a video becomes.
func (f Feature) asFrames() Feature {
	f.Type, f.SequenceRank = Image, 1
	f.From, f.Default, f.Base64 = nil, "", false
	f.Media.FPS, f.Media.Start, f.Media.End = 0, "", ""
	f.Media.Channels = cmp.Or(f.Media.Channels, 3)
	return f
}

// AudioShape returns the dimensions of one sound: its length and, if it has several, its channels.
func (f *Feature) AudioShape() []int {
	if f.SequenceRank >= 0 && len(f.Shape) > f.SequenceRank {
		return f.Shape[f.SequenceRank:]
	} else if f.Media.Channels > 1 {
		return []int{Unknown, f.Media.Channels}
	}
	return []int{Unknown}
}

func (d *Decoder) withMedia(f *Feature, known Keys) Keys {
	m := &f.Media
	side := func(into *int) func(*yaml.Node) {
		return func(n *yaml.Node) { *into = int(d.integer(n, 1, maxSide)) }
	}
	known["resize"] = func(n *yaml.Node) {
		r := &m.Resize
		d.Fields(n, "resize", f.at, "resize.", Keys{
			"shorter": side(&r.Shorter), "longer": side(&r.Longer), "height": side(&r.Height), "width": side(&r.Width),
			"crop": func(n *yaml.Node) { r.Crop = d.Text(n) },
		})
	}
	known["channels"] = func(n *yaml.Node) { m.Channels = int(d.integer(n, 1, math.MaxUint16)) }
	known["store_as"] = func(n *yaml.Node) { m.StoreAs = d.Text(n) }
	known["quality"] = func(n *yaml.Node) { m.Quality = int(d.integer(n, 1, 100)) }
	known["orientation"] = func(n *yaml.Node) { m.Orientation = d.Text(n) }
	known["check"] = func(n *yaml.Node) { m.Check = d.Text(n) }
	known["start"] = func(n *yaml.Node) { m.Start = d.Text(n) }
	known["end"] = func(n *yaml.Node) { m.End = d.Text(n) }
	known["fps"] = func(n *yaml.Node) {
		if m.FPS, _ = strconv.ParseFloat(d.Text(n), 64); !(m.FPS >= 0.001 && m.FPS <= 1000) {
			m.FPS = 0
			d.Problem(n, "fps is a number from 0.001 to 1000")
		}
	}
	known["sample_rate"] = func(n *yaml.Node) { m.SampleRate = int(d.integer(n, 1, maxSampleRate)) }
	return known
}

func (m *mapping) positive(key string, value int) { m.plainIf(value > 0, key, strconv.Itoa(value)) }

// putMedia keeps the keys in a dataset's own spec, where they describe what is stored and change nothing more.
func (m *mapping) putMedia(media Media) {
	if r := media.Resize; r != (Resize{}) {
		resize := &mapping{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
		resize.positive("shorter", r.Shorter)
		resize.positive("longer", r.Longer)
		resize.positive("height", r.Height)
		resize.positive("width", r.Width)
		resize.text("crop", r.Crop)
		m.put("resize", (*yaml.Node)(resize))
	}
	m.positive("channels", media.Channels)
	m.text("store_as", media.StoreAs)
	m.positive("quality", media.Quality)
	m.text("orientation", media.Orientation)
	m.positive("sample_rate", media.SampleRate)
}

func (c featureCheck) checkChoice(key, value string, choices ...string) {
	if problem := NotOneOf(key, value, choices); value != "" && problem != "" {
		c.problem(key, "%s", problem)
	}
}

func (c featureCheck) checkImage() {
	m, r := c.Media, c.Media.Resize
	c.checkChoice("store_as", m.StoreAs, "jpeg", "png")
	c.checkChoice("orientation", m.Orientation, "apply", "ignore")
	c.checkChoice("check", m.Check, "pixels", "header")
	c.checkChoice("resize.crop", r.Crop, "center")
	isOneWay := r == Resize{Shorter: r.Shorter} || r == Resize{Longer: r.Longer} || r.Shorter == 0 && r.Longer == 0 && r.Height > 0 && r.Width > 0
	switch {
	case !isOneWay || min(r.Shorter, r.Longer) < 0 || max(r.Shorter, r.Longer, r.Height, r.Width) > maxSide:
		c.problem("resize", "resize is {shorter: N}, {longer: N} or {height: H, width: W}, and only the last takes crop")
	case !slices.Contains([]int{0, 1, 3, 4}, m.Channels):
		c.problem("channels", "an image can be given 1, 3 or 4 channels")
	case m.Channels == 4 && m.StoreAs == "jpeg":
		c.problem("channels", "a JPEG has no alpha channel; use channels: 3, or store_as: png")
	case m.Quality != 0 && m.StoreAs == "png", m.Quality < 0, m.Quality > 100:
		c.problem("quality", "quality is from 1 to 100, and only for a JPEG")
	}
	for i := 0; i < 3 && len(c.Shape) == c.SequenceRank+3; i++ {
		if stated, made := c.Shape[c.SequenceRank+i], [3]int{r.Height, r.Width, m.Channels}[i]; stated != Unknown && made != 0 && stated != made {
			c.problem("shape", "the shape has %d where resize or channels gives %d", stated, made)
		}
	}
}

func (c featureCheck) checkAudio() {
	c.checkChoice("store_as", c.Media.StoreAs, "samples", "file")
	if c.Media.SampleRate < 0 || c.Media.SampleRate > maxSampleRate {
		c.problem("sample_rate", "a sample rate is from 1 to %d", maxSampleRate)
	}
	if c.SequenceRank < 0 {
		return
	}
	shape := append(slices.Clone(c.AudioShape()), 1)
	if len(shape) > 3 || shape[1] < 1 || c.Media.Channels != 0 && c.Media.Channels != shape[1] {
		c.problem("shape", "the shape of audio is [samples] or [samples, channels], after any sequence dimensions, and agrees with channels")
	}
}

// checkMovedBoxes makes sure that boxes can follow an image that is cropped or turned.
func (s *Spec) checkMovedBoxes(problems *Problems) {
	var images, boxes []Leaf
	isDerived := false
	for _, leaf := range s.Leaves() {
		switch leaf.Feature.Type {
		case Image:
			images = append(images, leaf)
		case BBox:
			boxes = append(boxes, leaf)
		default:
			continue
		}
		top := &s.Features[slices.IndexFunc(s.Features, func(f Feature) bool { return f.Name == leaf.Path[0] })]
		isDerived = isDerived || leaf.Feature.Value.Text != "" || s.Input.LookupOf(top) != nil
	}
	for _, image := range images {
		if m := image.Feature.Media; boxes != nil && (m.Resize.Crop != "" || m.Orientation == "apply") && (len(images) > 1 || image.SequenceRank > 0 || isDerived) {
			featureCheck{image.Feature, image.Key, problems}.problem("", "boxes follow a crop or a turn only if a record has one image, "+
				"and that and the boxes come from its own fields")
		}
	}
}
