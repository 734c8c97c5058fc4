package picture

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture/coco"
	"github.com/recordmill/recordmill/internal/rules/picture/plane"
)

// ConvertMask returns a gray PNG of class ids. It takes an image's file, or as JSON COCO's segmentation or rows of ids.
// With a layout, the options are those of the image that the mask follows.
func (o Options) ConvertMask(ctx context.Context, given []byte, like *Layout) (Result, error) {
	m, err := readMask(given, like)
	if err != nil {
		return Result{}, err
	}
	layout := Layout{Height: int32(m.height), Width: int32(m.width)}
	switch {
	case like == nil:
	case like.IsTurned && m.fits(like.Width, like.Height):
	case m.fits(like.Height, like.Width):
		layout.Orientation = like.Orientation
	case !turns[like.Orientation].swaps || !m.fits(like.Width, like.Height):
		return Result{}, fmt.Errorf("the mask is %d by %d, and its image %d by %d; "+
			"if EXIF data turns the image, set orientation: apply, and if it is another image's mask, like: none", m.width, m.height, like.Width, like.Height)
	}
	o.Turns = true
	release, err := o.reserve(ctx, imagehead.Head{Height: m.height, Width: m.width, Orientation: int(layout.Orientation)})
	if err != nil {
		return Result{}, err
	}
	defer release()
	r, g := raster{arena: plane.NewArena(), height: m.height, width: m.width}, o.geometry(layout.head())
	defer r.arena.Release()
	ids := r.arena.New(m.height, m.width)
	clear(ids.Pix)
	if err := m.draw(ids); err != nil {
		return Result{}, err
	}
	across, down := r.axes(ids, g, 1)
	r.planes, r.height, r.width = []plane.Plane{r.arena.Nearest(ids, across, down)}, g.height, g.width
	r.turn(g.Orientation)
	data, err := r.encode("png", 0)
	return Result{Data: data, Head: imagehead.Head{Format: "png", Height: r.height, Width: r.width, Channels: 1}}, err
}

// A givenMask is one whose size is known. Its draw fills a cleared plane of that size.
type givenMask struct {
	height, width int
	draw          func(plane.Plane) error
}

func (m givenMask) fits(height, width int32) bool {
	return m.height == int(height) && m.width == int(width)
}

func readMask(given []byte, like *Layout) (givenMask, error) {
	var runs coco.Runs
	switch {
	case !bytes.HasPrefix(given, []byte("{")) && !bytes.HasPrefix(given, []byte("[")):
		return readMaskFile(given)
	case json.Unmarshal(given, &runs) == nil && len(runs.Size) == 2:
		return givenMask{runs.Size[0], runs.Size[1], runs.Draw}, nil
	}
	return readLists(given, like)
}

func readMaskFile(data []byte) (givenMask, error) {
	head, err := imagehead.Read(data)
	if err == nil && head.Format == "jpeg" {
		err = errors.New("a JPEG cannot be a mask, since it blurs the ids")
	}
	return givenMask{head.Height, head.Width, func(p plane.Plane) error {
		decoded, err := decodeOther(data, head)
		if err != nil {
			return err
		}
		return drawImage(p, decoded, head)
	}}, err
}

func drawImage(p plane.Plane, decoded image.Image, head imagehead.Head) error {
	if decoded.Bounds() != image.Rect(0, 0, p.Width, p.Height) {
		return errors.New("the mask's first frame covers only a part of it")
	}
	if err := checkHoldsIDs(decoded); err != nil {
		return err
	}
	// Decoders spread the values of fewer than 8 bits over 0 to 255.
	spread := uint32(1)
	if head.GrayBits > 0 && head.GrayBits < 8 {
		spread = 255 / (1<<head.GrayBits - 1)
	}
	for y := range p.Height {
		if m, ok := decoded.(*image.Paletted); ok {
			copy(p.Row(y), m.Pix[y*m.Stride:])
			continue
		} else if m, ok := decoded.(*image.Gray); ok && spread == 1 {
			copy(p.Row(y), m.Pix[y*m.Stride:])
			continue
		}
		for x := range p.Width {
			r, g, b := colourAt(decoded, x, y)
			if !head.IsDeep {
				r, g, b = r>>8, g>>8, b>>8
			}
			if r != g || r != b {
				return fmt.Errorf("the mask has the colour (%d, %d, %d) at x %d and y %d, which is no id; save it with a palette, or as gray", r, g, b, x, y)
			} else if r > math.MaxUint8 {
				return fmt.Errorf("the mask has the id %d at x %d and y %d, and can hold only those up to 255", r, x, y)
			}
			p.Row(y)[x] = byte(r / spread)
		}
	}
	return nil
}

// checkHoldsIDs refuses an image whose colours cannot be the ids that its maker meant.
func checkHoldsIDs(decoded image.Image) error {
	switch m := decoded.(type) {
	case *image.YCbCr, *image.NYCbCrA:
		return errors.New("a lossy WebP cannot be a mask, since it blurs the ids")
	case *image.NRGBA:
		hasOneColour, hasOneAlpha := true, true
		for pixel := range slices.Chunk(m.Pix, 4) {
			hasOneColour = hasOneColour && bytes.Equal(pixel[:3], m.Pix[:3])
			hasOneAlpha = hasOneAlpha && pixel[3] == m.Pix[3]
		}
		if hasOneColour && !hasOneAlpha {
			return errors.New("the mask has its shape only in its transparency; save it with a palette, or as gray")
		}
	}
	return nil
}

// colourAt returns 16 bits a channel, whatever the pixel's alpha.
func colourAt(m image.Image, x, y int) (r, g, b uint32) {
	switch c := m.At(x, y).(type) {
	case color.NRGBA:
		return uint32(c.R) << 8, uint32(c.G) << 8, uint32(c.B) << 8
	case color.NRGBA64:
		return uint32(c.R), uint32(c.G), uint32(c.B)
	default:
		r, g, b, _ = c.RGBA()
		return r, g, b
	}
}
