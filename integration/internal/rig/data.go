//go:build cloud || flink || dataflow || release || kafka || prism

package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// Spec reads Records from the folder data beside it, into two splits.
const Spec = `name: sample
input:
  paths: data/*.jsonl
  partition: {by: id, weights: {train: 4, test: 1}}
features:
  id: int64
  text: string
  tokens: {dtype: int32, shape: [null, null], sequence_rank: 2}
`

// BadRecord is a line that does not fit Spec.
const BadRecord = `{"id": "seven", "text": "", "tokens": []}` + "\n"

// Records returns lines of JSON with ids from first on, each with about textSize bytes of text.
func Records(first, count, textSize int) []byte {
	var lines []byte
	for id := first; id < first+count; id++ {
		text := strings.Repeat(fmt.Sprintf("%07d ", id), 1+textSize/8)
		lines = fmt.Appendf(lines, `{"id": %d, "text": "%s", "tokens": [[%d, 1], [], [%d]]}`+"\n", id, text, id%97, id%13)
	}
	return lines
}

// Files are the contents of a folder, by relative path.
type Files map[string][]byte

// Sample returns a spec and 600 records for it.
func Sample() Files {
	return Files{"spec.yaml": []byte(Spec), "data/a.jsonl": Records(0, 400, 40), "data/b.jsonl": Records(400, 200, 40)}
}

// OnDisk writes the files to a new folder.
func (f Files) OnDisk(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, data := range f {
		path := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(t, os.WriteFile(path, data, 0o644))
	}
	return dir
}

// ReadFolder returns the files that stand directly in a local folder.
func ReadFolder(t *testing.T, dir string) Files {
	t.Helper()
	entries, err := os.ReadDir(dir)
	Must(t, err)
	files := Files{}
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		Must(t, err)
	}
	return files
}

// BuildLocally returns the dataset that the default runner makes of the files on local disk.
func (f Files) BuildLocally(t *testing.T, flags ...string) Files {
	t.Helper()
	dir := f.OnDisk(t)
	Shell{Dir: dir}.Run(t, append([]string{"--spec=spec.yaml", "--output=out"}, flags...)...).Succeeds()
	return ReadFolder(t, filepath.Join(dir, "out"))
}

// Names returns the paths in order.
func (f Files) Names() []string { return slices.Sorted(maps.Keys(f)) }

// SameDataset wants the same files and no others, with the same bytes in all that do not name the inputs.
func SameDataset(t *testing.T, got, want Files) {
	t.Helper()
	if !slices.Equal(got.Names(), want.Names()) {
		t.Fatalf("got the files %q, want %q", got.Names(), want.Names())
	}
	for name := range want {
		if !slices.Contains(aboutInputs, name) && !bytes.Equal(got[name], want[name]) {
			t.Errorf("%s differs from a local build's", name)
		}
	}
	if got, want := contentsOf(t, got), contentsOf(t, want); !reflect.DeepEqual(got, want) {
		t.Errorf("the manifest has %v, and a local build's %v", got, want)
	}
}

// aboutInputs are the files that have the inputs' names and versions, or times.
var aboutInputs = []string{"manifest.json", "rejected.jsonl", "history.jsonl", "ledger.json"}

// contents is what a manifest says of the records.
type contents struct{ Splits, Rejected any }

func contentsOf(t *testing.T, dataset Files) (c contents) {
	t.Helper()
	Must(t, json.Unmarshal(dataset["manifest.json"], &c))
	return c
}

// NoDataset wants nothing that would make a reader take the folder for whole.
func NoDataset(t *testing.T, got Files) {
	t.Helper()
	if got["manifest.json"] != nil || got["dataset_info.json"] != nil {
		t.Fatalf("the folder looks whole: %q", got.Names())
	}
}
