package record

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/tfexample"
)

// A cursor holds one leaf's stored values and lengths, and how far they have been restored.
type cursor struct {
	*leaf
	// lenient takes values of any kind, and an encoded feature's values from a plain list.
	lenient         bool
	isTakenAsStored bool
	// isBare says that the leaf is one value, stored as it is.
	isBare     bool
	storedKind tfexample.Kind
	// These are the leaf's keys. Only an encoded tensor may have shapeKey, and plainKey is the leaf's own name.
	valuesKey, shapeKey, plainKey *slot
	lengthKeys                    []*slot
	listKeys                      []schema.StoredKeys

	// maskOf is set for a loss mask whose tokens are shown as text.
	maskOf *cursor

	present bool
	stored
	// levels holds the lengths of the lists at each leading depth, and used how many of each are restored.
	levels [][]int64
	used   []int
	// block is the shape of the values inside each innermost of those lists. If that
	// cannot be told, it is the one length of a flat list.
	block []int
	// shapes holds the dimensions of each encoded tensor.
	shapes []int64

	toText  func(ids []int64) []byte
	tensor  tensorDecoder
	scanner jsonscan.Scanner
}

// newCursor reads a leaf from the keys that the leaf named has.
func newCursor(l *leaf, named schema.Leaf, all *storedKeys, lenient bool) cursor {
	c := cursor{leaf: l, lenient: lenient, isTakenAsStored: l.isTakenAsStored(), storedKind: encode.StoredKind(l.Leaf), listKeys: named.Keys(true)}
	c.isBare = l.end == 0 && !l.isEncoded
	keys := named.Keys(false)
	c.valuesKey, c.plainKey = all.slot(keys[0].Values), all.slot(named.Key)
	for _, name := range keys[0].RowLengths {
		c.lengthKeys = append(c.lengthKeys, all.slot(name))
	}
	if len(keys) > 1 {
		c.shapeKey = all.slot(keys[1].Values)
	}
	for _, others := range slices.Concat(keys, c.listKeys) {
		for _, name := range append(others.RowLengths, others.Values) {
			all.slot(name)
		}
	}
	return c
}

// stored is a list of values of one kind.
type stored struct {
	kind    tfexample.Kind
	ints    []int64
	floats  []float32
	strings [][]byte
	next    int
}

func (s *stored) count() int { return len(s.ints) + len(s.floats) + len(s.strings) }

func (c *cursor) add(view tfexample.View) *Error {
	kind := view.Kind()
	if kind == tfexample.NoKind {
		return nil
	}
	if c.kind == tfexample.NoKind && c.lenient {
		c.kind = kind
	}
	var err error
	switch {
	case kind != c.kind:
		return c.fault(kindType, "want a list of %s, got one of %s", c.kind, kind)
	case kind == tfexample.Int64Kind:
		c.ints, err = view.AppendInt64s(c.ints)
	case kind == tfexample.FloatKind:
		c.floats, err = view.AppendFloats(c.floats)
	default:
		c.strings, err = view.AppendBytes(c.strings)
	}
	return c.malformed(err)
}

func (c *cursor) malformed(err error) *Error {
	if err != nil {
		return c.fault(kindSyntax, "%v", err)
	}
	return nil
}

func (c *cursor) absent() *Error { return c.lacks(c.valuesKey.name) }

func (c *cursor) lacks(key string) *Error {
	return c.fault(kindMissing, "the record lacks the key %s", display.Quote(key))
}

// holdsTensors reports whether each stored value is a whole tensor.
func (c *cursor) holdsTensors() bool { return c.isEncoded && c.kind == tfexample.BytesKind }

// valueDims returns the dimensions that the stored values fill.
func (c *cursor) valueDims() []int {
	if c.holdsTensors() {
		return c.Shape[:c.SequenceRank]
	}
	return c.Shape
}

// setLevels empties the first n levels.
func (c *cursor) setLevels(n int) {
	c.levels, c.used = slices.Grow(c.levels[:0], n)[:n], slices.Grow(c.used[:0], n)[:n]
	for i := range n {
		c.levels[i], c.used[i] = c.levels[i][:0], 0
	}
}

// holdsScalar reports whether the leaf has no lists, and the record has values of the right kind for it.
func (c *cursor) holdsScalar(keys *storedKeys) bool {
	return c.isBare && keys.has(c.valuesKey) && c.valuesKey.view.Kind() == c.storedKind
}

// loadScalar decodes them, and reports whether they are one.
func (c *cursor) loadScalar() bool {
	var err error
	switch view := c.valuesKey.view; c.storedKind {
	case tfexample.Int64Kind:
		c.ints, err = view.AppendInt64s(c.ints[:0])
		return err == nil && len(c.ints) == 1
	case tfexample.FloatKind:
		c.floats, err = view.AppendFloats(c.floats[:0])
		return err == nil && len(c.floats) == 1
	default:
		c.strings, err = view.AppendBytes(c.strings[:0])
		return err == nil && len(c.strings) == 1
	}
}

func (c *cursor) load(keys *storedKeys) *Error {
	if !c.lenient && c.holdsScalar(keys) && c.loadScalar() {
		c.present, c.kind, c.next = true, c.storedKind, 0
		return nil
	}
	c.ints, c.floats, c.strings, c.kind, c.next = c.ints[:0], c.floats[:0], c.strings[:0], c.storedKind, 0
	c.shapes, c.levels, c.block = c.shapes[:0], c.levels[:0], c.block[:0]
	if c.lenient {
		c.kind = tfexample.NoKind
	}
	if c.end > 0 {
		if steps, ok := keys.parser.LookupList(c.listKeys[0].Values); ok {
			c.present = true
			return c.loadSteps(&keys.parser, steps)
		}
	}
	key := c.valuesKey
	isRagged := keys.has(key) && c.SequenceRank > 1
	if !keys.has(key) && c.lenient {
		key = c.plainKey
	}
	c.present = keys.has(key)
	if !c.present && slices.ContainsFunc(c.lengthKeys, keys.has) {
		return c.absent()
	} else if !c.present {
		return nil
	}
	fault := c.add(key.view)
	if fault == nil && c.shapeKey != nil && c.holdsTensors() && keys.has(c.shapeKey) {
		fault = c.addShapes(c.shapeKey.view)
	}
	switch {
	case fault != nil, c.end == 0 && c.count() == 1:
		return fault
	case isRagged:
		return c.loadRowLengths(keys)
	case c.lenient && c.count() == 0 && schema.CountUnknown(c.Shape) == 0 && !slices.Contains(c.Shape, 0):
		c.present = false // other writers store a missing value as an empty list
		return nil
	}
	if fault = c.divide(1); fault == nil && c.SequenceRank == 1 && len(c.block) == len(c.valueDims()) {
		return c.learnLength(c.block[0])
	}
	if fault == nil && c.SequenceRank == 1 && c.Shape[0] != schema.Unknown {
		return c.learnLength(c.Shape[0])
	}
	return fault
}

func (c *cursor) addShapes(view tfexample.View) *Error {
	var err error
	c.shapes, err = view.AppendInt64s(c.shapes)
	return c.malformed(err)
}

// learnLength sets the length of a sequence of rank 1, which is not stored.
func (c *cursor) learnLength(length int) *Error {
	c.setLevels(1)
	c.levels[0] = append(c.levels[0], int64(length))
	return c.checkLevels()
}

func (c *cursor) loadRowLengths(keys *storedKeys) *Error {
	c.setLevels(c.SequenceRank)
	for i, key := range c.lengthKeys {
		if !keys.has(key) {
			return c.lacks(key.name)
		}
		var err error
		if c.levels[i+1], err = key.view.AppendInt64s(c.levels[i+1]); err != nil {
			return c.malformed(err)
		}
	}
	c.levels[0] = append(c.levels[0], int64(len(c.levels[1])))
	return c.checkLevels()
}

// loadSteps reads a SequenceExample's feature list.
func (c *cursor) loadSteps(p *tfexample.Parser, steps []tfexample.View) *Error {
	c.setLevels(2)
	c.levels[0] = append(c.levels[0], int64(len(steps)))
	for _, step := range steps {
		before := c.count()
		if fault := c.add(step); fault != nil {
			return fault
		}
		c.levels[1] = append(c.levels[1], int64(c.count()-before))
	}
	if len(c.listKeys) > 1 {
		shapes, _ := p.LookupList(c.listKeys[1].Values)
		for _, step := range shapes {
			if fault := c.addShapes(step); fault != nil {
				return fault
			}
		}
	}
	if c.SequenceRank < 2 {
		if sizes := c.levels[1]; len(sizes) > 0 && slices.Min(sizes) != slices.Max(sizes) {
			return c.fault(kindShape, "its steps differ in length, which needs sequence_rank: 2")
		}
		c.levels = c.levels[:1]
		return c.checkLevels()
	}
	// A step's length shows only where the size of each of its items does.
	size := int64(1)
	for _, dim := range c.valueDims()[2:] {
		size *= int64(max(dim, 0))
	}
	for i := 0; i < len(steps) && size > 0; i++ {
		if c.levels[1][i]%size != 0 {
			return c.fault(kindShape, "step %d has %d values, which is no multiple of %d", i, c.levels[1][i], size)
		}
		c.levels[1][i] /= size
	}
	if size == 0 {
		c.block = c.block[:0]
		return nil
	}
	return c.checkLevels()
}

// maxEmptyItems bounds the items that a few bytes of lengths may claim without holding any values.
const maxEmptyItems = 1 << 24

// checkLevels makes sure that each level's lengths add up to the lists of the next, and then to the values.
func (c *cursor) checkLevels() *Error {
	items := int64(1)
	for depth, lengths := range c.levels {
		if int64(len(lengths)) != items {
			return c.fault(kindShape, "the row lengths do not add up: those at depth %d make %d lists, but %d are stored", depth, items, len(lengths))
		}
		items = 0
		for _, length := range lengths {
			if want := c.Shape[depth]; length < 0 || want != schema.Unknown && length != int64(want) {
				return c.fault(kindShape, "a list at depth %d has the length %d, which the shape does not allow", depth+1, length)
			}
			if limit := int64(c.count()) + maxEmptyItems; length > limit-items {
				return c.fault(kindShape, "the row lengths do not add up: they make more than the %d values stored", c.count())
			}
			items += length
		}
	}
	return c.divide(int(items))
}

// divide works out the block from the number of items that the values fill.
func (c *cursor) divide(items int) *Error {
	dims, count := c.valueDims()[len(c.levels):], c.count()
	size, stated := count/max(items, 1), 1
	for _, dim := range dims {
		if dim != schema.Unknown {
			stated *= dim
		}
	}
	unknown := schema.CountUnknown(dims)
	if size*items != count || items > 0 && size != stated && (unknown == 0 || size%max(stated, 1) != 0 || stated == 0) {
		if len(c.levels) > 1 {
			return c.fault(kindShape, "the row lengths do not add up: they make %s, which %s cannot fill", display.Count(items, "item"), display.Count(count, "value"))
		}
		return c.fault(kindShape, "%s cannot fill the shape %s", display.Count(count, "value"), shapeText(c.Shape))
	}
	c.block = append(c.block[:0], dims...)
	if unknown > 1 {
		c.block = append(c.block[:0], size)
	} else if unknown == 1 {
		c.block[slices.Index(dims, schema.Unknown)] = size / max(stated, 1)
	}
	return nil
}

func (c *cursor) nextLength(depth int) int {
	length := int(c.levels[depth][c.used[depth]])
	c.used[depth]++
	return length
}
