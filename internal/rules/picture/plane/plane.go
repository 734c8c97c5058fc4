// Package plane holds and resizes one channel of an image. It computes in integers, so that every processor gives the same bytes.
package plane

import (
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Plane is one channel. Its memory goes on past each row, and past the last, as far as the innermost loops reach.
type Plane struct {
	Pix                   []byte
	Stride, Height, Width int
	// One value covers so many pixels of the image.
	CoverX, CoverY float64
}

// Row returns the values of one.
func (p Plane) Row(y int) []byte { return p.Pix[y*p.Stride:][:p.Width] }

// PaddedRow is Row for the innermost loops. What it has past the width means nothing.
func (p Plane) PaddedRow(y int) []byte {
	return p.Pix[y*p.Stride:][:roundUp(p.Width, simd.PixelsAtOnce)]
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// An Arena lends the memory of one image's planes, which the next image takes over.
type Arena struct {
	memory []byte
	// taken may be more than there is memory.
	taken int
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena returns one that the caller must release.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release ends the use of all its planes.
func (a *Arena) Release() {
	const mostKept = 64 << 20
	if a.taken > len(a.memory) && a.taken <= mostKept {
		a.memory = make([]byte, a.taken+a.taken/4)
	}
	a.taken = 0
	arenas.Put(a)
}

// New returns a plane whose values are not cleared. There is room for a whole number of JPEG's largest units.
func (a *Arena) New(height, width int) Plane {
	const unit = 32
	p := Plane{Stride: roundUp(width, unit) + unit, Height: height, Width: width, CoverX: 1, CoverY: 1}
	size := p.Stride * roundUp(height, unit)
	if a.taken += size; a.taken > len(a.memory) {
		p.Pix = make([]byte, size)
	} else {
		p.Pix = a.memory[a.taken-size : a.taken : a.taken]
	}
	return p
}

// Gather returns a plane of every step-th byte of some rows.
func (a *Arena) Gather(pix []byte, stride, height, width, step int) Plane {
	p := a.New(height, width)
	for y := range height {
		row, from := p.Row(y), pix[y*stride:]
		if step == 1 {
			copy(row, from)
			continue
		}
		for x := range row {
			row[x] = from[x*step]
		}
	}
	return p
}

// Clone returns a copy.
func (a *Arena) Clone(p Plane) Plane { return a.Gather(p.Pix, p.Stride, p.Height, p.Width, 1) }

// Transpose returns a plane whose rows are the columns of another.
func (a *Arena) Transpose(old Plane) Plane {
	p := a.New(old.Width, old.Height)
	simd.Transpose(p.Pix, p.Stride, old.Pix, old.Stride, roundUp(old.Width, 8), roundUp(old.Height, 8))
	return p
}

// Mirror reverses the order of the columns, of the rows, or of both.
func (p Plane) Mirror(columns, rows bool) {
	for y := 0; y < p.Height && columns; y++ {
		slices.Reverse(p.Row(y))
	}
	var spare []byte
	for y := 0; y < p.Height/2 && rows; y++ {
		spare = append(spare[:0], p.Row(y)...)
		copy(p.Row(y), p.Row(p.Height-1-y))
		copy(p.Row(p.Height-1-y), spare)
	}
}

// Extend repeats the last column and the last row, up to a multiple of a unit of at most 32.
func (p Plane) Extend(unit int) {
	width := roundUp(p.Width, unit)
	for y := range roundUp(p.Height, unit) {
		row := p.Pix[y*p.Stride:][:width]
		if y >= p.Height {
			copy(row, p.Pix[(y-1)*p.Stride:])
		}
		for x := p.Width; x < width; x++ {
			row[x] = row[x-1]
		}
	}
}
