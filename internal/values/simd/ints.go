package simd

import "slices"

// intsRoom holds the 32 numbers that 64 bytes can, as the assembly writes them: twelve at a time.
const intsRoom = 36

// AppendInts reads the leading elements of a JSON list, which begin at start, while they are
// plain integers. It may leave any to the caller. End is the offset after those read.
func AppendInts(dst []int64, text []byte, start int) (_ []int64, end int) {
	end = start
	for hasAVX2 && start >= 8 {
		dst = slices.Grow(dst, intsRoom)
		n, stop := intsAVX2(dst[len(dst):cap(dst)], text, start)
		if n == 0 {
			break
		}
		dst, end, start = dst[:len(dst)+n], stop, stop+1
		if text[end] == ']' {
			return dst, end
		}
	}
	return appendIntsGo(dst, text, start, end)
}

// appendIntsGo takes integers of up to 15 digits. It returns the end given if it takes none.
func appendIntsGo(dst []int64, data []byte, start, end int) ([]int64, int) {
	var padded [Window]byte
	for i := start; i < len(data); i = end + 1 {
		text := windowAt(data, i, &padded)
		var p uint
		if text[0] == ' ' {
			p = 1
		}
		minus := isMinus(text[p])
		sign := 1 - 2*int64(minus)
		p += minus
		w := loadDigits(text[p:])
		width := w.width()
		if width == 0 || byte(w) == 0 && (width > 8 || sign < 0) {
			break
		}
		v := w.value(width)
		p += width / 8
		if width == 64 {
			w = loadDigits(text[p&15:])
			width = w.width()
			if width != 0 {
				v = v*integerPowers[width/8] + w.value(width)
				p += width / 8
			}
		}
		after := text[p%Window]
		if after != ',' && after != ']' {
			break
		}
		dst, end = append(dst, sign*int64(v)), i+int(p)
		if after == ']' {
			break
		}
	}
	return dst, end
}
