package tokenizer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A hubCache is one model's folder in the cache of Hugging Face's own library:
//
//	refs/REVISION          the commit that a branch or a tag stood for
//	snapshots/COMMIT/FILE  a file of the model
//	.no_exist/COMMIT/FILE  empty, for a file that the model is known to lack
//	trees/COMMIT.json      all the model's files, if the library has listed them
type hubCache struct{ dir, revision string }

// keep stores all that was asked of a commit, with nil for a file that it lacks.
// The revision points there only once all is written. A cache that cannot be written costs only the next download.
func (c hubCache) keep(ctx context.Context, commit string, files map[string][]byte) {
	for file, content := range files {
		folder := "snapshots"
		if content == nil {
			folder = ".no_exist"
		}
		if storage.WriteFile(ctx, filepath.Join(c.dir, folder, commit, file), storage.Replace, content) != nil {
			return
		}
	}
	_ = storage.WriteFile(ctx, filepath.Join(c.dir, "refs", c.revision), storage.Replace, []byte(commit))
}

// reader returns one for the revision's files. A file that is neither there nor known to be absent is an error,
// unless the cache is trusted to be whole and the file is not one that nearly every model has.
func (c hubCache) reader(ctx context.Context, isTrusted bool) (func(file string) ([]byte, error), error) {
	saved, _ := os.ReadFile(filepath.Join(c.dir, "refs", c.revision)) // a commit has no entry there
	commit, home := cmp.Or(strings.TrimSpace(string(saved)), c.revision), display.Escape(filepath.Dir(c.dir))
	if _, err := os.Stat(filepath.Join(c.dir, "snapshots", commit)); err != nil {
		return nil, fmt.Errorf("it is not in the cache %s", home)
	}
	return func(file string) ([]byte, error) {
		content, err := storage.ReadAtMost(ctx, filepath.Join(c.dir, "snapshots", commit, file), maxFileSize)
		if !errors.Is(err, fs.ErrNotExist) || c.isAbsent(commit, file, isTrusted && file != configFile) {
			return content, err
		}
		return nil, fmt.Errorf("the cache %s has only a part of it, without %s", home, file)
	}, nil
}

// unasked are the files that transformers does not ask for by name, so that its cache never notes their absence.
var unasked = slices.Concat([]string{toolTemplateFile, jsonTemplateFile}, modelFiles[1:])

func (c hubCache) isAbsent(commit, file string, usually bool) bool {
	if _, err := os.Stat(filepath.Join(c.dir, ".no_exist", commit, file)); err == nil {
		return true
	}
	var tree struct{ Files map[string]json.RawMessage }
	listing, _ := os.ReadFile(filepath.Join(c.dir, "trees", commit+".json")) // most have none
	if json.Unmarshal(listing, &tree) == nil && tree.Files != nil {
		return tree.Files[file] == nil
	}
	return usually || slices.Contains(unasked, file)
}
