package record

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/simd"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// flatRows is the fast path for tables of integers, floats and strings: it goes
// through the keys in order and writes each cell straight to the output.
// It decides nothing: any row that is not plain is left to the general walk.
type flatRows struct {
	// slots and forms have one for each key, in order.
	slots []slot
	forms []simd.Form
	table *values.Table
	// keys are those of the tape that the slots were matched to.
	keys [][]byte

	// The last row's values are in viaLeaf's leaves, or else in notes, as simd.AppendEntries leaves them.
	viaLeaf []*column
	notes   []uint32
}

// A slot is one key, and where in a row its value stands.
type slot struct {
	entry  *entry
	source int
	// isOptional says that a missing value just leaves the key out.
	isOptional bool
}

// flatRowsFor returns the fast path for rows with the given fields, or nil if the spec is not that plain.
func (c *Converter) flatRowsFor(bound []boundColumn) *flatRows {
	if len(c.leaves) != c.stored || len(bound) != c.stored || len(c.writer.features) != c.stored || c.spec.Output.SequenceExample {
		return nil
	}
	sources := map[*leaf]int{}
	for _, b := range bound {
		if len(b.binding.nodes) == 1 && b.binding.inner == nil {
			sources[b.binding.nodes[0].leaf] = b.index
		}
	}
	f := &flatRows{table: c.file.table(), slots: make([]slot, c.stored), forms: make([]simd.Form, c.stored), notes: make([]uint32, c.stored)}
	for i := range f.slots {
		e := &c.writer.features[i]
		l := e.column
		source, found := sources[l.leaf]
		isPlain := l.class == integer && l.flip == 0 || l.DType == specs.Float32 && l.class == float || l.DType == specs.String && l.class == byteString
		if !found || !isPlain || l.end > 0 || l.encoder != nil || l.feature.Base64 {
			return nil
		}
		f.slots[i] = slot{entry: e, source: source, isOptional: l.feature.Optional && l.feature.Default == "" && l.parent == c.root}
		// A partition reads the payload from the leaf.
		if !slices.Contains(c.partitionBy, l.leaf) {
			f.forms[i] = f.slots[i].shortForm(f.table)
		}
	}
	return f
}

// append writes a row, with fill to give slot i's leaf its value, and short to write slots from i on
// while they are short. It leaves two bytes for the length of the features, which is what most records need.
func (f *flatRows) append(dst []byte, short func(dst []byte, i int) ([]byte, int), fill func(*slot) bool) ([]byte, bool) {
	start := len(dst)
	dst, f.viaLeaf = append(slices.Grow(dst, simd.EntryRoom), firstField, 0, 0), f.viaLeaf[:0]
	for i := 0; i < len(f.slots); i++ {
		if f.forms[i].Sizes != 0 {
			dst, i = short(dst, i)
			if i == len(f.slots) {
				break
			}
		}
		s := &f.slots[i]
		l := s.entry.column
		l.reset()
		if !fill(s) {
			return nil, false
		}
		f.notes[i] = 0
		if !l.absent {
			dst, f.viaLeaf, l.seen = s.entry.append(dst), append(f.viaLeaf, l), true
		}
	}
	size := len(dst) - start - 3
	var length [binary.MaxVarintLen64]byte
	n := binary.PutUvarint(length[:], uint64(size))
	if n == 2 {
		dst[start+1], dst[start+2] = length[0], length[1]
		return dst, true
	}
	return slices.Replace(dst, start+1, start+3, length[:n]...), size < math.MaxInt32-8
}

func (f *flatRows) appendCells(dst []byte, row *values.Row) ([]byte, bool) {
	return f.append(dst,
		func(dst []byte, i int) ([]byte, int) { return f.appendShortCells(dst, i, row) },
		func(s *slot) bool { return s.takeCell(row.Cell(s.source), f.table) })
}

// appendTokens writes a row of typed values, each after its key.
func (f *flatRows) appendTokens(dst []byte, row []values.Token) ([]byte, bool) {
	return f.append(dst,
		func(dst []byte, i int) ([]byte, int) { return f.appendShortTokens(dst, i, row) },
		func(s *slot) bool { return s.takeToken(&row[2*s.source+1]) })
}

func (s *slot) takeCell(cell []byte, table *values.Table) bool {
	l := s.entry.column
	switch {
	case len(cell) == 0 && s.isOptional:
		l.absent = true
	case len(cell) == 0 && !s.storesEmptyCell(), table.Nulls != nil && table.IsNull(cell, true):
		return false
	case l.class == byteString:
		l.putBytes(cell)
	case l.class == integer:
		v, ok := values.PlainInteger(cell)
		return ok && l.takeInt(v)
	default:
		v, err := values.ParseFloat(cell)
		return err == nil && table.Point == '.' && l.takeFinite(v)
	}
	return true
}

func (s *slot) storesEmptyCell() bool {
	l := s.entry.column
	return l.class == byteString && !l.Optional && l.fallback.whole == nil
}

func (s *slot) takeToken(t *values.Token) bool {
	switch l := s.entry.column; {
	case t.Kind == values.Null && s.isOptional:
		l.absent = true
	case t.Kind == values.String && l.class == byteString:
		l.putBytes(t.Text)
	case t.Kind == values.Int && l.class == integer:
		return l.takeInt(int64(t.Bits))
	default:
		return t.Kind == values.Float && l.class == float && l.takeFinite(t.Float64())
	}
	return true
}

func (l *column) takeInt(v int64) bool {
	l.putInt(v)
	return v >= l.least && v <= l.most
}

func (l *column) takeFinite(v float64) bool {
	l.putFloat(v)
	return math.Abs(v) <= math.MaxFloat32
}

// flatTapes is what a converter knows of the tapes that it is given.
type flatTapes struct {
	flat     *flatRows
	isNested bool
}

// flatTape returns the fast path for a tape that is one object of scalars, and that object's members.
func (c *Converter) flatTape(tape *values.Tape) (*flatRows, []values.Token) {
	members := tape.Members()
	if c.tapes.isNested || len(c.file.pathFields) > 0 {
		return nil, nil
	}
	if f := c.tapes.flat; f != nil && values.HasKeys(members, f.keys) {
		return f, members
	}
	var keys [][]byte
	var bound []boundColumn
	for i := 0; i+1 < len(members); i += 2 {
		keys = append(keys, slices.Clone(members[i].Text))
		if b := c.root.fields.bindings[string(members[i].Text)]; b != nil {
			bound = append(bound, boundColumn{i / 2, b})
		} else if c.unknownField(members[i].Text, c.root.fields) != nil {
			return nil, nil
		}
	}
	c.tapes.flat = c.flatRowsFor(bound)
	if c.tapes.flat == nil || !values.HasKeys(members, keys) {
		c.tapes.isNested = true // until the next chunk, so that looking stays cheap
		return nil, nil
	}
	c.tapes.flat.keys = keys
	return c.tapes.flat, members
}
