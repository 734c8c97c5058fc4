package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/read"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/periodic"
)

// A process is what the steps of one build share within one operating-system process. Nothing in
// it is needed for a right result: steps in other processes meet only in storage.
type process struct {
	build  *stages.Build
	stages *stages.List
	// state is the build's, where that is not stored.
	state *stages.State
	// stage is the name of the one under way.
	stage atomic.Pointer[string]

	// running bounds the tasks under way. Threads without one help those that have.
	running *semaphore.Weighted
	// launcher is the launcher's context, where that is in this process. Runners do not pass on its cancellation.
	launcher context.Context
	written  *sink.Progress
	outcomes *outcomeStore
	loading  sync.Mutex
	isLoaded bool

	// users counts a worker's steps under way, and stopBackground ends what runs beside them.
	users          int
	stopBackground func()
}

// processes holds them by publish.Output.Run, which is all that a step is told.
var processes = struct {
	sync.Mutex
	byRun map[string]*process
}{byRun: map[string]*process{}}

// StageNames names the build's stages, in order. A detached build has no output.
func (r *Request) StageNames(output *publish.Output) ([]string, error) {
	if output != nil {
		processes.Lock()
		defer processes.Unlock()
		return processes.byRun[output.Run].stages.Names(), nil
	}
	b, err := r.newBuild(nil)
	if err != nil {
		return nil, err
	}
	return b.List().Names(), nil
}

// newBuild compiles the request. What it returns has no output and no plan yet.
func (r *Request) newBuild(written *sink.Progress) (*stages.Build, error) {
	program, err := r.compile()
	if err != nil {
		return nil, err
	}
	b := &stages.Build{Program: program, Sink: r.newSink(program, written), Allowance: r.Allowance}
	b.MayWait, b.IsCheck = r.IsWatch, r.isCheck
	b.IsSync = r.Sync
	if r.isCheck {
		b.Allowance = rejects.Allowance{Count: -1} // it counts them all
	}
	b.Passes, b.Stop = passes.Cut(program, b.Sink), &stages.Stop{RunsOnce: r.Runner == directRunner}
	b.Pool = read.NewPool(program, read.Config{
		Threads: r.Threads, Limit: r.Limit, ChunkSize: r.Tuning.ChunkSize,
		MaxRejects: b.Allowance.Most(), StopsAtEndless: r.isCheck && !program.Env.SkipsBad,
	})
	return b, nil
}

// newProcess returns one that is still to be given its output.
func (r *Request) newProcess() (_ *process, err error) {
	p := &process{written: new(sink.Progress)}
	if p.build, err = r.newBuild(p.written); err != nil {
		return nil, err
	}
	p.build.Load, p.stages = p.loadFiles, p.build.List()
	p.running = semaphore.NewWeighted(int64(p.build.Pool.Threads))
	if len(p.build.Passes) > 1 || r.Output.Shuffle || len(p.build.Program.Steps) > 1 {
		p.running = semaphore.NewWeighted(stages.MostSortingTasks)
	}
	return p, nil
}

func (p *process) setOutput(output *publish.Output, isShared bool) {
	p.outcomes = &outcomeStore{output: output, isShared: isShared}
	p.build.Output = output
	p.build.Plan = func(ctx context.Context) (plan.Plan, error) { return readPlan(ctx, output) }
}

// loadFiles reads what the steps need, at the versions that the plan was made with.
func (p *process) loadFiles(ctx context.Context) (err error) {
	p.loading.Lock()
	defer p.loading.Unlock()
	if p.isLoaded {
		return nil
	}
	var files operators.Files
	if err = storage.ReadJSON(ctx, p.build.Output.Temp(filesFile), &files); err == nil {
		err = p.build.Program.Load(ctx, files, func(string) {}) // the first step has given the warnings
	}
	p.isLoaded = err == nil
	return err
}

// register lets steps find the launcher's process, until the returned function is called.
func (p *process) register() func() {
	processes.Lock()
	defer processes.Unlock()
	processes.byRun[p.build.Output.Run] = p
	return func() {
		processes.Lock()
		defer processes.Unlock()
		delete(processes.byRun, p.build.Output.Run)
	}
}

// join returns the process for a step, and the context for its work. The step calls leave when done.
func (r *Request) join(ctx context.Context, output *publish.Output) (p *process, _ context.Context, leave func(), err error) {
	processes.Lock()
	defer processes.Unlock()
	p = processes.byRun[output.Run]
	if p != nil && p.launcher != nil {
		return p, p.launcher, func() {}, nil
	}
	if p == nil {
		if p, err = r.startWorker(context.WithoutCancel(ctx), output); err != nil {
			return nil, nil, nil, err
		}
		processes.byRun[output.Run] = p
	}
	p.users++
	return p, r.withEncoding(ctx), func() {
		processes.Lock()
		defer processes.Unlock()
		p.users--
		if p.users == 0 {
			p.stopBackground()
			p.build.Program.Close()
			delete(processes.byRun, output.Run)
		}
	}, nil
}

// startWorker makes the process of a worker that has no launcher beside it.
func (r *Request) startWorker(ctx context.Context, output *publish.Output) (*process, error) {
	p, err := r.newProcess()
	if err != nil {
		return nil, err
	}
	p.setOutput(output, !r.Detached)
	stop := p.build.Stop
	p.build.IsRemote, stop.Dir = true, output.Temp("stop")
	ctx, p.stopBackground = context.WithCancel(ctx)
	go stop.Poll(ctx)
	periodic.Start(ctx, 5*time.Second, stop.Poll)
	if r.Detached && output.Lease != nil {
		go func() { _ = output.Lease.Renew(ctx) }() // the commit finds a lost lease
		output.KeepLease(ctx, func(error) {})
	}
	return p, nil
}
