package delta

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Table is the latest version of one.
type Table struct {
	Version int64
	// Files has the partition of each data file by its path below the table's folder, as key=value folders.
	Files map[string]string
	Types map[string]string

	live          map[string]*fileAction
	protocol      protocol
	configuration map[string]string
}

// A RowReader gives each row of a Parquet file as JSON.
type RowReader func(path string, visit func(row []byte) error) error

// Read returns the table whose folder is dir.
func Read(ctx context.Context, dir string, readRows RowReader) (*Table, error) {
	l, err := listLog(ctx, dir)
	if err != nil {
		return nil, err
	}
	t := &Table{Version: l.latest, Files: map[string]string{}, live: map[string]*fileAction{}}
	start := l.lastCheckpoint()
	for _, part := range l.checkpoints[start] {
		if err := readRows(part, t.addRow); err != nil {
			return nil, err
		}
	}
	for version := start + 1; version <= max(l.latest, 0); version++ {
		if l.commits[version] == "" && l.hasOtherCheckpoints {
			return nil, unreadable(dir, "v2Checkpoint")
		} else if l.commits[version] == "" {
			return nil, fmt.Errorf("%s: the log of the Delta table lacks version %d, and has no checkpoint after it", display.Escape(dir), version)
		}
		actions, err := l.readCommit(ctx, version)
		if err != nil {
			return nil, err
		}
		t.apply(actions)
	}
	if feature := t.unknownFeature(); feature != "" {
		return nil, unreadable(dir, feature)
	}
	return t, t.listFiles(dir)
}

func (t *Table) addRow(row []byte) error {
	var a action
	if err := json.Unmarshal(row, &a); err != nil {
		return fmt.Errorf("the checkpoint is not understood: %w", err)
	}
	a.Remove = nil // it only tells which files may be vacuumed
	t.apply([]action{a})
	return nil
}

// apply removes first, since a commit that changes a file's deletion vector both removes and adds it.
func (t *Table) apply(actions []action) {
	for _, a := range actions {
		if a.Remove != nil {
			delete(t.live, a.Remove.name())
		}
	}
	for _, a := range actions {
		switch {
		case a.Add != nil:
			t.live[a.Add.name()] = a.Add
		case a.Protocol != nil:
			t.protocol = *a.Protocol
		case a.MetaData != nil:
			t.configuration, t.Types = a.MetaData.Configuration, a.MetaData.types()
		}
	}
}

func (t *Table) listFiles(dir string) error {
	for _, name := range slices.Sorted(maps.Keys(t.live)) {
		if storage.IsBucket(name) || strings.HasPrefix(name, "file:") || !filepath.IsLocal(name) {
			return fmt.Errorf("%s: the Delta table has a file outside its folder, as a shallow clone does: %s", display.Escape(dir), display.Quote(name))
		}
		t.Files[name] = t.live[name].partition()
	}
	return nil
}

func (f *fileAction) name() string {
	name, err := url.PathUnescape(f.Path)
	if err != nil || storage.IsBucket(name) {
		return f.Path
	}
	return path.Clean(name)
}

func (f *fileAction) partition() (folders string) {
	for _, key := range slices.Sorted(maps.Keys(f.PartitionValues)) {
		folders += key + "=" + url.PathEscape(f.PartitionValues[key]) + "/"
	}
	return folders
}

type protocol struct {
	MinReaderVersion int
	ReaderFeatures   []string
}

// harmless are the features that change nothing for this reader, as long as unknownFeature finds them unused.
var harmless = []string{"timestampNtz", "typeWidening", "vacuumProtocolCheck", "deletionVectors", "columnMapping"}

func (t *Table) unknownFeature() string {
	const latestReader = 3
	if version := t.protocol.MinReaderVersion; version < 1 || version > latestReader {
		return fmt.Sprintf("reader version %d", version)
	}
	for _, feature := range t.protocol.ReaderFeatures {
		if !slices.Contains(harmless, feature) {
			return display.Excerpt(feature)
		}
	}
	if mode := t.configuration["delta.columnMapping.mode"]; mode != "" && mode != "none" {
		return "columnMapping"
	}
	for _, file := range t.live {
		if file.DeletionVector != nil {
			return "deletionVectors"
		}
	}
	return ""
}

func unreadable(dir, feature string) error {
	return fmt.Errorf("%s: the Delta table uses %s, which Recordmill does not read; write a copy without that, or export it as plain Parquet",
		display.Escape(dir), feature)
}
