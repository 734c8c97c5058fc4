package upkeep_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/shards"
)

func TestDeleteLeavesNoTraceAndHoldsForLaterInput(t *testing.T) {
	p := days(t, "", 3)
	p.Options.KeepDropped = true
	before := p.Files()
	result := succeeds(t)(deleteWhere(p.Ctx, p.Out, `user == "u3"`))
	if result.Change.Removed != 2 || changedShards(before, p.Files()) != 1 {
		t.Errorf("%d records are removed, and %d shards written", result.Change.Removed, changedShards(before, p.Files()))
	}
	p.WantTrueStatistics()

	p.Write(dayFile(3), `{"id":99,"user":"u3"}`, `{"id":12,"user":"u6"}`)
	if got := p.Build().Deleted; got != 1 {
		t.Errorf("the append counts %d deleted records", got)
	}
	p.Write(dayFile(1), events(4, 8)...)
	p.Options.Sync = true
	p.Build()
	p.WantInAnyOrder("train", slices.Concat(events(0, 6), events(8, 13))...)
	for name, content := range p.Files() {
		if strings.Contains(content, "u3") && name != "manifest.json" && name != "history.jsonl" {
			t.Errorf("%s still has the text", name)
		}
	}
}

func TestADatasetThatDoesNotGrowIsRenumberedAndStaysUpToDate(t *testing.T) {
	p := buildtest.With(t, features+"output: {num_shards: 3, index: true, compression: none}", events(0, 6)...)
	p.Build()
	succeeds(t)(deleteWhere(p.Ctx, p.Out, "id < 3"))
	if got := p.Files()["test-train.tfrecord-00000-of-00002.index"]; strings.Count(got, "\n") != 1 {
		t.Errorf("the first index is %q, among %v", got, slices.Sorted(maps.Keys(p.Files())))
	}
	if p.Build().Status != "up_to_date" {
		t.Error("the build has undone the delete")
	}
	p.Want("train", events(3, 6)...)
	p.WantTrueStatistics()
}

func TestARuleSeesAFloatAsItIsStored(t *testing.T) {
	p := buildtest.With(t, "features: {x: float32}", `{"x": 16777217}`, `{"x": 1}`)
	p.Options.Sync = true
	p.Build()
	succeeds(t)(deleteWhere(p.Ctx, p.Out, "x == 16777216.0"))
	p.Write("in/a.jsonl", `{"x": 16777217}`, `{"x": 2}`)
	p.Build()
	p.Want("train", `{"x":2.0}`)
}

func TestTheKeysOfDeletedRecordsAreForgotten(t *testing.T) {
	p := days(t, "dedup: {by: id}", 1)
	succeeds(t)(deleteWhere(p.Ctx, p.Out, `user == "u0"`))
	for day, id := range []string{"0", "1"} {
		p.Write(dayFile(day+1), `{"id":`+id+`,"user":"new"}`, `{"id":2,"user":"copy"}`)
		p.Build()
	}
	p.Want("train", append(events(2, 4), `{"id":0,"user":"new"}`, `{"id":1,"user":"new"}`)...)

	p = days(t, "group: {by: user}", 1)
	succeeds(t)(deleteWhere(p.Ctx, p.Out, "rows[0].id == 0"))
	p.Write(dayFile(1), `{"id":7,"user":"u0"}`)
	p.Build()
	p.Write(dayFile(2), `{"id":8,"user":"u1"}`)
	p.Fails("an earlier append has grouped")
}

func TestWhatTheStoredFeaturesCannotTellIsRefused(t *testing.T) {
	for spec, condition := range map[string]string{
		"features: {id: {dtype: int64, sequence_rank: 1, value: '[n]'}, n: {dtype: int64, from: id, store: false}}\npack: {length: 2}": "0 in id",
		"features: {id: int64, user: {dtype: string, store: false}}":                                                                   `user == "u0"`,
		"features: {id: {dtype: float32, scale: z_score}}":                                                                             "id < 2.0",
		"features: {id: int64}\nsteps: [features: {id: {dtype: int64, buckets: {quantiles: 2}}}]":                                      "id < 2",
	} {
		p := buildtest.With(t, spec, events(0, 4)...)
		p.Build()
		fails(t, "--sync")(deleteWhere(p.Ctx, p.Out, condition))
	}
}

func TestRawListsAreNamedAndCanBeRemoved(t *testing.T) {
	p := buildtest.With(t, features, append(events(0, 4), `{"id":"bad","user":"u0"}`)...)
	p.SkipBad()
	p.Build()
	var l listener
	deletion := upkeep.Deletion{Options: l.options(), Where: `user == "u0"`}
	succeeds(t)(deletion.Run(p.Ctx, p.Out))
	l.want(t, "rejected.jsonl holds raw input")
	deletion.RemovesRaw = true
	succeeds(t)(deletion.Run(p.Ctx, p.Out))
	if _, isThere := p.Files()["rejected.jsonl"]; isThere {
		t.Error("the list is still there")
	}
	p.Want("train", events(2, 4)...)
}

func TestADryRunChangesNothing(t *testing.T) {
	p := days(t, "", 3)
	before, options := p.Files(), quiet()
	options.DryRun = true
	deleted := succeeds(t)(upkeep.Deletion{Options: options, Where: "id < 5"}.Run(p.Ctx, p.Out))
	joined := succeeds(t)(upkeep.Compaction{Options: options}.Run(p.Ctx, p.Out))
	p.Remove(dayFile(0))
	p.Options.Sync, p.Options.DryRun = true, true
	synced := p.Build()
	if got := [4]int64{deleted.Change.Removed, int64(deleted.OldShards), int64(joined.OldShards), synced.Change.Removed}; got != [4]int64{5, 2, 3, 4} {
		t.Errorf("got %v", got)
	}
	p.WantFiles(before)
}

func TestCompactGivesTheShardOfAFreshBuild(t *testing.T) {
	for _, output := range []string{"{index: true}", "{compression: gzip}", "{container: array_record, shard_size: 300KiB}", "{container: parquet}"} {
		p := days(t, "output: "+output, 20)
		before := p.Files()
		inputs := p.Manifest().Inputs
		succeeds(t)(compact(p.Ctx, p.Out, 0))
		fresh := p.Fork()
		fresh.Build()
		after := p.Files()
		if changedShards(fresh.Files(), after) > 0 || after["statistics.json"] != before["statistics.json"] || !slices.Equal(p.Manifest().Inputs, inputs) {
			t.Errorf("%s: the shards, the statistics or the inputs differ", output)
		}
		if len(after) > len(fresh.Files())+1 || after["test-train.tfrecord-00000.index"] != fresh.Files()["test-train.tfrecord-00000.index"] {
			t.Errorf("%s: the files are %v", output, slices.Sorted(maps.Keys(after)))
		}
		p.Want("train", events(0, 80)...)
		if succeeds(t)(compact(p.Ctx, p.Out, 0)).Change != nil {
			t.Error("a second compaction has done something")
		}
	}
}

func TestACommandWaitsForTheLock(t *testing.T) {
	p := days(t, "", 2)
	output, err := publish.Claim(p.Ctx, p.Out, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	fails(t, "another build")(compact(p.Ctx, p.Out, 0))
	succeeds(t)(copyTo(p.Ctx, p.Out, filepath.Join(p.Dir, "frozen"), false))
	released := make(chan error)
	go func() { released <- output.Release(p.Ctx) }()
	patient := upkeep.Compaction{Options: quiet()}
	patient.Wait = time.Minute
	succeeds(t)(patient.Run(p.Ctx, p.Out))
	if err := <-released; err != nil {
		t.Fatal(err)
	}
}

func TestNothingChangesASnapshot(t *testing.T) {
	p := days(t, "", 2)
	frozen := p.At(filepath.Join(p.Dir, "frozen"))
	succeeds(t)(copyTo(p.Ctx, p.Out, frozen.Out, false))
	own, _ := os.Stat(filepath.Join(p.Out, "test-train.tfrecord-00000"))
	if twin, err := os.Stat(filepath.Join(frozen.Out, own.Name())); err != nil || !os.SameFile(own, twin) {
		t.Errorf("the shard is no hard link: %v", err)
	}
	before := frozen.Files()
	appendDays(p, 2, 3)
	succeeds(t)(deleteWhere(p.Ctx, p.Out, "id == 0"))

	frozen.Fails("is a snapshot")
	fails(t, "is a snapshot")(compact(p.Ctx, frozen.Out, 0))
	fails(t, "--overwrite")(copyTo(p.Ctx, p.Out, frozen.Out, false))
	fails(t, "folders of their own")(copyTo(p.Ctx, p.Out, filepath.Join(p.Out, "inside"), false))
	frozen.WantFiles(before)
}

func TestARollbackRestoresTheInputsAndNamesWhatItUndoes(t *testing.T) {
	p := days(t, "", 2)
	frozen := filepath.Join(p.Dir, "frozen")
	succeeds(t)(copyTo(p.Ctx, p.Out, frozen, false))
	appendDays(p, 2, 3)
	succeeds(t)(deleteWhere(p.Ctx, p.Out, "id == 0"))
	var l listener
	succeeds(t)(upkeep.Copy{Options: l.options(), Overwrite: true}.Run(p.Ctx, frozen, p.Out))
	l.want(t, "id == 0")
	p.Want("train", events(0, 8)...)
	p.Build()
	p.Want("train", events(0, 12)...)

	history, err := shards.ReadHistory(p.Ctx, p.Out)
	var commands []string
	for _, change := range history {
		commands = append(commands, change.Command)
	}
	if got := strings.Join(commands, " "); err != nil || got != "build append append delete rollback append" {
		t.Errorf("the history is %s: %v", got, err)
	}
}

func TestADamagedDatasetIsNeitherCopiedNorRewritten(t *testing.T) {
	p := days(t, "", 2)
	shard := filepath.Join(p.Out, "test-train.tfrecord-00001")
	content := []byte(p.Files()[filepath.Base(shard)])
	content[20]++
	if err := os.WriteFile(shard, content, 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(shard, time.Time{}, time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	fails(t, "00001: record 1")(compact(p.Ctx, p.Out, 0))
	if err := os.Truncate(shard, 5); err != nil {
		t.Fatal(err)
	}
	fails(t, "not as the manifest says")(copyTo(p.Ctx, p.Out, filepath.Join(p.Dir, "frozen"), false))
}
