package decide_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/archivetest"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestAFileThatMayRepeatOneThatIsGoneIsRefused(t *testing.T) {
	type files = map[string]string
	packed := func(name string, members files) files {
		return files{name: string(archivetest.Make(name, archivetest.Sorted(members)...))}
	}
	const samples = "features: {x: {dtype: int64, from: cls}}\ninput: {paths: in, format: webdataset"
	const rows = "features: {x: int64}\ninput: {paths: in"
	sample := files{"k.cls": "1", "k.txt": "one"}
	for _, c := range []struct {
		spec          string
		before, after files
		want          string
	}{
		{rows, files{"a.csv": "x\n1\n"}, files{"a.jsonl": `{"x":1}`}, "in/a.jsonl may have been converted from in/a.csv"},
		{rows, files{"a.csv": "x\n1\n"}, packed("b.zip", files{"c.csv": "x\n1\n2\n"}), "c.csv seems to repeat records of in/a.csv"},
		{rows, packed("b.tar.gz", files{"c.csv": "x\n1\n"}), files{"a.csv": "x\n1\n2\n"}, "a.csv seems to repeat records of in/b.tar.gz/c.csv"},
		{samples, packed("a.tar", sample), packed("b.tar.gz", sample), "b.tar.gz seems to repeat records of in/a.tar"},
		{samples, packed("a.tar", sample), sample, "seems to repeat records of"},
		{samples, sample, packed("a.tar", sample), "seems to repeat records of"},
		{samples, sample, files{"l.cls": "22", "l.txt": "one"}, "and another that differs"},
		{samples, sample, files{"l.cls": "2", "l.txt": "one"}, "and another that differs"},
		{samples, packed("a.tar", sample), packed("b.tar", files{"./j.cls": "2", "./k.cls": "1", "./k.txt": "one"}), "b.tar seems to repeat records of in/a.tar"},
		{samples, sample, files{"l.cls": "2", "l.txt": "other"}, ""},
		{samples, packed("a.tar", sample), packed("b.tar", files{"k.cls": "2", "k.txt": "other"}), ""},
		{samples, packed("a.tar", files{"LICENSE": "in each shard", "k.cls": "1"}), packed("b.tar", files{"LICENSE": "in each shard", "l.cls": "2"}), ""},
		{samples, packed("a.tar", files{"LICENSE": "in this shard", "k.cls": "1"}), packed("b.tar", files{"k.cls": "1"}), "b.tar seems to repeat records of in/a.tar"},
		{rows, files{"a.1": "x\n1\n"}, files{"a.2": "x\n22\n"}, ""},
		{rows, files{"a.csv": "x\n1\n"}, files{"b/a.jsonl": `{"x":2}`}, ""},
		{samples, packed("a.tar", sample), packed("b.tar", files{"l.cls": "2"}), ""},
	} {
		p := buildtest.New(t, c.spec+"}")
		p.Options.Append = true
		deliver := func(contents files) {
			must(t, os.RemoveAll(filepath.Join(p.Dir, "in")))
			for name, content := range contents {
				path := filepath.Join(p.Dir, "in", name)
				must(t, storage.WriteFile(p.Ctx, path, storage.Replace, []byte(content)))
				must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
			}
		}
		deliver(c.before)
		p.Build()
		if deliver(c.after); c.want != "" {
			p.Fails(c.want, "--sync", "input.spool")
			p.Spec = c.spec + ", spool: true}"
		}
		if status := p.Build().Status; status != engine.Appended {
			t.Errorf("%v after %v: %s", c.after, c.before, status)
		}
	}
}

func TestACopiedImageWhoseLabelHasChangedIsRefused(t *testing.T) {
	p := buildtest.New(t, "features: {objects: {sequence_rank: 1, features: {class: int8}}}\ninput: {paths: in, format: yolo}")
	p.Options.Append = true
	deliver := func(stem, image, label string) {
		must(t, os.RemoveAll(filepath.Join(p.Dir, "in")))
		p.Write("in/images/"+stem+".jpg", image)
		p.Write("in/labels/"+stem+".txt", label+" 0.5 0.5 0.1 0.1")
		must(t, os.Chtimes(filepath.Join(p.Dir, "in/images", stem+".jpg"), time.Time{}, timeOfArchive.AddDate(len(stem), 0, 0)))
	}
	deliver("a", "cat", "1")
	p.Build()
	deliver("bb", "cat", "22")
	p.Fails("has the image or largest file of that of in/images/a.jpg", "--sync")
	deliver("ccc", "dog", "22")
	if status := p.Build().Status; status != engine.Appended {
		t.Errorf("with another image the status is %q", status)
	}
}

func TestAMovedLabelWhoseSampleHasChangedIsRefused(t *testing.T) {
	p := buildtest.New(t, "features: {cls: int64}\ninput: {paths: in, format: webdataset}")
	p.Options.Append = true
	p.Write("in/a.cls", "1")
	p.Write("in/a.txt", "one")
	p.Build()
	must(t, os.Rename(filepath.Join(p.Dir, "in/a.cls"), filepath.Join(p.Dir, "in/b.cls")))
	must(t, os.Remove(filepath.Join(p.Dir, "in/a.txt")))
	p.Write("in/b.txt", "one, mended")
	p.Fails("has one of the files of that of in/a.cls", "--sync")
}

func TestARenamedSampleWhoseKeyIsReadIsRefused(t *testing.T) {
	p := buildtest.New(t, "features: {key: {dtype: string, from: __key__}}\ninput: {paths: in, format: webdataset}")
	p.Options.Append = true
	p.Write("in/a.txt", "one")
	p.Build()
	must(t, os.Rename(filepath.Join(p.Dir, "in/a.txt"), filepath.Join(p.Dir, "in/b.txt")))
	p.Fails("its record would differ")
}

func TestAFileThatIsWrittenAgainWithItsContentHasNotChanged(t *testing.T) {
	inEachStore(t, "", func(t *testing.T, d drop) {
		write := func(value string, seconds int64) {
			if d.put("a.jsonl", value); !storage.IsBucket(d.dir) {
				must(t, os.Chtimes(storage.Join(d.dir, "a.jsonl"), time.Time{}, time.Unix(seconds, 0)))
			}
		}
		write("1", 1)
		d.Build()
		write("1", 2)
		d.put("b.jsonl", "2")
		d.Build()
		d.Want("train", records("1.0", "2.0")...)
		write("3", 3)
		d.Fails("a.jsonl changed after it was added")
	})
}

func TestAnAppendWarnsOfANamedFileThatHasComeLate(t *testing.T) {
	p := buildtest.New(t, "features: {f: {type: file}}\ninput: {paths: in/a.jsonl}")
	p.Options.Append = true
	p.SkipBad()
	p.Write("in/a.jsonl", `{"f":"x"}`, `{"f":"late"}`)
	p.Write("in/x", "1")
	p.Build()
	p.Write("in/late", "2")
	var warnings []string
	p.Options.Warn = func(warning string) { warnings = append(warnings, warning) }
	p.Build()
	if !slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, "in/late was left out") }) {
		t.Errorf("the warnings are %q", warnings)
	}
}
