package picture

import (
	"encoding/binary"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
)

// A Layout is what the features that follow an image must know of it: its size as it was given, and the turn that it was given.
type Layout struct {
	Height, Width, Orientation int32
	// IsTurned says that the record was labelled on the image after its turn.
	IsTurned bool
}

// Append appends it as bytes, of which the last is IsTurned.
func (l Layout) Append(dst []byte) []byte {
	dst, _ = binary.Append(dst, binary.LittleEndian, l) // its size is fixed
	return dst
}

// ReadLayout is the inverse of Append.
func ReadLayout(data []byte) (l Layout) {
	_, _ = binary.Decode(data, binary.LittleEndian, &l) // it has just been written
	return l
}

func (l Layout) head() imagehead.Head {
	return imagehead.Head{Height: int(l.Height), Width: int(l.Width), Orientation: int(l.Orientation)}
}

// asLabelled returns the layout in which the record's coordinates hold.
func (l Layout) asLabelled() Layout {
	if l.IsTurned {
		return Layout{Height: l.Width, Width: l.Height}
	}
	return l
}

// A Move takes an image's coordinates, in pixels, to those of the stored image.
type Move struct {
	from     Layout
	geometry Geometry
	// Height and Width are those of the stored image.
	Height, Width int
}

// Move returns that of an image which has these options.
func (o Options) Move(l Layout) Move {
	o.Turns = true
	m := Move{from: l.asLabelled(), geometry: o.geometry(l.asLabelled().head())}
	if m.Height, m.Width = m.geometry.height, m.geometry.width; m.geometry.SwapsSides() {
		m.Height, m.Width = m.Width, m.Height
	}
	return m
}

// Point moves one, which may then lie outside a crop.
func (m Move) Point(x, y float64) (float64, float64) {
	if !m.geometry.Moves() {
		return x * float64(m.Width) / float64(m.from.Width), y * float64(m.Height) / float64(m.from.Height)
	}
	x, y = x/float64(m.from.Width), y/float64(m.from.Height)
	moved := m.geometry.MoveBox([4]float64{y, x, y, x}, false)
	return moved[1] * float64(m.Width), moved[0] * float64(m.Height)
}

// Area returns the new size of one that no crop cuts.
func (m Move) Area(area float64) float64 {
	return area * float64(m.Height*m.Width) / (float64(m.from.Height) * float64(m.from.Width))
}
