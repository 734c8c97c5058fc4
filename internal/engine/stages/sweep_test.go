package stages_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const features = "features: {id: int64, user: int64, item: string, seq: {dtype: int64, sequence_rank: 1}}\n"

// everyOperator has specs in which each takes part with all its stages.
var everyOperator = map[string]string{
	"features, keep, drop and explode": `steps:
  - features: {share: {dtype: int64, value: 12 / (id - 4)}}
  - keep: {most: id != 5}
  - explode: {of: seq, index: at}
  - drop: [item]`,
	"learn": `steps:
  - features: {label: {type: class_label, from: item, learn: true, unknown: other}, x: {dtype: float32, from: id, scale: z_score}}`,
	"stratify":                           "steps: [partition: {weights: {train: 2, test: 1}, by: id, stratify: item}]",
	"dedup":                              "steps: [dedup: {by: user}]",
	"group":                              "steps: [group: {by: user, order_by: id, once: [item]}]",
	"group after dedup, and their fates": "steps: [dedup: {by: id}, group: {by: user}, features: {n: {dtype: int64, value: 12 / (user - 5)}}]",
	"sources and mix": `input: {sources: {one: in, again: {paths: in, keep: {few: id < 3}}}}
steps: [mix: {by: _source, weights: equal, max_repeats: 2}]`,
	"pack":     "steps: [drop: [id, user, item], pack: {length: 5}]",
	"disjoint": "steps: [partition: {weights: {train: 1, test: 1}, by: user}]\nexpect: {disjoint: user}",
}

// events returns the lines with some ids, and a bad one.
func events(from, to int) (lines []string) {
	for id := from; id < to; id++ {
		lines = append(lines, fmt.Sprintf(`{"id": %d, "user": %d, "item": "i%d", "seq": [%d, 7]}`, id, id/2, id/3%2, id))
	}
	return append(lines, "bad")
}

func newProject(t *testing.T, spec string) *buildtest.Project {
	p := buildtest.New(t, features+spec)
	p.UseBucket()
	p.SkipBad()
	p.Options.Threads = 1
	p.Options.Append = true
	p.Options.KeepDropped = true
	return p
}

// restore gives the project a new bucket with some files.
func restore(t *testing.T, p *buildtest.Project, files map[string]string) {
	p.Ctx = t.Context()
	p.UseBucket()
	for name, content := range files {
		if err := storage.WriteFile(p.Ctx, storage.Join(p.Out, name), storage.Scratch, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
}

var errInjected = errors.New("injected fault")

// A fault fails the nth storage call that it counts and, if it is deadly, every later call.
type fault struct {
	n        int
	isDeadly bool
	counts   func(op, path string) bool

	mu    sync.Mutex
	calls []string
}

func (f *fault) before(op, path string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isDeadly && len(f.calls) >= f.n {
		return errInjected
	}
	if !f.counts(op, path) {
		return nil
	}
	if f.calls = append(f.calls, op+" "+path); len(f.calls) == f.n {
		return errInjected
	}
	return nil
}

func (f *fault) try(p *buildtest.Project) error {
	_, err := p.Try(storage.WithInterceptor(p.Ctx, f.before))
	return err
}

// isOfSteps picks the calls that depend on the steps: those for parts, notes, keys and what was learned.
// The sweep in package transforms fails all the others, for each way of publishing.
func isOfSteps(op, path string) bool {
	if op == "delete" && strings.Contains(path, "/.recordmill/") {
		return false
	}
	return slices.ContainsFunc([]string{"/parts/", "/notes/", ".keys", "learned.json"}, func(text string) bool { return strings.Contains(path, text) })
}

func TestEveryStorageCallOfEveryOperatorMayFail(t *testing.T) {
	for name, spec := range everyOperator {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, spec)
			p.Write("in/a.jsonl", events(0, 8)...)
			// An append makes all the calls of a first build, and reads keys as well. But it learns nothing, and cannot mix.
			if name != "learn" && name != "sources and mix" {
				p.Build()
			}
			p.Write("in/b.jsonl", events(8, 14)...)
			sweep(t, p)
		})
	}
}

func sweep(t *testing.T, p *buildtest.Project) {
	old := p.Files()
	restore(t, p, old)
	clean := &fault{counts: isOfSteps}
	if err := clean.try(p); err != nil {
		t.Fatal(err)
	}
	next := p.Files()
	if len(clean.calls) < 10 {
		t.Fatalf("the clean run makes only the calls %q", clean.calls)
	}
	stride := 1
	if testing.Short() {
		stride = 11 // under the race detector each build takes ten times as long
	}
	for n := 1; n <= len(clean.calls); n += stride {
		restore(t, p, old)
		f := &fault{n: n, isDeadly: n%3 == 0, counts: isOfSteps}
		call := fmt.Sprintf("call %d, %s", n, clean.calls[n-1])
		err := f.try(p)
		if err == nil && len(f.calls) < n {
			continue // a process reads some files of the earlier dataset only in its first build
		}
		if err == nil || !strings.Contains(err.Error(), errInjected.Error()) {
			t.Fatalf("%s: the error is %v", call, err)
		}
		if seen := p.Files(); seen["manifest.json"] != "" && !maps.Equal(seen, old) && !maps.Equal(seen, next) {
			t.Fatalf("%s: a reader finds %v", call, slices.Sorted(maps.Keys(seen)))
		}
		p.ExpireLease()
		if _, err := p.Try(p.Ctx); err != nil || !maps.Equal(p.Files(), next) {
			t.Fatalf("%s: the next run gives other files, or %v", call, err)
		}
		err = storage.Walk(p.Ctx, storage.Dir(p.Out), func(info storage.Info) error {
			if !info.IsDir && storage.Dir(info.Path) != p.Out {
				return errors.New("the next run leaves " + info.Path)
			}
			return nil
		})
		if err != nil {
			t.Fatalf("%s: %v", call, err)
		}
	}
	t.Logf("%d calls", len(clean.calls))
}
