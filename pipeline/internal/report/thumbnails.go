package report

import (
	"bytes"
	"context"
	"encoding/base64"
	"html/template"
	"image"
	"image/color"
	"image/png"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture"
)

const (
	thumbnailSide = 112
	// mostPixels keeps a small file from unpacking into gigabytes.
	mostPixels = 25_000_000
)

func readSmall(data []byte) (_ imagehead.Head, ok bool) {
	head, err := imagehead.Read(data)
	return head, err == nil && head.Width > 0 && head.Height > 0 && head.Width <= mostPixels/head.Height
}

func dataURL(png []byte) template.URL {
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(png))
}

// thumbnail returns a small copy of an image as a data URL, or "" if it is too large or damaged.
// The pixels are encoded anew, so none of the data's own bytes reach the browser.
func thumbnail(data []byte) template.URL {
	head, ok := readSmall(data)
	if !ok {
		return ""
	}
	small, err := picture.Options{Longer: thumbnailSide, Format: "png"}.Convert(context.Background(), data, head)
	if err != nil {
		return ""
	}
	return dataURL(small.Data)
}

var maskColours = []color.NRGBA{
	{0xff, 0x3b, 0x30, 0x90}, {0x00, 0xc8, 0x53, 0x90}, {0x29, 0x79, 0xff, 0x90}, {0xff, 0xd6, 0x00, 0x90},
	{0xd5, 0x00, 0xf9, 0x90}, {0x00, 0xe5, 0xff, 0x90}, {0xff, 0x91, 0x00, 0x90},
}

// paintMasks returns a thumbnail with a colour for each id but 0 of each mask, or "" if there is none.
func paintMasks(masks [][]byte) template.URL {
	var painted *image.NRGBA
	for number, data := range masks {
		if _, ok := readSmall(data); !ok {
			continue
		}
		small, _ := picture.Options{Longer: thumbnailSide}.ConvertMask(context.Background(), data, nil) // a damaged one is not drawn
		decoded, _ := png.Decode(bytes.NewReader(small.Data))
		ids, ok := decoded.(*image.Gray)
		if !ok {
			continue
		} else if painted == nil {
			painted = image.NewNRGBA(ids.Rect)
		}
		for i, id := range ids.Pix {
			if id != 0 {
				painted.SetNRGBA(i%ids.Stride, i/ids.Stride, maskColours[(number+int(id)-1)%len(maskColours)])
			}
		}
	}
	var encoded bytes.Buffer
	if painted == nil || png.Encode(&encoded, painted) != nil {
		return ""
	}
	return dataURL(encoded.Bytes())
}
