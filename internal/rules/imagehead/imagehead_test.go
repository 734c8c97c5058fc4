package imagehead

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"
)

func TestAThumbnailDoesNotHideACut(t *testing.T) {
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, image.NewGray(image.Rect(0, 0, 64, 48)), nil); err != nil {
		t.Fatal(err)
	}
	plain := encoded.Bytes()
	exif := append([]byte("Exif\x00\x00"), plain...)
	segment := append(binary.BigEndian.AppendUint16([]byte{0xff, 0xe1}, uint16(2+len(exif))), exif...)
	for name, photo := range map[string][]byte{
		"no thumbnail":               plain,
		"a thumbnail":                slices.Concat(plain[:2], segment, plain[2:]),
		"padding before a thumbnail": slices.Concat(plain[:2], []byte{0xff}, segment, plain[2:]),
	} {
		for _, trailer := range []string{"", "a video\xff\xda"} {
			head, err := Read(slices.Concat(photo, []byte(trailer)))
			if want := (Head{Format: "jpeg", Height: 48, Width: 64, Channels: 1}); err != nil || head != want {
				t.Errorf("%s, followed by %q: got %v and error %v", name, trailer, head, err)
			}
		}
		for size := range photo {
			if _, err := Read(photo[:size]); err == nil {
				t.Fatalf("%s: %d of %d bytes pass for the image", name, size, len(photo))
			}
		}
	}
}

func chunk(name, content string) []byte {
	data := append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), name+content...)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data[4:]))
}

func TestWhatTensorFlowWouldDecodeOtherwise(t *testing.T) {
	var deep, photo bytes.Buffer
	if err := errors.Join(png.Encode(&deep, image.NewGray16(image.Rect(0, 0, 4, 3))), jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 4, 3)), nil)); err != nil {
		t.Fatal(err)
	}
	const headerEnd, turned = 33, "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"
	header, rest := deep.Bytes()[:headerEnd], deep.Bytes()[headerEnd:]
	damagedPixels, damagedNote := slices.Clone(rest), chunk("tEXt", "a\x00b")
	damagedPixels[10]++
	damagedNote[10]++
	for want, data := range map[string][]byte{
		"{png 3 4 1 0 0 true false false false false}":   slices.Concat(header, damagedNote, rest),
		"{png 3 4 1 6 0 true false false false false}":   slices.Concat(header, chunk("eXIf", turned), rest),
		"{jpeg 3 4 1 6 0 false false false false false}": slices.Concat([]byte("\xff\xd8\xff\xe1\x00\x1eExif\x00\x00"+turned), photo.Bytes()[2:]),
		"the checksum of its IDAT chunk is wrong":        slices.Concat(header, damagedPixels),
		"the image has no pixels":                        slices.Concat(header, chunk("IEND", "")),
		"the image is cut short":                         slices.Concat(header, rest[:len(rest)-1]),
	} {
		head, err := Read(data)
		if got := fmt.Sprint(head, err); !strings.Contains(got, want) || want[0] == '{' && err != nil {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("II*\x00\x08\x00\x00\x00\xff\xff\x12\x01"))
	f.Add([]byte("GIF89a\x01\x00\x01\x00\x80\x00\x00abcdef,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02\x44\x01\x00;"))
	f.Add([]byte("RIFF\x16\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x10\x00\x00\x00\x00\x00\x00\x00\x00\x00EXIF\x08\x00\x00\x00II*\x00\x08\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var head Head
		_, _ = Read(data)
		if orientation := orientationIn(data); head.readChunks(data) == nil && !bytes.Contains(data, []byte("IEND")) || orientation > 0 && len(data) < 14 {
			t.Fatalf("%q passes", data)
		}
	})
}
