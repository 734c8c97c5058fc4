// Package pngrows inflates the rows of a PNG. It checks any file, and decodes the common kinds faster than image/png does.
// It takes files whose header and chunks have been found sound.
package pngrows

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/recordmill/recordmill/internal/rules/picture/plane"
)

// The colour types.
const (
	gray    = 0
	rgb     = 2
	palette = 3
	rgba    = 6
)

var channelsOfType = [7]int{gray: 1, rgb: 3, palette: 1, 4: 2, rgba: 4}

type file struct {
	width, height, depth, colourType int
	isInterlaced                     bool
	hasPalette, hasTransparentColour bool
	pixels                           []io.Reader
}

func open(data []byte) (f file) {
	const signatureSize = 8
	previous := ""
	for data = data[signatureSize:]; previous != "IEND"; {
		end := 8 + int(binary.BigEndian.Uint32(data))
		name, content := string(data[4:8]), data[8:end]
		switch {
		case name == "IHDR" && previous == "":
			f.width, f.height = int(binary.BigEndian.Uint32(content)), int(binary.BigEndian.Uint32(content[4:]))
			f.depth, f.colourType, f.isInterlaced = int(content[8]), int(content[9]), content[12] != 0
		case name == "PLTE" && f.pixels == nil:
			f.hasPalette = true
		case name == "tRNS":
			f.hasTransparentColour = true
		case name == "IDAT" && (f.pixels == nil || previous == name): // libpng reads only those that follow one another
			f.pixels = append(f.pixels, bytes.NewReader(content))
		}
		previous, data = name, data[end+4:]
	}
	return f
}

// An inflater is what one image leaves to the next.
type inflater struct {
	input *bufio.Reader
	io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return &inflater{input: bufio.NewReaderSize(nil, 32<<10)} }}

// inflate lets a function read the pixels, and then makes sure that their checksum is right.
func (f file) inflate(read func(io.Reader) error) (err error) {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	z.input.Reset(io.MultiReader(f.pixels...))
	defer z.input.Reset(nil)
	if z.ReadCloser == nil {
		z.ReadCloser, err = zlib.NewReader(z.input)
	} else {
		err = z.ReadCloser.(zlib.Resetter).Reset(z.input, nil)
	}
	if err == nil {
		err = read(z)
	}
	if err == nil {
		if _, err = z.Read(make([]byte, 1)); err == io.EOF {
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("the image is damaged: its pixels cannot be read (%w)", err)
	}
	return nil
}

const lastFilter = 4

var errFilter = errors.New("a row has an unknown filter")

// Check reads all the rows, and holds none.
func Check(data []byte) error {
	f := open(data)
	if f.depth == 0 || f.colourType == palette && !f.hasPalette {
		return errors.New("the image is damaged: its header or its palette is out of place")
	}
	// A pass has the pixels from x and y on, at some steps.
	passes := []struct{ x, y, stepX, stepY int }{{0, 0, 1, 1}}
	if f.isInterlaced {
		passes = []struct{ x, y, stepX, stepY int }{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
	}
	return f.inflate(func(r io.Reader) error {
		rows := bufio.NewReaderSize(r, 32<<10)
		for _, p := range passes {
			size := ((f.width-p.x+p.stepX-1)/p.stepX*f.depth*channelsOfType[f.colourType] + 7) / 8
			for y := p.y; y < f.height && size > 0; y += p.stepY {
				filter, err := rows.ReadByte()
				if err == nil && filter > lastFilter {
					return errFilter
				} else if _, err := rows.Discard(size); err != nil {
					return err
				}
			}
		}
		if _, err := rows.Peek(1); err != io.EOF {
			return err
		}
		return nil
	})
}

// Decode returns the planes of a gray, RGB or RGBA image of 8 bits that is not interlaced, and else nil.
func Decode(data []byte, arena *plane.Arena) (planes []plane.Plane, _ error) {
	f := open(data)
	if f.depth != 8 || f.isInterlaced || f.hasTransparentColour || !slices.Contains([]int{gray, rgb, rgba}, f.colourType) {
		return nil, nil
	}
	for range channelsOfType[f.colourType] {
		planes = append(planes, arena.New(f.height, f.width))
	}
	row, zeros := make([]byte, 1+f.width*len(planes)), make([]byte, f.width)
	return planes, f.inflate(func(r io.Reader) error {
		for y := range f.height {
			if _, err := io.ReadFull(r, row); err != nil {
				return err
			} else if row[0] > lastFilter {
				return errFilter
			}
			for i, p := range planes {
				above := zeros
				if y > 0 {
					above = p.Row(y - 1)
				}
				unfilter(row[0], p.Row(y), above, row[1+i:], len(planes))
			}
		}
		return nil
	})
}
