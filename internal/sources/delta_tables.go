package sources

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/delta"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A TableFile says that a file belongs to a Delta table.
type TableFile struct {
	// Dir is the table's folder as the file's path reaches it, and Partition has the file's values as key=value folders.
	Dir, Partition string
	// Version is the table's.
	Version int64
	// table is known only in the process that found the file.
	table *delta.Table
}

// TypeOf returns the type that the table declares for a column, or "".
func (f TableFile) TypeOf(column string) string {
	if f.table == nil {
		return ""
	}
	return f.table.Types[column]
}

const formatDelta = "delta"

// withOnlyLive leaves, of the files in the folder of a Delta table, those that its latest version has.
// Root and glob are those of the search that found them.
func (s *search) withOnlyLive(dir, root string, glob []string, files []File) ([]File, error) {
	table, err := delta.Read(s.ctx, dir, s.readCheckpoint)
	if errors.As(err, new(*storage.Error)) {
		return nil, err
	} else if err != nil {
		return nil, &DataError{err.Error()}
	}

	// The search may have come through a link.
	realDir, realRoot := s.names.Dir(dir), s.names.Dir(root)
	if below, isBelow := storage.Below(root, dir); isBelow {
		realDir = storage.Join(realRoot, below)
	}
	_, holdsRoot := storage.Below(realDir, realRoot+"/")
	if _, isInRoot := storage.Below(realRoot, realDir); !holdsRoot && !isInRoot {
		return nil, &DataError{"a link in " + display.Escape(root) + " leads into the Delta table " + display.Escape(dir) + "; name the table itself"}
	}
	files = slices.DeleteFunc(files, func(file File) bool {
		below, _ := storage.Below(root, file.Path)
		_, isInTable := storage.Below(realDir, storage.Join(realRoot, below))
		return isInTable
	})
	return s.appendLive(files, table, realDir, root, glob)
}

// appendLive goes by the log and not by the search's listing, which is older.
func (s *search) appendLive(files []File, table *delta.Table, realDir, root string, glob []string) ([]File, error) {
	realRoot := s.names.Dir(root)
	listings := map[string]storage.Listing{}
	for _, name := range slices.Sorted(maps.Keys(table.Files)) {
		below, isBelow := storage.Below(realRoot, storage.Join(realDir, name))
		if matched, _ := matchGlob(glob, strings.Split(below, "/")); !isBelow || !matched && glob != nil {
			continue
		}
		path := storage.Join(root, below)
		folder := storage.Dir(path)
		if listings[folder] == nil {
			listing, err := storage.ListByName(s.ctx, folder)
			if err != nil {
				return nil, err
			}
			listings[folder] = listing
		}
		if !listings[folder].Has(storage.Base(path)) {
			return nil, &DataError{display.Escape(path) + " is in the log of its Delta table, and is missing"}
		}
		file := newFile(listings[folder][storage.Base(path)], root)
		dir := storage.Join(folder, strings.Repeat("../", strings.Count(name, "/")))
		file.Table = TableFile{Dir: dir, Partition: table.Files[name], Version: table.Version, table: table}
		files = append(files, file)
	}
	return files, nil
}

func (s *search) readCheckpoint(path string, visit func(row []byte) error) error {
	info, err := storage.Stat(s.ctx, path)
	if err != nil {
		return err
	}
	wants := func(path ...string) bool {
		isOfFile := path[0] == "add" && (len(path) == 1 || slices.Contains([]string{"path", "partitionValues", "deletionVector"}, path[1]))
		return isOfFile || path[0] == "protocol" || path[0] == "metaData" && (len(path) == 1 || path[1] == "configuration" || path[1] == "schemaString")
	}
	sink := &rowsAsJSON{visit: visit}
	settings := &Settings{Input: schema.Input{Format: formatParquet}, MaxRecordSize: schema.DefaultMaxRecordSize, Wants: wants}
	file := newFile(info, storage.Dir(path))
	err = ReadWhole(s.ctx, file, settings, sink, func(*Opened, int64) bool { return sink.err == nil })
	return cmp.Or(err, Explain(file, sink.err))
}

// rowsAsJSON is the feed.Sink for a Parquet file that is no input.
type rowsAsJSON struct {
	feed.Sink
	visit func(row []byte) error
	err   error
}

func (r *rowsAsJSON) Rows(block *feed.Block, first, end int) bool {
	for row := first; row < end && r.err == nil; row++ {
		r.err = r.visit(block.Raw(row))
	}
	return r.err == nil
}

func (r *rowsAsJSON) Tape(_ feed.Place, record *values.Tape) bool {
	r.err = r.visit(record.Source(0))
	return r.err == nil
}

func (r *rowsAsJSON) Reject(_ feed.Place, _ []byte, cause error) bool {
	r.err = cause
	return false
}

func refuseOutsideTable(*Opened, feed.Options) (feed.Reader, error) {
	return nil, errors.New("format: delta takes the folder of a table, which has a " + delta.LogFolder + " in it")
}

// LiveFiles returns the paths below its folder of all that a Delta table has.
func LiveFiles(ctx context.Context, dir string) (map[string]bool, error) {
	table, err := delta.Read(ctx, dir, (&search{ctx: ctx}).readCheckpoint)
	if err != nil {
		return nil, err
	}
	live := map[string]bool{}
	for name := range table.Files {
		live[name] = true
	}
	return live, nil
}

// Sibling returns another file of the same partition of a Delta table, by its path below the table's folder.
func (f File) Sibling(ctx context.Context, name string) (File, error) {
	info, err := storage.Stat(ctx, storage.Join(f.Table.Dir, name))
	f.Path, f.Size, f.Version = info.Path, info.Size, info.Version
	f.RootLength = 0
	return f, err
}
