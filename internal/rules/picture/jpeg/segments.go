package jpeg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The markers. Each follows a byte 0xff, and all but these first few are followed by a segment: a length of 2 bytes, and the content.
const (
	temporary    = 0x01
	firstRestart = 0xd0
	lastRestart  = 0xd7
	startOfImage = 0xd8
	endOfImage   = 0xd9

	baselineFrame    = 0xc0
	extendedFrame    = 0xc1
	progressiveFrame = 0xc2
	huffmanTables    = 0xc4
	lastFrame        = 0xcf
	startOfScan      = 0xda
	stepTables       = 0xdb
	numberOfLines    = 0xdc
	restartInterval  = 0xdd
	jfifSegment      = 0xe0
	exifSegment      = 0xe1
	adobeSegment     = 0xee
	lastApplication  = 0xef
	comment          = 0xfe
)

// ErrCutShort is the error for a file that lacks its end.
var ErrCutShort = errors.New("the image is cut short")

func damaged(format string, args ...any) error {
	return fmt.Errorf("the image is damaged: "+format, args...)
}

// nextMarker passes over any bytes before it, which some cameras leave.
func (d *decoder) nextMarker() (byte, error) {
	for {
		i := bytes.IndexByte(d.rest, 0xff)
		if i < 0 || i+1 == len(d.rest) {
			return 0, ErrCutShort
		}
		marker := d.rest[i+1]
		if d.rest = d.rest[i+1:]; marker != 0 && marker != 0xff {
			d.rest = d.rest[1:]
			return marker, nil
		}
	}
}

// nextScan reads segments up to the header of a scan, which it returns. That is nil at the image's end.
func (d *decoder) nextScan() ([]byte, error) {
	for {
		marker, err := d.nextMarker()
		switch {
		case err != nil || marker == endOfImage:
			return nil, err
		case marker == temporary || marker >= firstRestart && marker <= lastRestart:
			continue
		case marker < baselineFrame || marker == startOfImage:
			return nil, damaged("it has the marker %#x out of place", marker)
		case len(d.rest) < 2 || int(binary.BigEndian.Uint16(d.rest)) > len(d.rest):
			return nil, ErrCutShort
		}
		end := int(binary.BigEndian.Uint16(d.rest))
		if end < 2 && marker < jfifSegment {
			return nil, damaged("the segment %#x has no length", marker)
		}
		end = max(end, 2)
		content := d.rest[2:end]
		if d.rest = d.rest[end:]; marker == startOfScan {
			return content, nil
		} else if err := d.readSegment(marker, content); err != nil {
			return nil, err
		}
	}
}

func (d *decoder) readSegment(marker byte, content []byte) error {
	const adobeTransformAt = 11
	switch {
	case marker == huffmanTables:
		return d.readHuffmanTables(content)
	case marker == stepTables:
		return d.readSteps(content)
	case marker <= progressiveFrame:
		return d.readFrame(content, marker == progressiveFrame)
	case marker <= lastFrame:
		return errors.New("the JPEG is lossless, hierarchical or arithmetically coded, which cannot be read; convert it with jpegtran or another tool")
	case marker == restartInterval && len(content) == 2:
		d.interval = int(binary.BigEndian.Uint16(content))
	case marker == jfifSegment && bytes.HasPrefix(content, []byte("JFIF\x00")):
		d.isJFIF = true
	case marker == exifSegment && bytes.HasPrefix(content, []byte("Exif\x00\x00")) && d.EXIF == nil:
		d.EXIF = content
	case marker == adobeSegment && bytes.HasPrefix(content, []byte("Adobe")) && len(content) > adobeTransformAt:
		d.isAdobe, d.adobeTransform = true, content[adobeTransformAt]
	case marker != numberOfLines && marker != comment && (marker < jfifSegment || marker > lastApplication):
		return damaged("it has a wrong segment %#x", marker)
	}
	return nil
}

func (d *decoder) readSteps(content []byte) error {
	for len(content) > 0 {
		size, number := 1+int(min(content[0]>>4, 1)), int(content[0]&15)
		if number >= len(d.steps) || len(content) <= 64*size {
			return damaged("a table of steps is wrong")
		}
		for k, place := range zigzag {
			if d.steps[number][place] = int16(content[1+k*size]); size == 2 {
				d.steps[number][place] = int16(binary.BigEndian.Uint16(content[1+2*k:]))
			}
		}
		d.hasSteps[number], content = true, content[1+64*size:]
	}
	return nil
}

func (d *decoder) readHuffmanTables(content []byte) error {
	for len(content) > 0 {
		class, number, end := int(content[0]>>4), int(content[0]&15), 1+longestCode
		for i := 1; i <= longestCode && i < len(content); i++ {
			end += int(content[i])
		}
		if class > acClass || number >= len(d.codes[0]) || end > min(len(content), 1+longestCode+256) {
			return damaged("a Huffman table is wrong")
		}
		d.codes[class][number], content = content[1:end], content[end:]
	}
	return nil
}

// MaxSide is the most pixels that libjpeg takes in either direction.
const MaxSide = 65_500

func (d *decoder) readFrame(content []byte, isProgressive bool) error {
	const componentsAt = 6
	if d.components != nil || len(content) < componentsAt || len(content) != componentsAt+3*int(content[5]) {
		return damaged("its frame header is wrong, or stands twice")
	}
	d.Height, d.Width = int(binary.BigEndian.Uint16(content[1:])), int(binary.BigEndian.Uint16(content[3:]))
	d.Components, d.IsProgressive = int(content[5]), isProgressive
	switch {
	case content[0] != 8:
		return fmt.Errorf("the JPEG has %d bits a channel, and only 8 can be read", content[0])
	case min(d.Height, d.Width) == 0 || max(d.Height, d.Width) > MaxSide:
		return damaged("its size is %d by %d", d.Width, d.Height)
	case d.Components != 1 && d.Components != 3 && d.Components != 4:
		return damaged("it has %d channels", d.Components)
	}
	d.components = d.componentRoom[:0]
	for own := range slices.Chunk(content[componentsAt:], 3) {
		c := component{id: own[0], across: int(own[1] >> 4), down: int(own[1] & 15), stepsNumber: int(own[2])}
		if min(c.across, c.down) < 1 || max(c.across, c.down) > 4 || c.stepsNumber >= len(d.steps) {
			return damaged("a channel's header is wrong")
		}
		d.components = append(d.components, c)
		d.mostAcross, d.mostDown = max(d.mostAcross, c.across), max(d.mostDown, c.down)
	}
	for i := range d.components {
		c := &d.components[i]
		if d.mostAcross%c.across != 0 || d.mostDown%c.down != 0 {
			return errors.New("the JPEG's channels are subsampled by a fraction, which libjpeg cannot read either")
		}
		c.coverX, c.coverY = d.mostAcross/c.across, d.mostDown/c.down
	}
	return nil
}

// model follows libjpeg's guesses.
func (d *decoder) model() Model {
	switch {
	case d.Components == 1:
		return Gray
	case d.Components == 4 && d.isAdobe && d.adobeTransform != 0:
		return YCCK
	case d.Components == 4:
		return CMYK
	case d.isJFIF:
		return YCbCr
	case d.isAdobe && d.adobeTransform == 0, !d.isAdobe && d.components[0].id == 'R' && d.components[1].id == 'G' && d.components[2].id == 'B':
		return RGB
	}
	return YCbCr
}
