package table

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/specs"
)

func TestATableIsIndexedOrRefusedAtItsLimit(t *testing.T) {
	const rows = 100_000
	path, text := filepath.Join(t.TempDir(), "t.csv"), []byte("id,other\n")
	for id := range rows {
		text = fmt.Appendf(text, "%d,x\n", 3*id)
	}
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	lookup, files := &specs.Lookup{Name: "t", By: "id"}, []sources.File{{Path: path, Size: int64(len(text))}}
	table, err := Load(t.Context(), lookup, files, nil, MaxSize)
	if err != nil {
		t.Fatal(err)
	}
	for id := range 3 * rows {
		if got := table.Find(fmt.Append(nil, id)); id%3 == 0 && got != id/3 || id%3 != 0 && got != -1 {
			t.Fatalf("the key %d is at row %d", id, got)
		}
	}
	if _, err = Load(t.Context(), lookup, files, nil, 1<<10); err == nil || !strings.Contains(err.Error(), "takes more than 1") || strings.Contains(err.Error(), ":100001") {
		t.Errorf("got %v", err)
	}
}
