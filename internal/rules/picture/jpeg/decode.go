// Package jpeg reads and writes JPEG files as planes, by ITU-T T.81. It reads the sequential and the progressive form with Huffman codes.
// Where libjpeg would warn and make up pixels, it gives an error.
package jpeg

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/recordmill/recordmill/internal/rules/picture/plane"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Model says what the planes hold. The last two have 255 for no ink, and YCCK's first three are YCbCr of the ink.
type Model int

// The models.
const (
	Gray Model = iota
	YCbCr
	RGB
	CMYK
	YCCK
)

// A Header is what a file says before its first scan.
type Header struct {
	Height, Width, Components int
	Model                     Model
	IsProgressive             bool
	// EXIF is borrowed from the file.
	EXIF []byte
	// Size is in bytes.
	Size int
}

// A component is a channel of the file.
type component struct {
	id byte
	// A unit of all channels has so many of its blocks, and one of its samples covers so many pixels.
	across, down, coverX, coverY int
	stepsNumber                  int
	// steps is set by the first scan that has the channel.
	steps *simd.Block

	// blocks has rows of so many. A progressive file needs them all, and the others those of one row of units.
	blocks    []simd.Block
	rowLength int
	// nonzero has a bit for each such coefficient of a block, in zigzag order, in a progressive file.
	nonzero []uint64

	// transform makes so many rows of the plane from a row of blocks. It is nil if the file is only checked.
	transform   *simd.Transform
	blockHeight int
	plane       plane.Plane
}

type decoder struct {
	Header
	rest                 []byte
	components           []component
	componentRoom        [4]component
	mostAcross, mostDown int
	isJFIF, isAdobe      bool
	adobeTransform       byte
	// interval is how many units lie between two restart markers, or 0.
	interval int
	steps    [4]simd.Block
	hasSteps [4]bool
	// codes has the Huffman tables as the file gives them, by class and number.
	codes [2][4][]byte

	*buffers
}

// open returns the header of the first scan.
func (d *decoder) open(data []byte) ([]byte, error) {
	if !HasSignature(data) {
		return nil, errors.New("the image is no JPEG")
	}
	// Frames of Motion JPEG leave out the usual tables.
	d.rest, d.codes = data[2:], usualCodes
	scan, err := d.nextScan()
	if err == nil && (scan == nil || d.components == nil) {
		err = errors.New("the image has no pixels")
	}
	if err != nil {
		return nil, err
	}
	d.Model, d.Size = d.model(), len(data)-len(d.rest)
	return scan, nil
}

// HasSignature reports whether data begins as a JPEG does.
func HasSignature(data []byte) bool { return bytes.HasPrefix(data, []byte{0xff, startOfImage}) }

var headerDecoders = sync.Pool{New: func() any { return new(decoder) }}

// ReadHeader reads no pixels.
func ReadHeader(data []byte) (Header, error) {
	d := headerDecoders.Get().(*decoder)
	defer func() { *d = decoder{}; headerDecoders.Put(d) }()
	if _, err := d.open(data); err != nil {
		return Header{}, err
	}
	return d.Header, nil
}

// Check finds any damage that Decode would.
func Check(data []byte) error {
	var d decoder
	scan, err := d.open(data)
	if err != nil {
		return err
	}
	return d.readScans(scan)
}

// Coarsest says how many pixels a value of a plane may cover, which lets a file be decoded at a half, a quarter or an eighth.
// Chroma multiplies both for the second and third plane of YCbCr. The zero value asks for all that the file has.
type Coarsest struct{ X, Y, Chroma float64 }

// Decode returns a plane for each channel.
func Decode(data []byte, arena *plane.Arena, coarsest Coarsest) ([]plane.Plane, Model, error) {
	var d decoder
	scan, err := d.open(data)
	if err != nil {
		return nil, 0, err
	}
	var planes []plane.Plane
	for i := range d.components {
		if i == 1 && d.Model == YCbCr {
			coarsest.X, coarsest.Y = coarsest.X*coarsest.Chroma, coarsest.Y*coarsest.Chroma
		}
		c := &d.components[i]
		shiftX, shiftY := halvings(c.coverX, coarsest.X), halvings(c.coverY, coarsest.Y)
		c.transform, c.blockHeight = inverseTransforms()[shiftX][shiftY], 8>>shiftY
		c.plane = arena.New(divideUp(d.Height, c.coverY<<shiftY), divideUp(d.Width, c.coverX<<shiftX))
		c.plane.CoverX, c.plane.CoverY = float64(c.coverX<<shiftX), float64(c.coverY<<shiftY)
		planes = append(planes, c.plane)
	}
	return planes, d.Model, d.readScans(scan)
}

func halvings(cover int, most float64) (count int) {
	for count < mostHalvings && float64(cover<<(count+1)) <= most {
		count++
	}
	return count
}

func divideUp(a, b int) int { return (a + b - 1) / b }

// mostScans is many times what any encoder writes. Each may cost a pass over all blocks, for a few bytes of file.
const mostScans = 256

func (d *decoder) readScans(header []byte) (err error) {
	d.takeBuffers()
	defer d.releaseBuffers()
	for count := 1; header != nil; count++ {
		if count > mostScans {
			return fmt.Errorf("the JPEG has more than %d scans", mostScans)
		}
		s, err := d.newScan(header)
		if err != nil {
			return err
		}
		if err := s.read(); err != nil {
			return err
		}
		if header, err = d.nextScan(); err != nil {
			return err
		}
	}
	for i := range d.components {
		c := &d.components[i]
		if c.steps == nil {
			return damaged("a channel has no pixels")
		}
		for row := 0; d.IsProgressive && row*c.rowLength < len(c.blocks); row++ {
			d.finishRow(c, c.blocks[row*c.rowLength:], row)
		}
	}
	return nil
}

// blocksOf returns how many blocks of a channel hold pixels. Units may have more, beyond the edges.
func (d *decoder) blocksOf(c *component) (rows, columns int) {
	return divideUp(d.Height, 8*c.coverY), divideUp(d.Width, 8*c.coverX)
}

// finishRow makes the pixels of a row of blocks, and clears those that lie within the image.
func (d *decoder) finishRow(c *component, blocks []simd.Block, row int) {
	if rows, columns := d.blocksOf(c); row < rows && c.transform != nil {
		c.transform.ToPixels(c.plane.Pix[row*c.blockHeight*c.plane.Stride:], c.plane.Stride, blocks[:columns], c.steps)
	}
}
