package transforms_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/transforms"
)

func sweepProject(t *testing.T, inBucket bool) *project {
	p := newProject(t, idSpec+"output: {num_shards: 2}")
	if inBucket {
		p.ctx, p.out = storage.WithMemoryBucket(p.ctx, "s3://bucket"), "s3://bucket/out/1.0.0"
	}
	return p
}

// expireLease stands for waiting until a dead build's lease has ended.
func (p *project) expireLease() {
	leases, err := storage.List(p.ctx, storage.Join(p.out, ".recordmill", "lease"))
	p.check(err)
	for _, lease := range leases {
		p.check(storage.WriteFile(p.ctx, lease.Path, storage.Replace, []byte(`{"Holder": "dead"}`)))
	}
}

var errInjected = errors.New("injected fault")

// A fault fails the nth storage call and, if it is deadly, every later one.
type fault struct {
	n      int
	deadly bool
	mu     sync.Mutex
	calls  []string
}

func (f *fault) before(op, path string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls = append(f.calls, op+" "+path); len(f.calls) == f.n || f.deadly && len(f.calls) > f.n {
		return errInjected
	}
	return nil
}

func TestEveryStorageCallMayFail(t *testing.T) {
	for _, inBucket := range []bool{false, true} {
		for _, kind := range []string{"new", "overwrite", "append", "shuffle", "aligned", "array_record", "stages"} {
			for _, deadly := range []bool{false, true} {
				if kind == "stages" && deadly == inBucket {
					continue // it makes many calls
				}
				t.Run(fmt.Sprintf("%s/bucket=%v/deadly=%v", kind, inBucket, deadly), func(t *testing.T) {
					t.Parallel()
					sweep(t, sweepProject(t, inBucket), kind, deadly)
				})
			}
		}
	}
}

func sweep(t *testing.T, p *project, kind string, deadly bool) {
	options := transforms.Options{Threads: 1, RangeSize: 60, MaxBadRecords: transforms.Allowance{Count: 1}, Append: kind == "append" || kind == "stages"}
	p.write("a.jsonl", idLines(0, 3))
	bad := "bad\n"
	switch kind {
	case "overwrite", "append":
		p.build(options)
	case "shuffle":
		p.spec, options = idSpec+"output: {num_shards: 2, shuffle: true}", transforms.Tiny(options, 0, 1<<10, 2)
	case "stages":
		p.spec = `{name: ids, input: {paths: data, lookups: {same: {paths: data/a.jsonl, by: id}}}, dedup: true, group: {by: id}, features: {
  id: int64, x: {dtype: float32, from: [same, id], fill: mean}, odd: {type: class_label, value: id % 2, learn: true}}}`
		// The process keeps the table, so only its first build reads that.
		p.build(options)
		p.check(storage.RemoveAll(p.ctx, storage.Dir(p.out)))
	case "array_record":
		p.spec, kind = idSpec+"output: {num_shards: 2, container: array_record}", "aligned"
		fallthrough
	case "aligned":
		options.RangeSize, bad = 0, "" // a bad record would put the ranges out of line
		options = transforms.Aligned(options)
	}
	old := p.files()
	restore := func() {
		p.check(storage.RemoveAll(p.ctx, storage.Dir(p.out)))
		// The manifest is written last, as in a build.
		for _, name := range slices.Concat(slices.Collect(maps.Keys(old)), []string{"manifest.json"}) {
			if content, ok := old[name]; ok {
				p.check(storage.Remove(p.ctx, storage.Join(p.out, name)))
				p.check(storage.WriteFile(p.ctx, storage.Join(p.out, name), storage.Scratch, []byte(content)))
			}
		}
	}
	p.write("b.jsonl", idLines(3, 9)+bad)
	options.Overwrite = kind == "overwrite"
	restore()
	clean := &fault{}
	_, err := p.try(storage.WithInterceptor(p.ctx, clean.before), options)
	p.check(err)
	next := p.files()
	needed := []string{"open", "read", "create", "write", "close", "rename", "delete", "list"}
	if !storage.IsBucket(p.out) {
		needed = append(needed, "sync")
	}
	copiesParts := slices.ContainsFunc(clean.calls, func(call string) bool { return strings.HasPrefix(call, "open ") && strings.Contains(call, "/parts/") })
	if wantsCopy := kind != "aligned" || storage.IsBucket(p.out); copiesParts != wantsCopy {
		t.Fatalf("the clean run copies parts: %v", copiesParts)
	}
	ids := p.ids("train")
	if kind == "shuffle" || kind == "stages" {
		slices.Sort(ids)
	}
	for _, op := range needed {
		if !slices.ContainsFunc(clean.calls, func(call string) bool { return strings.HasPrefix(call, op+" ") }) || !slices.Equal(ids, idRange(0, 9)) {
			t.Fatalf("the clean run is wrong, or makes no call to %s", op)
		}
	}
	step := 1
	if testing.Short() {
		step = 11 // under the race detector each build takes ten times as long
	}
	for n := 1; n <= len(clean.calls); n += step {
		restore()
		f := &fault{n: n, deadly: deadly}
		_, err := p.try(storage.WithInterceptor(p.ctx, f.before), options)
		// A test beside this one may have displaced the table, so that the clean run read it again and made more calls.
		if kind == "stages" && err == nil && len(f.calls) < n {
			continue
		}
		if err == nil || !strings.Contains(err.Error(), errInjected.Error()) {
			t.Fatalf("call %d, %s: the error is %v", n, clean.calls[n-1], err)
		}
		seen := p.files()
		isNone := len(seen) == 0 && len(old) == 0 || storage.IsBucket(p.out) && seen["manifest.json"] == ""
		if !isNone && !maps.Equal(seen, old) && !maps.Equal(seen, next) {
			t.Fatalf("call %d, %s: a reader finds %v", n, f.calls[n-1], slices.Sorted(maps.Keys(seen)))
		}
		// TFDS goes by dataset_info.json, so that too must never stand beside a mixture.
		if seen["manifest.json"] = old["manifest.json"]; isNone && seen["dataset_info.json"] != "" && !maps.Equal(seen, old) {
			if seen["manifest.json"] = next["manifest.json"]; !maps.Equal(seen, next) {
				t.Fatalf("call %d, %s: TFDS finds a mixture", n, f.calls[n-1])
			}
		}
		p.expireLease()
		if _, err := p.try(p.ctx, options); err != nil || !maps.Equal(p.files(), next) || p.leftovers() != nil {
			t.Fatalf("call %d, %s: the next run gives %v, and leaves %v", n, f.calls[n-1], err, p.leftovers())
		}
	}
	t.Logf("%d calls", len(clean.calls))
}

func TestAFileSystemWithoutExchangeSwapsFileByFile(t *testing.T) {
	p := sweepProject(t, false)
	p.write("a.jsonl", idLines(0, 9))
	p.build(transforms.Options{Limit: 3})
	renames := 0
	_, err := p.try(storage.WithInterceptor(p.ctx, func(op, path string) error {
		if op == "exchange" {
			return errors.ErrUnsupported
		}
		if op == "rename" && filepath.Dir(path) == p.out {
			if renames++; renames > 2 {
				return errInjected
			}
		}
		return nil
	}), transforms.Options{Overwrite: true})
	if _, noManifest := os.Stat(filepath.Join(p.out, "manifest.json")); !errors.Is(err, errInjected) || noManifest == nil {
		t.Fatal(err)
	}
	if status := p.build(transforms.Options{}).Status; status != transforms.UpToDate || len(p.ids("train")) != 9 || p.leftovers() != nil {
		t.Fatal(status, p.leftovers())
	}
}
