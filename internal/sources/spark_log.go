package sources

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// sparkLogFolder is where Spark's streaming sink lists the files that it has committed. A failed task leaves others beside them.
const sparkLogFolder = "_spark_metadata"

// withoutUncommitted leaves out the files that the log of one of some folders does not list.
func (s *search) withoutUncommitted(files []File, folders map[string]bool) ([]File, error) {
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		committed, err := s.committedIn(dir)
		if err != nil {
			return nil, err
		}
		files = slices.DeleteFunc(files, func(file File) bool {
			name := storage.Base(file.Path)
			if _, isBelow := storage.Below(dir, file.Path); !isBelow || len(committed) == 0 || committed[name] || !strings.HasPrefix(name, "part-") {
				return false
			}
			s.options.Warn("skipped " + display.Escape(file.Path) + ", which Spark has not committed; to read it, name it")
			return true
		})
	}
	return files, nil
}

// committedIn returns the names in a folder's log. They are unique, and the rest of each path is lost when the folder moves.
func (s *search) committedIn(dir string) (map[string]bool, error) {
	logs, err := storage.List(s.ctx, storage.Join(dir, sparkLogFolder))
	if err != nil && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	committed := map[string]bool{}
	for _, log := range logs {
		if log.IsDir || isHidden(storage.Base(log.Path)) {
			continue
		}
		data, err := storage.ReadFile(s.ctx, log.Path)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			var entry struct{ Path string }
			if json.Unmarshal(line, &entry) == nil && entry.Path != "" { // the first line is a version
				committed[path.Base(entry.Path)] = true
			}
		}
	}
	return committed, nil
}
