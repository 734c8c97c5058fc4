// Package imagehead reads the shape of a PNG or JPEG image without decoding it.
package imagehead

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
)

// Head is what an image's header says.
type Head struct {
	// Format is "png" or "jpeg".
	Format                  string
	Height, Width, Channels int
}

const (
	pngColourTypeAt = 25
	pngEnd          = "IEND"
	jpegEnd         = "\xff\xd9"
)

// pngChannels is by colour type. A palette holds RGB.
var pngChannels = map[byte]int{0: 1, 2: 3, 3: 3, 4: 2, 6: 4}

// Read returns the header of an image, and refuses one that lacks its end.
func Read(data []byte) (Head, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) || err == nil && format != "png" && format != "jpeg" {
		return Head{}, errors.New("the image is neither PNG nor JPEG")
	} else if err != nil {
		return Head{}, fmt.Errorf("the image's header is damaged (%w)", err)
	}
	head := Head{Format: format, Height: config.Height, Width: config.Width, Channels: 3}
	// An end is looked for from the back, where it nearly always is. Other data may follow it.
	var hasEnd bool
	if format == "png" {
		head.Channels, hasEnd = pngChannels[data[pngColourTypeAt]], bytes.LastIndex(data, []byte(pngEnd)) >= 0
	} else {
		hasEnd = bytes.LastIndex(data, []byte(jpegEnd)) >= jpegScanStart(data)
		if config.ColorModel == color.GrayModel {
			head.Channels = 1
		}
	}
	if !hasEnd {
		return Head{}, errors.New("the image is cut short")
	}
	return head, nil
}

// jpegScanStart returns the offset past the segments that precede the pixels.
// One of them may hold a thumbnail, whose end is not the image's.
func jpegScanStart(data []byte) int {
	const firstSegment, firstBareMarker, startOfScan = 2, 0xd0, 0xda
	at := firstSegment
	for at+4 <= len(data) && data[at] == 0xff {
		switch marker := data[at+1]; {
		case marker == 0xff: // padding
			at++
		case marker < 0xc0, marker >= firstBareMarker && marker <= startOfScan:
			return at // the scan, or no segment with a length
		default:
			at += 2 + int(binary.BigEndian.Uint16(data[at+2:]))
		}
	}
	return at
}
