// Package convert turns ranges of raw records into framed Examples, in order, on all cores.
package convert

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/recordmill/recordmill/internal/conversion"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// Config is what converting needs beside the spec.
type Config struct {
	Threads       int
	MaxRecordSize int
	// Limit, if above 0, ends each range after so many records.
	Limit int64
	// MaxRejects ends a range that has more, unless it is negative.
	MaxRejects int64
	// ChunkSize replaces the usual size of a chunk of text.
	ChunkSize int
}

// An Engine is one process's threads and memory for one build.
type Engine struct {
	spec   *specs.Spec
	config Config
	// Splits names the splits that records can go to, by number.
	Splits    []string
	Settings  sources.Settings
	partition partition
	budget    *feed.Budget
	idle      chan *Worker
	spares    chan *yield
	// waiting counts those who want a worker, so that helpers make way.
	waiting atomic.Int32

	// BytesRead and Records count progress.
	BytesRead, Records atomic.Int64
}

// NamesFiles reports whether records name files to be read, so that little input is much work.
func NamesFiles(spec *specs.Spec) bool {
	return slices.ContainsFunc(spec.Leaves(), func(l specs.Leaf) bool { return l.Feature.Type == specs.Image || l.Feature.Type == specs.File })
}

// NewEngine compiles a spec.
func NewEngine(spec *specs.Spec, config Config) (*Engine, error) {
	model, err := conversion.NewConverter(spec)
	if err != nil {
		return nil, err
	}
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	e := &Engine{spec: spec, config: config, budget: feed.NewBudget(config.Threads, config.MaxRecordSize), idle: make(chan *Worker, config.Threads)}
	fields := model.FoldedFields()
	e.Settings = sources.Settings{
		Input: spec.Input, MaxRecordSize: config.MaxRecordSize, TextChunkSize: config.ChunkSize,
		Wants: model.Wants, OnlyField: model.OnlyField(),
		IsField: func(name string) bool { return fields[values.FoldName(name)] != nil },
		OnRead:  func(n int) { e.BytesRead.Add(int64(n)) },
	}
	if NamesFiles(spec) {
		e.Settings.TextChunkSize = cmp.Or(config.ChunkSize, 2<<10)
	}
	for _, split := range spec.Input.Splits {
		if spec.Input.Partition == nil || split.Name != specs.DefaultSplit {
			e.Splits = append(e.Splits, split.Name)
		}
	}
	if spec.Input.Partition != nil {
		e.partition = newPartition(spec.Input.Partition.Weights, len(e.Splits))
		e.Splits = append(e.Splits, e.partition.names...)
	}
	for range config.Threads {
		e.idle <- &Worker{engine: e, workspace: e.budget.NewWorkspace(), yield: e.newYield()}
	}
	e.spares = make(chan *yield, sparesPerThread*config.Threads)
	for range cap(e.spares) {
		e.spares <- e.newYield()
	}
	return e, nil
}

// Threads returns how many workers there are.
func (e *Engine) Threads() int { return e.config.Threads }

// Acquire waits for one of the engine's threads. The caller releases it.
func (e *Engine) Acquire(ctx context.Context) (*Worker, error) {
	e.waiting.Add(1)
	defer e.waiting.Add(-1)
	select {
	case w := <-e.idle:
		return w, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// partition deals hashes to splits in proportion to their weights, in the order of their names.
type partition struct {
	names []string
	// bounds holds the share of hashes up to and including each split.
	bounds []float64
	first  int
}

func newPartition(weights map[string]float64, first int) partition {
	p, total := partition{names: slices.Sorted(maps.Keys(weights)), first: first}, 0.0
	for _, name := range p.names {
		total += weights[name]
		p.bounds = append(p.bounds, total)
	}
	for i := range p.bounds {
		p.bounds[i] /= total
	}
	return p
}

func (p partition) split(hash uint64) int {
	share := float64(hash>>11) / (1 << 53)
	return p.first + slices.IndexFunc(p.bounds, func(bound float64) bool { return share < bound })
}
