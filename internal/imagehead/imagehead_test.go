package imagehead

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"slices"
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
