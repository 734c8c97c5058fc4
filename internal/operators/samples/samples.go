// Package samples keeps hashes of a few records of each input, by which an append knows those records when they come again in another file.
//
// A sample is the lowest hashes of a file's records. So it does not depend on their order, their format, or how the file was cut into ranges.
package samples

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
)

// An Order is what a build asks of the phase.
type Order struct {
	// Features has, by source, the keys of those that are hashed.
	Features map[string][]string
	// Wanted has the hashes whose records are to be reported.
	Wanted []uint64
}

const orderNote = "order of samples"

// Write leaves it for the build's tasks.
func (o Order) Write(ctx context.Context, notes operator.Notes) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return notes.Write(ctx, orderNote, data)
}

// Encode returns a sample as a manifest has it.
func Encode(sample []uint64) (data []byte) {
	for _, hash := range sample {
		data = binary.LittleEndian.AppendUint64(data, hash)
	}
	return data
}

// Decode is the inverse of Encode.
func Decode(data []byte) (sample []uint64) {
	for ; len(data) >= 8; data = data[8:] {
		sample = append(sample, binary.LittleEndian.Uint64(data))
	}
	return sample
}

// Phase takes the records of a source as they are read, which have the given columns. They must come straight from their file.
func Phase(source string, in *operator.Schema, columns []operator.Column) operator.Phase {
	orders := new(orders)
	start := func(c *operator.Context) (operator.Processor, error) {
		if c.Notes.Get(orderNote) == "" {
			return operator.ProcessorFunc(c.Emit), nil
		}
		s := &sampler{context: c}
		features, wanted, err := orders.load(c, source)
		for _, column := range columns {
			if features[in.Leaf(column).Key] {
				s.columns = append(s.columns, column)
			}
		}
		s.isWanted = wanted
		return s, err
	}
	return operator.Phase{Reads: columns, Start: start}
}

// orders has that of a build, which is read once in a process.
type orders struct {
	mu       sync.Mutex
	isHashed map[string]bool
	isWanted map[uint64]bool
}

func (o *orders) load(c *operator.Context, source string) (isHashed map[string]bool, isWanted map[uint64]bool, _ error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.isHashed != nil {
		return o.isHashed, o.isWanted, nil
	}
	data, err := c.Notes.Read(c.Task.Ctx, orderNote)
	if err != nil {
		return nil, nil, err
	}
	var order Order
	if err := json.Unmarshal(data, &order); err != nil {
		return nil, nil, err
	}
	o.isHashed, o.isWanted = setOf(order.Features[source]), setOf(order.Wanted)
	return o.isHashed, o.isWanted, nil
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

type sampler struct {
	context  *operator.Context
	columns  []operator.Column
	isWanted map[uint64]bool

	hasher batch.ContentHasher
	picked []*batch.Column
}

func (s *sampler) Process(r *operator.Records) error {
	if !r.Source.IsSampled || s.columns == nil {
		return s.context.Emit(r)
	}
	s.picked = r.Pick(s.picked, s.columns)
	hashes, found := s.hasher.HashAll(s.picked, r.Len), &s.context.Findings().Samples
	if found.Take(r.Source.Input, hashes); len(s.isWanted) > 0 {
		found.Meet(r.Source.Input, slices.DeleteFunc(hashes, func(hash uint64) bool { return !s.isWanted[hash] }))
	}
	return s.context.Emit(r)
}
