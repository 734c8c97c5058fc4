package parquet

import (
	"encoding/binary"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"
)

var errIndex = damaged("an index lies outside the dictionary")

// A dictionary is the values that a chunk's pages refer to by index. Once
// loaded it stays as it is until its chunk has ended and no batch borrows from it.
type dictionary struct {
	storedPage
	loans
	valueType *valueType
	once      sync.Once
	err       error
	// data is the numbers end to end, or the buffer for refs.
	data []byte
	refs []textRef
	// isValidText spares each use of a string its own check.
	isValidText bool
}

// compressedDictionaries holds buffers that are needed only until a dictionary is loaded.
var compressedDictionaries = sync.Pool{New: func() any { return new([]byte) }}

func (d *dictionary) load() error {
	d.once.Do(func() {
		if err := d.decode(); err != nil {
			d.err = fmt.Errorf("its dictionary at offset %d: %w", d.offset, err)
		}
		if stored := d.stored; !d.isStoredPlain() {
			d.stored = nil
			compressedDictionaries.Put(&stored)
		}
	})
	return d.err
}

func (d *dictionary) decode() error {
	if d.encoding != format.Plain && d.encoding != oldDictionary {
		return fmt.Errorf("encoding %d (%s) is not supported", d.encoding, d.encoding)
	}
	data, err := d.decompress()
	if err != nil {
		return err
	}
	plain := decoder{valueType: d.valueType, encoding: format.Plain, data: data, refs: d.refs}
	if !plain.isText() {
		d.data, err = plain.fixed(d.entries)
		return err
	}
	if d.data, err = plain.texts(d.entries); err != nil {
		return err
	}
	d.refs, d.isValidText = plain.refs, plain.meaning == asString
	isKnown := !d.isValidText || isASCII(d.data)
	for i, ref := range d.refs {
		d.isValidText = d.isValidText && (isKnown || utf8.Valid(d.data[ref.start:][:ref.length]))
		d.refs[i].start |= inDictionary
	}
	return nil
}

// indexStep is how many indices are decoded at once: few enough to stay in the nearest cache.
const indexStep = 2048

// readIndices returns at most n indices.
func (d *decoder) readIndices(n int) ([]int32, error) {
	d.indices = resize(d.indices, min(n, indexStep))
	return d.indices, d.runs.readIndices(d.indices)
}

func (d *decoder) lookUpTexts(n int) error {
	d.refs = resize(d.refs, n)
	known := d.dictionary.refs
	for dst := d.refs; len(dst) > 0; {
		indices, err := d.readIndices(len(dst))
		if err != nil {
			return err
		}
		for i, index := range indices {
			if uint(index) >= uint(len(known)) {
				return errIndex
			}
			dst[i] = known[index]
		}
		dst = dst[len(indices):]
	}
	return nil
}

func (d *decoder) lookUpNumbers(n int) ([]byte, error) {
	size, known := d.size, d.dictionary.data
	d.scratch = resize(d.scratch, n*size)
	for dst := d.scratch; len(dst) > 0; {
		indices, err := d.readIndices(len(dst) / size)
		if err != nil {
			return nil, err
		}
		if !gather(dst, known, indices, size) {
			return nil, errIndex
		}
		dst = dst[len(indices)*size:]
	}
	return d.scratch, nil
}

// gather copies the values at some indices to dst, and reports whether known has them all.
func gather(dst, known []byte, indices []int32, size int) bool {
	count := uint(len(known) / size)
	// A whole word is moved for any size: the excess is overwritten, or lands in the padding.
	for i, index := range indices {
		if uint(index) >= count {
			return false
		}
		from, to := int(index)*size, i*size
		binary.LittleEndian.PutUint64(dst[to:to+8], binary.LittleEndian.Uint64(known[from:from+8]))
	}
	return true
}
