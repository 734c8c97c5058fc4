package build

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/engine/whole"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/periodic"
)

// A process is what the steps of one build share within one operating-system process. Nothing in
// it is needed for a right result: steps in other processes meet only in storage.
type process struct {
	output *publish.Output
	pool   *convert.Pool
	stages stages.List
	build  *stages.Build
	// stage is the name of the one under way.
	stage atomic.Pointer[string]
	plan  plan.Source
	// running bounds the tasks under way. Threads without one help those that have.
	running *semaphore.Weighted
	// launcher is the launcher's context, where that is in this process. Runners do not pass on its cancellation.
	launcher context.Context
	stop     *stages.Stop
	written  *stages.WriteProgress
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

// mostSortingTasks is how many tasks of a build that sorts run at once, since each holds a buffer to sort or merge in.
const mostSortingTasks = 6

// StageNames names the build's stages, in order.
func (r *Request) StageNames() (names []string) {
	for _, stage := range (&stages.Build{Spec: r.Spec, Steps: whole.Steps(r.Spec), IsCheck: r.isCheck}).List() {
		names = append(names, stage.Name)
	}
	return names
}

// newProcess takes a context and a plan only in the launcher.
func (r *Request) newProcess(launcher context.Context, pool *convert.Pool, output *publish.Output, planned *plan.Plan) *process {
	p := &process{
		output: output, pool: pool, launcher: launcher, written: new(stages.WriteProgress), stop: &stages.Stop{RunsOnce: r.Runner == directRunner},
		outcomes: &outcomeStore{output: output, isShared: launcher == nil && !r.Detached},
		plan:     func(ctx context.Context) (plan.Plan, error) { return readPlan(ctx, output) },
	}
	if launcher == nil {
		p.stop.Dir = output.Temp("stop")
	} else if r.Runner == directRunner {
		p.plan = func(ctx context.Context) (plan.Plan, error) { return *planned, ctx.Err() }
	}
	p.running = semaphore.NewWeighted(int64(pool.Threads()))
	wholeSteps := whole.Steps(r.Spec)
	if r.Output.Shuffle || wholeSteps != nil || stages.HasManySplits(pool.Program) {
		p.running = semaphore.NewWeighted(mostSortingTasks)
	}
	p.build = &stages.Build{
		Spec: r.Spec, Steps: wholeSteps, Tuning: r.Tuning, Output: output, Pool: pool, Plan: p.plan, Stop: p.stop, Allowance: r.Allowance, Progress: p.written,
		Load: p.loadFiles, TakesParts: r.takesPartsAsShards(), MayWait: r.IsWatch, IsRemote: launcher == nil, IsCheck: r.isCheck,
	}
	p.stages, p.isLoaded = p.build.List(), launcher != nil || !pool.HasFiles()
	return p
}

// loadFiles reads what the steps need, at the versions that the plan was made with.
func (p *process) loadFiles(ctx context.Context) (err error) {
	p.loading.Lock()
	defer p.loading.Unlock()
	if p.isLoaded {
		return nil
	}
	var files steps.Files
	if err = storage.ReadJSON(ctx, p.output.Temp(filesFile), &files); err == nil {
		err = p.pool.Load(ctx, files)
	}
	p.isLoaded = err == nil
	return err
}

// register lets steps find the launcher's process, until the returned function is called.
func (p *process) register() func() {
	processes.Lock()
	defer processes.Unlock()
	processes.byRun[p.output.Run] = p
	return func() {
		processes.Lock()
		defer processes.Unlock()
		delete(processes.byRun, p.output.Run)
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
	return p, ctx, func() {
		processes.Lock()
		defer processes.Unlock()
		p.users--
		if p.users == 0 {
			p.stopBackground()
			delete(processes.byRun, output.Run)
		}
	}, nil
}

// startWorker makes the process of a worker that has no launcher beside it.
func (r *Request) startWorker(ctx context.Context, output *publish.Output) (*process, error) {
	program, err := steps.Compile(r.Spec)
	if err != nil {
		return nil, err
	}
	p := r.newProcess(nil, r.newPool(program, r.Allowance.Most()), output, nil) //nolint:staticcheck // There is no launcher.
	ctx, p.stopBackground = context.WithCancel(ctx)
	go p.stop.Poll(ctx)
	periodic.Start(ctx, 5*time.Second, p.stop.Poll)
	if r.Detached && output.Lease != nil {
		go func() { _ = output.Lease.Renew(ctx) }() // the commit finds a lost lease
		output.KeepLease(ctx, func(error) {})
	}
	return p, nil
}
