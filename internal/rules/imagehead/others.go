package imagehead

import (
	"encoding/binary"
	"image/color"
	_ "image/gif" // registers the format
	"path"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"  // registers the format
	_ "golang.org/x/image/tiff" // registers the format
	_ "golang.org/x/image/webp" // registers the format
)

// Extensions are what the names of images end in.
var Extensions = []string{".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff"}

// HasName reports whether a file's name says that it is an image.
func HasName(name string) bool { return slices.Contains(Extensions, strings.ToLower(path.Ext(name))) }

// readOther is for the formats that must be converted. Only decoding shows whether they have transparent pixels.
func (h *Head) readOther(data []byte, model color.Model) error {
	if model == color.GrayModel || model == color.Gray16Model {
		h.Channels = 1
	}
	h.IsDeep = model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
	switch h.Format {
	case "gif":
		h.HasMoreFrames = countGIFFrames(data) > 1
	case "tiff":
		return h.readTIFF(data)
	case "webp":
		const firstChunk, chunkHeader = 12, 8
		for rest := data[firstChunk:]; len(rest) >= chunkHeader; {
			size := int64(binary.LittleEndian.Uint32(rest[4:]))
			if string(rest[:4]) == "EXIF" {
				h.Orientation = orientationIn(rest[chunkHeader:])
			}
			rest = rest[min(chunkHeader+size+size%2, int64(len(rest))):]
		}
	}
	return nil
}

func countGIFFrames(data []byte) (frames int) {
	const screenFlagsAt, frameFlagsAt, extension, frame = 10, 9, '!', ','
	paletteSize := func(flags byte) int { return int(flags>>7) * 3 << (flags&7 + 1) }
	at := screenFlagsAt + 3 + paletteSize(data[screenFlagsAt])
	for at+frameFlagsAt < len(data) && (data[at] == extension || data[at] == frame) {
		if data[at] == frame {
			frames, at = frames+1, at+frameFlagsAt+paletteSize(data[at+frameFlagsAt])
		}
		// Blocks follow, each after its size, up to an empty one.
		for at += 2; at < len(data) && data[at] > 0; {
			at += 1 + int(data[at])
		}
		at++
	}
	return frames
}
