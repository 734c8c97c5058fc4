// Package convert turns ranges of raw records into framed Examples, in order, on all cores.
package convert

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/record"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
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

// A Pool is one process's threads and memory for one build.
type Pool struct {
	*record.Program
	config Config
	// Splits names the splits that records can go to, by number.
	Splits    []string
	Reading   sources.Settings
	partition partition
	budget    *feed.Budget
	idle      chan *Worker
	spares    chan *result
	// waiting counts those who want a worker, so that helpers make way.
	waiting atomic.Int32

	// datasetPrograms holds, by its folder, the *record.Program that reads a dataset's shards.
	datasetPrograms sync.Map
	// BytesRead and Records count progress.
	BytesRead, Records atomic.Int64
}

// NewPool makes the threads that run a program.
func NewPool(program *record.Program, config Config) *Pool {
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	spec := program.Spec()
	p := &Pool{Program: program, config: config, budget: feed.NewBudget(config.Threads, config.MaxRecordSize), idle: make(chan *Worker, config.Threads)}
	p.Reading = sources.Settings{
		Input: spec.Input, MaxRecordSize: config.MaxRecordSize, TextChunkSize: config.ChunkSize,
		Wants: program.Wants, OnlyField: program.OnlyField(), IsField: program.ReadsColumn,
		OnRead: func(n int) { p.BytesRead.Add(int64(n)) },
	}
	if program.NamesFiles() {
		p.Reading.TextChunkSize = cmp.Or(config.ChunkSize, 2<<10)
	}
	for _, split := range spec.Input.Splits {
		if spec.Input.Partition == nil || split.Name != specs.DefaultSplit {
			p.Splits = append(p.Splits, split.Name)
		}
	}
	if spec.Input.Partition != nil {
		p.partition = newPartition(spec.Input.Partition.Weights, len(p.Splits))
		p.Splits = append(p.Splits, p.partition.names...)
	}
	for range config.Threads {
		p.idle <- &Worker{pool: p, workspace: p.budget.NewWorkspace(), result: p.newResult()}
	}
	p.spares = make(chan *result, sparesPerThread*config.Threads)
	for range cap(p.spares) {
		p.spares <- p.newResult()
	}
	return p
}

// programFor returns the rules by which a file's records are read.
func (p *Pool) programFor(ctx context.Context, file sources.File) (*record.Program, error) {
	if !file.IsInDataset {
		return p.Program, nil
	}
	dir := storage.Dir(file.Path)
	if known, ok := p.datasetPrograms.Load(dir); ok {
		return known.(*record.Program), nil
	}
	program := p.Program
	stored, err := sources.StoredSpec(ctx, dir)
	if stored != nil {
		program, err = p.ForDataset(stored)
	}
	if err == nil {
		p.datasetPrograms.Store(dir, program)
	}
	return program, err
}

// HasLimit reports whether each range ends after some number of records.
func (p *Pool) HasLimit() bool { return p.config.Limit > 0 }

// Threads returns how many workers there are.
func (p *Pool) Threads() int { return p.config.Threads }

// Acquire waits for one of the pool's threads. The caller releases it.
func (p *Pool) Acquire(ctx context.Context) (*Worker, error) {
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	select {
	case w := <-p.idle:
		if ctx.Err() == nil {
			return w, nil
		}
		w.Release()
		return nil, ctx.Err()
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
