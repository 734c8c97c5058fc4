// Package imagehead reads the shape of an image without decoding it.
package imagehead

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	_ "image/png" // registers the format

	"github.com/recordmill/recordmill/internal/rules/picture/jpeg"

	"github.com/recordmill/recordmill/internal/support/display"
)

// Head is what an image's header says.
type Head struct {
	// Format is "png", "jpeg", "webp", "gif", "bmp" or "tiff".
	Format                  string
	Height, Width, Channels int
	// Orientation is EXIF's. From 2 to 8 it asks for the image to be turned or mirrored.
	Orientation int
	// GrayBits is how many a value of a gray image has, if those are fewer than 8.
	GrayBits int
	// IsDeep says that a channel has 16 bits.
	IsDeep, IsCMYK, IsProgressive, HasMoreFrames bool
	// DecodesInverted marks a fax whose bits Go's decoder flips: it takes the "white" runs for white, where libtiff takes them for 0.
	DecodesInverted bool
}

// IsStorable reports whether TensorFlow Datasets decodes the format.
func (h Head) IsStorable() bool { return h.Format == "png" || h.Format == "jpeg" }

const (
	pngSignatureSize = 8
	pngDepthAt       = 24
	pngColourTypeAt  = 25
	jpegEnd          = "\xff\xd9"
	exifPrefix       = "Exif\x00\x00"
)

// pngChannels is by colour type. A palette holds RGB.
var pngChannels = map[byte]int{0: 1, 2: 3, 3: 3, 4: 2, 6: 4}

var errCutShort = jpeg.ErrCutShort

// Read returns the header of an image, and refuses one that lacks its end or fails its checksums.
func Read(data []byte) (Head, error) {
	if jpeg.HasSignature(data) {
		return readJPEG(data)
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return Head{}, errors.New("the image is none of PNG, JPEG, WebP, GIF, BMP and TIFF")
	} else if err != nil {
		return Head{}, fmt.Errorf("the image's header is damaged (%w)", err)
	}
	head := Head{Format: format, Height: config.Height, Width: config.Width, Channels: 3}
	if !head.IsStorable() {
		err = head.readOther(data, config.ColorModel)
		return head, err
	}
	head.Channels, head.IsDeep = pngChannels[data[pngColourTypeAt]], data[pngDepthAt] == 16
	if head.Channels == 1 && data[pngDepthAt] < 8 {
		head.GrayBits = int(data[pngDepthAt])
	}
	return head, head.readChunks(data[pngSignatureSize:])
}

func readJPEG(data []byte) (Head, error) {
	header, err := jpeg.ReadHeader(data)
	head := Head{Format: "jpeg", Height: header.Height, Width: header.Width, Channels: min(header.Components, 3), IsCMYK: header.Components == 4}
	head.Orientation, head.IsProgressive = orientationIn(header.EXIF), header.IsProgressive
	// The end is looked for from the back, where it nearly always is. Other data may follow it, and a thumbnail's may precede the pixels.
	if err == nil && !bytes.HasSuffix(data, []byte(jpegEnd)) && !bytes.Contains(data[header.Size:], []byte(jpegEnd)) {
		err = errCutShort
	}
	return head, err
}

// readChunks checks a PNG up to its end. As in libpng, damage counts only in the chunks that the pixels need.
func (h *Head) readChunks(data []byte) error {
	const overhead, optionalBit = 12, 0x20
	hasPixels := false
	for len(data) >= overhead && int64(binary.BigEndian.Uint32(data)) <= int64(len(data)-overhead) {
		end := 8 + int(binary.BigEndian.Uint32(data))
		name, content := string(data[4:8]), data[8:end]
		switch {
		case name[0]&optionalBit == 0 && crc32.ChecksumIEEE(data[4:end]) != binary.BigEndian.Uint32(data[end:]):
			return fmt.Errorf("the image is damaged: the checksum of its %s chunk is wrong", display.Escape(name))
		case name == "IDAT":
			hasPixels = hasPixels || len(content) > 0
		case name == "eXIf":
			h.Orientation = orientationIn(content)
		case name == "acTL":
			h.HasMoreFrames = true
		case name == "IEND" && !hasPixels:
			return errors.New("the image has no pixels")
		case name == "IEND":
			return nil
		}
		data = data[end+4:]
	}
	return errCutShort
}

// orientationIn returns that of some EXIF data, or 0.
func orientationIn(exif []byte) int {
	return firstDirectory(bytes.TrimPrefix(exif, []byte(exifPrefix))).orientation()
}
