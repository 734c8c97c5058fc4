package stages

import (
	"context"
	"encoding/binary"
	"io"
	"iter"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
)

// A Pass is a task that reads some rows of a split in order, together with the verdicts on them.
//
// A row's position is its number in its split. A verdict is an entry whose key is that position:
// it has no body for a duplicate, and else the number of the split that the row has been dealt to.
type Pass struct {
	Split    int
	First    int64
	Rows     parts.Run
	Verdicts parts.Slice
	// Splits and Learned are as in the State.
	Splits  []string
	Learned string `json:",omitempty"`
}

// NoSplit marks a row that is not to be written: it is a duplicate, is bad, or has been written already.
const NoSplit = -1

// Passes covers the splits that are wanted.
func (b *Build) Passes(state *State, isWanted func(split string) bool) (tasks []Pass) {
	for split, runs := range state.RunsByName() {
		if !isWanted(state.Splits[split]) || runs == nil {
			continue
		}
		before, position := len(tasks), int64(0)
		var firsts []uint64
		for _, stretch := range b.Stretches(runs) {
			task := Pass{Split: split, First: position, Rows: stretch, Splits: state.Splits, Learned: state.Learned}
			records, _ := parts.Size(stretch)
			tasks, firsts, position = append(tasks, task), append(firsts, uint64(position)), position+records
		}
		for i, slice := range parts.CutByKey(convert.Grown(state.Verdicts, split)[split], firsts, false) {
			tasks[before+i].Verdicts = slice
		}
	}
	return tasks
}

// Stretches cuts runs, taken in turn, into pieces that are each worth a task.
func (b *Build) Stretches(runs []parts.Run) (cut []parts.Run) {
	blocks, start, bytes := parts.Blocks(runs...), 0, int64(0)
	for i, block := range blocks {
		bytes += block.Blocks[0].Bytes
		if bytes >= 4*b.TaskSize || i+1 == len(blocks) {
			cut, start, bytes = append(cut, parts.Join(blocks[start:i+1])), i+1, 0
		}
	}
	return cut
}

// Each visits the rows, with the split that each goes to.
func (p Pass) Each(ctx context.Context, visit func(row parts.Entry, position int64, split int) error) error {
	return p.Verdicts.Read(ctx, func(verdicts *parts.Reader) error {
		verdict, end := verdicts.Next()
		position := p.First - 1
		return parts.Slice{Runs: []parts.Run{p.Rows}}.Read(ctx, func(rows *parts.Reader) error {
			return rows.Each(func(row parts.Entry) error {
				split := p.Split
				position++
				if end == nil && verdict.Key == uint64(position) {
					split = NoSplit
					if len(verdict.Body) > 0 {
						split = int(binary.LittleEndian.Uint16(verdict.Body))
					}
					verdict, end = verdicts.Next()
				}
				if end != nil && end != io.EOF {
					return end
				}
				return visit(row, position, split)
			})
		})
	})
}

// RunsByName gives each split's number and runs. The numbers depend on where ranges were cut, so their order must not show.
func (s *State) RunsByName() iter.Seq2[int, []parts.Run] {
	return func(yield func(int, []parts.Run) bool) {
		for _, name := range slices.Sorted(slices.Values(s.Splits)) {
			if split := slices.Index(s.Splits, name); !yield(split, s.Runs[split]) {
				return
			}
		}
	}
}

// SplitNumber returns that of a name, which it adds if need be.
func (s *State) SplitNumber(name string) int {
	if !slices.Contains(s.Splits, name) {
		s.Splits, s.Runs = append(s.Splits, name), convert.Grown(s.Runs, len(s.Splits))
	}
	return slices.Index(s.Splits, name)
}
