package transforms_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/transforms"
)

func TestUpToDateOrSaysWhatChanged(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 10))
	p.build(transforms.Options{})
	before := p.files()
	p.spec = "# reworded\nname: ids\ninput: {paths: [data/*.jsonl]}\noutput: {compression: none}\nfeatures:\n  id: {dtype: int64}\n"
	for _, options := range []transforms.Options{{Threads: 7}, {Overwrite: true}} {
		if status := p.build(options).Status; status != transforms.UpToDate {
			t.Fatal(status)
		}
	}
	p.spec = strings.Replace(idSpec, "int64", "int32", 1) + "output: {num_shards: 2}"
	p.write("b.jsonl", idLines(10, 12))
	p.fails(transforms.Options{}, `feature "id" changed, output.num_shards was not set and is now 2, the input data/b.jsonl is new; --overwrite`)
	p.fails(transforms.Options{Append: true}, "not built with --append")
	p.write("b.jsonl", "{")
	if p.fails(transforms.Options{Overwrite: true}, "b.jsonl:1"); !maps.Equal(p.files(), before) {
		t.Fatal("a failed overwrite touched the dataset")
	}
}

func TestAShardChangedSincePublishingIsNotUpToDate(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 10))
	shard := filepath.Join(p.out, p.build(transforms.Options{}).Manifest.Splits[0].Shards[0].Name)
	before, later := p.files(), time.Now().Add(time.Minute)
	p.check(errors.Join(os.WriteFile(shard, make([]byte, len(before[filepath.Base(shard)])), 0o666), os.Chtimes(shard, later, later)))
	p.fails(transforms.Options{}, "wrong checksum")
	if p.build(transforms.Options{Overwrite: true}); !maps.Equal(p.files(), before) {
		t.Fatal("not repaired")
	}
}

func TestOthersFilesAreNeverDeleted(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 10))
	p.build(transforms.Options{})
	p.check(os.WriteFile(filepath.Join(p.out, "notes.txt"), []byte("mine"), 0o666))
	if p.fails(transforms.Options{Overwrite: true, Limit: 1}, `holds "notes.txt"`); p.files()["notes.txt"] != "mine" {
		t.Fatal("the file is gone")
	}
}

func TestBuildingIntoTheWorkingFolderKeepsIt(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 10))
	p.check(os.MkdirAll(p.out, 0o777))
	t.Chdir(p.out)
	p.build(transforms.Options{})
	p.build(transforms.Options{Overwrite: true, Limit: 2})
	if _, err := os.Stat("manifest.json"); err != nil || len(p.ids("train")) != 2 {
		t.Fatal(err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 1))
	p.check(storage.WriteFile(p.ctx, filepath.Join(p.out, "manifest.json"), storage.Scratch, []byte(`{"splits": 7, "format_version": 3}`)))
	p.fails(transforms.Options{Overwrite: true}, "format version 3")
}

func TestAppend(t *testing.T) {
	p, appending := newProject(t, idSpec), transforms.Options{Append: true, MaxBadRecords: transforms.Allowance{Count: 1}}
	p.write("m.jsonl", idLines(0, 10)+"bad")
	p.build(appending)
	first := p.files()["ids-train.tfrecord-00000"]

	p.check(os.Remove(filepath.Join(p.dir, "data/m.jsonl")))
	p.write("a.jsonl", idLines(10, 14)+`{"id": 14, "more": true}`+"\nworse")
	p.spec = strings.Replace(idSpec, "int64", "int64, more: {dtype: bool, optional: true}", 1)
	ctx := storage.WithInterceptor(p.ctx, func(op, path string) error {
		if op == "open" && strings.Contains(path, ".tfrecord") {
			return errors.New("an old shard was read")
		}
		return nil
	})
	result, err := p.try(ctx, appending)
	p.check(err)
	files := p.files()
	if result.Status != transforms.Appended || result.Records != 5 || !slices.Equal(p.ids("train"), idRange(0, 15)) || files["ids-train.tfrecord-00000"] != first {
		t.Fatal(result)
	}
	if strings.Count(files["rejected.jsonl"], "\n") != 2 || !strings.Contains(files["statistics.json"], `"missing": 14`) || !strings.Contains(files["statistics.json"], `"mean": 7,`) {
		t.Fatal(files["rejected.jsonl"], files["statistics.json"])
	}

	p.check(os.Mkdir(filepath.Join(p.dir, "data/moved"), 0o777))
	p.check(os.Rename(filepath.Join(p.dir, "data/a.jsonl"), filepath.Join(p.dir, "data/moved/a.jsonl")))
	if status := p.build(appending).Status; status != transforms.UpToDate {
		t.Fatal(status)
	}
	files["manifest.json"] = p.files()["manifest.json"] // it notes the move
	grown := p.spec
	for spec, want := range map[string]string{
		idSpec: `feature "more" is gone`, strings.Replace(grown, "int64", "int32", 1): `feature "id" changed`,
		strings.Replace(grown, "int64", "int64, third: bool", 1): "new and not optional", grown + "output: {index: true}": "output.index was not set",
	} {
		p.spec = spec
		p.fails(appending, want)
	}
	p.spec = grown
	p.write("m.jsonl", idLines(0, 11))
	if p.fails(appending, "data/m.jsonl changed after it was added"); !maps.Equal(p.files(), files) {
		t.Fatal("a refused append touched the dataset")
	}
}

func TestOneOfTwoBuildsWins(t *testing.T) {
	for _, inBucket := range []bool{false, true} {
		p := sweepProject(t, inBucket)
		p.write("a.jsonl", idLines(0, 10))
		var second error
		_, first := p.try(storage.WithInterceptor(p.ctx, func(op, path string) error {
			if op == "create" && strings.Contains(path, "/parts/") {
				_, second = p.try(p.ctx, transforms.Options{Overwrite: true})
			}
			return nil
		}), transforms.Options{})
		if first != nil || !errors.Is(second, storage.ErrLocked) || len(p.ids("train")) != 10 {
			t.Errorf("in a bucket %v: %v, %v", inBucket, first, second)
		}
	}
}

func TestALateBuildCannotOverwriteItsSuccessor(t *testing.T) {
	p := sweepProject(t, true)
	p.write("a.jsonl", idLines(0, 10))
	var successor map[string]string
	_, err := p.try(storage.WithInterceptor(p.ctx, func(op, _ string) error {
		if op == "rename" && successor == nil {
			p.expireLease()
			p.build(transforms.Options{Overwrite: true, Limit: 4})
			successor = p.files()
		}
		return nil
	}), transforms.Options{})
	if !errors.Is(err, storage.ErrLeaseLost) || !maps.Equal(p.files(), successor) || len(p.ids("train")) != 4 {
		t.Fatal(err)
	}
}

func TestAppendTellsLookalikesFromMoves(t *testing.T) {
	p, appending, when := newProject(t, strings.Replace(idSpec, "data", "data/1", 1)), transforms.Options{Append: true}, time.Unix(1e9, 0)
	for day, name := range []string{"1/p.jsonl", "2/p.jsonl"} {
		p.write(name, idLines(day, day+1))
		p.check(os.Chtimes(filepath.Join(p.dir, "data", name), when, when))
	}
	p.write("1/later.jsonl", "")
	p.build(appending)
	p.spec = strings.Replace(idSpec, "data", "data/2", 1)
	p.build(appending)
	p.spec = idSpec
	p.write("1/later.jsonl", idLines(2, 3))
	if p.build(appending); !slices.Equal(p.ids("train"), idRange(0, 3)) {
		t.Fatal(p.ids("train"))
	}
	if status := p.build(transforms.Options{Append: true, Overwrite: true}).Status; status != transforms.Built {
		t.Fatal("a dataset that has grown was not built anew:", status)
	}
}

func TestAppendRefusesAChangedLayout(t *testing.T) {
	p := newProject(t, "name: b\ninput: {paths: data}\nfeatures: {b: {type: bbox, layout: xyxy}}")
	p.write("a.jsonl", `{"b": [0, 0, 0.5, 1]}`)
	p.build(transforms.Options{Append: true})
	p.spec = strings.Replace(p.spec, "xyxy", "xywh", 1)
	p.fails(transforms.Options{Append: true}, "layout of b was xyxy and is now xywh")
}
