// Package stash holds all of a build's records, in order, while steps survey them.
//
// The columns that surveys read are stored apart from the rest, so that a survey reads nothing else.
// Each of the two is a run of entries, one for each batch:
//
//	source   the file, the folder and the unit as texts, and whether lines count from inside the file
//	lines    those of earlier chunks in the same piece, in 8 bytes
//	columns  a block, which begins with the column Split
package stash

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/block"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A Layout says which columns are stored.
type Layout struct {
	// Schema describes them.
	Schema *operator.Schema
	// Groups has those that surveys read, and then the rest.
	Groups [2][]operator.Column
}

// NewLayout takes the columns that surveys need, and those that anything else does.
func NewLayout(s *operator.Schema, surveyed, others operator.Set) *Layout {
	surveyed, others = surveyed.Clone(), others.Clone()
	others.Remove(surveyed.List()...)
	l := &Layout{Schema: s}
	for i, set := range []operator.Set{surveyed, others} {
		set.Remove(operator.Split, operator.Position, operator.Depth, operator.Number)
		l.Groups[i] = append([]operator.Column{operator.Split}, set.List()...)
	}
	return l
}

// Columns returns all that are stored.
func (l *Layout) Columns() operator.Set { return operator.NewSet(slices.Concat(l.Groups[:]...)...) }

// A Stretch is some records that follow one another.
type Stretch struct {
	Groups [2]parts.Run
	// Records is by SplitID.
	Records map[int64]int64
	// LinesBefore is added to the lines of a piece that begins inside its file.
	LinesBefore int64 `json:",omitempty"`
}

// An Outlet stores one task's records.
type Outlet struct {
	// Stretches is set by Close.
	Stretches []Stretch

	layout    *Layout
	writers   [2]*parts.Writer
	blockSize int64
	// open counts the bytes of the last stretch. It is 0 if the next batch begins another.
	open int64
}

// NewOutlet returns that of a task.
func (l *Layout) NewOutlet(task *operator.Task) *Outlet {
	// Blocks end only with their stretch, so that both groups have the same.
	writers := [2]*parts.Writer{task.Folder.NewWriter(math.MaxInt64), task.Folder.NewWriter(math.MaxInt64)}
	writers[0].OnePart, writers[1].OnePart = true, true
	return &Outlet{layout: l, writers: writers, blockSize: task.BlockSize()}
}

// NewWriter implements operator.Outlet.
func (o *Outlet) NewWriter(*operator.Context) operator.Writer { return &writer{outlet: o} }

// Close implements operator.Outlet.
func (o *Outlet) Close() error {
	for group, w := range o.writers {
		run, err := w.Close()
		if err != nil {
			return err
		}
		for i, block := range parts.Blocks(run) {
			o.Stretches[i].Groups[group] = parts.Run{block}
		}
	}
	return nil
}

// Abort implements operator.Outlet.
func (o *Outlet) Abort() {
	for _, w := range o.writers {
		w.Abort()
	}
}

// entries are some batches that wait for their turn.
type entries struct {
	data [2][]byte
	// linesAt holds where each entry has its lines, and ends where it ends.
	linesAt, ends [2][]int
	// counts has each entry's records by split.
	counts []splitCount
}

type splitCount struct {
	entry          int
	split, records int64
}

var spareEntries = sync.Pool{New: func() any { return new(entries) }}

func (o *Outlet) flush(e *entries, linesBefore int64) error {
	counts := e.counts
	for entry := range e.ends[0] {
		if o.open == 0 {
			o.Stretches = append(o.Stretches, Stretch{Records: map[int64]int64{}})
		}
		for ; len(counts) > 0 && counts[0].entry == entry; counts = counts[1:] {
			o.Stretches[len(o.Stretches)-1].Records[counts[0].split] += counts[0].records
		}
		for group, w := range o.writers {
			binary.LittleEndian.PutUint64(e.data[group][e.linesAt[group][entry]:], uint64(linesBefore))
			data := e.data[group][batch.Start(e.ends[group], entry):e.ends[group][entry]]
			o.open += int64(len(data))
			if err := w.Begin(1, 0); err != nil {
				return err
			}
			if _, err := w.Write(data); err != nil {
				return err
			}
		}
		if o.open >= o.blockSize {
			o.open = 0
			o.writers[0].EndBlock()
			o.writers[1].EndBlock()
		}
	}
	return nil
}

type writer struct {
	outlet  *Outlet
	held    *entries
	encoder block.Encoder
	dealer  operator.Dealer
	columns []*batch.Column
}

func (w *writer) Process(r *operator.Records) error {
	if w.held == nil {
		w.held = spareEntries.Get().(*entries)
	}
	e := w.held
	for split, members := range w.dealer.Deal(r) {
		e.counts = append(e.counts, splitCount{len(e.ends[0]), split, int64(len(members))})
	}
	for group, columns := range w.outlet.layout.Groups {
		data := appendSource(e.data[group], r.Source)
		e.linesAt[group] = append(e.linesAt[group], len(data))
		w.columns = r.Pick(w.columns, columns)
		e.data[group] = w.encoder.Append(binary.LittleEndian.AppendUint64(data, 0), w.columns, r.Len)
		e.ends[group] = append(e.ends[group], len(e.data[group]))
	}
	return nil
}

func appendSource(dst []byte, s *operator.Source) []byte {
	for _, text := range [...]string{s.File, s.Dir, string(s.Unit)} {
		dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
	}
	if s.IsMidFile {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func (w *writer) Held() int {
	if w.held == nil {
		return 0
	}
	return len(w.held.data[0]) + len(w.held.data[1])
}

func (w *writer) Take() operator.Flush {
	e, isLarge := w.held, w.Held() > 4*operator.MostMade
	w.held = nil
	return func(linesBefore int64) error {
		if e == nil {
			return nil
		}
		err := w.outlet.flush(e, linesBefore)
		for group := range e.data {
			e.data[group] = e.data[group][:0]
			e.linesAt[group], e.ends[group] = e.linesAt[group][:0], e.ends[group][:0]
		}
		if e.counts = e.counts[:0]; !isLarge {
			spareEntries.Put(e)
		}
		return err
	}
}
