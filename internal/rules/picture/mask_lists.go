package picture

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/picture/coco"
	"github.com/recordmill/recordmill/internal/rules/picture/plane"
)

// mostEvenPolygons is how many of one length an object is taken to have. More such lists are rows of ids.
const mostEvenPolygons = 4

// fewestCoordinates is that of a triangle.
const fewestCoordinates = 6

// readLists takes rows of ids or polygons, which are both lists of lists of numbers.
func readLists(given []byte, like *Layout) (givenMask, error) {
	lists, err := parseLists(given)
	if err != nil {
		return givenMask{}, err
	}
	rows := givenMask{height: len(lists), draw: func(p plane.Plane) error { return drawRows(p, lists) }}
	if len(lists) > 0 {
		rows.width = len(lists[0])
	}
	switch {
	case like != nil && rows.fits(like.Height, like.Width), areRows(lists):
		return rows, nil
	case like == nil:
		return rows, errors.New("a mask's rows need equally many ids from 0 to 255, and polygons need an image to be like")
	}
	size := like.asLabelled()
	return givenMask{int(size.Height), int(size.Width), func(p plane.Plane) error { return coco.DrawPolygons(p, lists) }}, checkPolygons(lists)
}

// parseLists also takes an array of bools, and one with a last dimension of 1.
func parseLists(given []byte) (lists [][]float64, _ error) {
	given = bytes.ReplaceAll(bytes.ReplaceAll(given, []byte("true"), []byte("1")), []byte("false"), []byte("0"))
	if json.Unmarshal(given, &lists) == nil {
		return lists, nil
	}
	var deep [][][]float64
	isValid := json.Unmarshal(given, &deep) == nil
	lists = nil
	for _, row := range deep {
		isValid = isValid && !slices.ContainsFunc(row, func(pixel []float64) bool { return len(pixel) != 1 })
		lists = append(lists, slices.Concat(row...))
	}
	if !isValid {
		return nil, errors.New("a mask is an image, rows with one id for each pixel, a list of polygons, or run lengths with size and counts")
	}
	return lists, nil
}

func isID(v float64) bool { return v == math.Trunc(v) && v >= 0 && v <= math.MaxUint8 }

// areRows tells them from polygons, whose points seldom repeat as the pixels of a mask do.
func areRows(lists [][]float64) bool {
	points, repeats := 0, 0
	for _, list := range lists {
		if len(list) != len(lists[0]) || slices.ContainsFunc(list, func(v float64) bool { return !isID(v) }) {
			return false
		}
		for i := 3; i < len(list); i += 2 {
			points++
			if list[i] == list[i-2] && list[i-1] == list[i-3] {
				repeats++
			}
		}
	}
	return len(lists) > mostEvenPolygons || len(lists) > 0 && (len(lists[0]) < fewestCoordinates || 2*repeats >= points)
}

// checkPolygons refuses those in the forms of other tools, which would draw nothing.
func checkPolygons(polygons [][]float64) error {
	numbers := slices.Concat(polygons...)
	switch {
	case len(numbers) == 0:
	case !slices.ContainsFunc(polygons, func(p []float64) bool { return len(p) >= fewestCoordinates }):
		return errors.New("a polygon is one list with the x and the y of three points or more")
	case slices.Max(numbers) <= 1 && slices.ContainsFunc(numbers, func(v float64) bool { return !isID(v) }):
		return errors.New("the polygons' coordinates are from 0 to 1, and must be in pixels")
	}
	return nil
}

func drawRows(p plane.Plane, rows [][]float64) error {
	for y, row := range rows {
		for x, id := range row {
			if len(row) != p.Width || !isID(id) {
				return errors.New("a mask's rows need equally many ids from 0 to 255")
			}
			p.Row(y)[x] = byte(id)
		}
	}
	return nil
}
