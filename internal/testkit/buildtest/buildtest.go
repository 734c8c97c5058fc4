// Package buildtest builds a spec for a test, with neither Beam nor a cloud client.
package buildtest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage"
)

// Tiny has sizes so small that a little data takes every path.
var Tiny = engine.Tuning{ChunkSize: 200, Sizes: operator.Sizes{SortSize: 1 << 10, FanIn: 3, TaskSize: 1}}

// A Project is a spec, a folder with its input, and its output.
type Project struct {
	Spec     string
	Dir, Out string
	// Options is the request of each build, without its spec.
	Options engine.Request
	// Ctx is that in which the output is found.
	Ctx context.Context
	// RunsTwice runs every task twice, as a runner may.
	RunsTwice bool
	// OnStage, if set, is called before each stage that has tasks.
	OnStage func(tasks []engine.Task)

	t testing.TB
}

// New returns a project in a temporary folder. The spec needs no name, and its input is by default the folder "in".
func New(t testing.TB, spec string) *Project {
	dir := t.TempDir()
	return &Project{Spec: spec, Dir: dir, Out: filepath.Join(dir, "out", "1.0.0"), Ctx: t.Context(), t: t}
}

// With returns a project with one file of JSON lines.
func With(t testing.TB, spec string, lines ...string) *Project {
	p := New(t, spec)
	p.Write("in/a.jsonl", lines...)
	return p
}

// Fork returns a project with the same input, spec and options, and an output of its own.
func (p *Project) Fork() *Project {
	fork := *p
	fork.Out = filepath.Join(p.t.TempDir(), "out", "1.0.0")
	return &fork
}

// UseBucket moves the output to a new bucket in memory.
func (p *Project) UseBucket() {
	p.Ctx = storage.WithMemoryBucket(p.Ctx, "s3://bucket")
	p.Out = "s3://bucket/out/1.0.0"
}

func (p *Project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v\nThe spec is:\n%s", err, p.Spec)
	}
}

// Write stores some lines as a file below the project's folder.
func (p *Project) Write(name string, lines ...string) {
	p.t.Helper()
	path := filepath.Join(p.Dir, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o777))
	p.check(os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666))
	p.check(os.Chtimes(path, time.Time{}, time.Unix(1_600_000_000+writes.Add(1), 0)))
}

// Remove deletes a file or a folder below the project's.
func (p *Project) Remove(name string) {
	p.t.Helper()
	p.check(os.RemoveAll(filepath.Join(p.Dir, name)))
}

// writes tells the files of one test apart in time, which a file system's clock may be too coarse for.
var writes atomic.Int64

// Request returns that of the next build.
func (p *Project) Request() (*engine.Request, error) {
	text := p.Spec + "\nname: test\n"
	if !strings.Contains("\n"+text, "\ninput:") {
		text += "input: {paths: in}\n"
	}
	spec, err := operators.Checked(operators.Loader(nil).Parse([]byte(text)))
	if err != nil {
		return nil, err
	}
	spec.Dir = p.Dir
	spec.Output.Dir = p.Out
	r := p.Options
	r.Spec = spec
	return &r, nil
}

// Try runs a build in a context that is made from the project's.
func (p *Project) Try(ctx context.Context) (engine.Outcome, error) {
	r, err := p.Request()
	if err != nil {
		return engine.Outcome{}, err
	}
	return r.Launch(ctx, func(ctx context.Context, output *publish.Output) error {
		next, err := r.Start(ctx, output)
		for err == nil && next.Checkpoint != nil {
			next, err = p.runStage(ctx, r, next)
		}
		return err
	})
}

func (p *Project) runStage(ctx context.Context, r *engine.Request, stage engine.Next) (engine.Next, error) {
	if p.OnStage != nil && len(stage.Tasks) > 0 {
		p.OnStage(stage.Tasks)
	}
	bundle, err := r.NewBundle(ctx, stage.Checkpoint.Output)
	if err != nil {
		return engine.Next{}, err
	}
	for _, task := range stage.Tasks {
		bundle.Add(task)
		if p.RunsTwice {
			bundle.Add(task)
		}
	}
	results, err := bundle.Wait()
	if err != nil {
		return engine.Next{}, err
	}
	return r.Advance(ctx, *stage.Checkpoint, results)
}

// Build runs a build that must succeed.
func (p *Project) Build() engine.Outcome {
	p.t.Helper()
	outcome, err := p.Try(p.Ctx)
	p.check(err)
	return outcome
}

// Fails runs a build that must fail, with each of some texts in its message.
func (p *Project) Fails(texts ...string) {
	p.t.Helper()
	_, err := p.Try(p.Ctx)
	if err == nil {
		p.t.Fatalf("the build succeeds, and should fail with %q. The spec is:\n%s", texts, p.Spec)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			p.t.Errorf("the message lacks %q:\n%v", text, err)
		}
	}
}

// SkipBad lets builds skip any number of bad records.
func (p *Project) SkipBad() { p.Options.Allowance.Count = -1 }

// ExpireLease stands for waiting until a dead build's lease has ended.
func (p *Project) ExpireLease() {
	p.t.Helper()
	leases, err := storage.List(p.Ctx, storage.Join(p.Out, ".recordmill", "lease"))
	p.check(err)
	for _, lease := range leases {
		p.check(storage.WriteFile(p.Ctx, lease.Path, storage.Replace, []byte(`{"Holder": "dead"}`)))
	}
}
