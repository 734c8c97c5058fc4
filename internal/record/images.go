package record

import (
	"slices"

	"github.com/recordmill/recordmill/internal/batch"
	"github.com/recordmill/recordmill/internal/imagehead"
	"github.com/recordmill/recordmill/specs"
)

// checkImage refuses what TensorFlow could not decode, and counts what it would decode in a surprising way.
func (c *Converter) checkImage(l *column, data []byte) *Error {
	head, err := imagehead.Read(data)
	if err != nil {
		return l.fault(kindFile, "%v", err)
	}
	l.image = head
	if head.IsDeep {
		c.noteChange(l, batch.DeepPixels)
	}
	if head.IsTurned && c.boxes != nil {
		c.noteChange(l, batch.TurnedBesideBoxes)
	} else if head.IsTurned {
		c.noteChange(l, batch.Turned)
	}
	if l.feature.Shape == nil {
		return nil
	}
	got := [3]int{head.Height, head.Width, head.Channels}
	for i, want := range l.feature.Shape[l.feature.SequenceRank:] {
		if want != specs.Unknown && want != got[i] {
			return l.fault(kindShape, "want an image with %s %d, got the shape [%d, %d, %d]",
				[3]string{"height", "width", "channels"}[i], want, got[0], got[1], got[2])
		}
	}
	return nil
}

// findSizedImage takes a box's size fields, or else the features that read width and height, to describe a spec's only image.
func (p *Program) findSizedImage() {
	images := slices.DeleteFunc(slices.Clone(p.leaves), func(l *leaf) bool { return l.feature.Type != specs.Image })
	if len(images) != 1 || images[0].end > 0 {
		return
	}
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
	if len(p.statedSize) == 2 {
		p.sizedImage, p.statedSize[0].isImageSize, p.statedSize[1].isImageSize = images[0], true, true
	}
}

func (c *Converter) compareImageSize() {
	image := &c.columns[c.sizedImage.first]
	differs := func(side *leaf, actual int) bool {
		l := &c.columns[side.first]
		if l.absent || image.absent {
			return false
		} else if l.Kind == batch.Int {
			return l.Ints[len(l.Ints)-1] != int64(actual)
		}
		return l.Floats[len(l.Floats)-1] != float64(actual)
	}
	if differs(c.statedSize[0], image.image.Width) || differs(c.statedSize[1], image.image.Height) {
		c.noteChange(image, batch.OtherSize)
	}
}
