package picture

import (
	"image"
	"image/color"
	"image/draw"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
)

// A plane is one channel. One of its values covers so many pixels of the image in each direction.
type plane struct {
	pix                   []byte
	stride, height, width int
	coverX, coverY        int
}

func newPlane(height, width int) plane {
	return plane{make([]byte, height*width), width, height, width, 1, 1}
}

func (p plane) row(y int) []byte { return p.pix[y*p.stride:][:p.width] }

// A raster is gray, RGB or RGBA, or else YCbCr. A JPEG stays YCbCr, whose planes are smaller, for as long as it can.
type raster struct {
	planes        []plane
	height, width int
	isYCbCr       bool
}

func (r *raster) hasAlpha() bool { return len(r.planes) == 4 }

// separate takes the first channels of each pixel of so many bytes.
func separate(pix []byte, stride, height, width, channels, pixelSize int) raster {
	r := raster{height: height, width: width}
	for c := range channels {
		p := newPlane(height, width)
		for y := range height {
			for x, row, from := 0, p.row(y), pix[y*stride+c:]; x < len(row); x++ {
				row[x] = from[x*pixelSize]
			}
		}
		r.planes = append(r.planes, p)
	}
	return r
}

func newRaster(decoded image.Image, head imagehead.Head) raster {
	// The first frame of a GIF may cover only a part of it.
	if whole := image.Rect(0, 0, head.Width, head.Height); decoded.Bounds() != whole {
		canvas := image.NewNRGBA(whole)
		draw.Draw(canvas, whole, decoded, image.Point{}, draw.Src)
		decoded = canvas
	}
	switch m := decoded.(type) {
	case *image.YCbCr:
		return ofYCbCr(m, head)
	case *image.NYCbCrA:
		r := ofYCbCr(&m.YCbCr, head)
		r.resize(Geometry{height: r.height, width: r.width})
		r.makeRGB()
		r.planes = append(r.planes, plane{m.A, m.AStride, r.height, r.width, 1, 1})
		return r
	case *image.Gray:
		return separate(m.Pix, m.Stride, head.Height, head.Width, 1, 1)
	case *image.Gray16:
		return separate(m.Pix, m.Stride, head.Height, head.Width, 1, 2)
	}
	channels := 4
	if m, ok := decoded.(interface{ Opaque() bool }); ok && m.Opaque() && head.Channels != 4 {
		channels = 3
	}
	m := straight(decoded, channels == 3)
	return separate(m.Pix, m.Stride, head.Height, head.Width, channels, 4)
}

// straight returns 8-bit pixels whose colours are not multiplied by their alpha.
func straight(decoded image.Image, isOpaque bool) *image.NRGBA {
	if m, ok := decoded.(*image.NRGBA); ok {
		return m
	}
	bounds := decoded.Bounds()
	if isOpaque {
		m, ok := decoded.(*image.RGBA)
		if !ok {
			m = image.NewRGBA(bounds)
			draw.Draw(m, bounds, decoded, image.Point{}, draw.Src)
		}
		return (*image.NRGBA)(m)
	}
	m := image.NewNRGBA(bounds)
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			if deep, ok := decoded.At(x, y).(color.NRGBA64); ok {
				m.SetNRGBA(x, y, color.NRGBA{uint8(deep.R >> 8), uint8(deep.G >> 8), uint8(deep.B >> 8), uint8(deep.A >> 8)})
			} else {
				m.Set(x, y, decoded.At(x, y))
			}
		}
	}
	return m
}

var chromaCovers = map[image.YCbCrSubsampleRatio][2]int{
	image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2},
	image.YCbCrSubsampleRatio440: {1, 2}, image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
}

func ofYCbCr(m *image.YCbCr, head imagehead.Head) raster {
	x, y := chromaCovers[m.SubsampleRatio][0], chromaCovers[m.SubsampleRatio][1]
	r := raster{height: head.Height, width: head.Width, isYCbCr: true, planes: []plane{{m.Y, m.YStride, head.Height, head.Width, 1, 1}}}
	for _, chroma := range [][]byte{m.Cb, m.Cr} {
		r.planes = append(r.planes, plane{chroma, m.CStride, (r.height + y - 1) / y, (r.width + x - 1) / x, x, y})
	}
	// WebP has the ranges of video, which its decoder leaves as they are: 16 to 235, and 16 to 240.
	for i := 0; i < len(r.planes) && head.Format == "webp"; i++ {
		span, pix := [3]int{219, 224, 224}[i], r.planes[i].pix
		for j, v := range pix {
			pix[j] = byte(min(max(((int(v)-16)*255+span/2)/span, 0), 255))
		}
	}
	return r
}

// eachRow gives the same row of each plane. The planes must be of one size.
func (r *raster) eachRow(visit func(y int, rows [4][]byte)) {
	for y := range r.height {
		var rows [4][]byte
		for i, p := range r.planes {
			rows[i] = p.row(y)
		}
		visit(y, rows)
	}
}

// share returns v times a share of 255, rounded.
func share(v, of255 byte) byte { return byte((uint(v)*uint(of255) + 127) / 255) }

// flatten puts the image on white, and reports whether any of that shows.
func (r *raster) flatten() (showed bool) {
	r.eachRow(func(_ int, rows [4][]byte) {
		for x, alpha := range rows[3] {
			for c := 0; c < 3 && alpha < 255; c++ {
				rows[c][x], showed = 255-share(255-rows[c][x], alpha), true
			}
		}
	})
	r.planes = r.planes[:3]
	return showed
}

func (r *raster) makeGray() {
	if len(r.planes) > 1 && !r.isYCbCr {
		r.eachRow(func(_ int, rows [4][]byte) {
			for x := range rows[0] {
				rows[0][x], _, _ = color.RGBToYCbCr(rows[0][x], rows[1][x], rows[2][x])
			}
		})
	}
	r.planes, r.isYCbCr = r.planes[:1], false
}

func (r *raster) makeRGB() {
	if r.isYCbCr {
		r.eachRow(func(_ int, rows [4][]byte) {
			for x := range rows[0] {
				rows[0][x], rows[1][x], rows[2][x] = color.YCbCrToRGB(rows[0][x], rows[1][x], rows[2][x])
			}
		})
	}
	r.isYCbCr = false
}

// widen repeats gray and adds an opaque alpha, up to so many channels.
func (r *raster) widen(channels int) {
	if len(r.planes) == 1 && channels > 1 {
		r.planes = slices.Repeat(r.planes, 3)
	}
	if len(r.planes) < channels {
		r.makeRGB()
		r.planes = append(r.planes, plane{slices.Repeat([]byte{255}, r.width), 0, r.height, r.width, 1, 1})
	}
}
