package sources

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"syscall"

	"github.com/recordmill/recordmill/internal/sources/delta"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A tableLayout is a kind of table whose folder keeps removed and uncommitted data files beside the current ones.
// Only its log tells them apart.
type tableLayout struct {
	kind      string
	logFolder string
	// logFile matches the name of a file in logFolder that proves the kind.
	logFile *regexp.Regexp
}

const deltaKind = "a Delta Lake table"

var tableLayouts = []tableLayout{
	{deltaKind, delta.LogFolder, regexp.MustCompile(``)},
	{"a Hudi table", ".hoodie", regexp.MustCompile(``)},
	{"an Iceberg table", "metadata", regexp.MustCompile(`^v?\d+([-.].*)?\.metadata\.json(\.gz)?$|^version-hint\.text$`)},
}

// noteTableHints adds each folder on a path below root that holds one with the name of a table's log.
func noteTableHints(hints map[string]bool, root string, segments []string) {
	for i, segment := range segments {
		if segment == sparkLogFolder || slices.ContainsFunc(tableLayouts, func(l tableLayout) bool { return l.logFolder == segment }) {
			hints[storage.Join(root, segments[:i]...)] = true
		}
	}
}

// followTables holds the files that a search has found to the log of any table that they are in, or fails if that is not read.
func (s *search) followTables(root string, glob []string, files []File, hints map[string]bool) (_ []File, err error) {
	tables, err := s.tablesAround(root, files, hints)
	if err != nil {
		return nil, err
	}
	for _, dir := range slices.Sorted(maps.Keys(tables)) {
		if tables[dir] != deltaKind {
			return nil, &DataError{fmt.Sprintf("%s is %s, whose log is not read, so its files would give removed rows too; "+
				"export the table as plain Parquet, or name each data file to read", display.Escape(dir), tables[dir])}
		}
		if files, err = s.withOnlyLive(dir, root, glob, files); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// tablesAround returns the kind of each table that has any of the files, by its folder.
func (s *search) tablesAround(root string, files []File, hints map[string]bool) (map[string]string, error) {
	tables, isSeen, isFound := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, file := range files {
		if !s.mayBeTableData(file) {
			continue
		}
		// Links may lead into a table from outside it, and out of one.
		for _, start := range []string{storage.Dir(file.Path), s.names.Dir(storage.Dir(file.Path))} {
			for dir := start; !isSeen[dir] && storage.Base(dir) != ".."; dir = storage.Dir(dir) {
				isSeen[dir] = true
				// In a bucket each look costs requests, and the search has passed every name below root.
				if _, isBelow := storage.Below(root, dir); isBelow && storage.IsBucket(dir) && !hints[dir] {
					continue
				}
				kind, err := s.tableKind(dir)
				if err != nil {
					return nil, err
				}
				if real := s.names.Dir(dir); kind != "" && !isFound[real] {
					tables[dir], isFound[real] = kind, true
				}
			}
		}
	}
	return tables, nil
}

func (s *search) mayBeTableData(file File) bool {
	extension := path.Ext(file.Path)
	isStated := slices.Contains([]string{formatParquet, formatDelta, "avro"}, s.input.Format)
	return isStated || extension == ".parquet" || extension == ".avro" || extension == ".orc"
}

// tableKind words the kind of table whose folder is dir, or returns "".
func (s *search) tableKind(dir string) (string, error) {
	if kind, isKnown := s.tableKinds[dir]; isKnown {
		return kind, nil
	}
	for _, layout := range tableLayouts {
		log, err := storage.List(s.ctx, storage.Join(dir, layout.logFolder))
		// The user may have no right to look above the input.
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			return "", err
		}
		if slices.ContainsFunc(log, func(f storage.Info) bool { return layout.logFile.MatchString(storage.Base(f.Path)) }) {
			s.tableKinds[dir] = layout.kind
			return layout.kind, nil
		}
	}
	s.tableKinds[dir] = ""
	return "", nil
}
