package picture

import (
	"bytes"
	"fmt"
	"image"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture/jpeg"
	"github.com/recordmill/recordmill/internal/rules/picture/plane"
)

// leastShrinking is what is left to the filter if a JPEG is decoded at a fraction. With less, fine detail would come out differently.
const leastShrinking = 2

func decodeJPEG(arena *plane.Arena, data []byte, head imagehead.Head, g Geometry, halvesChroma bool) (raster, error) {
	coarsest := jpeg.Coarsest{
		X:      float64(head.Width) * (1 - g.marginX - g.marginX) / float64(leastShrinking*g.width),
		Y:      float64(head.Height) * (1 - g.marginY - g.marginY) / float64(leastShrinking*g.height),
		Chroma: 1,
	}
	if halvesChroma {
		coarsest.Chroma = 2
	}
	if head.IsCMYK {
		coarsest = jpeg.Coarsest{}
	}
	planes, model, err := jpeg.Decode(data, arena, coarsest)
	r := raster{arena: arena, planes: planes, height: head.Height, width: head.Width, isYCbCr: model == jpeg.YCbCr}
	if head.IsCMYK && err == nil {
		r.fromInk(model == jpeg.YCCK)
	}
	return r, err
}

// fromInk makes RGB of CMYK as Pillow does, without a profile.
func (r *raster) fromInk(isYCCK bool) {
	r.resize(r.asItIs(), false)
	flip := byte(0)
	if r.isYCbCr = isYCCK; isYCCK {
		flip = 0xff
	}
	r.makeRGB()
	r.eachRow(func(_ int, rows [4][]byte) {
		for x, black := range rows[3] {
			for c := range 3 {
				rows[c][x] = share(rows[c][x]^flip, black)
			}
		}
	})
	r.planes = r.planes[:3]
}

// decodeOther is for all formats but JPEG.
func decodeOther(data []byte, head imagehead.Head) (image.Image, error) {
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the image cannot be decoded (%w)", err)
	}
	if head.DecodesInverted {
		invertBits(decoded)
	}
	return decoded, nil
}

// invertBits flips each pixel of an image that had one bit for it.
func invertBits(decoded image.Image) {
	switch m := decoded.(type) {
	case *image.Gray:
		for i := range m.Pix {
			m.Pix[i] ^= 0xff
		}
	case *image.Paletted:
		slices.Reverse(m.Palette)
	}
}
