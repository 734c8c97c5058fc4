package sources_test

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/archivetest"
)

// expectFound looks for each path in a tree that lies in a folder, in an archive and in a bucket.
// Want has the names of the files, or the error.
func expectFound(t *testing.T, tree files, wants map[string]string) {
	t.Helper()
	ctx := storage.WithMemoryBucket(t.Context(), "gs://b")
	for name, content := range tree {
		must(0, storage.WriteFile(ctx, "gs://b/"+name, storage.Scratch, []byte(content)))
	}
	zipped := files{"a.zip": string(archivetest.Make("a.zip", archivetest.Sorted(tree)...))}.writeTo(t.TempDir())
	for _, base := range []string{tree.writeTo(t.TempDir()), filepath.Join(zipped, "a.zip"), "gs://b"} {
		for path, want := range wants {
			expect(t, path+" in "+base, found(ctx, base, path), want)
		}
	}
}

func found(ctx context.Context, base, path string) (names []string) {
	spec := setup{input: `paths: "` + path + `"`, features: "a: int64"}.spec(base)
	matched, err := sources.Find(ctx, spec, sources.FindOptions{})
	if err != nil {
		return []string{strings.ReplaceAll(err.Error(), base+"/", "")}
	}
	for _, file := range matched {
		names = append(names, strings.TrimPrefix(file.Path, base+"/"))
	}
	return names
}

func TestATablesFolderIsRefusedHoweverItIsReached(t *testing.T) {
	for log, kind := range map[string]string{

		"metadata/00001-9c12.metadata.json": "an Iceberg table",
		".hoodie/hoodie.properties":         "a Hudi table",
	} {
		tree := files{
			"lake/t/" + log: "{}", "lake/t/data/dt=1/a.parquet": "",
			"lake/plain/b.parquet": "", "lake/plain/metadata/c.parquet": "",
		}
		refusal := "lake/t is " + kind + ", whose log is not read…"
		expectFound(t, tree, map[string]string{
			"lake/t": refusal, "lake": refusal, "lake/t/data/dt=1": refusal,
			"lake/t/d*/*/*.parquet": refusal, "lake/*/data/**/a.parquet": refusal,
			"lake/t/data/dt=1/a.parquet": "lake/t/data/dt=1/a.parquet",
			"lake/**/[bc].parquet":       "lake/plain/b.parquet\nlake/plain/metadata/c.parquet",
		})
	}
}

func TestADeltaTableGoesByItsLogHoweverItIsReached(t *testing.T) {
	const log = `{"protocol": {"minReaderVersion": 1}}` + "\n" + `{"add": {"path": "dt=1/a%20b.parquet"}}` + "\n" + `{"add": {"path": "dt=2/c.parquet"}}`
	tree := files{"lake/t/_delta_log/00000000000000000000.json": log, "lake/plain/b.parquet": ""}
	for _, name := range []string{"dt=1/a b", "dt=1/removed", "dt=2/c", "_change_data/d"} {
		tree["lake/t/"+name+".parquet"] = ""
	}
	const first, both = "lake/t/dt=1/a b.parquet", "lake/t/dt=1/a b.parquet\nlake/t/dt=2/c.parquet"
	expectFound(t, tree, map[string]string{
		"lake/t": both, "lake": "lake/plain/b.parquet\n" + both, "lake/t/dt=1": first, "lake/*/*=1/*.parquet": first,
		"lake/t/dt=1/removed.parquet": "lake/t/dt=1/removed.parquet",
	})
}

func TestASavedDatasetGoesByItsState(t *testing.T) {
	const state = `{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}`
	tree := files{"d/dataset_dict.json": `{"splits": ["train"]}`, "d/train/data-00000-of-00002.arrow": "", "d/train/cache-1.arrow": ""}
	for _, split := range []string{"d/train/", "d/stale/"} {
		maps.Copy(tree, files{split + "state.json": state, split + "dataset_info.json": "{}", split + "data-00000-of-00001.arrow": ""})
	}
	const shard = "d/train/data-00000-of-00001.arrow"
	expectFound(t, tree, map[string]string{
		"d": shard, "d/train": shard, "d/*/*.arrow": shard, "d/stale": "d/stale/data-00000-of-00001.arrow",
	})
	delete(tree, shard)
	expectFound(t, tree, map[string]string{"d": `d/train/state.json lists "data-00000-of-00001.arrow", which is missing`})
	delete(tree, "d/train/state.json")
	expectFound(t, tree, map[string]string{"d": `d/dataset_dict.json lists the split "train", but d/train/state.json is missing`})
}

func TestATopicIsNotInTrainAndAnotherSplit(t *testing.T) {
	spec := setup{features: "a: int64"}.spec("")
	spec.Input.Splits = []schema.Split{
		{Name: "train", Paths: []string{"kafka://127.0.0.1:1,127.0.0.1:2/t"}},
		{Name: "test", Paths: []string{"kafka://127.0.0.1:2/t"}},
	}
	_, err := sources.Find(t.Context(), spec, sources.FindOptions{WithoutTopics: true})
	if !errors.As(err, new(schema.Problems)) || !strings.Contains(err.Error(), "is in both the splits train and test") {
		t.Errorf("got %v", err)
	}
}
