package sources_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/internal/testkit/hubtest"
)

type mockHub struct {
	*hubtest.Hub
	t       *testing.T
	root    string
	commits int
}

func newHub(t *testing.T) *mockHub {
	h := &mockHub{t: t, root: t.TempDir()}
	h.Hub = hubtest.Start(h.root)
	t.Cleanup(h.Close)
	for name, value := range map[string]string{"HF_ENDPOINT": h.URL, "HF_HOME": t.TempDir(), "HF_TOKEN": "", "HF_HUB_OFFLINE": ""} {
		t.Setenv(name, value)
	}
	return h
}

// push makes a commit of some files, which a revision then names.
func (h *mockHub) push(dataset, revision string, files map[string]string) (commit string) {
	h.commits++
	commit = fmt.Sprintf("%040x", h.commits)
	write := func(name, content string) {
		path := filepath.Join(h.root, dataset, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil || os.WriteFile(path, []byte(content), 0o666) != nil {
			h.t.Fatal("cannot write", path)
		}
	}
	for name, content := range files {
		write(commit+"/"+name, content)
	}
	write("refs/"+revision, commit)
	return commit
}

func ids(numbers ...int) (records []string) {
	for _, number := range numbers {
		records = append(records, fmt.Sprintf(`{"id":%d}`, number))
	}
	return records
}

func idsAt(t *testing.T, paths string) *buildtest.Project {
	return buildtest.New(t, fmt.Sprintf("input: {paths: %q}\nfeatures: {id: int64}", paths))
}

func TestTheHubIsReadThroughPagesAndRevisions(t *testing.T) {
	h, files := newHub(t), map[string]string{"README.md": "words", "other.csv": "id\n99"}
	for i := range 8 {
		files[fmt.Sprintf("data/é #%d.csv", i)] = fmt.Sprint("id\n", i)
	}
	commit := h.push("o/n", "main", files)
	h.push("o/n", "refs%2Fconvert%2Fparquet", map[string]string{"a.csv": "id\n7"})
	p := idsAt(t, "hf://datasets/o/n/data/*.csv")
	p.Build()
	p.Want("train", ids(0, 1, 2, 3, 4, 5, 6, 7)...)
	if m := p.Manifest(); m.Revisions["hf://datasets/o/n"] != commit || m.Inputs[0].Name != "hf://datasets/o/n/data/é #0.csv" {
		t.Errorf("got %v and %v", m.Revisions, m.Inputs)
	}
	p = idsAt(t, "hf://datasets/o/n@refs/convert/parquet")
	p.Build()
	p.Want("train", ids(7)...)

	idsAt(t, "hf://datasets/o/n@old").Fails("no such branch")
	idsAt(t, "hf://datasets/o/none").Fails("does not exist", "HF_TOKEN")
	idsAt(t, "hf://datasets/o/n/none/*").Fails("no input file matches hf://datasets/o/n/none/*")
	idsAt(t, "hf://o/n").Fails("want hf://datasets/OWNER/NAME")
}

func TestABuildKeepsToTheCommitThatItBeganWith(t *testing.T) {
	h := newHub(t)
	h.push("o/n", "main", map[string]string{"a.csv": "file\nf.bin", "f.bin": "old"})
	p := buildtest.New(t, "input: {paths: 'hf://datasets/o/n/a.csv'}\nfeatures: {file: {type: file}}")
	p.OnStage = func([]engine.Task) { h.push("o/n", "main", map[string]string{"a.csv": "file\nf.bin", "f.bin": "new"}) }
	p.Build()
	p.Want("train", `{"file":{"b64":"b2xk"}}`)
	p.Fails("f.bin")
}

func TestAnAppendFromTheHubAddsNothingTwice(t *testing.T) {
	h, p := newHub(t), idsAt(t, "hf://datasets/o/n")
	p.Options.Append = true
	h.push("o/n", "main", map[string]string{"a.csv": "id\n1"})
	p.Build()
	h.push("o/n", "v2", map[string]string{"a.csv": "id\n1", "b.csv": "id\n2"})
	p.Spec = idsAt(t, "hf://datasets/o/n@v2").Spec
	p.Build()
	p.Want("train", ids(1, 2)...)
	h.push("o/n", "v2", map[string]string{"all.csv": "id\n1\n2\n3"})
	p.Fails("uploaded again", "--sync")
	p.Options.Sync = true
	p.Build()
	p.Want("train", ids(1, 2, 3)...)
}

func TestTheTokenOpensAGatedDatasetAndStaysWithTheHub(t *testing.T) {
	h, p := newHub(t), idsAt(t, "hf://datasets/o/gated")
	h.push("o/gated", "main", map[string]string{"a.csv": "id\n1"})
	p.Fails("gated", "set HF_TOKEN")
	t.Setenv("HF_TOKEN", hubtest.Token)
	p.Build() // the server of the files refuses a request with a token
	p.Want("train", ids(1)...)
}

func TestARateLimitIsWaitedFor(t *testing.T) {
	h, p := newHub(t), idsAt(t, "hf://datasets/o/n")
	h.push("o/n", "main", map[string]string{"a.csv": "id\n1"})
	var refused atomic.Int64
	h.Before = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "/resolve/") || refused.Add(1) > 2 {
			return false
		}
		w.Header().Set("RateLimit", `"resolvers";r=0;t=0`)
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}
	p.Build()
	p.Want("train", ids(1)...)
}
