package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

const (
	magic         = "\x93NUMPY"
	maxHeaderSize = 1 << 16
	maxRank       = 64
)

// HasMagic reports whether data begins as a .npy file does.
func HasMagic(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// A header describes one array.
type header struct {
	// kind is NumPy's letter for it, and size that of one value in bytes.
	kind  byte
	size  int
	order binary.ByteOrder
	unit  values.Unit
	shape []int64
	// isFortran says that the first index varies fastest, and is set only where that matters.
	isFortran bool
	// start is the offset of the values.
	start int64
}

// The header is a Python dict with these three keys.
var (
	typePattern    = regexp.MustCompile(`'descr': *'([<>|=])([a-zA-Z])(\d{0,9})(?:\[(\w+)\])?'`)
	fortranPattern = regexp.MustCompile(`'fortran_order': *(True|False)`)
	shapePattern   = regexp.MustCompile(`'shape': *\(([\d, L]*)\)`)
)

var (
	errHeader  = errors.New("the array's header is damaged, or it is no .npy file")
	errCutOff  = errors.New("the array is cut off")
	timeUnits  = map[string]values.Unit{"D": values.Days, "s": values.Seconds, "ms": values.Milliseconds, "us": values.Microseconds, "ns": values.Nanoseconds}
	valueSizes = map[byte][]int{'b': {1}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'f': {2, 4, 8}, 'M': {8}}
)

func readFull(r io.Reader, p []byte) error {
	_, err := io.ReadFull(r, p)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errCutOff
	}
	return err
}

func readHeader(r io.Reader) (h header, err error) {
	start := make([]byte, len(magic)+6)
	if err := readFull(r, start[:len(magic)+4]); err != nil {
		return h, err
	}
	// From version 2 on, the length has four bytes.
	h.start = int64(len(start) - 2)
	if start[len(magic)] > 1 {
		h.start, err = int64(len(start)), readFull(r, start[len(start)-2:])
	}
	length := binary.LittleEndian.Uint32(start[len(magic)+2:])
	if err != nil || !HasMagic(start) || length > maxHeaderSize {
		return h, errHeader
	}
	text := make([]byte, length)
	if err := readFull(r, text); err != nil {
		return h, err
	}
	h.start += int64(length)
	return h, h.parse(string(text))
}

func (h *header) parse(text string) error {
	kind, fortran, shape := typePattern.FindStringSubmatch(text), fortranPattern.FindStringSubmatch(text), shapePattern.FindStringSubmatch(text)
	switch {
	case strings.Contains(text, "'O'") || strings.Contains(text, "|O"):
		return errors.New("the array holds pickled Python objects, and reading those would mean running the file's code; save numbers or strings, or use Parquet")
	case strings.Contains(text, "'descr': ["):
		return errors.New("the array has named fields; save each as an array of its own in a .npz file")
	case kind == nil || fortran == nil || shape == nil:
		return errHeader
	}
	h.kind, h.order, h.unit = kind[2][0], binary.LittleEndian, timeUnits[kind[4]]
	h.size, _ = strconv.Atoi(kind[3])
	if kind[1] == ">" {
		h.order = binary.BigEndian
	}
	if h.kind == 'U' {
		h.size *= 4
	}
	if isText := h.kind == 'U' || h.kind == 'S'; !isText && !slices.Contains(valueSizes[h.kind], h.size) || h.kind == 'M' && h.unit == 0 || h.size == 0 {
		return fmt.Errorf("the array has the dtype %s, which no feature can hold", display.Quote(strings.Trim(kind[0][len("'descr':"):], " '")))
	}
	bytes := float64(h.size)
	for _, word := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		length, err := strconv.ParseInt(word, 10, 64)
		bytes *= float64(max(length, 1))
		if err != nil || bytes > math.MaxInt64/2 || len(h.shape) == maxRank {
			return errHeader
		}
		h.shape = append(h.shape, length)
	}
	h.isFortran = fortran[1] == "True" && len(h.shape) > 1
	return nil
}

// rowSize returns the bytes of one index of the first dimension.
func (h *header) rowSize() int64 {
	size := int64(h.size)
	for _, length := range h.shape[1:] {
		size *= length
	}
	return size
}
