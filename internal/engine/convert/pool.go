// Package convert turns ranges of raw records into framed Examples, in order, on all cores.
package convert

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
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
	// KeepDropped lists the records that are dropped.
	KeepDropped bool
}

// A Pool is one process's threads and memory for one build.
type Pool struct {
	*steps.Program
	config Config
	splitList
	// Form is what ranges give, and Layout that of the headers if it has any.
	Form   Form
	Layout rows.Layout
	// hashesExamples says that a partition or dedup goes by the whole record.
	hashesExamples bool
	reading        sources.Settings
	budget         *feed.Budget
	idle           chan *Worker
	spares         chan *result
	// waiting counts those who want a worker, so that helpers make way.
	waiting atomic.Int32

	// variants holds a *Variant for each that the program's Variant names.
	variants sync.Map
	// BytesRead and Records count progress.
	BytesRead, Records atomic.Int64
}

// NewPool makes the threads that run a program, and write its records in a form.
func NewPool(program *steps.Program, form Form, config Config) *Pool {
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	spec := program.Spec
	p := &Pool{Program: program, config: config, budget: feed.NewBudget(config.Threads, config.MaxRecordSize), idle: make(chan *Worker, config.Threads)}
	p.reading = sources.Settings{MaxRecordSize: config.MaxRecordSize, TextChunkSize: config.ChunkSize, OnRead: func(n int) { p.BytesRead.Add(int64(n)) }}
	if program.NamesFiles() {
		p.reading.TextChunkSize = cmp.Or(config.ChunkSize, 2<<10)
	}
	partition := cmp.Or(spec.Input.Partition, new(schema.Partition))
	p.names, p.Form = StatedSplits(program), form
	p.hashesExamples = spec.Dedup != nil && spec.Dedup.By == nil || partition.Weights != nil && partition.By == nil && spec.Group == nil
	p.Layout = rows.Layout{Stratum: partition.Stratify != "", Group: spec.Group != nil}
	p.Layout.Origin = spec.Dedup != nil && config.KeepDropped ||
		slices.ContainsFunc(program.Kept, func(l schema.Leaf) bool { return l.Feature.Learn != nil && l.Feature.Unknown == "" })
	for range config.Threads {
		p.idle <- &Worker{pool: p, workspace: p.budget.NewWorkspace(), result: new(result)}
	}
	p.spares = make(chan *result, sparesPerThread*config.Threads)
	for range cap(p.spares) {
		p.spares <- new(result)
	}
	return p
}

// A Variant is the rules by which some files are read.
type Variant struct {
	program  *steps.Program
	Settings *sources.Settings
}

// VariantFor returns that of a file.
func (p *Pool) VariantFor(ctx context.Context, file sources.File) (*Variant, error) {
	name := p.Variant(file)
	known, ok := p.variants.Load(name)
	if !ok {
		program, err := p.ForFile(ctx, file)
		if err != nil {
			return nil, err
		}
		known, _ = p.variants.LoadOrStore(name, &Variant{program, program.Reading(p.reading)})
	}
	return known.(*Variant), nil
}

// HasLimit reports whether each range ends after some number of records.
func (p *Pool) HasLimit() bool { return p.config.Limit > 0 }

// KeepsDropped reports whether dropped records are listed.
func (p *Pool) KeepsDropped() bool { return p.config.KeepDropped }

// MaxRecordSize returns the limit on a record, which also holds for a group.
func (p *Pool) MaxRecordSize() int { return p.config.MaxRecordSize }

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
