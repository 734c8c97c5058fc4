package follow

import (
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/picture"
	"github.com/recordmill/recordmill/internal/rules/record"
)

// moveNumbers changes a record's values in place, by the feature's layout.
func (p *processor) moveNumbers(row int, move picture.Move) *record.Error {
	start, end, layout := p.out.Start(row), p.out.Start(row+1), p.Leaf.Feature.Layout
	switch layout {
	case "width", "height":
		p.setSide(start, map[string]int{"width": move.Width, "height": move.Height}[layout])
	case "area":
		for i := start; i < end; i++ {
			p.out.Floats[i] = p.rounded(move.Area(p.out.Floats[i]))
		}
	default:
		return p.movePoints(row, len(layout), move)
	}
	return nil
}

func (p *processor) setSide(i, side int) {
	if p.out.Kind == batch.Int {
		p.out.Ints[i] = int64(side)
	} else {
		p.out.Floats[i] = float64(side)
	}
}

// rounded keeps a float64 from gaining digits that an Example would lose.
func (p *processor) rounded(v float64) float64 {
	if p.out.Width == 64 {
		return v
	}
	return float64(float32(v))
}

// movePoints takes the numbers of each point: x and y, and perhaps COCO's visibility, which is 0 for one that is not labelled.
func (p *processor) movePoints(row, size int, move picture.Move) *record.Error {
	numbers := p.out.Floats[p.out.Start(row):p.out.Start(row+1)]
	isUneven := func(length int64) bool { return length%int64(size) != 0 }
	if depth := len(p.out.Lengths); isUneven(int64(len(numbers))) || p.out.Dims == 0 && slices.ContainsFunc(p.out.Lengths[depth-1].At(row), isUneven) {
		return &record.Error{Kind: "shape", Cause: fmt.Sprintf("the layout %s needs %d numbers for each point", p.Leaf.Feature.Layout, size)}
	}
	for point := range slices.Chunk(numbers, size) {
		if size == 3 && point[2] == 0 {
			continue
		}
		x, y := move.Point(point[0], point[1])
		point[0], point[1] = p.rounded(x), p.rounded(y)
		if isOutside := min(x, y) < 0 || x > float64(move.Width) || y > float64(move.Height); size == 3 && isOutside && p.options.Crops {
			clear(point)
			p.context.Findings().CountChanges(p.Leaf.Key, batch.PointCroppedAway, 1)
		}
	}
	return nil
}
