package picture

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
)

// drawn returns a mask's rows of digits.
func drawn(o Options, given string, like *Layout) string {
	result, err := o.ConvertMask(context.Background(), []byte(given), like)
	if err != nil {
		return err.Error()
	}
	decoded, _ := png.Decode(bytes.NewReader(result.Data))
	var rows []string
	for row := range slices.Chunk(decoded.(*image.Gray).Pix, result.Head.Width) {
		rows = append(rows, strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", row), "[]"), " ", ""))
	}
	return strings.Join(rows, " ")
}

// The interop tests hold polygons and run lengths to pycocotools.
func TestMasks(t *testing.T) {
	wide := Layout{Height: 2, Width: 4}
	turned, labelledTurned := Layout{2, 4, 6, false}, Layout{2, 4, 6, true}
	for _, c := range []struct {
		options     Options
		like        *Layout
		given, want string
	}{
		{Options{}, &wide, `[[1, 0, 3, 0, 3, 1, 1, 1]]`, "0110 0000"},
		{Options{}, &wide, `[]`, "0000 0000"},
		{Options{}, &wide, `{"size": [2, 4], "counts": [1, 2, 5]}`, "0100 1000"},
		{Options{}, &wide, `{"size": [2, 4], "counts": "125"}`, "0100 1000"},
		{Options{Shorter: 4}, nil, `[[0, 9], [7, 0]]`, "0099 0099 7700 7700"},
		{Options{Height: 2, Width: 2, Crops: true}, &wide, `[[1, 2, 3, 4], [5, 6, 7, 8]]`, "23 67"},
		{Options{}, &turned, `[[1, 2, 3, 4], [5, 6, 7, 8]]`, "51 62 73 84"},
		{Options{}, &labelledTurned, `[[0, 0, 1, 0, 1, 1, 0, 1]]`, "10 00 00 00"},
		{Options{}, &wide, `{"size": [2, 4], "counts": [1, 2]}`, "do not add up"},
		{Options{}, &wide, `{"size": [4, 2], "counts": [8]}`, "the mask is 2 by 4, and its image 4 by 2"},
		{Options{}, &wide, `[[1, 2, 3, 4, 5, 6, 7]]`, "two for each point"},
		{Options{}, &wide, `[[0, 0, 0, 0, 1, 1], [0, 0, 0, 0, 1, 1]]`, "the mask is 6 by 2"},
		{Options{}, &wide, `[[1.5, 0], [3, 0], [3, 1]]`, "three points or more"},
		{Options{}, &wide, `[[0.1, 0.1, 0.9, 0.1, 0.5, 0.9]]`, "from 0 to 1"},
		{Options{}, nil, `[[1, 0, 3, 0, 3, 1, 1, 1]]`, "polygons need an image"},
		{Options{}, nil, `[[true, false], [false, true]]`, "10 01"},
		{Options{}, nil, `[[[3], [0]], [[0], [4]]]`, "30 04"},
		{Options{}, &wide, `[[0, 0, 1e300, 0, 1, 1]]`, "longer than"},
		{Options{}, nil, `[[0, 256]]`, "from 0 to 255"},
		{Options{}, nil, `{"size": [100000, 100000], "counts": [1]}`, "100,000,000 pixels"},
		{Options{}, nil, string(noise(t, Options{}, 2, 2, 3).Data), "which is no id"},
		{Options{}, nil, string(noise(t, Options{Format: "jpeg"}, 2, 2, 1).Data), "a JPEG cannot be a mask"},
	} {
		if got := drawn(c.options, c.given, c.like); !strings.Contains(got, c.want) {
			t.Errorf("%.40q gives %q, want %q", c.given, got, c.want)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`[[1, 0, 3.5, -2, 30, 1, 1, 1]]`)
	f.Add(`{"size": [2, 4], "counts": "125"}`)
	f.Fuzz(func(t *testing.T, given string) {
		if result, err := (Options{}).ConvertMask(t.Context(), []byte(given), &Layout{Height: 2, Width: 4}); err == nil && result.Head.Width != 4 {
			t.Errorf("%q gives %+v", given, result.Head)
		}
	})
}
