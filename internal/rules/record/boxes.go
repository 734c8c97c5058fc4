package record

import (
	"fmt"
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/support/display"
)

// storeBoxes turns the boxes into TFDS's form: ymin, xmin, ymax and xmax from 0 to 1.
func (c *Converter) storeBoxes(l *column) *Error {
	size, sides := [2]float64{1, 1}, l.Floats[l.Start(len(l.Absent)):]
	for i := 0; i < len(l.imageSize) && len(sides) > 0; i++ {
		field := &c.columns[l.imageSize[i].first]
		size[i] = 0
		if !field.absent {
			size[i] = field.Floats[len(field.Floats)-1]
		}
		if !(size[i] > 0 && size[i] <= math.MaxFloat64) {
			return l.fault(kindMissing, "the image's size needs a positive number in the field %s", display.Quote(field.Key))
		}
	}
	for i := 0; i < len(sides); i += 4 {
		given := (*[4]float64)(sides[i:])
		if cause := c.storeBox(l, given, size[0], size[1]); cause != "" {
			fault := &Error{Feature: l.Key, Kind: kindRange, Cause: cause, Value: fmt.Sprintf("[%v, %v, %v, %v]", given[0], given[1], given[2], given[3])}
			if l.SequenceRank == 1 {
				fault.Index = []int{i / 4}
			}
			return fault
		}
	}
	return nil
}

func (c *Converter) storeBox(l *column, given *[4]float64, width, height float64) (cause string) {
	top, left, bottom, right := given[0], given[1], given[2], given[3]
	switch l.feature.Layout {
	case "xyxy":
		top, left, bottom, right = left, top, right, bottom
	case "xywh":
		top, left, bottom, right = left, top, left+right, top+bottom
	case "cxcywh":
		top, left, bottom, right = left-right/2, top-bottom/2, left+right/2, top+bottom/2
	}
	if !(top <= bottom && left <= right) || math.IsInf(bottom-top+right-left, 0) {
		return "the box must be finite, and end where it begins or after"
	}
	box := [4]float64{top / height, left / width, bottom / height, right / width}
	inside := box
	for i, side := range box {
		// What is outside only by the rounding of a sum is inside once it is a float32.
		box[i] = float64(float32(side))
		inside[i] = min(max(box[i], 0), 1)
	}
	switch {
	case inside == box:
	case !l.feature.Clip && l.imageSize == nil:
		return "a box's sides must be from 0 to 1; for pixels set size: [width, height], or to cut it to fit set clip: true"
	case !l.feature.Clip:
		return fmt.Sprintf("the box reaches outside the image of %v by %v; to cut it to fit set clip: true", width, height)
	case box[0] > 1 || box[1] > 1 || box[2] < 0 || box[3] < 0:
		return "the box lies wholly outside the image"
	default:
		c.noteChange(l, batch.Clipped)
	}
	*given = inside
	return ""
}
