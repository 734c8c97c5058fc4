// Package picture resizes, turns and re-encodes images. It computes in integers, so that every processor gives the same bytes.
package picture

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"

	"golang.org/x/sync/semaphore"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture/plane"
	"github.com/recordmill/recordmill/internal/rules/picture/pngrows"
	"github.com/recordmill/recordmill/internal/support/display"
)

// MaxPixels is the most that an image may have, before and after it is resized.
const MaxPixels = 100_000_000

// sharedPixels is what all threads may have decoded at once. A larger image is decoded alone.
const sharedPixels = 32_000_000

var decoding = semaphore.NewWeighted(sharedPixels)

// Options say what an image should become. What is zero stays as the image has it.
type Options struct {
	// Shorter, Longer, or Height with Width give the size. Crops keeps the aspect in that last case.
	Shorter, Longer, Height, Width int
	Crops                          bool
	Channels                       int
	// Format is "jpeg" or "png".
	Format  string
	Quality int
	// Turns applies the EXIF orientation.
	Turns bool
}

// A Result is an image that has been encoded anew.
type Result struct {
	Data []byte
	Head imagehead.Head
	Geometry
	// WasFlattened says that transparent pixels were put on white.
	WasFlattened bool
}

// Changes reports whether an image must be encoded anew.
func (o Options) Changes(head imagehead.Head) bool {
	g := o.geometry(head)
	return !head.IsStorable() || g.Orientation > 1 || g.height != head.Height || g.width != head.Width ||
		o.Format != "" && o.Format != head.Format || o.Channels != 0 && o.Channels != head.Channels || head.IsCMYK && o != Options{}
}

// keepsDepth reports whether an image of 16 bits only changes its format, and so can become a PNG of 16 bits.
func (o Options) keepsDepth(head imagehead.Head) bool {
	head.Format = "png"
	return head.IsDeep && o.Channels <= 1 && !o.Changes(head)
}

// Convert decodes an image, changes it and encodes it.
func (o Options) Convert(ctx context.Context, data []byte, head imagehead.Head) (Result, error) {
	release, err := o.reserve(ctx, head)
	if err != nil {
		return Result{}, err
	}
	defer release()
	arena := plane.NewArena()
	defer arena.Release()
	if head.Format == "jpeg" {
		r, err := decodeJPEG(arena, data, head, o.geometry(head), o.formatFor(head) == "jpeg")
		if err != nil {
			return Result{}, err
		}
		return o.convert(r, head)
	}
	if head.Format == "png" {
		if planes, err := pngrows.Decode(data, arena); err != nil {
			return Result{}, err
		} else if planes != nil {
			return o.convert(raster{arena: arena, planes: planes, height: head.Height, width: head.Width}, head)
		}
	}
	decoded, err := decodeOther(data, head)
	if err != nil {
		return Result{}, err
	} else if o.keepsDepth(head) {
		return asDeepPNG(decoded)
	}
	return o.convert(newRaster(arena, decoded, head), head)
}

func (o Options) formatFor(head imagehead.Head) string {
	if head.Format == "jpeg" && o.Channels != 4 {
		return cmp.Or(o.Format, "jpeg")
	}
	return cmp.Or(o.Format, "png")
}

func asDeepPNG(decoded image.Image) (Result, error) {
	var file bytes.Buffer
	if err := png.Encode(&file, decoded); err != nil {
		return Result{}, err
	}
	head, err := imagehead.Read(file.Bytes())
	return Result{Data: file.Bytes(), Head: head}, err
}

// ConvertPixels is Convert for rows of pixels, with 1, 3 or 4 channels side by side.
func (o Options) ConvertPixels(ctx context.Context, pixels []byte, height, width, channels int) (Result, error) {
	head := imagehead.Head{Height: height, Width: width, Channels: channels}
	release, err := o.reserve(ctx, head)
	if err != nil {
		return Result{}, err
	}
	defer release()
	arena := plane.NewArena()
	defer arena.Release()
	return o.convert(separate(arena, pixels, width*channels, height, width, channels, channels), head)
}

// reserve waits until the threads have room for the image's pixels.
func (o Options) reserve(ctx context.Context, head imagehead.Head) (release func(), _ error) {
	g := o.geometry(head)
	// Between its two passes, a resized image has the old height and the new width.
	pixels := max(int64(head.Height), int64(g.height)) * max(int64(head.Width), int64(g.width))
	switch {
	case head.Height < 1 || head.Width < 1:
		return nil, fmt.Errorf("the image has no pixels: it is %d by %d", head.Width, head.Height)
	case max(head.Height, head.Width, g.height, g.width) > MaxPixels || pixels > MaxPixels:
		return nil, fmt.Errorf("the image of %d by %d takes more than %s pixels to decode", head.Width, head.Height, display.Number(MaxPixels))
	}
	if err := decoding.Acquire(ctx, min(pixels, sharedPixels)); err != nil {
		return nil, err
	}
	return func() { decoding.Release(min(pixels, sharedPixels)) }, nil
}

func (o Options) convert(r raster, head imagehead.Head) (_ Result, err error) {
	g := o.geometry(head)
	result := Result{Geometry: g, Head: imagehead.Head{Format: o.formatFor(head)}}
	if r.hasAlpha() && (result.Head.Format == "jpeg" || o.Channels == 1 || o.Channels == 3) {
		result.WasFlattened = r.flatten()
	}
	if o.Channels == 1 && r.isYCbCr || o.Channels == 1 && head.Format != "jpeg" {
		r.makeGray()
	}
	// Halved chroma of an odd size would shift if it were mirrored.
	r.resize(g, r.isYCbCr && result.Head.Format == "jpeg" && g.Orientation <= 1)
	if o.Channels == 1 {
		r.makeGray() // the planes of a JPEG in RGB are of one size only now
	}
	r.turn(g.Orientation)
	r.widen(o.Channels)
	result.Head.Height, result.Head.Width, result.Head.Channels = r.height, r.width, len(r.planes)
	result.Data, err = r.encode(result.Head.Format, o.Quality)
	return result, err
}
