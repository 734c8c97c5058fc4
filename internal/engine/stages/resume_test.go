package stages_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const manyStages = `output: {num_shards: 3, shuffle: true}
steps:
  - dedup: {by: id}
  - partition: {weights: {train: 2, test: 1}, by: user, stratify: item}
  - features: {item: {type: class_label, learn: true}}
  - group: {by: user, order_by: id}
  - explode: {of: rows}
  - features: {seq: {dtype: int64, sequence_rank: 1, value: rows.seq}}
  - drop: [rows, user]
  - pack: {length: 5}`

// endsTask picks the calls by which a task that has run says so.
func endsTask(op, path string) bool { return op == "create" && strings.Contains(path, "/receipts/") }

func newLongBuild(t *testing.T) *buildtest.Project {
	p := newProject(t, manyStages)
	p.Options.Tuning = buildtest.Tiny
	p.Options.RangeSize = 1000
	p.Write("in/a.jsonl", slices.Concat(events(0, 40), events(30, 50))...)
	return p
}

func TestAfterAKillNoFinishedTaskRunsAgain(t *testing.T) {
	t.Parallel()
	p := newLongBuild(t)
	// lastTasks has the number of each stage's last task, among all of the build's.
	lastTasks, tasks := []int{}, 0
	p.OnStage = func(stage []engine.Task) {
		tasks += len(stage)
		lastTasks = append(lastTasks, tasks)
	}
	p.Build()
	p.OnStage = nil
	want := p.Files()
	if len(lastTasks) < 8 || tasks < 2*len(lastTasks) {
		t.Fatalf("the stages end with the tasks %v, which are too few", lastTasks)
	}
	if testing.Short() {
		lastTasks = lastTasks[len(lastTasks)-1:]
	}
	for _, killed := range lastTasks {
		p.Restore(nil)
		if _, err := p.Try((&buildtest.Fault{N: killed, IsDeadly: true, Counts: endsTask}).In(p.Ctx)); !errors.Is(err, buildtest.ErrInjected) {
			t.Fatalf("a kill in task %d gives %v", killed, err)
		}
		p.ExpireLease()
		ran := &buildtest.Fault{Counts: endsTask}
		outcome, err := p.Try(ran.In(p.Ctx))
		if err != nil {
			t.Fatal(err)
		}
		finished := killed - 1
		if reused := outcome.ReusedRanges + outcome.ReusedTasks; reused != finished || len(ran.Calls) != tasks-finished {
			t.Errorf("after %d of %d tasks, the next run reuses %d and runs %d", finished, tasks, reused, len(ran.Calls))
		}
		p.WantFiles(want)
	}
}

// killLate stops a build when all its tasks but one have finished.
func killLate(t *testing.T, p *buildtest.Project) {
	tasks := &buildtest.Fault{Counts: endsTask}
	if _, err := p.Try(tasks.In(p.Ctx)); err != nil {
		t.Fatal(err)
	}
	p.Restore(nil)
	if _, err := p.Try((&buildtest.Fault{N: len(tasks.Calls), IsDeadly: true, Counts: endsTask}).In(p.Ctx)); !errors.Is(err, buildtest.ErrInjected) {
		t.Fatal(err)
	}
	p.ExpireLease()
}

func TestKeptWorkIsNotReusedForAnotherResult(t *testing.T) {
	for name, change := range map[string]func(*buildtest.Project){
		"more input":    func(p *buildtest.Project) { p.Write("in/b.jsonl", events(45, 60)...) },
		"other input":   func(p *buildtest.Project) { p.Write("in/a.jsonl", events(5, 50)...) },
		"another step":  func(p *buildtest.Project) { p.Spec = strings.Replace(p.Spec, "length: 5", "length: 6", 1) },
		"other weights": func(p *buildtest.Project) { p.Spec = strings.Replace(p.Spec, "train: 2", "train: 1", 1) },
		"another seed": func(p *buildtest.Project) {
			p.Spec = strings.Replace(p.Spec, "shuffle: true", "shuffle: true, seed: 9", 1)
		},
		"other shards": func(p *buildtest.Project) { p.Spec = strings.Replace(p.Spec, "num_shards: 3", "num_shards: 2", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newLongBuild(t)
			killLate(t, p)
			change(p)
			p.Build()
			fresh := p.Fork()
			fresh.UseBucket()
			fresh.Build()
			p.WantFiles(fresh.Files())
		})
	}
}

func TestKeptWorkIsNotReusedForFilesThatExchangedNames(t *testing.T) {
	for _, spec := range []string{
		"features: {path: string, content: bytes}\ninput: {paths: in, format: files}",
		"features: {f: {type: file}}\ninput: {paths: names.csv}",
	} {
		p := buildtest.New(t, spec+"\noutput: {shuffle: true}")
		p.Options.Threads = 1
		p.Write("names.csv", "f", "in/a", "in/b")
		a, b := filepath.Join(p.Dir, "in/a"), filepath.Join(p.Dir, "in/b")
		p.Write("in/a", "1")
		p.Write("in/b", "2")
		err := errors.Join(os.Chtimes(a, time.Time{}, time.Unix(1, 0)), os.Chtimes(b, time.Time{}, time.Unix(1, 0)))
		p.UseBucket()
		killLate(t, p)
		if err := errors.Join(err, os.Rename(a, a+"x"), os.Rename(b, a), os.Rename(a+"x", b)); err != nil {
			t.Fatal(err)
		}
		p.Build()
		fresh := p.Fork()
		fresh.UseBucket()
		fresh.Build()
		p.WantFiles(fresh.Files())
	}
}

func TestDamagedPartsAreMadeAgain(t *testing.T) {
	p := newLongBuild(t)
	p.Build()
	want := p.Files()
	p.Restore(nil)
	killLate(t, p)
	var parts []string
	err := storage.Walk(p.Ctx, storage.Dir(p.Out), func(info storage.Info) error {
		if !info.IsDir && strings.Contains(info.Path, "/stages/parts/") {
			parts = append(parts, info.Path)
		}
		return nil
	})
	for i := 0; i < len(parts); i += 3 {
		err = errors.Join(err, storage.WriteFile(p.Ctx, parts[i], storage.Replace, []byte("damaged")))
	}
	if err != nil || len(parts) < 10 {
		t.Fatal(err, parts)
	}
	p.Build()
	p.WantFiles(want)
}
