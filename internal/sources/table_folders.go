package sources

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"syscall"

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

var tableLayouts = []tableLayout{
	{"a Delta Lake table", "_delta_log", regexp.MustCompile(``)},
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

// refuseTables fails if any of the files that a search below root has found is a table's data file.
func (s *search) refuseTables(root string, files []File, hints map[string]bool) error {
	isSeen := map[string]bool{}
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
				if err := s.refuseTable(dir); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *search) mayBeTableData(file File) bool {
	isTableFormat := func(name string) bool { return name == "parquet" || name == "avro" }
	extension := path.Ext(file.Path)
	return isTableFormat(s.input.Format) || extension == ".parquet" || extension == ".avro" || extension == ".orc"
}

func (s *search) refuseTable(dir string) (err error) {
	kind, isKnown := s.tableKinds[dir]
	if !isKnown {
		if kind, err = s.tableKind(dir); err != nil {
			return err
		}
		s.tableKinds[dir] = kind
	}
	if kind == "" {
		return nil
	}
	return &DataError{fmt.Sprintf("%s is %s, whose log is not read, so its files would give removed rows too; "+
		"export the table as plain Parquet, or name each data file to read", display.Escape(dir), kind)}
}

// tableKind words the kind of table whose folder is dir, or returns "".
func (s *search) tableKind(dir string) (string, error) {
	for _, layout := range tableLayouts {
		log, err := storage.List(s.ctx, storage.Join(dir, layout.logFolder))
		// The user may have no right to look above the input.
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			return "", err
		}
		if slices.ContainsFunc(log, func(f storage.Info) bool { return layout.logFile.MatchString(storage.Base(f.Path)) }) {
			return layout.kind, nil
		}
	}
	return "", nil
}
