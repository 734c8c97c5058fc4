package sources_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
)

func findAmong(t *testing.T, files map[string]string) (names []string, err error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	spec := &schema.Spec{Input: schema.Input{Splits: []schema.Split{{Name: "train", Paths: []string{dir}}}}}
	found, err := sources.Find(t.Context(), spec, sources.FindOptions{})
	for _, file := range found {
		names = append(names, filepath.Base(file.Path))
	}
	return names, err
}

func TestFilesThatSparkHasNotCommittedAreLeftOut(t *testing.T) {
	names, err := findAmong(t, map[string]string{
		"_spark_metadata/0":       "v1\n" + `{"path":"s3a://elsewhere/out/day=1/part-0-aa.json","action":"add"}` + "\n",
		"day=1/part-0-aa.json":    "{}",
		"day=1/part-0-retry.json": "{}",
	})
	if got := strings.Join(names, " "); err != nil || got != "part-0-aa.json" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestADatasetOfTFDSNeedsAllItsShards(t *testing.T) {
	_, err := findAmong(t, map[string]string{
		"features.json": "{}", "dataset_info.json": "{}",
		"d-train.tfrecord-00000-of-00003": "", "d-train.tfrecord-00002-of-00003": "",
	})
	if err == nil || !strings.Contains(err.Error(), "d-train.tfrecord-00001-of-00003 is missing") {
		t.Errorf("got %v", err)
	}
}
