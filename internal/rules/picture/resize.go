package picture

import (
	"github.com/recordmill/recordmill/internal/rules/picture/plane"
)

// axes returns how a plane's values become those of one that covers so many pixels of the new image.
func (r *raster) axes(p plane.Plane, g Geometry, cover int) (across, down plane.Axis) {
	axis := func(old int, whole, margin float64, size int) plane.Axis {
		cut := float64(margin * whole)
		return plane.Axis{Old: old, Size: (size + cover - 1) / cover, Start: cut, Step: (whole - cut - cut) / float64(size) * float64(cover)}
	}
	return axis(p.Width, float64(r.width)/p.CoverX, g.marginX, g.width), axis(p.Height, float64(r.height)/p.CoverY, g.marginY, g.height)
}

// resize also brings planes that cover several pixels to the image's size or, if they are to be a JPEG's chroma, to half of it.
func (r *raster) resize(g Geometry, halvesChroma bool) {
	isResized := g.height != r.height || g.width != r.width
	// Colours are weighted by their alpha, or those of transparent pixels would bleed into the others.
	if r.hasAlpha() && isResized {
		r.changeColours(share)
	}
	var axes [2]plane.Axis
	var across, down plane.Taps
	for i, p := range r.planes {
		cover, filter := 1, plane.Cubic
		// At its own size, chroma is treated as libjpeg does.
		if i > 0 && halvesChroma {
			cover = 2
		}
		if !isResized && cover == 2 {
			filter = plane.Box
		} else if !isResized {
			filter = plane.Linear
		}
		if x, y := r.axes(p, g, cover); axes != [2]plane.Axis{x, y} {
			axes, across, down = [2]plane.Axis{x, y}, filter.Taps(x), filter.Taps(y)
		}
		r.planes[i] = r.arena.Resize(p, across, down)
		r.planes[i].CoverX, r.planes[i].CoverY = float64(cover), float64(cover)
	}
	if r.height, r.width = g.height, g.width; r.hasAlpha() && isResized {
		r.changeColours(func(v, alpha byte) byte { return byte(min(255*uint(v)/max(uint(alpha), 1), 255)) })
	}
}

// asItIs returns the geometry that changes nothing.
func (r *raster) asItIs() Geometry { return Geometry{height: r.height, width: r.width} }

func (r *raster) changeColours(change func(v, alpha byte) byte) {
	r.eachRow(func(_ int, rows [4][]byte) {
		for x, alpha := range rows[3] {
			for c := 0; c < 3 && alpha < 255; c++ {
				rows[c][x] = change(rows[c][x], alpha)
			}
		}
	})
}
