package sources_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

// A deltaTable is written by hand here. The interop tests read those of deltalake, with checkpoints.
type deltaTable struct {
	*buildtest.Project
	t       *testing.T
	version int
}

func newDeltaTable(t *testing.T) *deltaTable {
	d := &deltaTable{Project: buildtest.New(t, "features: {id: int64}"), t: t}
	d.commit(`{"protocol": {"minReaderVersion": 1}}`)
	return d
}

func (d *deltaTable) commit(actions ...string) {
	d.Write(fmt.Sprintf("in/_delta_log/%020d.json", d.version), actions...)
	d.version++
}

func (d *deltaTable) add(name string, isChange bool, numbers ...int64) string {
	type row struct {
		ID int64 `parquet:"id"`
	}
	var rows []row
	for _, number := range numbers {
		rows = append(rows, row{number})
	}
	if err := parquet.WriteFile(filepath.Join(d.Dir, "in", name+".parquet"), rows); err != nil {
		d.t.Fatal(err)
	}
	return fmt.Sprintf(`{"add": {"path": "%s.parquet", "partitionValues": {"day": "a/b"}, "dataChange": %t}}`, name, isChange)
}

func removal(name string, isChange bool) string {
	return fmt.Sprintf(`{"remove": {"path": "%s.parquet", "dataChange": %t}}`, name, isChange)
}

func TestADeltaTableGivesOnlyItsLiveFiles(t *testing.T) {
	d := newDeltaTable(t)
	d.commit(d.add("a", true, 1), d.add("b", true, 2))
	d.commit(removal("a", true))
	d.add("uncommitted", true, 3)
	d.Spec = "features: {id: int64, day: string}"
	d.Build()
	d.Want("train", `{"id":2,"day":"a/b"}`)
	if got := d.Manifest().Revisions["in"]; got != "2" {
		t.Errorf("the version is %q", got)
	}
	d.Remove("in/b.parquet")
	d.Fails("b.parquet is in the log", "missing")
}

func TestWhatIsNotReadOfDeltaIsRefusedByName(t *testing.T) {
	for action, want := range map[string]string{
		`{"protocol": {"minReaderVersion": 3, "readerFeatures": ["variantType"]}}`: "variantType",
		`{"protocol": {"minReaderVersion": 4}}`:                                    "reader version 4",
		`{"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}`:    "columnMapping",
		`{"add": {"path": "a.parquet", "deletionVector": {"cardinality": 1}}}`:     "deletionVectors",
		`{"add": {"path": "s3://other/a.parquet"}}`:                                "outside its folder",
		`{"add": `: "00002.json:1: the log is damaged",
	} {
		d := newDeltaTable(t)
		d.commit(d.add("a", true, 1))
		d.commit(action)
		d.Fails(want)
	}
	d := newDeltaTable(t)
	d.version++
	d.commit(d.add("a", true, 1))
	d.Fails("lacks version 1")
}

func TestAnAppendFollowsADeltaTablesCompactions(t *testing.T) {
	d := newDeltaTable(t)
	d.Options.Append = true
	want := func(numbers ...int) {
		t.Helper()
		d.Build()
		d.Want("train", ids(numbers...)...)
	}
	d.commit(d.add("a", true, 1), d.add("b", true, 2))
	want(1, 2)
	d.commit(removal("a", false), removal("b", false), d.add("ab", false, 1, 2))
	want(1, 2)
	// The next file has both old rows and new ones.
	d.commit(d.add("c", true, 3))
	d.commit(removal("ab", false), removal("c", false), d.add("abc", false, 1, 2, 3))
	want(1, 2, 3)

	// The log forgets, as it does after a checkpoint.
	d.Remove("in/_delta_log")
	d.version = 0
	d.commit(`{"protocol": {"minReaderVersion": 1}}`, strings.Replace(removal("abc", true), "remove", "add", 1), d.add("d", true, 4))
	want(1, 2, 3, 4)

	d.commit(d.add("e", true, 5))
	d.commit(removal("d", false), removal("e", false), d.add("de", false, 4, 5))
	if err := os.Remove(filepath.Join(d.Dir, "in/e.parquet")); err != nil {
		t.Fatal(err)
	}
	d.Fails("vacuumed", "--sync")
	d.commit(removal("de", true), d.add("updated", true, 4, 6))
	d.Fails("deleted or written again", "--sync")
	d.Options.Sync = true
	want(1, 2, 3, 4, 6)
}
