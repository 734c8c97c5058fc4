package lookup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
)

// keyReaders returns the programs of a lookup by the field id that no feature reads yet.
func keyReaders(t *testing.T) []*record.Program {
	t.Helper()
	lookup, err := New(&schema.Lookup{Name: "t", By: "id"}, []operator.Column{0}, []*schema.Feature{nil})
	if err != nil {
		t.Fatal(err)
	}
	return lookup.readers
}

func TestATableIsIndexedOrRefusedAtItsLimit(t *testing.T) {
	const rows = 100_000
	path, text := filepath.Join(t.TempDir(), "t.csv"), []byte("id,other\n")
	for id := range rows {
		text = fmt.Appendf(text, "%d,x\n", 3*id)
	}
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	lookup, files := &schema.Lookup{Name: "t", By: "id"}, []sources.File{{Path: path, Size: int64(len(text))}}
	table, err := load(t.Context(), lookup, files, keyReaders(t), MaxSize)
	if err != nil {
		t.Fatal(err)
	}
	for id := range 3 * rows {
		if got := table.Find(fmt.Append(nil, id)); id%3 == 0 && got != id/3 || id%3 != 0 && got != -1 {
			t.Fatalf("the key %d is at row %d", id, got)
		}
	}
	if _, err = load(t.Context(), lookup, files, keyReaders(t), 1<<10); err == nil || !strings.Contains(err.Error(), "takes more than 1") || strings.Contains(err.Error(), ":100001") {
		t.Errorf("got %v", err)
	}
}

func TestATableReadInPiecesKeepsEachRowsValuesAndChanges(t *testing.T) {
	const fileCount, rowsEach, oddRow = 3, 5, 12
	spec, err := schema.Parse([]byte("name: t\nfeatures: {n: int64, text: string, x: float32, kind: {type: class_label, names: [usual, other], unknown: other}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	reader, err := record.CompilePart(spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	var files []sources.File
	for file := range fileCount {
		path, text := filepath.Join(t.TempDir(), "t.csv"), []byte("id,n,text,x,kind\n")
		for row := file * rowsEach; row < (file+1)*rowsEach; row++ {
			kind := "usual"
			if row == oddRow {
				kind = "unheard of"
			}
			text = fmt.Appendf(text, "%d,%d,row %d,%d.5,%s\n", row, -row, row, row, kind)
		}
		if err := os.WriteFile(path, text, 0o666); err != nil {
			t.Fatal(err)
		}
		files = append(files, sources.File{Path: path, Size: int64(len(text))})
	}
	table, err := load(t.Context(), &schema.Lookup{Name: "t", By: "id"}, files, append(keyReaders(t), reader), MaxSize)
	if err != nil {
		t.Fatal(err)
	}
	for row := range fileCount * rowsEach {
		v, want := table.Values[0], fmt.Sprintf(`{"n":%d,"text":"row %d","x":%d.5,`, -row, row, row)
		if v.IsPlain(row) != (row != oddRow) {
			t.Errorf("row %d has the changes %v and the fault %v", row, v.Changed[row], v.Faults[row])
		}
		if got := string(v.AppendJSON(nil, row)); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, which does not start with %s", got, want)
		}
	}
}
