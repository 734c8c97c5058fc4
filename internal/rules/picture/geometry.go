package picture

import "github.com/recordmill/recordmill/internal/rules/imagehead"

// A Geometry says where an image's pixels go. It is first cropped and resized as it is stored, and then turned.
type Geometry struct {
	// Orientation is EXIF's, from 1 to 8, or 0.
	Orientation int
	// marginX and marginY are the shares that are cropped from each side.
	marginX, marginY float64
	height, width    int
}

// A turn is a swap of rows and columns, and then a mirroring of each.
type turn struct{ swaps, mirrorsX, mirrorsY bool }

var turns = [9]turn{
	2: {mirrorsX: true}, 3: {mirrorsX: true, mirrorsY: true}, 4: {mirrorsY: true},
	5: {swaps: true}, 6: {swaps: true, mirrorsX: true}, 7: {true, true, true}, 8: {swaps: true, mirrorsY: true},
}

// SwapsSides reports whether the turn makes the height the width.
func (g Geometry) SwapsSides() bool { return turns[g.Orientation].swaps }

func (o Options) geometry(head imagehead.Head) Geometry {
	g := Geometry{height: head.Height, width: head.Width}
	if o.Turns {
		g.Orientation = head.Orientation
	}
	scale := func(to, from int) {
		scaled := func(side int) int { return max(int((int64(side)*int64(to)+int64(from)/2)/int64(max(from, 1))), 1) }
		g.height, g.width = scaled(head.Height), scaled(head.Width)
	}
	switch {
	case o.Shorter > 0:
		scale(o.Shorter, min(head.Height, head.Width))
	case o.Longer > 0:
		scale(o.Longer, max(head.Height, head.Width))
	case o.Height > 0 && g.SwapsSides():
		g.height, g.width = o.Width, o.Height
	case o.Height > 0:
		g.height, g.width = o.Height, o.Width
	}
	if wide, tall := float64(head.Width)*float64(g.height), float64(head.Height)*float64(g.width); o.Crops && wide > tall {
		g.marginX = (1 - tall/wide) / 2
	} else if o.Crops && tall > wide {
		g.marginY = (1 - wide/tall) / 2
	}
	return g
}

// Moves reports whether shares of the old image's sides differ from those of the new one's.
func (g Geometry) Moves() bool { return g.Orientation > 1 || g.marginX > 0 || g.marginY > 0 }

// MoveBox takes ymin, xmin, ymax and xmax as shares of the image before or, if isTurned, after its turn.
// What it returns lies outside 0 to 1 where the crop cuts the box.
func (g Geometry) MoveBox(box [4]float64, isTurned bool) [4]float64 {
	t, margins := turns[g.Orientation], [2]float64{g.marginY, g.marginX}
	if t.swaps {
		margins = [2]float64{g.marginX, g.marginY}
	}
	if t.swaps && !isTurned {
		box = [4]float64{box[1], box[0], box[3], box[2]}
	}
	for axis, mirrors := range [2]bool{t.mirrorsY, t.mirrorsX} {
		if mirrors && !isTurned {
			box[axis], box[axis+2] = 1-box[axis+2], 1-box[axis]
		}
		kept := 1 - margins[axis] - margins[axis]
		box[axis], box[axis+2] = (box[axis]-margins[axis])/kept, (box[axis+2]-margins[axis])/kept
	}
	return box
}

func (r *raster) turn(orientation int) {
	t := turns[orientation]
	if t == (turn{}) {
		return
	}
	if t.swaps {
		r.height, r.width = r.width, r.height
	}
	for i := range r.planes {
		if t.swaps {
			r.planes[i] = r.arena.Transpose(r.planes[i])
		}
		r.planes[i].Mirror(t.mirrorsX, t.mirrorsY)
	}
}
