package decide_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/archivetest"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

var timeOfArchive = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// An exchangeCase has files of one time, of which a and b are also of one size.
type exchangeCase struct {
	spec  string
	files map[string]string
	a, b  string
}

func exchangeCases() map[string]exchangeCase {
	tar := func(content string) string {
		return string(archivetest.Make("a.tar", archivetest.Sorted(map[string]string{"x": content})...))
	}
	const withNames = "features: {path: string, content: bytes}\ninput: {paths: in, format: files}"
	return map[string]exchangeCase{
		"files":    {withNames, map[string]string{"in/a": "1", "in/b": "2"}, "in/a", "in/b"},
		"large":    {withNames, map[string]string{"in/a": large + "1", "in/b": large + "2"}, "in/a", "in/b"},
		"folders":  {withNames, map[string]string{"in/cat/x": "1", "in/dog/x": "2"}, "in/cat", "in/dog"},
		"archives": {withNames, map[string]string{"in/a.tar": tar("1"), "in/b.tar": tar("2")}, "in/a.tar", "in/b.tar"},
		"partners": {
			"features: {path: string, objects: {sequence_rank: 1, features: {class: int8}}}\ninput: {paths: in, format: yolo}",
			map[string]string{"in/images/a.jpg": "a", "in/images/b.jpg": "bb", "in/labels/a.txt": "1 0.5 0.5 0.1 0.1", "in/labels/b.txt": "2 0.5 0.5 0.1 0.1"},
			"in/labels/a.txt", "in/labels/b.txt",
		},
		"large named files": {
			"features: {id: int64, f: {type: file}}\ninput: {paths: in/t.csv}",
			map[string]string{"in/t.csv": "id,f\n1,a\n2,b\n", "in/a": large + "1", "in/b": large + "2"}, "in/a", "in/b",
		},
		"named files": {
			"features: {id: int64, f: {type: file}}\ninput: {paths: in/t.csv}",
			map[string]string{"in/t.csv": "id,f\n1,a\n2,b\n", "in/a": "1", "in/b": "2"}, "in/a", "in/b",
		},
	}
}

// write makes each file anew, as unpacking an archive does.
func (c exchangeCase) write(t *testing.T, p *buildtest.Project) {
	for name, content := range c.files {
		path := filepath.Join(p.Dir, name)
		must(t, storage.WriteFile(p.Ctx, path+".new", storage.Replace, []byte(content)))
		must(t, os.Chtimes(path+".new", time.Time{}, timeOfArchive))
		must(t, os.Rename(path+".new", path))
	}
}

func (c exchangeCase) exchange(t *testing.T, p *buildtest.Project) {
	a, b, aside := filepath.Join(p.Dir, c.a), filepath.Join(p.Dir, c.b), filepath.Join(p.Dir, "aside")
	must(t, os.Rename(a, aside))
	must(t, os.Rename(b, a))
	must(t, os.Rename(aside, b))
}

func inEachModeAndCase(t *testing.T, test func(*testing.T, exchangeCase, *buildtest.Project)) {
	for name, c := range exchangeCases() {
		for _, mode := range []string{"plain", "append", "sync"} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				p := buildtest.New(t, c.spec)
				p.Options.Append, p.Options.Sync = mode != "plain", mode == "sync"
				c.write(t, p)
				p.Build()
				test(t, c, p)
			})
		}
	}
}

func wantUpToDate(t *testing.T, p *buildtest.Project) {
	t.Helper()
	if status := p.Build().Status; status != engine.UpToDate {
		t.Errorf("the status is %q", status)
	}
}

// wantChanged checks that a build is refused, or syncs, and that the dataset can be brought up to date.
func wantChanged(t *testing.T, p *buildtest.Project) {
	t.Helper()
	if !p.Options.Sync {
		p.Fails("changed")
		p.Options.Overwrite = true
	}
	p.Build()
	fresh := p.Fork()
	fresh.Build()
	p.WantInAnyOrder("train", fresh.Records()["train"]...)
	p.Options.Overwrite = false
	wantUpToDate(t, p)
}

func TestFilesOfOneSizeAndTimeThatExchangeNamesHaveChanged(t *testing.T) {
	inEachModeAndCase(t, func(t *testing.T, c exchangeCase, p *buildtest.Project) {
		for range 2 {
			c.exchange(t, p)
			wantChanged(t, p)
		}
	})
}

func TestCopiesOfFilesOfOneSizeAndTimeHaveNotChangedUntilTheyExchangeNames(t *testing.T) {
	inEachModeAndCase(t, func(t *testing.T, c exchangeCase, p *buildtest.Project) {
		c.write(t, p)
		wantUpToDate(t, p)
		c.exchange(t, p)
		wantChanged(t, p)
	})
}

func TestAFileThatIsWrittenOverWithItsSizeAndTimeHasChanged(t *testing.T) {
	inEachModeAndCase(t, func(t *testing.T, c exchangeCase, p *buildtest.Project) {
		if c.files[c.a] == "" {
			c.a, c.b = c.a+"/x", c.b+"/x"
		}
		path := filepath.Join(p.Dir, c.a)
		must(t, os.WriteFile(path, []byte(c.files[c.b]), 0o600))
		must(t, os.Chtimes(path, time.Time{}, timeOfArchive))
		wantChanged(t, p)
	})
}

// large is more than a plain build reads twice.
var large = strings.Repeat("x", 5<<20)

func TestALoneFileThatIsReplacedByOneOfItsSizeAndTimeHasChanged(t *testing.T) {
	for _, filler := range []string{"", large} {
		for name, spec := range map[string]string{"t.csv": "features: {x: string}", "a": "features: {x: {type: file}}"} {
			for _, mode := range []string{"plain", "append", "sync"} {
				p := buildtest.New(t, spec+"\ninput: {paths: t.csv}")
				p.Options.Append, p.Options.Sync = mode != "plain", mode == "sync"
				p.Write("t.csv", "x", "a")
				deliver := func(value string) {
					exchangeCase{files: map[string]string{name: "x\n" + filler + value}}.write(t, p)
				}
				deliver("1")
				p.Build()
				deliver("2")
				wantChanged(t, p)
			}
		}
	}
}

func TestACopyOfALargeInputIsReadOnlyOnce(t *testing.T) {
	for _, grows := range []bool{false, true} {
		c := exchangeCases()["large"]
		p := buildtest.New(t, c.spec)
		p.Options.Append = grows
		c.write(t, p)
		p.Build()
		want := p.Records()["train"]
		c.write(t, p)
		wantUpToDate(t, p)
		p.Ctx = storage.WithInterceptor(p.Ctx, func(op, path string) error {
			if op == "open" && strings.HasPrefix(path, filepath.Join(p.Dir, "in")) {
				t.Errorf("%s is read again", path)
			}
			return nil
		})
		wantUpToDate(t, p)
		p.Want("train", want...)
	}
}

func TestACopyOfAFewFilesOfOneSizeAndTimeGivesTheSameManifest(t *testing.T) {
	c := exchangeCases()["named files"]
	p := buildtest.New(t, c.spec)
	c.write(t, p)
	p.Build()
	c.write(t, p)
	fresh := p.Fork()
	fresh.Build()
	p.WantFiles(fresh.Files())
}

func TestRenamesAmongFilesOfOneSizeAndTimeAreNoticed(t *testing.T) {
	inEachStore(t, "", func(t *testing.T, d drop) {
		for _, name := range []string{"1", "2"} {
			if d.put(name+".jsonl", name); !storage.IsBucket(d.dir) {
				must(t, os.Chtimes(storage.Join(d.dir, name+".jsonl"), time.Time{}, time.Unix(1, 0)))
			}
		}
		d.Build()
		d.move("2.jsonl", "3.jsonl")
		d.move("1.jsonl", "2.jsonl")
		d.Fails("2.jsonl changed after it was added")
		d.Options.Sync = true
		d.Build()
		d.WantInAnyOrder("train", records("1.0", "2.0")...)
	})
}

func TestALargeInputWhoseBadRecordHasChangedIsBuiltAgain(t *testing.T) {
	p := buildtest.New(t, "features: {x: int64}\ninput: {paths: t.csv}")
	p.SkipBad()
	for _, bad := range []string{"one", "two"} {
		exchangeCase{files: map[string]string{"t.csv": "x,y\n1," + large + "\n" + bad + ",\n"}}.write(t, p)
		p.Build()
		if rejected, err := os.ReadFile(filepath.Join(p.Out, "rejected.jsonl")); !strings.Contains(string(rejected), bad) {
			t.Errorf("the rejects are %q (%v)", rejected, err)
		}
	}
}

func TestACopyOfALargeInputUndoesNoDeletion(t *testing.T) {
	c := exchangeCases()["large"]
	p := buildtest.New(t, c.spec)
	c.write(t, p)
	p.Build()
	quietly := upkeep.Options{Warn: func(string) {}, OnSize: func(int64) {}}
	_, err := upkeep.Deletion{Options: quietly, Where: `path == "a"`}.Run(p.Ctx, p.Out)
	must(t, err)
	wantUpToDate(t, p)
	c.write(t, p)
	p.Options.Overwrite = true
	p.Fails("--force builds it anew, without its rules of deletion")
}
