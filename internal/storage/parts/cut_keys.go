package parts

import (
	"math"
	"math/bits"
	"slices"
)

// EvenKeys returns the first keys of so many equal stretches of all keys.
func EvenKeys(n int64) []uint64 {
	firsts := make([]uint64, n)
	for i := range firsts {
		firsts[i], _ = bits.Div64(uint64(i), 0, uint64(n))
	}
	return firsts
}

// QuantileKeys returns the first keys of at most so many stretches of all keys, in which sorted runs have about equally many blocks.
func QuantileKeys(runs []Run, n int) []uint64 {
	var keys []uint64
	for _, block := range Blocks(runs...) {
		keys = append(keys, block.Blocks[0].FirstKey)
	}
	slices.Sort(keys)
	firsts := []uint64{0}
	for i := 1; i < n; i++ {
		firsts = append(firsts, keys[i*len(keys)/n])
	}
	return slices.Compact(firsts)
}

// CutByKey gives a slice of sorted runs for each of some rising keys: from that key up to the next. So equal keys stay together.
func CutByKey(runs []Run, firsts []uint64) []Slice {
	cut := make([]Slice, len(firsts))
	for i, first := range firsts {
		cut[i] = Slice{Keyed: true, First: first}
		if i+1 < len(firsts) {
			cut[i].Beyond = math.MaxUint64 - firsts[i+1] + 1
		}
	}
	for _, run := range runs {
		blocks, from, to := Blocks(run), 0, 0
		for i := range cut {
			for from+1 < len(blocks) && blocks[from+1].Blocks[0].FirstKey < cut[i].First {
				from++
			}
			if from < len(blocks) && blocks[from].Blocks[0].HasOneKey && blocks[from].Blocks[0].FirstKey < cut[i].First {
				from++
			}
			for to < len(blocks) && blocks[to].Blocks[0].FirstKey <= ^cut[i].Beyond {
				to++
			}
			if from < to {
				cut[i].Runs = append(cut[i].Runs, Join(blocks[from:to]))
			}
		}
	}
	return cut
}

// Blocks returns a part for each block of some runs, in turn.
func Blocks(runs ...Run) (blocks []Part) {
	for _, run := range runs {
		for _, part := range run {
			offset := part.Offset
			for i, block := range part.Blocks {
				blocks = append(blocks, Part{Path: part.Path, Offset: offset, IsCut: true, Blocks: part.Blocks[i : i+1 : i+1]})
				offset += block.Bytes
			}
		}
	}
	return blocks
}

// Join is the inverse of Blocks.
func Join(blocks []Part) (run Run) {
	for i, block := range blocks {
		if i > 0 && blocks[i-1].Path == block.Path && blocks[i-1].Offset+blocks[i-1].Blocks[0].Bytes == block.Offset {
			run[len(run)-1].Blocks = append(run[len(run)-1].Blocks, block.Blocks...)
		} else {
			run = append(run, block)
		}
	}
	return run
}
