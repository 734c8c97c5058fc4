package stages_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	p.Restore(old)
	clean := &buildtest.Fault{Counts: isOfSteps}
	if _, err := p.Try(clean.In(p.Ctx)); err != nil {
		t.Fatal(err)
	}
	next := p.Files()
	if len(clean.Calls) < 10 {
		t.Fatalf("the clean run makes only the calls %q", clean.Calls)
	}
	stride := 1
	if testing.Short() {
		stride = 11 // under the race detector each build takes ten times as long
	}
	for n := 1; n <= len(clean.Calls); n += stride {
		p.Restore(old)
		f := &buildtest.Fault{N: n, IsDeadly: n%3 == 0, Counts: isOfSteps}
		call := fmt.Sprintf("call %d, %s", n, clean.Calls[n-1])
		_, err := p.Try(f.In(p.Ctx))
		if err == nil && len(f.Calls) < n {
			continue // a process reads some files of the earlier dataset only in its first build
		}
		if err == nil || !strings.Contains(err.Error(), buildtest.ErrInjected.Error()) {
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
	t.Logf("%d calls", len(clean.Calls))
}
