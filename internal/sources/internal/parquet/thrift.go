package parquet

import (
	"encoding/binary"
	"errors"
	"iter"
)

// The types of Thrift's compact protocol.
const (
	thriftStop = iota
	thriftTrue
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

const maxThriftDepth = 32

var (
	errThriftShort = errors.New("it ends too soon")
	errThrift      = errors.New("it is not valid Thrift")
)

// A walker steps through Thrift's compact protocol. Every span of a file passes
// over all the row groups in its footer, which this does without building them,
// and unlike the library's decoder it bounds nesting. After a failure it reads zeros.
type walker struct {
	data []byte
	at   int
	err  error
}

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
	w.at = len(w.data)
}

func (w *walker) byte() byte {
	if w.at == len(w.data) {
		w.fail(errThriftShort)
		return 0
	}
	w.at++
	return w.data[w.at-1]
}

func (w *walker) uvarint() uint64 {
	v, n := binary.Uvarint(w.data[w.at:])
	switch {
	case n == 0:
		w.fail(errThriftShort)
	case n < 0:
		w.fail(errThrift)
	default:
		w.at += n
	}
	return v
}

func (w *walker) discard(n uint64) {
	if n > uint64(len(w.data)-w.at) {
		w.fail(errThriftShort)
		return
	}
	w.at += int(n)
}

// int reads a field of any integer type.
func (w *walker) int(kind byte) int64 {
	if kind < thriftInt16 || kind > thriftInt64 {
		w.fail(errThrift)
	}
	return unzigzag(w.uvarint())
}

func unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

// field reads the header of the field after the one numbered previous.
func (w *walker) field(previous int) (id int, kind byte) {
	b := w.byte()
	if b>>4 == 0 && b != thriftStop {
		return int(w.int(thriftInt16)), b
	}
	return previous + int(b>>4), b & 15
}

// fields yields the number and type of a struct's fields. The caller reads or skips each.
func (w *walker) fields(kind byte) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		if kind != thriftStruct {
			w.fail(errThrift)
		}
		id, kind := w.field(0)
		for kind != thriftStop && yield(id, kind) {
			id, kind = w.field(id)
		}
	}
}

// list reads the header of a list.
func (w *walker) list(kind byte) (n uint64, element byte) {
	if kind != thriftList && kind != thriftSet {
		w.fail(errThrift)
	}
	b := w.byte()
	n = uint64(b >> 4)
	if n == 15 {
		n = w.uvarint()
	}
	return n, b & 15
}

func (w *walker) skip(kind byte) { w.skipNested(kind, maxThriftDepth) }

func (w *walker) skipNested(kind byte, depth int) {
	if depth == 0 {
		w.fail(errThrift)
		return
	}
	switch kind {
	case thriftTrue, thriftFalse:
	case thriftByte:
		w.discard(1)
	case thriftInt16, thriftInt32, thriftInt64:
		for w.byte() >= 0x80 {
		}
	case thriftDouble:
		w.discard(8)
	case thriftBinary:
		w.discard(w.uvarint())
	case thriftList, thriftSet:
		for n, element := w.list(kind); n > 0 && w.err == nil; n-- {
			w.skipElement(element, depth-1)
		}
	case thriftMap:
		w.skipMap(depth - 1)
	case thriftStruct:
		for _, kind := w.field(0); kind != thriftStop; _, kind = w.field(0) {
			w.skipNested(kind, depth-1)
		}
	default:
		w.fail(errThrift)
	}
}

func (w *walker) skipMap(depth int) {
	n := w.uvarint()
	if n == 0 {
		return
	}
	for kinds := w.byte(); n > 0 && w.err == nil; n-- {
		w.skipElement(kinds>>4, depth)
		w.skipElement(kinds&15, depth)
	}
}

// skipElement differs from skipNested in that a boolean takes a byte of its own.
func (w *walker) skipElement(kind byte, depth int) {
	if kind == thriftTrue || kind == thriftFalse {
		kind = thriftByte
	}
	w.skipNested(kind, depth)
}
