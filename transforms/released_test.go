package transforms_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms"
)

func TestAFormat1DatasetVerifiesPrintsAndGrows(t *testing.T) {
	p := newProject(t, "")
	p.check(os.CopyFS(p.dir, os.DirFS("testdata/format-1")))
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(p.dir, name))
		p.check(err)
		return string(data)
	}
	p.spec, p.out = read("spec.yaml"), filepath.Join(p.dir, "dataset")
	train, test := p.ids("train"), p.ids("test")

	m, err := shards.ReadManifest(p.ctx, p.out)
	p.check(err)
	stored, err := shards.ReadSpec(p.ctx, p.out)
	p.check(err)
	d, err := serializer.NewDeserializer(stored)
	p.check(err)
	var printed []byte
	for _, shard := range slices.Concat(m.Splits[0].Shards, m.Splits[1].Shards) {
		shards.Scan(strings.NewReader(read("dataset/"+shard.Name)), shard.Name, func(record []byte) (err error) {
			printed, err = d.AppendJSON(printed, record)
			printed = append(printed, '\n')
			return err
		}, func(fault shards.Fault) bool { p.check(fault); return false })
	}
	if string(printed) != read("records.jsonl") {
		t.Errorf("it prints as\n%s", printed)
	}

	// The same input must still be partitioned and shuffled as it was.
	again := &project{t: t, ctx: p.ctx, dir: p.dir, out: p.out + "-again", spec: p.spec}
	if again.build(transforms.Options{MaxBadRecords: transforms.Allowance{Count: 1}}); !slices.Equal(again.ids("train"), train) {
		t.Errorf("train was %v, and is now %v", train, again.ids("train"))
	}

	// A checkout gives the old input another time, so it is cleared away.
	p.check(os.Remove(filepath.Join(p.dir, "data/first.jsonl")))
	p.write("second.jsonl", idLines(8, 20))
	p.build(transforms.Options{Append: true})
	if all := slices.Concat(p.ids("train"), p.ids("test")); !slices.Equal(slices.Sorted(slices.Values(all)), idRange(0, 20)) || !slices.Equal(p.ids("test")[:len(test)], test) {
		t.Error(all)
	}
}

func TestAFormat1DatasetMigratesWithItsFirstChange(t *testing.T) {
	options := upkeep.Options{Warn: func(string) {}, OnSize: func(int64) {}}
	for name, change := range map[string]func(p *project) (gone []int64){
		"sync": func(p *project) []int64 {
			p.build(transforms.Options{Sync: true, MaxBadRecords: transforms.Allowance{Count: 1}})
			return nil
		},
		"delete": func(p *project) []int64 {
			_, err := upkeep.Deletion{Options: options, Where: "id == 2"}.Run(p.ctx, p.out)
			p.check(err)
			return []int64{2}
		},
		"compact": func(p *project) []int64 {
			_, err := upkeep.Compaction{Options: options}.Run(p.ctx, p.out)
			p.check(err)
			return nil
		},
	} {
		p := newProject(t, "")
		p.check(os.CopyFS(p.dir, os.DirFS("testdata/format-1")))
		spec, err := os.ReadFile(filepath.Join(p.dir, "spec.yaml"))
		p.check(err)
		p.spec, p.out = string(spec), filepath.Join(p.dir, "dataset")
		gone := change(p)
		want := slices.DeleteFunc(idRange(0, 8), func(id int64) bool { return slices.Contains(gone, id) })
		got := slices.Sorted(slices.Values(slices.Concat(p.ids("train"), p.ids("test"))))
		history, err := shards.ReadHistory(p.ctx, p.out)
		p.check(err)
		if !slices.Equal(got, want) || len(history) != 2 || history[1].Command != name {
			t.Errorf("%s: the ids are %v, and the history is %+v", name, got, history)
		}
	}
}
