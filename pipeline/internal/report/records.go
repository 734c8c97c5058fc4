package report

import (
	"encoding/json"
	"fmt"
	"html/template"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/serializer"
)

const (
	rowsPerSplit = 4
	// picturesPerSplit bounds the page where records hold many images.
	picturesPerSplit = 12
	cellLength       = 120
)

// A recordRow is a record with a cell for each feature. A missing value is "".
type recordRow struct {
	Split int
	Cells []string
}

// A shownImage is a thumbnail, with the boxes and labels of its record.
type shownImage struct {
	Split   int
	Feature string
	Caption string
	// Mask lies over the Source.
	Source, Mask template.URL
	Boxes        []box
}

// A box is in percent of its picture.
type box struct{ Top, Left, Height, Width string }

func (p *page) addRecords(split int, reader *serializer.Deserializer) error {
	first := len(p.Pictures)
	for i, data := range p.samples[split].kept.items {
		record, err := reader.Record(data)
		if err != nil {
			return err
		}
		if i < rowsPerSplit {
			row := recordRow{Split: split}
			for _, f := range p.Features {
				row.Cells = append(row.Cells, cell(pick(record, f.leaf.Path)))
			}
			p.Rows = append(p.Rows, row)
		}
		p.addPictures(split, record, first+picturesPerSplit-len(p.Pictures))
	}
	return nil
}

func (p *page) addPictures(split int, record map[string]any, room int) {
	var pictures []shownImage
	var boxes []box
	var labels []string
	var masks [][]byte
	images := 0
	for _, f := range p.Features {
		var corners []float64
		eachScalar(pick(record, f.leaf.Path), func(scalar any) {
			switch data, _ := scalar.([]byte); f.Type {
			case schema.Image:
				images++
				if images <= room {
					pictures = append(pictures, shownImage{Split: split, Feature: display.Excerpt(f.Key), Source: thumbnail(data)})
				}
			case schema.Mask:
				masks = append(masks, data)
			case schema.ClassLabel:
				labels = append(labels, fmt.Sprint(scalar))
			case schema.BBox:
				corners = append(corners, 100*magnitude(scalar))
				if len(corners) == 4 {
					boxes, corners = append(boxes, newBox(corners)), nil
				}
			}
		})
	}
	// Among several images, nothing says to which a box or a label belongs.
	if images == 1 && room > 0 {
		const mostBoxes = 100
		pictures[0].Boxes, pictures[0].Caption = boxes[:min(len(boxes), mostBoxes)], display.Excerpt(strings.Join(labels, ", "))
		pictures[0].Mask = paintMasks(masks[:min(len(masks), mostBoxes)])
	}
	p.Pictures = append(p.Pictures, pictures...)
}

func newBox(corners []float64) box {
	text := func(v float64) string { return strconv.FormatFloat(v, 'f', 1, 64) }
	return box{text(corners[0]), text(corners[1]), text(corners[2] - corners[0]), text(corners[3] - corners[1])}
}

func cell(value any) string {
	if value == nil {
		return ""
	}
	text := []rune(string(appendValue(nil, value)))
	if len(text) > cellLength {
		text = append(text[:cellLength], '…')
	}
	return display.Escape(string(text))
}

// appendValue stops soon after it has more than a cell can show.
func appendValue(dst []byte, value any) []byte {
	const enough = 4 * (cellLength + 1)
	switch v := value.(type) {
	case []any:
		dst = append(dst, '[')
		for i := 0; i < len(v) && len(dst) < enough; i++ {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendValue(dst, v[i])
		}
		return append(dst, ']')
	case string:
		return append(append(append(dst, '"'), v[:min(len(v), enough)]...), '"')
	case json.RawMessage:
		return append(dst, v[:min(len(v), enough)]...)
	case []byte:
		return append(dst, "("+display.Bytes(int64(len(v)))+")"...)
	case float32:
		return values.AppendFloat(dst, float64(v), 32)
	}
	return fmt.Append(dst, value)
}
