package decide_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/archivetest"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestAFileThatMovesInABucketIsNotAddedAgain(t *testing.T) {
	for _, c := range []struct {
		name, keys string
		want       []string
	}{
		{"day=1/done/b.jsonl", "", records("1.0")},
		{"day=1/b.jsonl", ", spool: true", records("1.0", "1.0")},
		{"day=2/a.jsonl", "", records("1.0", "1.0")},
	} {
		p := buildtest.New(t, plain+"\ninput: {paths: 's3://bucket/in'"+c.keys+"}")
		p.UseBucket()
		p.Options.Append = true
		must(t, storage.WriteFile(p.Ctx, "s3://bucket/in/day=1/a.jsonl", storage.Replace, []byte(`{"x":1}`)))
		p.Build()
		must(t, storage.Place(p.Ctx, "s3://bucket/in/day=1/a.jsonl", "s3://bucket/in/"+c.name))
		must(t, storage.Remove(p.Ctx, "s3://bucket/in/day=1/a.jsonl"))
		p.Build()
		p.Want("train", c.want...)
	}
}

func TestATableInAnotherFolderOfABucketNamesOtherFiles(t *testing.T) {
	p := buildtest.New(t, "features: {f: {type: file}}\ninput: {paths: 's3://bucket/in/*/*.jsonl'}")
	p.UseBucket()
	p.Options.Append = true
	for _, day := range []string{"1", "2"} {
		must(t, storage.RemoveAll(p.Ctx, "s3://bucket/in"))
		must(t, storage.WriteFile(p.Ctx, "s3://bucket/in/"+day+"/a.jsonl", storage.Replace, []byte(`{"f":"x"}`)))
		must(t, storage.WriteFile(p.Ctx, "s3://bucket/in/"+day+"/x", storage.Replace, []byte(day)))
		if day == "2" {
			p.Fails("it may name other files", "input.spool")
			p.Spec = strings.Replace(p.Spec, "paths:", "spool: true, paths:", 1)
		}
		p.Build()
	}
	p.Want("train", `{"f":{"b64":"MQ=="}}`, `{"f":{"b64":"Mg=="}}`)
}

func TestAFileThatWasRenamedAndHasGrownIsRefused(t *testing.T) {
	p := grown(t, plain, "1")
	p.Remove("in/a.jsonl")
	p.Write("in/b.jsonl", records("1", "2")...)
	p.Fails("in/b.jsonl seems to repeat records of in/a.jsonl")
	p.Options.Sync = true
	p.Build()
	p.Want("train", records("1.0", "2.0")...)
}

func TestATableWithoutRowsIsRepeatedByNone(t *testing.T) {
	p := buildtest.New(t, plain)
	p.Options.Append = true
	p.Write("in/1.csv", "x", "1")
	p.Write("in/2.csv", "x")
	p.Build()
	p.Remove("in/2.csv")
	p.Write("in/3.csv", "x", "3")
	p.Build()
	p.Want("train", records("1.0", "3.0")...)
	p.Remove("in/3.csv")
	p.Write("in/4.csv", "x", "3", "4")
	p.Fails("4.csv seems to repeat records of in/3.csv")
}

// A drop is a folder of input, on local disk or in a bucket, whose dataset grows.
type drop struct {
	*buildtest.Project
	t   *testing.T
	dir string
}

func inEachStore(t *testing.T, keys string, test func(*testing.T, drop)) {
	// A process remembers archives by path and version, and each test's bucket counts its versions anew.
	local := t.TempDir()
	for name, dir := range map[string]string{"local": local, "bucket": "s3://bucket" + local} {
		t.Run(name, func(t *testing.T) {
			p := buildtest.New(t, plain+"\ninput: {paths: '"+dir+"'"+keys+"}")
			if storage.IsBucket(dir) {
				p.UseBucket()
			}
			p.Options.Append = true
			test(t, drop{p, t, dir})
		})
	}
}

func (d drop) put(name string, values ...string) {
	must(d.t, storage.WriteFile(d.Ctx, storage.Join(d.dir, name), storage.Replace, []byte(strings.Join(records(values...), "\n")+"\n")))
}

func (d drop) move(from, to string) {
	must(d.t, storage.Place(d.Ctx, storage.Join(d.dir, from), storage.Join(d.dir, to)))
	must(d.t, storage.Remove(d.Ctx, storage.Join(d.dir, from)))
}

func TestAFileThatChangesAfterItHasMovedIsRefused(t *testing.T) {
	for _, withNewFile := range []bool{false, true} {
		inEachStore(t, "", func(t *testing.T, d drop) {
			d.put("a.jsonl", "1", "2")
			d.Build()
			d.move("a.jsonl", "b.jsonl")
			want, status := records("0.0", "2.0"), engine.UpToDate
			if withNewFile {
				d.put("c.jsonl", "3")
				want, status = records("0.0", "2.0", "3.0"), engine.Appended
			}
			if got := d.Build().Status; got != status {
				t.Errorf("got %s, want %s", got, status)
			}
			d.put("b.jsonl", "0", "2")
			d.Fails("b.jsonl changed after it was added as", "a.jsonl", "--sync")
			d.Options.Sync = true
			d.Build()
			d.WantInAnyOrder("train", want...)
		})
	}
}

func TestTheNameThatAMovedFileHasLeftIsFree(t *testing.T) {
	inEachStore(t, "", func(t *testing.T, d drop) {
		d.put("a.jsonl", "1")
		d.Build()
		d.move("a.jsonl", "b.jsonl")
		d.Build()
		d.move("b.jsonl", "c.jsonl")
		d.put("b.jsonl", "22")
		d.Build()
		d.Want("train", records("1.0", "22.0")...)
		d.put("c.jsonl", "333")
		d.Fails("c.jsonl changed after it was added as")
	})
}

func TestASyncAddsNoSpooledFileAgainThatHasMoved(t *testing.T) {
	p := buildtest.New(t, plain+"\ninput: {paths: in, spool: true}")
	p.Options.Sync = true
	p.Write("in/a.jsonl", records("1")...)
	p.Build()
	must(t, os.Rename(filepath.Join(p.Dir, "in/a.jsonl"), filepath.Join(p.Dir, "in/b.jsonl")))
	p.Build()
	p.Want("train", records("1.0")...)
	p.Write("in/b.jsonl", records("0", "1")...)
	p.Fails("cannot sync", "in/b.jsonl changed after it was added as in/a.jsonl")
}

func TestARotatedLogIsNotAddedAgain(t *testing.T) {
	inEachStore(t, "", func(t *testing.T, d drop) {
		d.put("a.jsonl", "1")
		d.Build()
		d.move("a.jsonl", "a.1.jsonl")
		must(t, storage.WriteFile(d.Ctx, storage.Join(d.dir, "a.jsonl"), storage.Replace, nil))
		d.Build()
		d.Want("train", records("1.0")...)

		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write([]byte(records("1")[0] + "\n"))
		must(t, cmp.Or(err, w.Close(), storage.Remove(d.Ctx, storage.Join(d.dir, "a.1.jsonl"))))
		must(t, storage.WriteFile(d.Ctx, storage.Join(d.dir, "a.2.jsonl.gz"), storage.Replace, packed.Bytes()))
		d.Fails("a.2.jsonl.gz seems to repeat records of")
	})
}

func TestACopyOfAFileThatIsGoneHasMoved(t *testing.T) {
	for keys, want := range map[string][]string{"": records("1.0"), ", spool: true": records("1.0", "1.0")} {
		inEachStore(t, keys, func(t *testing.T, d drop) {
			d.put("a.jsonl", "1")
			d.Build()
			d.put("b.jsonl", "1")
			if !storage.IsBucket(d.dir) {
				must(t, os.Chtimes(storage.Join(d.dir, "b.jsonl"), time.Time{}, time.Unix(1, 0)))
			}
			must(t, storage.Remove(d.Ctx, storage.Join(d.dir, "a.jsonl")))
			d.Build()
			d.Want("train", want...)
		})
	}
}

func TestALocalTableThatSeemsMovedAndNamesFilesIsRefused(t *testing.T) {
	p := buildtest.New(t, "features: {f: {type: file}}\ninput: {paths: 'in/*/*.jsonl', spool: true}")
	p.Options.Append = true
	deliver := func(batch string) {
		must(t, os.RemoveAll(filepath.Join(p.Dir, "in")))
		p.Write("in/"+batch+"/a.jsonl", `{"f":"x"}`)
		p.Write("in/"+batch+"/x", batch)
		must(t, os.Chtimes(filepath.Join(p.Dir, "in", batch, "a.jsonl"), time.Time{}, time.Unix(1, 0)))
	}
	deliver("1")
	p.Build()
	deliver("2")
	p.Fails("it may name other files", "touch it")
	p.Write("in/2/a.jsonl", `{"f":"x"}`)
	if added := p.Build().Records; added != 1 {
		t.Errorf("%d records were added", added)
	}
}

func TestATableWithoutRowsMovesToNoOtherSplit(t *testing.T) {
	p := buildtest.New(t, plain+"\ninput: {splits: {train: a, test: b}}")
	p.Options.Append = true
	p.Write("a/1.csv", "x", "1")
	p.Write("a/2.csv", "x")
	p.Write("b/1.csv", "x", "2")
	must(t, os.Chtimes(filepath.Join(p.Dir, "a/2.csv"), time.Time{}, time.Unix(1, 0)))
	p.Build()
	p.Remove("a/2.csv")
	p.Write("b/2.csv", "x")
	p.Write("b/3.csv", "x", "3")
	p.Build()
	p.Want("test", records("2.0", "3.0")...)
}

func TestAnyFileOfLinesIsKnownByItsRecords(t *testing.T) {
	for name, line := range map[string]string{"a.txt": "one", "a.json": `{"text":"one"}`} {
		p := buildtest.New(t, "features: {text: string}")
		p.Options.Append = true
		p.Write("in/"+name, line)
		p.Build()
		p.Remove("in/" + name)
		p.Write("in/old-"+name, line, line)
		p.Fails("seems to repeat records of in/" + name)
	}
}

func TestARenamedFileComesByNoSecondRoute(t *testing.T) {
	for _, grows := range []bool{true, false} {
		parent := buildtest.With(t, plain, records("1")...)
		parent.Options.Append = grows
		parent.Build()
		child, files := derived(t, plain, parent.Out), filepath.Join(parent.Dir, "in")
		child.Build()
		must(t, os.Rename(filepath.Join(files, "a.jsonl"), filepath.Join(files, "b.jsonl")))
		child.Spec = reading(plain, files)
		child.Build()
		child.Want("train", records("1.0")...)
		derived(t, plain, parent.Out, files).Fails("stored twice")
	}
}

// pack leaves one archive in the folder or, for the name "", the files themselves.
func (d drop) pack(name string, contents map[string]string) {
	must(d.t, storage.RemoveAll(d.Ctx, d.dir))
	if name != "" {
		contents = map[string]string{name: string(archivetest.Make(name, archivetest.Sorted(contents)...))}
	}
	for name, content := range contents {
		must(d.t, storage.WriteFile(d.Ctx, storage.Join(d.dir, name), storage.Replace, []byte(content)))
	}
}

func TestAFileThatIsPackedOrUnpackedIsNotAddedAgain(t *testing.T) {
	for _, change := range [][2]string{{"", "x.zip"}, {"x.tar", "x.tar.gz"}, {"x.tar.gz", ""}} {
		inEachStore(t, "", func(t *testing.T, d drop) {
			contents := map[string]string{"a.jsonl": `{"x":1}`, "b.jsonl": `{"x":2}`}
			d.pack(change[0], contents)
			d.Build()
			contents["c.jsonl"] = `{"x":3}`
			d.pack(change[1], contents)
			if storage.IsBucket(d.dir) {
				d.Fails("a.jsonl seems to repeat records of", "--sync", "input.spool")
				d.Options.Sync = true
			}
			d.Build()
			d.Want("train", records("1.0", "2.0", "3.0")...)
		})
	}
}

func TestTheNextArchiveMayHaveANewMemberOfAnOldNameAndSize(t *testing.T) {
	for _, keys := range []string{"", ", spool: true"} {
		inEachStore(t, keys, func(t *testing.T, d drop) {
			d.pack("1.tar.gz", map[string]string{"a.jsonl": `{"x":1}`})
			d.Build()
			d.pack("2.tar.gz", map[string]string{"a.jsonl": `{"x":2}`})
			d.Build()
			d.Want("train", records("1.0", "2.0")...)
		})
	}
}

func TestAFileThatIsMovedIntoOrOutOfABucketIsRefused(t *testing.T) {
	local, bucket := t.TempDir(), "s3://bucket/in"
	for from, to := range map[string]string{local: bucket, bucket: local} {
		p := buildtest.New(t, "")
		p.UseBucket()
		p.Options.Append = true
		deliver := func(dir string) {
			must(t, cmp.Or(storage.RemoveAll(p.Ctx, local), storage.RemoveAll(p.Ctx, bucket)))
			must(t, storage.WriteFile(p.Ctx, dir+"/a.bin", storage.Replace, []byte("1")))
			p.Spec = "features: {content: bytes}\ninput: {format: files, paths: '" + dir + "'}"
		}
		deliver(from)
		p.Build()
		deliver(to)
		p.Fails("a.bin seems to repeat records of")
	}
}

func TestACopyOfARecordOfSeveralFilesIsKnownByThemAll(t *testing.T) {
	p := buildtest.New(t, "features: {a: string, b: string}\ninput: {paths: in, format: webdataset}")
	p.Options.Append = true
	for day, b := range []string{"2", "2", "3"} {
		must(t, os.RemoveAll(filepath.Join(p.Dir, "in")))
		for name, content := range map[string]string{"k.a": "1", "k.b": b} {
			path := filepath.Join(p.Dir, "in", strconv.Itoa(day), name)
			must(t, storage.WriteFile(p.Ctx, path, storage.Replace, []byte(content)))
			must(t, os.Chtimes(path, time.Time{}, time.Unix(int64(day+1), 0)))
		}
		if b == "2" {
			p.Build()
		}
	}
	p.Fails("another that differs")
	p.Want("train", `{"a":"1","b":"2"}`)
}

func TestASyncReadsFilesAgainWhosePathsStartElsewhere(t *testing.T) {
	const spec = "features: {path: string}"
	p := buildtest.New(t, reading(spec, "in/cat"))
	p.Options.Sync = true
	p.Write("in/cat/1.jpg", "one")
	p.Build()
	p.Spec = reading(spec, "in")
	p.Build()
	p.Want("train", `{"path":"cat/1.jpg"}`)
}

func TestACopyUnderAnotherNameThatTheSpecReadsIsRefused(t *testing.T) {
	p := buildtest.New(t, "features: {name: string}\ninput: {paths: in, format: files}")
	p.Options.Append = true
	p.Write("in/a", "one")
	must(t, os.Chtimes(filepath.Join(p.Dir, "in/a"), time.Time{}, timeOfArchive))
	p.Build()
	p.Remove("in/a")
	p.Write("in/b", "one")
	p.Fails("its record would differ", "input.spool")
}
