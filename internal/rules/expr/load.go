package expr

import (
	"slices"

	"cel.dev/cel-go/common/types"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/values"
)

// A loader shows the columns that a program reads as vectors, which borrow from them.
type loader struct {
	reads   []int
	columns []*batch.Column
	lengths []int64
}

// firstRead returns the first column at or below a field that the program reads, or nil.
func (l *loader) firstRead(f *field) *batch.Column {
	if i, _ := slices.BinarySearch(l.reads, f.first); i < len(l.reads) && l.reads[i] < f.last {
		return l.columns[l.reads[i]]
	}
	return nil
}

// load fills v with the n values that a field has at a depth.
func (l *loader) load(v *vector, f *field, depth, n int) {
	v.states = resize(v.states, n)
	clear(v.states)
	if depth == 0 && f.isOptional {
		l.markMissing(v, f)
	}
	switch column := l.firstRead(f); {
	case depth < f.end:
		l.loadLists(v, f, column, depth)
	case f.leaf != nil:
		v.loadValues(column)
	default:
		v.kind = types.StructKind
		for _, child := range f.children {
			if l.firstRead(child) != nil {
				l.load(v.member(child.name), child, depth, n)
			}
		}
	}
}

// markMissing finds the records that have nothing of a field.
func (l *loader) markMissing(v *vector, f *field) {
	for row := range v.states {
		v.states[row] = missing
	}
	for _, leaf := range l.reads {
		for row := 0; row < len(v.states) && leaf >= f.first && leaf < f.last; row++ {
			if !l.columns[leaf].Absent[row] {
				v.states[row] = known
			}
		}
	}
}

func (l *loader) loadLists(v *vector, f *field, column *batch.Column, depth int) {
	v.kind, v.spans, l.lengths = types.ListKind, resize(v.spans, len(v.states)), column.AppendLengths(l.lengths[:0], depth)
	lengths, end := l.lengths, 0
	for row, s := range v.states {
		start := end
		if s == known {
			end, lengths = end+int(lengths[0]), lengths[1:]
		}
		v.spans[row] = span{start, end}
	}
	if v.items == nil {
		v.items = new(vector)
	}
	l.load(v.items, f, depth+1, end)
}

func (v *vector) loadValues(column *batch.Column) {
	v.kind = valueType(&column.Leaf).Kind()
	switch names := column.Leaf.Feature.Names; {
	case column.Kind == batch.Float:
		v.floats = column.Floats
	case column.Kind == batch.Text:
		v.texts = resize(v.texts, len(v.states))
		all, texts, start := values.ViewString(column.Texts.Values), v.texts, 0
		for i, end := range column.Texts.Ends[:len(texts)] {
			texts[i] = all[start:end]
			start = end
		}
	case names != nil:
		v.texts = resize(v.texts, len(v.states))
		for i, index := range column.Ints {
			v.texts[i] = ""
			if index >= 0 {
				v.texts[i] = names[index]
			} else if column.IsScalar {
				v.states[i] = missing
			}
		}
	default:
		v.ints, v.unit = column.Ints, values.UnitNamed(column.Leaf.Feature.Unit)
	}
}
