package picture

import (
	"image"
	"image/color"
	"image/draw"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture/plane"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A raster is gray, RGB or RGBA, or else YCbCr. A JPEG stays YCbCr, whose planes are smaller, for as long as it can.
type raster struct {
	arena         *plane.Arena
	planes        []plane.Plane
	height, width int
	isYCbCr       bool
}

func (r *raster) hasAlpha() bool { return len(r.planes) == 4 }

// separate takes the first channels of each pixel of so many bytes.
func separate(arena *plane.Arena, pix []byte, stride, height, width, channels, pixelSize int) raster {
	r := raster{arena: arena, height: height, width: width}
	if channels == 3 && pixelSize == 3 {
		r.planes = []plane.Plane{arena.New(height, width), arena.New(height, width), arena.New(height, width)}
		r.eachRow(func(y int, rows [4][]byte) { simd.Separate(rows[0], rows[1], rows[2], pix[y*stride:]) })
		return r
	}
	for c := range channels {
		r.planes = append(r.planes, arena.Gather(pix[c:], stride, height, width, pixelSize))
	}
	return r
}

func newRaster(arena *plane.Arena, decoded image.Image, head imagehead.Head) raster {
	// The first frame of a GIF may cover only a part of it.
	if whole := image.Rect(0, 0, head.Width, head.Height); decoded.Bounds() != whole {
		canvas := image.NewNRGBA(whole)
		draw.Draw(canvas, whole, decoded, image.Point{}, draw.Src)
		decoded = canvas
	}
	switch m := decoded.(type) {
	case *image.YCbCr:
		return ofWebP(arena, m, head)
	case *image.NYCbCrA:
		r := ofWebP(arena, &m.YCbCr, head)
		r.resize(r.asItIs(), false)
		r.makeRGB()
		r.planes = append(r.planes, arena.Gather(m.A, m.AStride, r.height, r.width, 1))
		return r
	case *image.Gray:
		return separate(arena, m.Pix, m.Stride, head.Height, head.Width, 1, 1)
	case *image.Gray16:
		return separate(arena, m.Pix, m.Stride, head.Height, head.Width, 1, 2)
	}
	channels := 4
	if m, ok := decoded.(interface{ Opaque() bool }); ok && m.Opaque() && head.Channels != 4 {
		channels = 3
	}
	m := straight(decoded, channels == 3)
	return separate(arena, m.Pix, m.Stride, head.Height, head.Width, channels, 4)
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

// ofWebP takes a lossy one, whose chroma has half the size. It has the ranges of video, which its decoder leaves as they are: 16 to 235, and 16 to 240.
func ofWebP(arena *plane.Arena, m *image.YCbCr, head imagehead.Head) raster {
	r := separate(arena, m.Y, m.YStride, head.Height, head.Width, 1, 1)
	for _, chroma := range [][]byte{m.Cb, m.Cr} {
		p := arena.Gather(chroma, m.CStride, (r.height+1)/2, (r.width+1)/2, 1)
		p.CoverX, p.CoverY = 2, 2
		r.planes, r.isYCbCr = append(r.planes, p), true
	}
	for i, span := range [3]int{219, 224, 224} {
		for j, v := range r.planes[i].Pix {
			r.planes[i].Pix[j] = byte(min(max(((int(v)-16)*255+span/2)/span, 0), 255))
		}
	}
	return r
}

// eachRow gives the same row of each plane. The planes must be of one size.
func (r *raster) eachRow(visit func(y int, rows [4][]byte)) {
	for y := range r.height {
		var rows [4][]byte
		for i, p := range r.planes {
			rows[i] = p.Row(y)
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

// The matrices of JFIF, which round.
var (
	toYCbCr = simd.ColourMatrix{
		{19595, 38470, 7471, 1 << 15},
		{-11056, -21712, 32768, 257 << 15},
		{32768, -27440, -5328, 257 << 15},
	}
	toRGB = simd.ColourMatrix{
		{1 << 16, 0, 91881, 1<<15 - 128*91881},
		{1 << 16, -22554, -46802, 1<<15 + 128*(22554+46802)},
		{1 << 16, 116130, 0, 1<<15 - 128*116130},
	}
)

func (r *raster) convertColours(m *simd.ColourMatrix) {
	for y := range r.planes[0].Height {
		m.Convert(r.planes[0].PaddedRow(y), r.planes[1].PaddedRow(y), r.planes[2].PaddedRow(y))
	}
}

func (r *raster) makeYCbCr() {
	if len(r.planes) > 1 && !r.isYCbCr {
		r.convertColours(&toYCbCr)
		r.isYCbCr = true
	}
}

func (r *raster) makeGray() {
	r.makeYCbCr()
	r.planes, r.isYCbCr = r.planes[:1], false
}

func (r *raster) makeRGB() {
	if r.isYCbCr {
		r.convertColours(&toRGB)
	}
	r.isYCbCr = false
}

// widen repeats gray and adds an opaque alpha, up to so many channels.
func (r *raster) widen(channels int) {
	if len(r.planes) == 1 && channels > 1 {
		r.planes = append(r.planes, r.arena.Clone(r.planes[0]), r.arena.Clone(r.planes[0]))
	}
	if len(r.planes) < channels {
		r.makeRGB()
		r.planes = append(r.planes, r.arena.Gather([]byte{255}, 0, r.height, r.width, 0))
	}
}
