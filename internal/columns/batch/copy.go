package batch

import (
	"slices"

	"github.com/recordmill/recordmill/internal/support/memory"
)

// extend lengthens a slice, and returns the new part.
func extend[T any](s *[]T, n int) []T {
	*s = slices.Grow(*s, n)[:len(*s)+n]
	return (*s)[len(*s)-n:]
}

// Append adds the given records of another column of the same feature.
func (c *Column) Append(from *Column, records []int) {
	if from.Leaf.Optional {
		c.Absent = gather(c.Absent, from.Absent, records)
	} else {
		clear(extend(&c.Absent, len(records)))
	}
	switch {
	case !c.IsScalar:
		c.appendLists(from, records)
	case c.Kind == Int:
		c.Ints = gather(c.Ints, from.Ints, records)
	case c.Kind == Float:
		c.Floats = gather(c.Floats, from.Floats, records)
	default:
		gatherTexts(&c.Texts, &from.Texts, records)
	}
}

func (c *Column) appendLists(from *Column, records []int) {
	for _, record := range records {
		c.AppendValues(from, from.Start(record), from.Ends[record])
		c.Ends = append(c.Ends, c.Count())
	}
	for i := range c.Lengths {
		c.Lengths[i].append(&from.Lengths[i], records)
	}
	if c.Dims > 0 {
		c.Shapes.append(&from.Shapes, records)
	}
}

// gather may move values within one slice, if the places rise.
func gather[T any](dst, from []T, places []int) []T {
	added := extend(&dst, len(places))
	for i, place := range places {
		added[i] = from[place]
	}
	return dst
}

// shortText is the size up to which a text is copied by a fixed move, which may overshoot.
const shortText = 32

func gatherTexts(dst, from *Lists[byte], places []int) {
	ends, at := extend(&dst.Ends, len(places)), len(dst.Values)
	out, in := dst.Values[:cap(dst.Values)], from.Values
	for i, place := range places {
		start, end := 0, from.Ends[place]
		if place > 0 {
			start = from.Ends[place-1]
		}
		size := end - start
		if at+max(size, shortText) > len(out) {
			out = slices.Grow(out[:at], sizeOfTexts(from, places[i:])+shortText)
			out = out[:cap(out)]
		}
		if size <= shortText && start+shortText <= len(in) {
			moved := *(*[shortText]byte)(in[start:]) // a direct move would allow for overlap, and be a call
			*(*[shortText]byte)(out[at:]) = moved
		} else {
			copy(out[at:], in[start:end])
		}
		at += size
		ends[i] = at
	}
	dst.Values = out[:at]
}

func sizeOfTexts(from *Lists[byte], places []int) (size int) {
	for _, place := range places {
		size += from.Ends[place] - Start(from.Ends, place)
	}
	return size
}

// AppendRange adds the records from start up to end of another column of the same feature.
func (c *Column) AppendRange(from *Column, start, end int) {
	c.Absent = append(c.Absent, from.Absent[start:end]...)
	if c.IsScalar {
		c.AppendValues(from, start, end)
		return
	}
	c.Ends = appendShifted(c.Ends, from.Ends[start:end], c.Count()-from.Start(start))
	c.AppendValues(from, from.Start(start), from.Start(end))
	for i := range c.Lengths {
		c.Lengths[i].appendRange(&from.Lengths[i], start, end)
	}
	if c.Dims > 0 {
		c.Shapes.appendRange(&from.Shapes, start, end)
	}
}

func (l *Lists[T]) appendRange(from *Lists[T], start, end int) {
	l.Ends = appendShifted(l.Ends, from.Ends[start:end], len(l.Values)-Start(from.Ends, start))
	l.Values = append(l.Values, from.between(start, end)...)
}

func appendShifted(dst, ends []int, shift int) []int {
	added := extend(&dst, len(ends))
	for i, end := range ends {
		added[i] = end + shift
	}
	return dst
}

// AppendValues adds another column's values from start up to end to the open record.
func (c *Column) AppendValues(from *Column, start, end int) {
	switch c.Kind {
	case Int:
		c.Ints = append(c.Ints, from.Ints[start:end]...)
	case Float:
		c.Floats = append(c.Floats, from.Floats[start:end]...)
	default:
		c.Texts.appendRange(&from.Texts, start, end)
	}
}

// AppendRepeated adds another column's first value to the open record, so many times.
func (c *Column) AppendRepeated(from *Column, times int) {
	for range times {
		switch c.Kind {
		case Int:
			c.Ints = append(c.Ints, from.Ints[0])
		case Float:
			c.Floats = append(c.Floats, from.Floats[0])
		default:
			c.Texts.Add(from.Texts.At(0))
		}
	}
}

// ResetInts gives a column of scalar integers so many records, and returns their values to be set.
func (c *Column) ResetInts(records int) []int64 {
	c.Ints, c.Absent = c.Ints[:0], c.Absent[:0]
	return c.GrowInts(records)
}

// GrowInts is ResetInts for records that are added to the others.
func (c *Column) GrowInts(records int) []int64 {
	clear(extend(&c.Absent, records))
	return extend(&c.Ints, records)
}

// AddInt adds a record to a column of scalar integers.
func (c *Column) AddInt(v int64) {
	c.Ints = append(c.Ints, v)
	c.Absent = append(c.Absent, false)
}

// AddText adds a record to a column of scalar texts.
func (c *Column) AddText(text []byte) {
	c.Texts.Add(text)
	c.Absent = append(c.Absent, false)
}

// CopyLists gives the column the gaps and the lists of another, and no values yet.
func (c *Column) CopyLists(from *Column) {
	c.Truncate(0)
	c.Absent = append(c.Absent, from.Absent...)
	c.Ends = append(c.Ends, from.Ends...)
	for i := range c.Lengths {
		c.Lengths[i].appendRange(&from.Lengths[i], 0, len(from.Absent))
	}
	if c.Dims > 0 {
		c.Shapes.appendRange(&from.Shapes, 0, len(from.Absent))
	}
}

// SizeBetween returns about how many bytes the records from start up to end take.
func (c *Column) SizeBetween(start, end int) int {
	first, last := c.Start(start), c.Start(end)
	size := 8 * (last - first)
	if c.Kind == Text {
		size += Start(c.Texts.Ends, last) - Start(c.Texts.Ends, first)
	}
	for i := range c.Lengths {
		size += 8 * len(c.Lengths[i].between(start, end))
	}
	return size
}

// SizeBetween returns about how many bytes the records from start up to end take.
func (b *Batch) SizeBetween(start, end int) (size int) {
	for i := range b.Columns {
		size += b.Columns[i].SizeBetween(start, end)
	}
	return size
}

// AppendRange adds the records from start up to end of another batch. It leaves out their Changes.
func (b *Batch) AppendRange(from *Batch, start, end int) {
	for i := range b.Columns {
		b.Columns[i].AppendRange(&from.Columns[i], start, end)
	}
	b.Len += end - start
}

// Pointers returns one to each column.
func (b *Batch) Pointers() []*Column {
	columns := make([]*Column, len(b.Columns))
	for i := range b.Columns {
		columns[i] = &b.Columns[i]
	}
	return columns
}

func (c *Column) capacity() int {
	return 8*(cap(c.Ints)+cap(c.Floats)+cap(c.Texts.Ends)) + cap(c.Texts.Values)
}

// Capacity returns about how many bytes of memory the batch holds for values.
func (b *Batch) Capacity() (bytes int) {
	for i := range b.Columns {
		bytes += b.Columns[i].capacity()
	}
	return bytes
}

// Empty is Truncate(0), and gives up the memory of a huge column.
func (c *Column) Empty() {
	size := c.capacity()
	if size < memory.Huge {
		c.Truncate(0)
		return
	}
	*c = *NewColumn(c.Leaf)
	memory.Dropped(size)
}

// Empty is that for all the columns.
func (b *Batch) Empty() {
	for i := range b.Columns {
		b.Columns[i].Empty()
	}
	b.Len, b.Changes = 0, b.Changes[:0]
}

// Take adds all the records of a column that is not needed any more. It takes over the memory of a huge one.
func (c *Column) Take(from *Column) {
	records := len(from.Absent)
	if len(c.Absent) > 0 || from.SizeBetween(0, records) < memory.Huge {
		c.AppendRange(from, 0, records)
		return
	}
	c.CopyLists(from)
	c.Ints, from.Ints = from.Ints, nil
	c.Floats, from.Floats = from.Floats, nil
	c.Texts, from.Texts = from.Texts, Lists[byte]{}
	from.Truncate(0)
}

// Reserve makes room for so many times what another batch of the same columns holds.
func (b *Batch) Reserve(like *Batch, times float64) {
	room := func(length int) int { return int(float64(length) * times) }
	for i := range b.Columns {
		c, from := &b.Columns[i], &like.Columns[i]
		c.Ints = slices.Grow(c.Ints, room(len(from.Ints)))
		c.Floats = slices.Grow(c.Floats, room(len(from.Floats)))
		c.Texts.Values = slices.Grow(c.Texts.Values, room(len(from.Texts.Values)))
		c.Texts.Ends = slices.Grow(c.Texts.Ends, room(len(from.Texts.Ends)))
		c.Absent = slices.Grow(c.Absent, room(len(from.Absent)))
	}
}
