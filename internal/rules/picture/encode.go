package picture

import (
	"bytes"
	"cmp"
	"image"
	"image/png"
	"sync"

	"github.com/recordmill/recordmill/internal/rules/picture/jpeg"
)

const defaultQuality = 95

type pngBuffers struct{ sync.Pool }

func (b *pngBuffers) Get() *png.EncoderBuffer {
	buffer, _ := b.Pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (b *pngBuffers) Put(buffer *png.EncoderBuffer) { b.Pool.Put(buffer) }

var pngEncoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: new(pngBuffers)}

// withAlpha keeps its fourth channel in a PNG even where that is opaque.
type withAlpha struct{ *image.NRGBA }

func (withAlpha) Opaque() bool { return false }

func (r *raster) encode(format string, quality int) (_ []byte, err error) {
	if format == "jpeg" {
		r.makeYCbCr()
		r.resize(r.asItIs(), true)
		return jpeg.Append(make([]byte, 0, r.height*r.width/2), r.planes, cmp.Or(quality, defaultQuality))
	}
	var out bytes.Buffer
	r.makeRGB()
	err = pngEncoder.Encode(&out, r.image())
	return out.Bytes(), err
}

func (r *raster) image() image.Image {
	bounds, p := image.Rect(0, 0, r.width, r.height), r.planes
	if len(p) == 1 {
		return &image.Gray{Pix: p[0].Pix, Stride: p[0].Stride, Rect: bounds}
	}
	m := image.NewNRGBA(bounds)
	r.eachRow(func(y int, rows [4][]byte) {
		for x := range rows[0] {
			pixel := (*[4]byte)(m.Pix[y*m.Stride+4*x:])
			*pixel = [4]byte{rows[0][x], rows[1][x], rows[2][x], 255}
			if rows[3] != nil {
				pixel[3] = rows[3][x]
			}
		}
	})
	switch {
	case !r.hasAlpha():
		return (*image.RGBA)(m)
	case m.Opaque():
		return withAlpha{m}
	}
	return m
}
