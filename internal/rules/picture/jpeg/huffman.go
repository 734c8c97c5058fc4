package jpeg

const (
	dcClass, acClass = 0, 1
	longestCode      = 16
	// fastBits is how many are looked up at once.
	fastBits = 11
)

// A symbol is a run of zeros and then a value, and how many bits those take:
//
//	bits 0 to 5     the length: of the code and the value, or of the code alone while isPartial is set
//	bit 7           isPartial: the value's size is in place of the value. With the length 0, the code is a long one.
//	bits 8 to 15    the run, with endOfBlock added for a code that has no value and is no run of 16 zeros
//	bits 16 to 31   the value
type symbol int32

const (
	isPartial  symbol = 1 << 7
	endOfBlock        = 0x80
	// noSymbol is for bits that begin no code.
	noSymbol symbol = -1<<16 | 0xff<<8
)

func (s symbol) length() uint { return uint(s) & 63 }
func (s symbol) run() int     { return int(uint8(s >> 8)) }
func (s symbol) value() int16 { return int16(s >> 16) }

// withValue completes a partial symbol from the bits that begin with its code.
func (s symbol) withValue(bits uint64) symbol {
	size := uint(s>>16) & 15
	bits <<= s.length()
	// A value whose first bit is 0 is negative.
	value := int64(bits>>1>>(63-size)) - ^int64(bits)>>63&(1<<size-1)
	return s&0xff3f + symbol(size) | symbol(value)<<16
}

// A huffman is a table as it is used.
type huffman struct {
	fast [1 << fastBits]symbol
	// limits has, by length, the first 16 bits that begin no code so short. With offsets, a code leads to its partial symbol.
	limits   [longestCode + 1]uint32
	offsets  [longestCode + 1]int32
	partials [256]symbol
	// source is the table as the file gave it: the number of codes of each length, and their bytes.
	source string
}

func (h *huffman) build(source []byte, class int) error {
	if source == nil {
		return damaged("a Huffman table is missing")
	} else if h.source == string(source) {
		return nil
	}
	h.source = ""
	for i, b := range source[longestCode:] {
		run, size := symbol(b>>4), symbol(b&15)
		if class == dcClass && run != 0 {
			return damaged("a Huffman table is wrong")
		} else if class == acClass && size == 0 && run != 15 {
			run += endOfBlock
		}
		h.partials[i] = size<<16 | run<<8 | isPartial
	}
	code, index, filled := 0, 0, 0
	for length := 1; length <= longestCode; length++ {
		h.offsets[length] = int32(index - code)
		count := int(source[length-1])
		if code += count; code >= 1<<length {
			return damaged("a Huffman table has too many codes")
		}
		for ; count > 0; count, index = count-1, index+1 {
			if h.partials[index] |= symbol(length); length <= fastBits {
				filled = h.fill(filled, h.partials[index])
			}
		}
		h.limits[length] = uint32(code) << (longestCode - length)
		code <<= 1
	}
	for i := filled; i < len(h.fast); i++ {
		h.fast[i] = isPartial
	}
	h.source = string(source)
	return nil
}

// fill sets the entries of one code, and returns where they end.
func (h *huffman) fill(start int, partial symbol) int {
	end := start + 1<<(fastBits-partial.length())
	for i := start; i < end; i++ {
		if h.fast[i] = partial.withValue(uint64(i) << (64 - fastBits)); h.fast[i].length() > fastBits {
			h.fast[i] = partial
		}
	}
	return end
}

// long returns the partial symbol of a code of more than fastBits, or noSymbol.
func (h *huffman) long(bits uint64) symbol {
	for length := fastBits + 1; length <= longestCode; length++ {
		if start := uint32(bits >> 48); start < h.limits[length] {
			return h.partials[uint8(int32(start>>(longestCode-length))+h.offsets[length])]
		}
	}
	return noSymbol
}

// complete returns the whole symbol for a partial entry of the fast table.
func (h *huffman) complete(s symbol, bits uint64) symbol {
	if s.length() == 0 {
		if s = h.long(bits); s == noSymbol {
			return s
		}
	}
	return s.withValue(bits)
}
