package jinja

import "unsafe"

// What the limits count for an item of a list, and for a value of its own.
const (
	itemBytes  = 16
	valueBytes = 80
)

// A slab hands out pieces of large blocks. It uses its first block again after a release, and leaves the rest to the collector.
type slab[T any] struct {
	first, free []T
	taken       int
}

const (
	blockLength    = 256
	mostFirstBlock = 1 << 20 // bytes
)

// take returns items that may hold old values.
func (s *slab[T]) take(n int) []T {
	s.taken += n
	if n > len(s.free) {
		if n > blockLength/4 {
			return make([]T, n)
		}
		s.free = make([]T, blockLength)
	}
	piece := s.free[:n:n]
	s.free = s.free[n:]
	return piece
}

func (s *slab[T]) put(value T) *T {
	place := &s.take(1)[0]
	*place = value
	return place
}

func (s *slab[T]) clone(items []T) []T {
	piece := s.take(len(items))
	copy(piece, items)
	return piece
}

func (s *slab[T]) release() {
	var item T
	most := mostFirstBlock / int(unsafe.Sizeof(item))
	if s.taken > len(s.first) && len(s.first) < most {
		s.first = make([]T, min(2*s.taken, most))
	}
	s.free, s.taken = s.first, 0
}

type memory struct {
	bytes   slab[byte]
	marks   slab[Mark]
	texts   slab[Text]
	items   slab[Value]
	lists   slab[List]
	entries slab[entry]
	dicts   slab[Dict]
	frames  slab[frame]
	loops   slab[loop]
}

// Release ends the life of all values that the machine has made, and of their strings.
func (m *memory) Release() {
	m.bytes.release()
	m.marks.release()
	m.texts.release()
	m.items.release()
	m.lists.release()
	m.entries.release()
	m.dicts.release()
	m.frames.release()
	m.loops.release()
}

// view is for bytes that stay as they are while the string lives.
func view(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// NewText copies UTF-8.
func (m *memory) NewText(content []byte) *Text {
	return m.texts.put(Text{s: view(m.bytes.clone(content))})
}

// NewList copies the items.
func (m *memory) NewList(items []Value) *List {
	return m.lists.put(List{Items: m.items.clone(items)})
}

// NewDict returns an empty one, with room for so many keys.
func (m *memory) NewDict(room int) *Dict {
	return m.dicts.put(Dict{entries: m.entries.take(room)[:0]})
}

// literal returns a text of the template's own.
func (m *Machine) literal(s string) *Text {
	m.reserve(valueBytes + len(s))
	return m.texts.put(Text{s: s})
}

// listOf keeps the items, which are paid for.
func (m *Machine) listOf(kind listKind, items []Value) *List {
	return m.lists.put(List{Items: items, kind: kind})
}

// newList returns one whose items the caller must all set.
func (m *Machine) newList(kind listKind, length int) *List {
	m.reserveTimes(length+valueBytes/itemBytes, itemBytes)
	return m.listOf(kind, m.items.take(length))
}

func (m *Machine) tuple(items ...Value) *List {
	tuple := m.newList(kindTuple, len(items))
	copy(tuple.Items, items)
	return tuple
}

// push is append under the limits.
func (m *Machine) push(items []Value, item Value) []Value {
	m.reserve(2 * itemBytes)
	return append(items, item)
}

func (m *Machine) newDict(room int) *Dict {
	m.reserveTimes(1+room, valueBytes)
	return m.NewDict(room)
}
