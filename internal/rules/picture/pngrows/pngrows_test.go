package pngrows_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image/color"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/rules/picture/plane"
	"github.com/recordmill/recordmill/internal/rules/picture/pngrows"
)

// file returns an RGB image of one width, from its filtered rows.
func file(rows []byte, width, height int) []byte {
	chunk := func(name string, content []byte) []byte {
		named := append([]byte(name), content...)
		return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), named...), crc32.ChecksumIEEE(named))
	}
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(rows)
	_ = w.Close()
	half := packed.Next(packed.Len() / 2)
	header := []byte{0, 0, 0, byte(width), 0, 0, 0, byte(height), 8, 2, 0, 0, 0}
	return slices.Concat([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", header), chunk("IDAT", half), chunk("IDAT", packed.Bytes()), chunk("IEND", nil))
}

func FuzzAgainstImagePNG(f *testing.F) {
	noise := make([]byte, 200*(1+3*5))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for y := range 200 {
		noise[16*y] %= 5
	}
	f.Add(noise, uint8(200))
	f.Add(noise[:100], uint8(7))
	f.Add(bytes.Repeat([]byte{5}, 16), uint8(1))
	f.Fuzz(func(t *testing.T, rows []byte, height uint8) {
		height = max(height, 1)
		data := file(rows[:min(len(rows), 16*int(height))], 5, int(height))
		want, wantErr := png.Decode(bytes.NewReader(data))
		planes, err := pngrows.Decode(data, new(plane.Arena))
		if checkErr := pngrows.Check(data); (err == nil) != (wantErr == nil) || (checkErr == nil) != (wantErr == nil) {
			t.Fatalf("the errors are %v and %v, want %v", err, checkErr, wantErr)
		}
		for i := 0; err == nil && i < 5*int(height); i++ {
			x, y := i%5, i/5
			if got := (color.RGBA{planes[0].Row(y)[x], planes[1].Row(y)[x], planes[2].Row(y)[x], 255}); got != want.At(x, y) {
				t.Fatalf("pixel %d is %v, want %v", i, got, want.At(x, y))
			}
		}
	})
}
