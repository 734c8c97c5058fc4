package stash

import (
	"encoding/binary"
	"maps"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/block"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/memory"
)

// A Task reads some stretches.
type Task struct {
	Stretches []Stretch
	// First is the Number of its first record, and Before counts the earlier ones by SplitID.
	First  int64
	Before map[int64]int64
}

// Divide cuts all the stretches into tasks.
func Divide(stretches []Stretch, sizes operator.Sizes) (tasks []Task) {
	total := int64(0)
	for _, s := range stretches {
		total += s.bytes()
	}
	taken, number, before := int64(0), int64(0), map[int64]int64{}
	for _, s := range stretches {
		if tasks == nil || taken >= sizes.TaskBytes(total) {
			tasks, taken = append(tasks, Task{First: number, Before: maps.Clone(before)}), 0
		}
		last := &tasks[len(tasks)-1]
		last.Stretches = append(last.Stretches, s)
		taken += s.bytes()
		for split, records := range s.Records {
			before[split] += records
			number += records
		}
	}
	return tasks
}

func (s Stretch) bytes() int64 {
	_, bytes := parts.Size(s.Groups[:]...)
	return bytes
}

// A reader makes records of one task's entries.
type reader struct {
	layout  *Layout
	needed  operator.Set
	groups  []*groupReader
	decoder block.Decoder
	records *operator.Records
	// marks has the columns of marked.
	marks *batch.Batch
	next  int64
	// positions has that of each split's next record.
	positions map[int64]int64
}

var marked = []operator.Column{operator.Number, operator.Position, operator.Depth}

var spareBlocks = sync.Pool{New: func() any { return new([]byte) }}

type groupReader struct {
	columns     []operator.Column
	batch       *batch.Batch
	pointers    []*batch.Column
	blocks      *parts.BlockReader
	block, rest []byte
}

// Read gives a task's records to a processor. They have at least the needed columns.
// A record's Position is its number in its split.
func (l *Layout) Read(t *operator.Task, task Task, needed operator.Set, to operator.Processor) error {
	r := &reader{layout: l, needed: needed, records: operator.NewRecords(t.Columns), next: task.First, positions: task.Before}
	r.marks = batch.New(l.Schema.Leaves(marked))
	for group, columns := range l.Groups {
		if len(needed.Among(columns[1:])) == 0 && (group == 0 || r.groups != nil) {
			continue
		}
		var blocks []parts.Part
		for _, s := range task.Stretches {
			blocks = append(blocks, s.Groups[group]...)
		}
		g := &groupReader{columns: columns, batch: batch.New(l.Schema.Leaves(columns)), blocks: parts.NewBlockReader(t.Ctx, parts.Join(blocks))}
		buffer := spareBlocks.Get().(*[]byte)
		g.block = *buffer
		defer func() {
			g.blocks.Close()
			*buffer = g.block
			spareBlocks.Put(buffer)
		}()
		g.pointers, r.groups = g.batch.Pointers(), append(r.groups, g)
	}
	for _, s := range task.Stretches {
		if err := r.readStretch(s, to); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readStretch(s Stretch, to operator.Processor) (err error) {
	for _, g := range r.groups {
		if g.block, err = g.blocks.Next(g.block); err != nil {
			return err
		}
		g.rest = g.block
	}
	for len(r.groups[0].rest) > 0 {
		r.decodeEntry(s.LinesBefore)
		for _, g := range r.groups {
			if len(g.rest) == 0 {

				memory.Empty(&g.block)
			}
		}
		r.mark()
		if err := to.Process(r.records); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) decodeEntry(linesBefore int64) {
	clear(r.records.Columns)
	source, lines := &operator.Source{Whole: stats.WholeRows}, int64(0)
	for _, g := range r.groups {
		data := decodeSource(g.rest, source)
		lines = int64(binary.LittleEndian.Uint64(data))
		r.records.Len, g.rest = r.decoder.Decode(data[8:], g.pointers)
		for i, c := range g.columns {
			if r.needed.Has(c) {
				r.records.Columns[c] = g.pointers[i]
			}
		}
	}
	if source.IsMidFile {
		lines += linesBefore
	}
	source.IsMidFile, r.records.Source = false, source
	if places := r.records.Columns[operator.Place]; places != nil && source.Unit == feed.Line {
		for i := range places.Ints {
			places.Ints[i] += lines
		}
	}
}

func decodeSource(data []byte, s *operator.Source) (rest []byte) {
	for _, text := range [...]*string{&s.File, &s.Dir, (*string)(&s.Unit)} {
		size, at := binary.Uvarint(data)
		*text, data = string(data[at:][:size]), data[at+int(size):]
	}
	s.IsMidFile = data[0] == 1
	return data[1:]
}

func (r *reader) mark() {
	records := r.records
	numbers := r.marks.Columns[0].ResetInts(records.Len)
	for i := range numbers {
		numbers[i] = r.next + int64(i)
	}
	r.next += int64(records.Len)
	records.Put(marked[:1], r.marks)
	if !r.needed.Has(operator.Position) {
		return
	}
	positions, splits := r.marks.Columns[1].ResetInts(records.Len), records.Ints(operator.Split)
	for i := 0; i < len(splits); {
		split, position := splits[i], r.positions[splits[i]]
		for ; i < len(splits) && splits[i] == split; i++ {
			positions[i] = position
			position++
		}
		r.positions[split] = position
	}
	copy(r.marks.Columns[2].ResetInts(records.Len), positions)
	records.Put(marked, r.marks)
}
