package group

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/padding"
	"github.com/recordmill/recordmill/internal/schema"
)

// A maker turns stretches of sorted rows into records.
type maker struct {
	*group
	sorting
	context *operator.Context
	// nested are the columns of the sequence that are needed afterwards, and shared the others.
	nested, shared []madeColumn
	// owned has all that it makes, by Column.
	owned   []*batch.Column
	records *operator.Records
	viewed  *operator.Records
	// depths is by SplitID.
	depths map[int64]int64
	// flags holds one record's values for first or last, which noFlag pads.
	flags, noFlag *batch.Column
	held          int
	// paddedSize is what padding makes every record take.
	paddedSize int
}

type madeColumn struct {
	// from is its place among the columns of the rows.
	from       int
	to, filler *batch.Column
}

func (g *group) newMaker(c *operator.Context, s sorting, totals map[string]int64) (*maker, error) {
	columns := c.Task.Columns
	m := &maker{group: g, sorting: s, context: c, owned: make([]*batch.Column, columns), depths: map[int64]int64{}}
	m.records, m.viewed = operator.NewRecords(columns), operator.NewRecords(columns)
	m.records.Source = &operator.Source{Whole: stats.WholeRows}
	for split, total := range totals {
		m.depths[operator.SplitID(split)] = total / 8
	}
	m.flags, m.noFlag = batch.NewColumn(batch.Scalar(schema.Bool)), batch.NewColumn(batch.Scalar(schema.Bool))
	m.noFlag.AddInt(0)
	for _, column := range append(g.made().List(), operator.Split) {
		m.owned[column] = batch.NewColumn(g.out.Leaf(column))
	}
	for _, column := range c.Live().Among(s.carried) {
		if err := m.addColumn(column); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *maker) addColumn(column operator.Column) error {
	m.owned[column] = batch.NewColumn(m.out.Leaf(column))
	made := madeColumn{from: m.Keys + slices.Index(m.carried, column), to: m.owned[column]}
	i := slices.IndexFunc(m.members, func(f operator.Field) bool { return f.Column == column })
	if i < 0 {
		m.shared = append(m.shared, made)
		return nil
	}
	if pad := m.settings.Length.Pad; pad != "" {
		leaf, err := m.members[i].LeafWithNames(m.context.Task.Ctx, m.context.Notes)
		if err != nil {
			return err
		}
		if m.members[i].Node.MaskOf != "" {
			pad = padding.Zero
		}
		if made.filler, err = padding.Filler(leaf, pad, true); err != nil {
			return err
		}
		m.paddedSize += operator.MostMade / 4 / padding.MostRecords(made.to.Leaf)
	}
	m.nested = append(m.nested, made)
	return nil
}

// readsEveryRow reports whether a column of the rows is needed for more than a record's first.
func (m *maker) readsEveryRow(column int) bool {
	isProtected := column >= m.Keys && slices.Contains(m.protected, m.carried[column-m.Keys])
	return isProtected || slices.ContainsFunc(m.nested, func(c madeColumn) bool { return c.from == column })
}

func (m *maker) columnIn(rows *batch.Batch, c operator.Column) *batch.Column {
	return &rows.Columns[m.Keys+slices.Index(m.carried, c)]
}

// view returns sorted rows as records, to name one by.
func (m *maker) view(rows *batch.Batch) *operator.Records {
	for i, c := range m.carried {
		m.viewed.Columns[c] = &rows.Columns[m.Keys+i]
	}
	m.viewed.Columns[operator.Split], m.viewed.Len = &rows.Columns[splitColumn], rows.Len
	return m.viewed
}

func (m *maker) sizeOf(rows *batch.Batch, start, end int) (size int) {
	for _, c := range m.nested {
		size += rows.Columns[c.from].SizeBetween(start, end)
	}
	return size
}

// fits reports whether the rows from start up to end are small enough for one record.
func (m *maker) fits(rows *batch.Batch, start, end int) bool {
	return max(m.sizeOf(rows, start, end), end-start) <= m.context.Task.Env.MaxRecordSize
}

// add makes a record of a group's rows from number start up to end. Place tells it from its key's other records.
func (m *maker) add(from rows, start, end, place int, hasLast bool) {
	isFirst := start == 0
	start, end = from.at(start), from.at(end)
	for _, c := range m.nested {
		c.nest(&from.Columns[c.from], start, end)
	}
	for _, c := range m.shared {
		c.to.AppendRange(&from.Columns[c.from], start, start+1)
		m.held += from.Columns[c.from].SizeBetween(start, start+1)
	}
	for _, column := range m.protected {
		if made := m.owned[column]; made != nil {
			made.Ints[m.records.Len] = slices.Max(m.columnIn(from.Batch, column).Ints[start:end])
		}
	}
	m.addFlags(m.first, end-start, 0, isFirst)
	m.addFlags(m.last, end-start, end-start-1, hasLast)
	if m.mask != operator.NoColumn {
		padding.AppendMask(m.owned[m.mask], end-start)
	}
	split := from.Columns[splitColumn].Ints[start]
	m.owned[operator.Split].AddInt(split)
	m.owned[operator.Position].AddInt(from.Columns[lowColumn].Ints[start] + int64(place))
	m.records.Len++
	m.held += max(m.sizeOf(from.Batch, start, end), m.paddedSize, end-start)
}

func (c madeColumn) nest(from *batch.Column, start, end int) {
	if c.filler != nil {
		padding.Append(c.to, from, from.Start(start), from.Start(end), c.filler)
		return
	}
	c.to.AppendNested(from, start, end)
	c.to.Close(false)
}

// addFlags adds a record of so many bools, of which only one may be true.
func (m *maker) addFlags(column operator.Column, length, index int, isTrue bool) {
	if column == operator.NoColumn {
		return
	}
	clear(m.flags.ResetInts(length))
	if isTrue {
		m.flags.Ints[index] = 1
	}
	made := madeColumn{to: m.owned[column]}
	if m.settings.Length.Pad != "" {
		made.filler = m.noFlag
	}
	made.nest(m.flags, 0, length)
}

func (m *maker) flushIfFull() error {
	if m.held < batch.MostHeld {
		return nil
	}
	return m.flush()
}

func (m *maker) flush() error {
	split, depth := int64(0), int64(0)
	for _, own := range m.owned[operator.Split].Ints {
		if own != split {
			split, depth = own, m.depths[own]
		}
		m.owned[operator.Depth].AddInt(depth)
	}
	copy(m.records.Columns, m.owned)
	err := m.context.Emit(m.records)
	for _, column := range m.owned {
		if column != nil {
			column.Empty()
		}
	}
	m.records.Len, m.held = 0, 0
	return err
}
