package transforms_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/randomspec"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/transforms"
)

func TestThreadsAndSizesNeverChangeADataset(outer *testing.T) {
	seeded.CheckTimes(outer, 50, func(t *rapid.T) {
		root := randomspec.Draw(t, randomspec.Options{MaxSequenceRank: 2, Encodings: true})
		p := newProject(outer, root.Spec(fmt.Sprintf("input: {paths: data%s}\noutput: {num_shards: %d, shuffle: %v, %s}\n",
			rapid.SampledFrom([]string{"", ", partition: {weights: {a: 1, a_b: 2}}"}).Draw(t, "partition"), rapid.IntRange(1, 5).Draw(t, "shards"),
			rapid.Bool().Draw(t, "shuffle"), rapid.SampledFrom([]string{"index: true", "compression: gzip", "seed: 3"}).Draw(t, "more"))))
		p.t = t
		pool := []string{"{bad", ""}
		for range 4 {
			pool = append(pool, randomspec.JSON(t, root.Record(t)))
		}
		for i := range rapid.IntRange(1, 3).Draw(t, "files") {
			p.write(fmt.Sprint(i, ".jsonl"), pool[2]+"\n"+strings.Join(rapid.SliceOfN(rapid.SampledFrom(pool), 0, 40).Draw(t, "lines"), "\n"))
		}
		options := transforms.Options{MaxBadRecords: transforms.Allowance{Count: -1}, Threads: 1}
		p.build(options)
		want := p.files()
		p.out += "-again"
		options.Threads, options.RangeSize = rapid.IntRange(1, 5).Draw(t, "threads"), int64(len(pool[2]))*rapid.Int64Range(1, 30).Draw(t, "range")+1
		p.build(transforms.Tiny(options, rapid.IntRange(16, 500).Draw(t, "chunk"), rapid.IntRange(1, 2000).Draw(t, "sort"), rapid.IntRange(2, 4).Draw(t, "fan-in")))
		for name, content := range p.files() {
			if content != want[name] {
				t.Fatalf("%s differs:\n%.2000q\n%.2000q", name, content, want[name])
			}
			delete(want, name)
		}
		if len(want) > 0 {
			t.Fatalf("missing: %v", slices.Collect(maps.Keys(want)))
		}
	})
}

func TestShardsAreEvenAndInOrder(t *testing.T) {
	p := newProject(t, idSpec+"output: {shard_size: 4KiB}")
	p.write("b.jsonl", idLines(300, 1003))
	p.write("a.jsonl", idLines(0, 300))
	all := p.build(transforms.Options{RangeSize: 1000}).Manifest.Splits[0].Shards
	if len(all) != 8 || all[0].Records-all[7].Records != 1 || all[7].Name != "ids-train.tfrecord-00007-of-00008" || !slices.Equal(p.ids("train"), idRange(0, 1003)) {
		t.Fatal(all)
	}
	if p.build(transforms.Options{Limit: 305, Overwrite: true}); !slices.Equal(p.ids("train"), idRange(0, 305)) || p.leftovers() != nil {
		t.Fatal(p.ids("train"), p.leftovers())
	}
}

func TestShuffleIsAWellMixedPermutation(t *testing.T) {
	const n, cells = 40000, 10
	p := newProject(t, idSpec+"output: {shuffle: true, num_shards: 7}")
	p.write("a.jsonl", idLines(0, n/2))
	p.write("b.jsonl", idLines(n/2, n))
	p.build(transforms.Options{RangeSize: 100 << 10})
	ids := p.ids("train")
	if !slices.Equal(slices.Sorted(slices.Values(ids)), idRange(0, n)) {
		t.Fatal("not a permutation")
	}
	// Where a record lands must depend neither on where it stood nor on the record before it.
	var byPlace, byNeighbour [cells][cells]float64
	for i, id := range ids {
		byPlace[i*cells/n][id*cells/n]++
		byNeighbour[ids[(i+1)%n]*cells/n][id*cells/n]++
	}
	for _, table := range [][cells][cells]float64{byPlace, byNeighbour} {
		chiSquare := 0.0
		for _, row := range table {
			for _, count := range row {
				const even = n / cells / cells
				chiSquare += (count - even) * (count - even) / even
			}
		}
		if chiSquare > 127 { // one chance in a thousand at 81 degrees of freedom
			t.Errorf("chi-square is %.0f", chiSquare)
		}
	}
	if p.build(transforms.Tiny(transforms.Options{Overwrite: true, MaxRecordSize: 1 << 20}, 4096, 300<<10, 2)); !slices.Equal(p.ids("train"), ids) {
		t.Error("merging in rounds changed the order")
	}
	p.spec = idSpec + "output: {shuffle: true, num_shards: 7, seed: 1}"
	if p.build(transforms.Options{Overwrite: true}); slices.Equal(p.ids("train"), ids) {
		t.Error("the seed changed nothing")
	}
}

func TestAKeyKeepsItsSplit(t *testing.T) {
	p := newProject(t, "name: ids\ninput: {paths: data, partition: {by: id, weights: {a: 3, a_b: 1, none: 0}}}\nfeatures: {id: int64}")
	p.write("a.jsonl", idLines(0, 2000))
	m := p.build(transforms.Options{}).Manifest
	before := p.ids("a_b")
	if p.warned("the split none has no records"); len(m.Splits) != 2 || len(before) < 430 || len(before) > 570 || len(before)+len(p.ids("a")) != 2000 {
		t.Fatal(m.Splits)
	}
	p.write("b.jsonl", idLines(2000, 3000))
	if p.build(transforms.Options{Overwrite: true}); !slices.Equal(p.ids("a_b")[:len(before)], before) {
		t.Fatal("keys moved")
	}
}

func TestBadRecords(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 700)+"{\"id\": 1.5}\n\n"+idLines(700, 898)+`{"id": "`+strings.Repeat("x", 5000)+"\"}\n"+idLines(898, 997)+"{\"id\": \xff}")
	options := transforms.Tiny(transforms.Options{RangeSize: 500, Threads: 3, MaxRecordSize: 1000}, 100, 0, 0)
	p.fails(options, `a.jsonl:701: feature "id": want int64, but this is not a whole number: 1.5`)
	options.MaxBadRecords.Count = 2
	p.fails(options, "a.jsonl:1001: feature \"id\": invalid JSON at column 8: byte 0xff is not UTF-8")
	options.MaxBadRecords = transforms.Allowance{Percent: 0.29}
	if p.fails(options, "3 of 1,000 records are bad"); len(p.files()) > 0 || p.leftovers() != nil {
		t.Fatal("a failed build left files", p.leftovers())
	}
	if checked, err := transforms.Check(p.ctx, p.load(), options); err == nil || checked.Rejected != 3 || !strings.Contains(checked.Examples[1], "a.jsonl:901: the record is larger") {
		t.Fatal(checked, err)
	}
	options.MaxBadRecords.Percent = 0.3
	if result := p.build(options); result.Rejected != 3 || len(result.Causes) != 3 || !slices.Equal(p.ids("train"), idRange(0, 997)) {
		t.Fatal(result)
	}
	var got []string
	for line := range strings.Lines(p.files()["rejected.jsonl"]) {
		var r struct {
			File, Feature string
			Line          int
			Raw           any
		}
		p.check(json.Unmarshal([]byte(line), &r))
		got = append(got, fmt.Sprintf("%s %d %s %.12v", filepath.Base(r.File), r.Line, r.Feature, r.Raw))
	}
	if want := []string{`a.jsonl 701 id {"id": 1.5}`, `a.jsonl 901  {"id": "xxxx`, `a.jsonl 1001 id map[b64:eyJpZCI6IP99]`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	options.MaxBadRecords = transforms.Allowance{}
	p.fails(options, "built skipping 3 bad records")
}

func TestNothingToBuild(t *testing.T) {
	p := newProject(t, idSpec)
	p.fails(transforms.Options{}, "no input file matches")
	p.write("a.jsonl", "")
	p.fails(transforms.Options{}, "holds no records")
}

func TestStatisticsAndWarnings(t *testing.T) {
	p := newProject(t, `name: s
input: {paths: data}
features:
  id: uint64
  x: {dtype: float64, optional: true, narrow: true}
  r: {dtype: string, sequence_rank: 2}
  l: {type: class_label, names: [a, b]}
  colour: {dtype: string, optional: true}`)
	p.write("a.jsonl", `{"id":18446744073709551615,"x":0.1,"r":[["ab"],[]],"l":"b","color":"red"}`+"\n"+`{"id":1,"x":NaN,"r":[],"l":-1}`)
	p.write("b.jsonl", `{"id":2,"x":1e300,"r":[["c","","d"]],"l":1}`+"\n"+`{"id":0,"x":3,"r":7,"l":0}`+"\n"+`{"id":3,"r":[],"l":0}`)
	p.build(transforms.Options{RangeSize: 50, MaxBadRecords: transforms.Allowance{Count: 1}})
	var all stats.Dataset
	p.check(json.Unmarshal([]byte(p.files()["statistics.json"]), &all))
	f := all.Splits["train"].Features
	got := fmt.Sprint(f["id"].Values.Min, " ", f["id"].Values.Max, " ", f["x"].Present, f["x"].Missing, f["x"].NaN, f["x"].Infinite, " ", f["x"].Values.Max, " ",
		*f["r"].Lengths[0].Mean, " ", f["r"].Lengths[1].Max, " ", *f["r"].Bytes.Mean, f["l"].Labels)
	if want := "1 18446744073709551615 3 1 1 1 0.1 0.75 3 1 map[-1:1 a:1 b:2]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	p.warned(`feature "colour" has a value in no record; the closest unused field is "color"`)
}

func TestAnInputThatChangesFailsTheBuild(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 10))
	ctx := storage.WithInterceptor(p.ctx, func(op, path string) error {
		if op == "read" && strings.HasSuffix(path, "a.jsonl") {
			p.write("a.jsonl", idLines(0, 5))
		}
		return nil
	})
	if _, err := p.try(ctx, transforms.Options{}); !errors.Is(err, storage.ErrChanged) || len(p.files()) > 0 {
		t.Fatal(err)
	}
}

func TestResumeReusesOnlySoundRanges(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 1000))
	options := transforms.Options{RangeSize: 1000, Threads: 1}
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	var parts []string
	_, err := p.try(storage.WithInterceptor(ctx, func(op, path string) error {
		if op == "create" && strings.Contains(path, "/parts/") {
			if parts = append(parts, path); len(parts) == 6 {
				cancel()
			}
		}
		return nil
	}), options)
	if !errors.Is(err, context.Canceled) || len(p.files()) > 0 {
		t.Fatal(err)
	}
	data, err := os.ReadFile(parts[0])
	p.check(err)
	data[20] ^= 1
	p.check(errors.Join(os.WriteFile(parts[0], data, 0o666), os.Truncate(parts[1], 7)))
	if result := p.build(options); result.ReusedRanges != 3 || !slices.Equal(p.ids("train"), idRange(0, 1000)) || p.leftovers() != nil {
		t.Fatal(result, p.leftovers())
	}
}
