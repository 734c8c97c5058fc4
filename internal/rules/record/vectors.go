package record

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// fillRows gives a scalar's column some rows of a vector. Loops take the runs of plain values.
// They decide nothing: any other value goes by the rules of the walk, one at a time.
func (c *Converter) fillRows(l *column, v *values.Vector, first, end int) {
	gaps := c.findGaps(l, v, first, end)
	isLeftOut := l.feature.Optional && l.feature.Default == ""
	l.seen = l.seen || v.Kind != values.Invalid && slices.Contains(gaps, false)
	for row, stop := 0, -1; row < len(gaps); row++ {
		if row > stop {
			// A run may pass over the gaps that only leave the feature out.
			stop = len(gaps)
			if !isLeftOut {
				stop = row + simd.CountLeadingFalse(gaps[row:])
			}
		}
		before := l.Count()
		c.takeRun(l, v, first+row, first+stop)
		row += l.Count() - before
		if row < len(gaps) && v.Kind == values.Cell && !gaps[row] && c.leavesNullWords(l) {
			gaps[row] = c.file.cells.IsNull(v.Spans[first+row].In(v.Text), false)
		}
		switch {
		case row == len(gaps):
		case gaps[row] && isLeftOut:
			l.PushZero()
		case gaps[row] && l.filler != nil:
			l.AppendValues(l.filler, 0, 1)
			gaps[row] = false
		default:
			gaps[row] = c.fillCell(l, v.Reader(first+row, &c.file.tape), row)
		}
	}
	l.Absent = append(l.Absent, gaps...)
}

// findGaps marks the rows that surely have no value.
func (c *Converter) findGaps(l *column, v *values.Vector, first, end int) []bool {
	gaps := slices.Grow(c.rows.gaps[:0], end-first)[:end-first]
	c.rows.gaps = gaps
	clear(gaps)
	if len(v.Nulls) > 0 {
		copy(gaps, v.Nulls[first:end])
	}
	if v.Kind != values.Cell {
		return gaps
	}
	cells, table, isText := v.Spans[first:end], c.file.cells, l.isText()
	if !l.takesEmptyCell() || l.feature.Optional || l.feature.Default != "" {
		for i, cell := range cells {
			gaps[i] = cell.Length == 0
		}
	}
	if len(table.NullWords(isText)) > 0 && !c.leavesNullWords(l) {
		for i, cell := range cells {
			if int(cell.Start) < len(v.Text) && c.table.mayBeNull[v.Text[cell.Start]] && cell.Length > 0 {
				gaps[i] = table.IsNull(cell.In(v.Text), isText)
			}
		}
	}
	return gaps
}

// leavesNullWords reports whether a run of numbers ends at any word for a missing cell, so that none need be looked for beforehand.
func (c *Converter) leavesNullWords(l *column) bool {
	return l.seen && !c.table.numberMayBeNull && (l.class == integer || l.class == float)
}

// fillCell adds one value, or a zero in its place, and reports whether the feature is absent.
func (c *Converter) fillCell(l *column, r values.Reader, row int) (isAbsent bool) {
	c.beginRecord()
	count, changes := l.Count(), len(c.Batch.Changes)
	fault := c.member(r, l.node, 0)
	if fault == nil {
		fault = c.settle(l.node, 0)
	}
	for i := changes; i < len(c.Batch.Changes); i++ {
		c.Batch.Changes[i].Record += row
	}
	if fault != nil {
		c.rows.fail(row, fault)
	}
	if l.Count() == count {
		l.PushZero()
	}
	isAbsent, l.absent = l.absent, false
	return isAbsent
}

// takeRun adds the leading plain values of some rows.
func (c *Converter) takeRun(l *column, v *values.Vector, first, end int) {
	if l.class == floatRemainder {
		c.takeRemainders(l, v, first, end)
		return
	}
	switch v.Kind {
	case values.Cell:
		l.takeCells(v.Text, v.Spans[first:end], c.file.cells.Point)
	case values.String, values.Bytes:
		l.takeTexts(v.Text, v.Spans[first:end], v.Kind)
	case values.Float:
		if l.class == float {
			l.Floats = append(l.Floats, v.Floats[first:end]...)
		}
	case values.Bool, values.Int, values.Uint, values.Time:
		l.takeInts(v.Ints[first:end], v.Kind, v.Unit)
	}
}

func (l *column) takeCells(text []byte, cells []simd.Span, point byte) {
	switch {
	case l.class == integer:
		least, most := l.intRange()
		l.Ints = simd.AppendIntCells(l.Ints, text, cells, least, most)
	case l.class == float && point != 0:
		l.Floats = simd.AppendFloatCells(l.Floats, text, cells, point)
	case l.class == boolean:
		l.takeEach(text, cells, func(cell []byte) (int64, bool) {
			if len(cell) == 1 {
				return int64(cell[0] - '0'), cell[0]-'0' <= 1
			}
			truth, ok := values.ParseBool(cell, true)
			return int64(bit(truth)), ok
		})
	case l.class == learnedName:
		isSpace := func(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf }
		if odd := slices.IndexFunc(cells, func(cell simd.Span) bool {
			return cell.Length > 0 && (isSpace(text[cell.Start]) || isSpace(text[cell.Start+cell.Length-1]))
		}); odd >= 0 {
			cells = cells[:odd]
		}
		l.takeTexts(text, cells, values.Cell)
	case l.class == partitionKey:
		// Plain digits are their own key.
		if odd := slices.IndexFunc(cells, func(cell simd.Span) bool { return !isPlainKey(cell.In(text)) }); odd >= 0 {
			cells = cells[:odd]
		}
		l.Texts.Values = simd.AppendTextCells(l.Texts.Values, extend(&l.Texts.Ends, len(cells)), text, cells)
	case l.class == label && l.labels.hasSpaces, l.class == byteString && l.feature.Base64, l.class == jsonText:
	case l.DType == schema.Bytes:
		if json := slices.IndexFunc(cells, func(cell simd.Span) bool { return l.cellIsJSON(cell.In(text), 0) }); json >= 0 {
			cells = cells[:json]
		}
		l.takeTexts(text, cells, values.Cell)
	default:
		l.takeTexts(text, cells, values.Cell)
	}
}

func isPlainKey(text []byte) bool {
	return len(text) > 0 && len(text) < 19 && text[0] != '0' && !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 })
}

func (l *column) takeTexts(text []byte, spans []simd.Span, kind values.Kind) {
	switch {
	case l.class == byteString && !l.feature.Base64, l.class == learnedName:
		ends := extend(&l.Texts.Ends, len(spans))
		l.Texts.Values = simd.AppendTextCells(l.Texts.Values, ends, text, spans)
	case l.class == label:
		takesIndex := l.takesInts() && kind != values.Bytes
		l.takeEach(text, spans, func(name []byte) (int64, bool) {
			index, ok := l.labels.named(name)
			if !ok && takesIndex {
				index, ok = values.PlainInteger(name)
				ok = ok && index >= unlabelled && index < l.labels.count
			}
			return index, ok
		})
	case l.class == timestamp && kind != values.Bytes:
		l.takeEach(text, spans, l.time.countPlainly)
	}
}

func (l *column) takeEach(text []byte, spans []simd.Span, read func([]byte) (int64, bool)) {
	ints := l.Ints
	for _, span := range spans {
		v, ok := read(span.In(text))
		if !ok {
			break
		}
		ints = append(ints, v)
	}
	l.Ints = ints
}

func (l *column) takeInts(list []int64, kind values.Kind, unit values.Unit) {
	least, most := l.intRange()
	switch {
	case l.class == float && kind != values.Time && kind != values.Uint:
		floats := extend(&l.Floats, len(list))
		for i, v := range list {
			floats[i] = float64(v)
		}
		return
	case l.class == timestamp && kind == values.Time:
		l.Ints = values.AppendConverted(l.Ints, list, unit, l.time.unit)
		return
	case l.Kind != batch.Int, !l.takesInts(), l.class == timestamp && kind == values.Bool:
		return
	case kind == values.Uint && l.flip != 0:
		least = math.MinInt64
	case kind == values.Uint:
		least = 0
	}
	plain := slices.IndexFunc(list, func(v int64) bool { return v < least || v > most })
	if plain >= 0 {
		list = list[:plain]
	}
	l.Ints = append(l.Ints, list...)
}

// extend lengthens a slice, and returns the new part.
func extend[T any](s *[]T, n int) []T {
	*s = slices.Grow(*s, n)[:len(*s)+n]
	return (*s)[len(*s)-n:]
}
