package features

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// convert returns the phase of a feature that reads earlier ones as if they were fields of the input.
// Each of their leaves is a column of a table, under its key. A sequence of groups is then a list for each of its features.
func (d *derivations) convert(at place) operator.Phase {
	s := d.step
	path, leaves := s.sourceOf(at, at.inputPath)
	for _, own := range schema.LeavesOf(*at.feature) {
		for _, field := range own.Feature.Size {
			_, sizes := s.sourceOf(at, strings.Split(field, "/"))
			leaves = append(leaves, sizes...)
		}
	}
	s.checkFilling(at, leaves)
	var names []string
	var reads []operator.Column
	for _, leaf := range slices.Compact(slices.Sorted(slices.Values(leaves))) {
		names, reads = append(names, s.leaves[leaf].Key), append(reads, s.columns[leaf])
	}
	rules, columns := s.alone(at, path), s.columns[at.first:at.last]
	start := func(c *operator.Context) (operator.Processor, error) {
		f, writers := newFiller(c, rules, names, columns), make([]vectorWriter, len(reads))
		f.setRows = func(r *operator.Records) (int, []record.RowFault) {
			for i, column := range reads {
				writers[i].write(&f.table.Vectors[i], r.Columns[column])
			}
			return r.Len, nil
		}
		return f, nil
	}
	return operator.Phase{In: s.asMade, Reads: reads, Makes: columns, MayReject: true, Start: start}
}

// sourceOf returns the leaves at or below a path, or the one that the path reaches into. An earlier step's come before the step's own.
// The path that it returns begins with the key of that one leaf.
func (s *step) sourceOf(reader place, path []string) ([]string, []int) {
	key := strings.Join(path, "/")
	var leaves []int
	for i, leaf := range s.leaves {
		if i == s.firstLeaf && leaves != nil {
			break
		}
		isOwn := i >= s.firstLeaf && leaf.Path[0] == s.leaves[reader.first].Path[0]
		switch rest, isAbove := strings.CutPrefix(key, leaf.Key+"/"); {
		case isOwn:
		case leaf.Key == key:
			return []string{key}, []int{i}
		case isAbove && leaf.Feature.Type == schema.JSON:
			return append([]string{leaf.Key}, strings.Split(rest, "/")...), []int{i}
		case strings.HasPrefix(leaf.Key, key+"/"):
			leaves = append(leaves, i)
		}
	}
	if leaves == nil && strings.Contains(key, ".") {
		return s.sourceOf(reader, strings.Split(key, "."))
	} else if leaves == nil {
		s.site.Problems.Add(reader.feature.Position("from"), "%s: feature %s: there is no feature %s%s",
			s.site.Title(), display.Quote(reader.key), display.Quote(key), s.site.Advice(s.site.In, key))
	}
	return []string{key}, leaves
}

// A vectorWriter gives a column's values as an input format would.
type vectorWriter struct {
	tape, trial values.Tape
	scanner     jsonscan.Scanner
	column      *batch.Column
	// lengths has those of the lists that are still to be written at each depth, and next is the next value.
	lengths [][]int64
	next    int
}

func (w *vectorWriter) write(v *values.Vector, c *batch.Column) {
	if kind := plainKind(c.Leaf); c.IsScalar && kind != values.Invalid {
		*v = values.Vector{Kind: kind, Ints: c.Ints, Floats: c.Floats, Nulls: c.Absent}
		return
	}
	w.tape.Reset()
	w.column, w.next = c, 0
	w.lengths = w.lengths[:0]
	for depth := range c.Leaf.Shape {
		w.lengths = append(w.lengths, c.AppendLengths(nil, depth))
	}
	*v = values.Vector{Tape: &w.tape, Marks: v.Marks[:0]}
	for record, isAbsent := range c.Absent {
		v.Marks = append(v.Marks, w.tape.Len())
		w.next = c.Start(record)
		if isAbsent {
			w.tape.Null()
		} else {
			w.writeList(0)
		}
	}
}

// plainKind returns that of a leaf's numbers if they need no more than it, and else values.Invalid.
func plainKind(leaf schema.Leaf) values.Kind {
	switch {
	case leaf.DType.IsFloat():
		return values.Float
	case leaf.DType.IsBytes(), leaf.Feature.Type == schema.ClassLabel, leaf.Feature.Type == schema.Timestamp:
		return values.Invalid
	case leaf.DType == schema.Bool:
		return values.Bool
	case leaf.DType == schema.Uint64:
		return values.Uint
	}
	return values.Int
}

func (w *vectorWriter) writeList(depth int) {
	if depth == len(w.lengths) {
		w.writeValue(w.next)
		w.next++
		return
	}
	length := w.lengths[depth][0]
	w.lengths[depth] = w.lengths[depth][1:]
	w.tape.BeginList()
	for range length {
		w.writeList(depth + 1)
	}
	w.tape.End()
}

func (w *vectorWriter) writeValue(i int) {
	c, tape := w.column, &w.tape
	switch f := c.Leaf.Feature; {
	case c.Kind == batch.Float:
		tape.Float(c.Floats[i], 0)
	case c.Kind == batch.Text:
		w.writeText(c.Texts.At(i))
	case f.Type == schema.Timestamp:
		tape.Time(c.Ints[i], values.UnitNamed(f.Unit))
	case f.Type != schema.ClassLabel:
		tape.Add(values.Token{Kind: plainKind(c.Leaf), Bits: uint64(c.Ints[i])})
	case c.Ints[i] < 0:
		tape.Null()
	case f.Names != nil:
		tape.Text(values.View(f.Names[c.Ints[i]]))
	default:
		tape.Int(c.Ints[i], 64)
	}
}

func (w *vectorWriter) writeText(text []byte) {
	switch leaf := w.column.Leaf; {
	case leaf.DType == schema.Bytes:
		w.tape.Bytes(text)
	case leaf.Feature.Type == schema.ClassLabel && len(text) == 0:
		w.tape.Null()
	case leaf.Feature.Type == schema.JSON:
		w.scanner.Reset(text)
		w.trial.Reset()
		if w.trial.AddAll(&w.scanner) == nil {
			w.tape.Keep(&w.trial)
		} else {
			w.tape.JSON(text) // it nests too deep to be reached into
		}
	default:
		w.tape.String(text)
	}
}
