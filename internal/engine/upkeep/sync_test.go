package upkeep_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

// synced returns a dataset of three days from one build.
func synced(t *testing.T, spec string) (*buildtest.Project, *listener) {
	p, l := buildtest.New(t, spec), new(listener)
	p.Options.Sync, p.Options.Warn = true, l.warn
	p.Options.Tuning.LotSize = 1
	for day := range 3 {
		p.Write(dayFile(day), events(4*day, 4*day+4)...)
	}
	p.Write("users.csv", "user,age", "u0,30", "u2,40")
	p.Build()
	return p, l
}

func wantFresh(t *testing.T, p *buildtest.Project) {
	t.Helper()
	fresh := p.Fork()
	fresh.Options.Sync, fresh.Options.Append = false, false
	fresh.Options.Ready = nil
	fresh.Build()
	for split, records := range fresh.Records() {
		p.WantInAnyOrder(split, records...)
	}
}

func TestASyncReadsAndWritesOnlyWhatHasChanged(t *testing.T) {
	for spec, written := range map[string]int{
		features: 1,
		features + "output: {num_shards: 3, container: array_record}":     1,
		features + "output: {shuffle: true, num_shards: 1}":               2,
		"features: {id: int64, user: {type: class_label, learn: true}}\n": 2,
	} {
		p, l := synced(t, spec)
		before := p.Files()
		p.Write(dayFile(1), events(5, 6)...)
		got := p.Build()
		if got.Read != 1 || got.Change.Removed != 4 || changedShards(before, p.Files()) != written || len(l.warnings) > 1 {
			t.Errorf("%s\nreads %d, removes %d, writes %d and warns of %q", spec, got.Read, got.Change.Removed, changedShards(before, p.Files()), l.warnings)
		}
		p.WantInAnyOrder("train", slices.Concat(events(0, 4), events(5, 6), events(8, 12))...)
		p.WantTrueStatistics()
	}
}

func TestASyncSaysWhyItReadsMore(t *testing.T) {
	p, l := synced(t, features+"dedup: {by: user}")
	p.Write(dayFile(3), events(11, 14)...)
	if got := p.Build(); got.Read != 3 || l.warnings != nil {
		t.Errorf("a file at the end has %d records read, and %q", got.Read, l.warnings)
	}
	p.Write("in/00-early.jsonl", `{"id":99,"user":"u4"}`)
	p.Build()
	l.want(t, "dedup ties records together")
	wantFresh(t, p)

	p, l = synced(t, "input: {paths: in, lookups: {users: {paths: users.csv, by: user}}}\n"+
		"features: {user: string, age: {dtype: int64, from: [users, age], optional: true}}")
	p.Write("users.csv", "user,age", "u0,31", "u3,50")
	p.Build()
	l.want(t, `the table of the lookup "users" has changed`)
	wantFresh(t, p)
}

func TestASyncMendsWhatAnAppendLeftAsItWas(t *testing.T) {
	p, _ := synced(t, "features: {id: int64}")
	p.Spec = "features: {id: int64, user: {dtype: string, optional: true}}"
	p.Options.Sync, p.Options.Append = false, true
	appendDays(p, 3, 4)
	p.Options.Sync = true
	p.Build()
	p.Want("train", events(0, 16)...)
}

func TestASyncTiesWhatAnAppendLeftApart(t *testing.T) {
	for steps, file := range map[string]string{"group: {by: user, within: append}": dayFile(3), "dedup: {by: user}": "in/0.jsonl"} {
		p, _ := synced(t, features+steps)
		p.Options.Sync, p.Options.Append = false, true
		p.Write(file, `{"id":99,"user":"u1"}`)
		p.Build()
		p.Options.Sync = true
		p.Build()
		wantFresh(t, p)
		if p.Build().Status != "up_to_date" {
			t.Errorf("%s: the next sync has done something", steps)
		}
	}
}

func TestASyncFollowsWhatTheNamesOfTheFilesDoNotShow(t *testing.T) {
	for before, after := range map[string]string{
		"features: {path: string}\ninput: {format: files, paths: in}":                        "features: {path: string}\ninput: {format: files, paths: in/x}",
		features + "dedup: {by: user}\ninput: {sources: {a: in/x/1.jsonl, b: in/x/2.jsonl}}": features + "dedup: {by: user}\ninput: {sources: {b: in/x/2.jsonl, a: in/x/1.jsonl}}",
	} {
		p := buildtest.New(t, before)
		p.Options.Sync = true
		p.Write("in/x/1.jsonl", events(0, 1)...)
		p.Write("in/x/2.jsonl", events(1, 2)...)
		p.Build()
		p.Spec = after
		p.Build()
		wantFresh(t, p)
	}
}

func TestAFileThatRecordsNameIsFollowed(t *testing.T) {
	p := buildtest.With(t, "features: {note: {type: file, root: notes}}", `{"note": "a.txt"}`)
	p.Spec = strings.Replace(p.Spec, "notes", filepath.Join(p.Dir, "notes"), 1)
	p.Options.Sync = true
	p.Write("notes/a.txt", "old")
	p.Build()
	p.Write("notes/a.txt", "new")
	p.Build()
	wantFresh(t, p)

	// One that comes late is first met by an append.
	p.SkipBad()
	p.Write("in/b.jsonl", `{"note": "late.txt"}`)
	p.Build()
	p.Write("notes/late.txt", "late")
	p.Write("in/c.jsonl", `{"note": "late.txt"}`)
	appending := p.At(p.Out)
	appending.Options.Sync, appending.Options.Append = false, true
	appending.Build()
	p.Build()
	wantFresh(t, p)
}

func TestInputThatHasVanishedEmptiesNothing(t *testing.T) {
	for _, isWatch := range []bool{false, true} {
		p, _ := synced(t, features+"input: {sources: {a: in, b: {paths: in/00.jsonl, keep: {few: id < 1}}}}")
		before := p.Files()
		if isWatch {
			p.Options.Ready = func(string, string) bool { return true }
		}
		p.Remove(dayFile(0))
		p.Fails(`source "b"`, "no input file matches")
		p.WantFiles(before)
	}
	p, _ := synced(t, features+"keep: {some: id < 4}")
	p.Remove(dayFile(0))
	p.Fails("no record")
}

func TestExpectBoundsWhatASyncRemoves(t *testing.T) {
	for _, steps := range []string{"", "dedup: true"} {
		p, _ := synced(t, features+"expect: {max_removed: 25%}\n"+steps)
		p.Write(dayFile(1), events(20, 24)...)
		p.Build()
		if err := os.Rename(filepath.Join(p.Dir, dayFile(2)), filepath.Join(p.Dir, dayFile(5))); err != nil {
			t.Fatal(err)
		}
		p.Build()
		p.Remove(dayFile(0))
		p.Fails("expect.max_removed", "4 of 12")
		p.Options.Accept = true
		p.Build()
		wantFresh(t, p)
	}
}

func TestAUserMayMoveToAnotherSplit(t *testing.T) {
	p, _ := synced(t, features+"input: {splits: {train: [in/00*, in/01*], test: in/02*}}\nexpect: {disjoint: user}\noutput: {num_shards: 1}")
	p.Write(dayFile(1), events(4, 6)...)
	p.Write(dayFile(2), events(6, 12)...)
	p.Build()
	p.Write(dayFile(2), events(0, 1)...)
	p.Fails("expect.disjoint")
}

func TestTheListOfRejectsFollowsTheInput(t *testing.T) {
	p, _ := synced(t, features)
	p.SkipBad()
	p.Write(dayFile(0), "bad one", events(0, 1)[0])
	p.Write(dayFile(1), "bad two", events(4, 5)[0])
	p.Build()
	p.Write(dayFile(0), events(0, 2)...)
	p.Build()
	if list := p.Files()["rejected.jsonl"]; strings.Contains(list, "bad one") || !strings.Contains(list, "bad two") || p.Manifest().Rejected != 1 {
		t.Errorf("the list is %s", list)
	}
}

func TestTheRecordsOfSpooledFilesStay(t *testing.T) {
	const sources = "input: {sources: {spooled: {paths: in, spool: true}, kept: kept}}\n"
	for steps, cause := range map[string]string{"": "", "dedup: true": "cannot be read again"} {
		p := buildtest.With(t, features+sources+steps, events(0, 2)...)
		p.Options.Sync = true
		p.Write("kept/a.jsonl", events(2, 4)...)
		p.Build()
		p.Remove("in/a.jsonl")
		p.Write("kept/a.jsonl", events(4, 5)...)
		if cause != "" {
			p.Fails(cause)
			continue
		}
		p.Build()
		p.WantInAnyOrder("train", append(events(0, 2), events(4, 5)...)...)
		if got := p.Manifest().Sources["kept"].Records; got != 1 {
			t.Errorf("the source counts %d records", got)
		}
	}
}

func TestAWatchLeavesWhatMayStillChange(t *testing.T) {
	p, _ := synced(t, features)
	seen := map[string]bool{}
	p.Options.Ready = func(path, version string) bool {
		defer func() { seen[path+version] = true }()
		return seen[path+version]
	}
	p.Remove(dayFile(0))
	p.Write(dayFile(1), events(20, 21)...)
	p.Build()
	p.Want("train", events(0, 12)...)
	p.Build()
	wantFresh(t, p)
}

func TestASyncTakesOverADatasetThatDidNotGrow(t *testing.T) {
	p := buildtest.With(t, features, events(0, 4)...)
	p.Build()
	succeeds(t)(deleteWhere(p.Ctx, p.Out, "id == 1"))
	p.Options.Sync = true
	p.Build()
	p.Want("train", append(events(0, 1), events(2, 4)...)...)
	p.Spec += "keep: {few: id < 3}"
	p.Fails("cannot sync", "keep")
}

func TestLongListsOfProvenanceAndManyTallies(t *testing.T) {
	p := buildtest.New(t, features)
	p.Options.Sync = true
	p.Options.Tuning = buildtest.Tiny
	p.Options.Tuning.LotSize = 1
	for file := range 70 {
		p.Write(fmt.Sprintf("in/%03d.jsonl", file), events(2*file, 2*file+2)...)
	}
	p.Build()
	for round, file := range []string{"in/003.jsonl", "in/040.jsonl", "in/069.jsonl"} {
		p.Remove(file)
		p.Build()
		wantFresh(t, p)
		p.WantTrueStatistics()
		succeeds(t)(compact(p.Ctx, p.Out, int64(300+5000*round)))
	}
}
