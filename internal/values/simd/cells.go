package simd

import (
	"math"
	"slices"
)

// A Span is where a cell lies in a text.
type Span struct{ Start, Length uint32 }

// In returns the cell.
func (s Span) In(text []byte) []byte { return text[s.Start : s.Start+s.Length] }

// AppendIntCells appends leading cells while they are integers from least to most. An empty cell gives 0.
func AppendIntCells(dst []int64, text []byte, cells []Span, least, most int64) []int64 {
	var padded [Window]byte
	dst, text = slices.Grow(dst, len(cells)), text[:cap(text)]
	out := dst[len(dst):][:len(cells)]
	for i := 0; i < len(cells); i++ {
		if hasAVX2 && i%16 == 0 {
			i += intCellsAVX2(out[i:], text, cells[i:], least, most)
			if i == len(cells) {
				break
			}
		}
		cell := cells[i]
		digits := windowAt(text, int(cell.Start), &padded)
		minus := isMinus(digits[0])
		size := uint(cell.Length) - minus
		magnitude, ok := loadDigits(digits[minus&1:]).exactly(size)
		if !ok || size > 8 {
			magnitude, ok = longInteger(digits[minus&1:], size)
		}
		v := (int64(magnitude) ^ -int64(minus)) + int64(minus)
		if !ok || size < minus || v < least || v > most {
			return dst[:len(dst)+i]
		}
		out[i] = v
	}
	return dst[:len(dst)+len(cells)]
}

// longInteger also reads the form 3.0, which pandas gives the integers of a column with gaps.
func longInteger(digits []byte, size uint) (v uint64, ok bool) {
	if size > maxDigits {
		return 0, false
	}
	if size > 2 && digits[size-2] == '.' && digits[size-1] == '0' {
		size -= 2
	}
	v, ok = loadDigits(digits).exactly(size % 8)
	for i := size % 8; i < size; i += 8 {
		eight, isDigits := loadDigits(digits[i:]).exactly(8)
		v, ok = v*1e8+eight, ok && isDigits
	}
	return v, ok && v <= math.MaxInt64
}

// AppendFloatCells appends leading cells while ParseFloat would take them, with the given decimal mark. An empty cell gives 0.
func AppendFloatCells(dst []float64, text []byte, cells []Span, point byte) []float64 {
	var padded [Window]byte
	dst, text = slices.Grow(dst, len(cells)), text[:cap(text)]
	out := dst[len(dst):][:len(cells)]
	for i := 0; i < len(cells); i++ {
		if hasAVX2 {
			n, _ := decimalsAVX2(out[i:], text, &cells[i], 0, point)
			i += n
			if i == len(cells) {
				break
			}
		}
		v, size := scanFloat(windowAt(text, int(cells[i].Start), &padded), 0, point)
		if size != uint(cells[i].Length) {
			return dst[:len(dst)+i]
		}
		out[i] = v
	}
	return dst[:len(dst)+len(cells)]
}

// AppendTextCells appends the cells end to end, and puts where each ends into ends.
func AppendTextCells(dst []byte, ends []int, text []byte, cells []Span) []byte {
	const word = 16
	size := word
	for _, cell := range cells {
		size += int(cell.Length)
	}
	end, ends, text := len(dst), ends[:len(cells)], text[:cap(text)]
	out := slices.Grow(dst, size)[:end+size]
	for i, cell := range cells {
		if start := int(cell.Start); cell.Length <= word && start+word <= len(text) {
			*(*[word]byte)(out[end : end+word]) = [word]byte(text[start : start+word])
		} else {
			copy(out[end:], cell.In(text))
		}
		end += int(cell.Length)
		ends[i] = end
	}
	return out[:end]
}
