// Package coco draws the segmentation of one of COCO's objects, pixel for pixel as pycocotools does.
// Both of its forms come down to the places, counted down the columns, at which the mask turns on or off.
package coco

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/picture/plane"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Runs are the lengths of the stretches that are off and on in turn. Counts is a list, or COCO's text for one.
type Runs struct {
	// Size is the height and the width.
	Size   []int
	Counts json.RawMessage
}

// Draw sets the object's pixels to 1, in a plane of the runs' size.
func (r Runs) Draw(p plane.Plane) error {
	var lengths []int64
	var text string
	if json.Unmarshal(r.Counts, &text) == nil {
		lengths = decodeLengths(text)
	} else if json.Unmarshal(r.Counts, &lengths) != nil {
		return errors.New("counts must be a text, or a list of whole numbers")
	}
	turns, place, area := make([]int, len(lengths)), int64(0), int64(p.Height*p.Width)
	for i, length := range lengths {
		if place += length; length < 0 || length > area {
			place = -1
			break
		}
		turns[i] = int(place)
	}
	if place != area {
		return fmt.Errorf("the run lengths do not add up to the size of %d by %d", p.Width, p.Height)
	}
	fill(p, turns)
	return nil
}

// decodeLengths reads signed numbers of five bits a character, lowest first. From the fourth on, each is a difference from the last but one.
func decodeLengths(text string) (lengths []int64) {
	const valueBits, isNegative, goesOn = 5, 0x10, 0x20
	value, shift := int64(0), 0
	for _, c := range []byte(text) {
		c -= '0'
		value |= int64(c&(goesOn-1)) << shift
		if shift += valueBits; c&goesOn != 0 {
			continue
		}
		if c&isNegative != 0 {
			value |= -1 << shift
		}
		if len(lengths) > 2 {
			value += lengths[len(lengths)-2]
		}
		lengths, value, shift = append(lengths, value), 0, 0
	}
	return lengths
}

func fill(p plane.Plane, turns []int) {
	for i := 0; i < len(turns); i += 2 {
		end := p.Height * p.Width
		if i+1 < len(turns) {
			end = turns[i+1]
		}
		for place := turns[i]; place < end; place++ {
			p.Pix[place%p.Height*p.Stride+place/p.Height] = 1
		}
	}
}

const (
	// fineness is that of the grid on which an outline is traced.
	fineness = 5
	// longestOutline is in pixels, for all the polygons of an object.
	longestOutline = 2_000_000
)

// DrawPolygons sets the pixels inside any of them to 1. Each has x and y in turn.
func DrawPolygons(p plane.Plane, polygons [][]float64) error {
	outline := 0.0
	for _, polygon := range polygons {
		if len(polygon)%2 != 0 {
			return fmt.Errorf("a polygon has %d numbers, and needs two for each point", len(polygon))
		}
		for i, v := range polygon {
			if outline += math.Abs(v - polygon[(i+2)%len(polygon)]); !(max(outline, math.Abs(v)) <= longestOutline) {
				return fmt.Errorf("the polygons are longer than %s pixels, or lie that far off", display.Number(longestOutline))
			}
		}
		fill(p, crossings(polygon, p.Height, p.Width))
	}
	return nil
}

// crossings returns, in order, where the outline passes the middle of a column.
func crossings(polygon []float64, height, width int) (turns []int) {
	var last image.Point
	isFirst := true
	visit := func(at image.Point) {
		if left := min(at.X, last.X); !isFirst && at.X != last.X && left >= 0 && left%fineness == fineness/2 && left/fineness < width {
			y := (float64(min(at.Y, last.Y))+0.5)/fineness - 0.5
			turns = append(turns, left/fineness*height+int(math.Ceil(min(max(y, 0), float64(height)))))
		}
		last, isFirst = at, false
	}
	corner := func(i int) image.Point {
		return image.Pt(int(float64(fineness*polygon[i%len(polygon)])+0.5), int(float64(fineness*polygon[i%len(polygon)+1])+0.5))
	}
	for i := 0; i < len(polygon); i += 2 {
		from, to := corner(i), corner(i+2)
		if size := image.Rect(from.X, from.Y, to.X, to.Y).Size(); size.X >= size.Y {
			trace(from, to, visit)
		} else {
			trace(swapped(from), swapped(to), func(at image.Point) { visit(swapped(at)) })
		}
	}
	slices.Sort(turns)
	return turns
}

func swapped(p image.Point) image.Point { return image.Pt(p.Y, p.X) }

// trace visits a point for each x of an edge that is not steep. It rounds from the left end, whichever way it goes.
func trace(from, to image.Point, visit func(image.Point)) {
	left, right, step := from, to, 1
	if from.X > to.X {
		left, right, step = to, from, -1
	}
	slope := float64(right.Y-left.Y) / float64(max(right.X-left.X, 1))
	for x := from.X; x != to.X+step; x += step {
		visit(image.Pt(x, int(float64(left.Y)+float64(slope*float64(x-left.X))+0.5)))
	}
}
