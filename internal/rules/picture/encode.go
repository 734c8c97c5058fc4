package picture

import (
	"bytes"
	"cmp"
	"image"
	"image/jpeg"
	"image/png"
	"sync"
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
	var out bytes.Buffer
	if format == "jpeg" {
		err = jpeg.Encode(&out, r.image(), &jpeg.Options{Quality: cmp.Or(quality, defaultQuality)})
	} else {
		r.makeRGB()
		err = pngEncoder.Encode(&out, r.image())
	}
	return out.Bytes(), err
}

func (r *raster) image() image.Image {
	bounds, p := image.Rect(0, 0, r.width, r.height), r.planes
	switch {
	case len(p) == 1:
		return &image.Gray{Pix: p[0].pix, Stride: p[0].stride, Rect: bounds}
	case r.isYCbCr:
		return &image.YCbCr{Y: p[0].pix, Cb: p[1].pix, Cr: p[2].pix, YStride: p[0].stride, CStride: p[1].stride, Rect: bounds}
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
