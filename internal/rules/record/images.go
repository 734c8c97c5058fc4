package record

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

func turnsByDefault(m schema.Media) bool {
	return m.Orientation != "apply" && m.Orientation != "ignore"
}

// PictureOptions returns those that a feature's keys ask for.
func PictureOptions(m schema.Media) picture.Options {
	return picture.Options{
		Shorter: m.Resize.Shorter, Longer: m.Resize.Longer, Height: m.Resize.Height, Width: m.Resize.Width, Crops: m.Resize.Crop != "",
		Channels: m.Channels, Format: m.StoreAs, Quality: m.Quality, Turns: m.Orientation == "apply",
	}
}

// imageFile returns an image as it is stored. It refuses what TensorFlow could not decode, and counts what would surprise.
func (c *Converter) imageFile(l *column, data []byte) ([]byte, *Error) {
	head, err := imagehead.Read(data)
	if err != nil {
		return nil, l.fault(kindFile, "%v", err)
	}
	media := l.feature.Media
	options := PictureOptions(media)
	if head.Orientation > 1 && turnsByDefault(media) {
		// Encoding loses the EXIF data, and with it the only sign that the pixels lie on their side.
		options.Turns = options.Changes(head) || media.Resize != schema.Resize{}
		if options.Turns && (media.Orientation == schema.TurnRefused || c.boxes != nil && c.onlyImage == nil) {
			return nil, l.fault(kindFile, "the image's EXIF data asks for a turn, which the boxes cannot follow "+
				"unless they and one image come from the record's own fields; orientation: ignore leaves it unturned")
		}
		if options.Turns && media.Orientation == schema.TurnLeavesBehind {
			return nil, l.fault(kindFile, "the image's EXIF data asks for a turn, which the record's size or coordinates would not follow; "+
				"give those like, or set orientation: ignore")
		}
		if !options.Turns && (c.boxes != nil || media.Orientation == schema.TurnRefused) {
			return nil, l.fault(kindFile, "the image's EXIF data asks for a turn, which viewers apply and TensorFlow does not, so its boxes may not fit; "+
				"set orientation: ignore if they are for the stored pixels, or else orientation: apply")
		}
		c.noteChangeIf(!options.Turns, l, batch.Turned)
	}
	if l.feature.IsLayout() {
		layout := picture.Layout{Height: int32(head.Height), Width: int32(head.Width)}
		if options.Turns {
			layout.Orientation = int32(head.Orientation)
		}
		return layout.Append(nil), nil
	}
	l.image, l.geometry = head, (picture.Geometry{})
	if !options.Changes(head) {
		if media.Check != "header" {
			if err := picture.Check(c.context(), data, head); err != nil {
				return nil, c.takeConverted(l, picture.Result{}, err)
			}
		}
		c.noteChangeIf(head.IsDeep, l, batch.DeepPixels)
		return data, l.checkImageShape(head)
	}
	c.noteChangeIf(head.HasMoreFrames, l, batch.FirstFrame)
	result, err := options.Convert(c.context(), data, head)
	c.noteChangeIf(result.Head.IsDeep, l, batch.DeepPixels)
	c.noteChangeIf(head.IsDeep && !result.Head.IsDeep, l, batch.NarrowedPixels)
	return result.Data, c.takeConverted(l, result, err)
}

func (c *Converter) takeConverted(l *column, result picture.Result, err error) *Error {
	if err != nil {
		c.file.failure = cmp.Or(c.file.failure, c.context().Err())
		return l.fault(kindFile, "%v", err)
	}
	l.geometry = result.Geometry
	c.noteChangeIf(result.WasFlattened, l, batch.Flattened)
	return l.checkImageShape(result.Head)
}

// putPixels encodes the list just opened: rows of gray values, or rows of lists of channels.
func (c *Converter) putPixels(r values.Reader, l *column) *Error {
	shape := [3]int{}
	c.decoded = c.decoded[:0]
	var read func(depth int) bool
	read = func(depth int) bool {
		count := 0
		for ; depth < len(shape) && r.Element(count); count++ {
			r.Next(&c.token)
			if c.token.Kind == values.List && read(depth+1) {
				continue
			} else if c.token.Kind == values.List || depth < len(shape)-1 && shape[depth+1] != 0 {
				return false
			}
			value, isNegative, fault := c.wholeNumber(l)
			c.decoded = append(c.decoded, byte(value))
			if fault != nil || isNegative || value > math.MaxUint8 {
				return false
			}
		}
		if count == 0 || shape[depth] != 0 && shape[depth] != count {
			return false
		}
		shape[depth] = count
		return true
	}
	isValid, channels := read(0), 0
	channels = max(shape[2], 1)
	if !isValid || len(c.decoded) != shape[0]*shape[1]*channels || channels == 2 || channels > 4 {
		return l.fault(kindType, "an image as a list needs integers from 0 to 255, in the shape [height, width] or [height, width, 1, 3 or 4]")
	}
	return c.putRows(l, c.decoded, shape[0], shape[1], channels)
}

// putRows encodes pixels whose channels lie side by side.
func (c *Converter) putRows(l *column, pixels []byte, height, width, channels int) *Error {
	if l.feature.IsLayout() {
		l.putBytes(picture.Layout{Height: int32(height), Width: int32(width)}.Append(nil))
		return nil
	}
	l.image = imagehead.Head{Height: height, Width: width}
	result, err := PictureOptions(l.feature.Media).ConvertPixels(c.context(), pixels, height, width, channels)
	fault := c.takeConverted(l, result, err)
	if fault == nil {
		l.putBytes(result.Data)
	}
	return fault
}

func (l *column) checkImageShape(head imagehead.Head) *Error {
	if err := CheckImageShape(l.feature, head); err != nil {
		return l.fault(kindShape, "%v", err)
	}
	return nil
}

// CheckImageShape compares an image with any shape that its feature states.
func CheckImageShape(f *schema.Feature, head imagehead.Head) error {
	got := [3]int{head.Height, head.Width, head.Channels}
	for i := 0; i < len(got) && f.Shape != nil; i++ {
		if want := f.Shape[f.SequenceRank+i]; want != schema.Unknown && want != got[i] {
			return fmt.Errorf("want an image with %s %d, got the shape [%d, %d, %d]", [3]string{"height", "width", "channels"}[i], want, got[0], got[1], got[2])
		}
	}
	return nil
}

// findSizedImage takes a box's size fields, or else the features that read width and height, to describe a spec's only image.
func (p *Program) findSizedImage() {
	images := slices.DeleteFunc(slices.Clone(p.leaves), func(l *leaf) bool { return l.feature.Type != schema.Image || l.feature.IsLayout() })
	if len(images) != 1 || images[0].end > 0 {
		return
	}
	p.onlyImage = images[0]
	for _, name := range []string{"width", "height"} {
		reads := func(l *leaf) bool {
			return l.end == 0 && l.inputName() == name && (l.class == integer || l.class == float)
		}
		if i := slices.IndexFunc(p.leaves, reads); i >= 0 {
			p.statedSize = append(p.statedSize, p.leaves[i])
		}
	}
	if i := slices.IndexFunc(p.boxes, func(l *leaf) bool { return l.imageSize != nil }); i >= 0 {
		p.statedSize = p.boxes[i].imageSize
	}
	// The size says whether those that follow the image were labelled after its turn, even if no feature reads it.
	if len(p.statedSize) < 2 && p.onlyImage.feature.IsFollowed() {
		side := schema.Feature{DType: schema.Float64, Encoding: schema.RawBytes, Optional: true}
		p.statedSize = []*leaf{p.addHelper("width", side), p.addHelper("height", side)}
	}
	if len(p.statedSize) == 2 {
		p.sizedImage, p.statedSize[0].isImageSize, p.statedSize[1].isImageSize = images[0], true, true
	}
}

// statesSize reports whether the record gives that width and height, or none.
func (c *Converter) statesSize(width, height int) bool {
	is := func(side *leaf, actual int) bool {
		l := &c.columns[side.first]
		if l.absent {
			return true
		} else if l.Kind == batch.Int {
			return l.Ints[len(l.Ints)-1] == int64(actual)
		}
		return l.Floats[len(l.Floats)-1] == float64(actual)
	}
	return c.sizedImage == nil || is(c.statedSize[0], width) && is(c.statedSize[1], height)
}

// followImage compares the record's only image with the size that it states, and moves its boxes as the pixels were moved.
func (c *Converter) followImage() {
	image := &c.columns[c.onlyImage.first]
	if image.absent {
		return
	}
	isAsStored := c.statesSize(image.image.Width, image.image.Height)
	// A record that states the size after the turn was labelled in a viewer, and so has its boxes there too.
	isTurned := !isAsStored && image.geometry.SwapsSides() && c.statesSize(image.image.Height, image.image.Width)
	c.noteChangeIf(!isAsStored && !isTurned, image, batch.OtherSize)
	if next := c.onlyImage.last; isTurned && next < c.stored && c.leaves[next].feature.IsLayout() {
		layouts := c.columns[next].Texts.Values
		layouts[len(layouts)-1] = 1
	}
	for i := 0; i < len(c.boxes) && image.geometry.Moves(); i++ {
		l := &c.columns[c.boxes[i].first]
		for box := range slices.Chunk(l.Floats[l.Start(len(l.Absent)):], 4) {
			moved := image.geometry.MoveBox([4]float64(box), isTurned)
			for i, side := range moved {
				box[i] = float64(float32(min(max(side, 0), 1)))
			}
			isOutside := max(moved[0], moved[1]) > 1 || min(moved[2], moved[3]) < 0
			c.noteChangeIf(isOutside, l, batch.CroppedAway)
			c.noteChangeIf(!isOutside && (min(moved[0], moved[1]) < 0 || max(moved[2], moved[3]) > 1), l, batch.Clipped)
		}
	}
}
