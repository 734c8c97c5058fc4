package batch

import "slices"

// Keep leaves only the given records, which must be in rising order.
func (b *Batch) Keep(records []int) {
	for i := range b.Columns {
		b.Columns[i].Keep(records)
	}
	b.Changes, b.Len = KeepChanges(b.Changes, records), len(records)
}

// KeepChanges leaves those of the given records, under their new numbers.
func KeepChanges(changes []Change, records []int) []Change {
	kept := changes[:0]
	for _, change := range changes {
		if i, found := slices.BinarySearch(records, change.Record); found {
			change.Record = i
			kept = append(kept, change)
		}
	}
	return kept
}

// Keep is Batch.Keep for one column. It moves the values in place.
func (c *Column) Keep(records []int) {
	c.Absent = gather(c.Absent[:0], c.Absent, records)
	switch {
	case c.IsScalar && c.Kind == Int:
		c.Ints = gather(c.Ints[:0], c.Ints, records)
	case c.IsScalar && c.Kind == Float:
		c.Floats = gather(c.Floats[:0], c.Floats, records)
	case c.IsScalar:
		c.Texts.keep(records)
	case c.Kind == Int:
		c.Ints, c.Ends = keepLists(c.Ints, c.Ends, records)
	case c.Kind == Float:
		c.Floats, c.Ends = keepLists(c.Floats, c.Ends, records)
	default:
		c.keepTexts(records)
	}
	for i := range c.Lengths {
		c.Lengths[i].keep(records)
	}
	if c.Dims > 0 {
		c.Shapes.keep(records)
	}
}

func (c *Column) keepTexts(records []int) {
	c.places = c.places[:0]
	for i, record := range records {
		for value := Start(c.Ends, record); value < c.Ends[record]; value++ {
			c.places = append(c.places, value)
		}
		c.Ends[i] = len(c.places)
	}
	c.Ends = c.Ends[:len(records)]
	c.Texts.keep(c.places)
}

func (l *Lists[T]) keep(lists []int) { l.Values, l.Ends = keepLists(l.Values, l.Ends, lists) }

// keepLists moves each stretch of neighbours at once. An end is overwritten only once it is not needed, or with itself.
func keepLists[T any](values []T, ends, lists []int) ([]T, []int) {
	size := 0
	for i := 0; i < len(lists); {
		start := Start(ends, lists[i])
		shift := start - size
		for first := i; i < len(lists) && lists[i]-lists[first] == i-first; i++ {
			ends[i] = ends[lists[i]] - shift
		}
		size += copy(values[size:], values[start:ends[i-1]+shift])
	}
	return values[:size], ends[:len(lists)]
}

// AppendLengths appends the length of every list at a depth, which may be inside the sequence.
func (c *Column) AppendLengths(dst []int64, depth int) []int64 {
	rank := len(c.Lengths)
	if depth < rank {
		return append(dst, c.Lengths[depth].Values...)
	}
	for record, isAbsent := range c.Absent {
		// Each tensor has its own dimensions if it is encoded, and else all of a record's share theirs.
		for dims := range slices.Chunk(c.Shapes.At(record), c.Dims) {
			lists := int64(1)
			if isAbsent {
				lists = 0
			} else if rank > 0 && c.Leaf.Feature.Encoding == "" {
				lists = sum(c.Lengths[rank-1].At(record))
			}
			for _, dim := range dims[:depth-rank] {
				lists *= max(dim, 0)
			}
			for range lists {
				dst = append(dst, dims[depth-rank])
			}
		}
	}
	return dst
}

func sum(lengths []int64) (total int64) {
	for _, length := range lengths {
		total += length
	}
	return total
}

// AppendSlice adds a record that has only the elements from start up to end of another's outermost list, and leaves it open.
func (c *Column) AppendSlice(from *Column, record, start, end int) {
	c.Lengths[0].Push(int64(end - start))
	c.appendElements(from, record, start, end, 1)
}

// AppendElement adds a record that is one element of another column's outermost list, and leaves it open.
// That column has one sequence dimension more.
func (c *Column) AppendElement(from *Column, record, element int) {
	c.appendElements(from, record, element, element+1, 0)
}

// appendElements adds what lies inside some elements. The lists in them are at the given depth of c.
func (c *Column) appendElements(from *Column, record, start, end, depthOfLists int) {
	items := from.Length(record)
	for depth := 1; depth < len(from.Lengths); depth++ {
		lengths, own := from.Lengths[depth].At(record), &c.Lengths[depth-1+depthOfLists]
		own.Values = append(own.Values, lengths[start:end]...)
		start, end, items = int(sum(lengths[:start])), int(sum(lengths[:end])), int(sum(lengths))
	}
	first, shapes := from.Start(record), []int64(nil)
	if c.Dims > 0 {
		shapes = from.Shapes.At(record)
	}
	if c.Dims > 0 && c.Leaf.Feature.Encoding != "" {
		c.AppendValues(from, first+tensorSizes(shapes[:start*c.Dims], c.Dims), first+tensorSizes(shapes[:end*c.Dims], c.Dims))
		shapes = shapes[start*c.Dims : end*c.Dims]
	} else {
		size := (from.Ends[record] - first) / max(items, 1)
		c.AppendValues(from, first+start*size, first+end*size)
	}
	c.Shapes.Values = append(c.Shapes.Values, shapes...)
}

func tensorSizes(shapes []int64, dims int) (total int) {
	for shape := range slices.Chunk(shapes, dims) {
		size := 1
		for _, dim := range shape {
			size *= int(dim)
		}
		total += size
	}
	return total
}

// AppendNested adds a record that is the list of another column's records from start up to end, and leaves it open.
// That column has one sequence dimension less, no absent records, and no unknown dimension unless it is encoded.
func (c *Column) AppendNested(from *Column, start, end int) {
	c.Lengths[0].Push(int64(end - start))
	c.AppendValues(from, from.Start(start), from.Start(end))
	for depth := range from.Lengths {
		c.Lengths[depth+1].Values = append(c.Lengths[depth+1].Values, from.Lengths[depth].between(start, end)...)
	}
	if c.Dims > 0 && c.Leaf.Feature.Encoding != "" {
		c.Shapes.Values = append(c.Shapes.Values, from.Shapes.between(start, end)...)
		return
	}
	for _, dim := range c.Leaf.Shape[len(c.Lengths):] {
		c.Shapes.Push(int64(dim))
	}
}

func (l *Lists[T]) between(start, end int) []T {
	return l.Values[Start(l.Ends, start):Start(l.Ends, end)]
}

// CloseFixed ends an open record of a column whose every dimension is stated, and that has all its values and no lengths yet.
func (c *Column) CloseFixed() {
	lists, shape := 1, c.Leaf.Shape
	for depth := range c.Lengths {
		for range lists {
			c.Lengths[depth].Push(int64(shape[depth]))
		}
		lists *= shape[depth]
	}
	if c.Leaf.Feature.Encoding == "" {
		lists = 1
	}
	for i := 0; i < lists*c.Dims; i++ {
		c.Shapes.Push(int64(shape[len(c.Lengths)+i%c.Dims]))
	}
	c.Close(false)
}

// Length returns that of a record's outermost list.
func (c *Column) Length(record int) int {
	if c.Absent[record] {
		return 0
	}
	return int(c.Lengths[0].At(record)[0])
}
