// Package read takes ranges of the input through the first pass, in order, on all cores.
package read

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
)

// Config is what reading needs beside the spec.
type Config struct {
	Threads int
	// MaxRecordSize, if set, is lower than the build's.
	MaxRecordSize int
	// Limit, if above 0, ends each range once so many records have been read.
	Limit int64
	// MaxRejects ends a range that has more, unless it is negative.
	MaxRejects int64
	// StopsAtEndless ends a pipe at a record above the size limit, whose end may never come.
	StopsAtEndless bool
	// ChunkSize replaces the usual size of a chunk of text.
	ChunkSize int
}

// A Pool is one process's threads and memory for one build.
type Pool struct {
	Config
	// BytesRead and Records count progress.
	BytesRead, Records atomic.Int64

	program *operators.Program
	reading sources.Settings
	budget  *feed.Budget
	idle    chan *Worker
	// waiting counts those who want a worker, so that helpers make way.
	waiting atomic.Int32
	// variants holds a *Variant for each that the rules name.
	variants sync.Map
}

// largeBatches is how many usual ones make a batch for a step that pays for each.
const largeBatches = 4

// NewPool makes the threads that run a program.
func NewPool(program *operators.Program, config Config) *Pool {
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	config.MaxRecordSize = cmp.Or(config.MaxRecordSize, program.Env.MaxRecordSize)
	p := &Pool{Config: config, program: program, idle: make(chan *Worker, config.Threads)}
	p.reading = sources.Settings{MaxRecordSize: config.MaxRecordSize, TextChunkSize: config.ChunkSize, Columns: program.Columns}
	if program.WantsLargeBatches() {
		p.reading.TextChunkSize = cmp.Or(config.ChunkSize, largeBatches*feed.ChunkSize)
		p.reading.TableChunkSize = largeBatches * feed.ChunkSize
	}
	p.reading.OnRead = func(n int) { p.BytesRead.Add(int64(n)) }

	p.budget = feed.NewBudget(config.Threads, config.MaxRecordSize)
	for range config.Threads {
		p.idle <- &Worker{pool: p, workspace: p.budget.NewWorkspace()}
	}
	return p
}

// EndReading gives up the memory that a large record has taken.
func (p *Pool) EndReading() { p.budget.DropLarge() }

// A Variant is the rules by which some files are read.
type Variant struct {
	rules    *features.Rules
	Settings *sources.Settings
}

// VariantFor returns that of a file.
func (p *Pool) VariantFor(ctx context.Context, file sources.File) (*Variant, error) {
	own, reading := p.program.RulesOf(file.Source), p.reading
	if own.NamesFiles() {
		reading.TextChunkSize = cmp.Or(p.ChunkSize, 2<<10)
	}
	name := [2]string{file.Source, own.Variant(file)}
	known, ok := p.variants.Load(name)
	if !ok {
		rules, err := own.ForFile(ctx, file)
		if err != nil {
			return nil, err
		}
		known, _ = p.variants.LoadOrStore(name, &Variant{rules, rules.Settings(reading)})
	}
	return known.(*Variant), nil
}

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

// A Worker is the right to one thread, with its buffer for input.
type Worker struct {
	pool      *Pool
	workspace *feed.Workspace
}

// Release returns the worker to its pool.
func (w *Worker) Release() { w.pool.idle <- w }
