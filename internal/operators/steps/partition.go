package steps

import (
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// Weights deal hashes to splits in proportion, in the order of their names.
type Weights struct {
	Names []string
	// Bounds holds the share of hashes up to and including each split.
	Bounds []float64
}

// Split returns the index of a hash's split.
func (w Weights) Split(hash uint64) int {
	share := float64(hash>>11) / (1 << 53)
	return slices.IndexFunc(w.Bounds, func(bound float64) bool { return share < bound })
}

func (p *Program) findPartition() {
	partition := p.Spec.Input.Partition
	if partition == nil || partition.Weights == nil {
		return
	}
	w, total := &p.Weights, 0.0
	w.Names = slices.Sorted(maps.Keys(partition.Weights))
	for _, name := range w.Names {
		total += partition.Weights[name]
		w.Bounds = append(w.Bounds, total)
	}
	for i := range w.Bounds {
		w.Bounds[i] /= total
	}
	by := partition.By
	if p.Spec.Group != nil {
		by = p.Spec.Group.By
	}
	for _, name := range by {
		p.partitionBy = append(p.partitionBy, p.operand(name, false))
	}
}

// AppendPartitionHashes appends the hash of each survivor. Without partition.by that is the hash of its Example, and this appends none.
func (r *Runner) AppendPartitionHashes(dst []uint64) []uint64 {
	if r.partitionBy == nil {
		return dst
	}
	columns := make([]*batch.Column, 0, 4)
	for _, operand := range r.partitionBy {
		columns = append(columns, r.columns[operand])
	}
	return r.hasher.AppendHashes(dst, columns, len(r.Survivors))
}

const kindSplit = "split"

// MostSplits bounds the splits whose names come from the data.
const MostSplits = 1000

func (r *Runner) chooseSplits() {
	partition := r.Spec.Input.Partition
	if partition == nil || partition.Weights != nil {
		return
	}
	n := len(r.Survivors)
	r.Splits = slices.Grow(r.Splits, n)[:n]
	if partition.From != "" {
		r.takeSplitsFrom(partition.From)
		return
	}
	r.isPlaced = append(r.isPlaced[:0], r.isLost...)
	for split, rule := range r.rules {
		for row, holds := range r.test(rule, r.isPlaced) {
			if holds && !r.isPlaced[row] {
				r.Splits[row], r.isPlaced[row] = split, true
			}
		}
	}
	for row, isPlaced := range r.isPlaced {
		if !isPlaced {
			r.reject(row, errNoSplit)
		}
	}
}

var errNoSplit = &record.Error{Kind: kindSplit, Cause: `no rule of input.partition holds; end them with one such as train: "true"`}

func (r *Runner) takeSplitsFrom(key string) {
	column, split := r.columns[r.leafNamed(key)], -1
	if len(r.SplitNames) > MostSplits {
		r.SplitNames = nil // a build has failed by now, and a server may see any number
	}
	for row, isAbsent := range column.Absent {
		var name string
		if column.Kind == batch.Text {
			name = values.ViewString(column.Texts.At(row))
		} else if index := column.Ints[row]; index >= 0 && !isAbsent {
			name = column.Leaf.Feature.Names[index]
		}
		if split < 0 || r.SplitNames[split] != name {
			split = slices.Index(r.SplitNames, name)
		}
		if split < 0 && (!filenames.IsSplitName(name) || len(name) > 100) {
			r.reject(row, &record.Error{Feature: key, Kind: kindSplit, Value: display.Quote(name), Cause: `a split's name is 1 to 100 letters, digits and underscores, and not "all"`})
		} else if split < 0 {
			split, r.SplitNames = len(r.SplitNames), append(r.SplitNames, strings.Clone(name))
		}
		r.Splits[row] = split
	}
}
