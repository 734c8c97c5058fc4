package sources

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Hugging Face's save_to_disk writes a folder of Arrow files, which its state file lists, or for a DatasetDict a folder
// of such folders, which its dict file lists. It leaves whatever an earlier call wrote there.
const (
	savedStateFile = "state.json"
	savedDictFile  = "dataset_dict.json"
)

func isArrowName(name string) bool { return strings.HasSuffix(name, ".arrow") }

func isSavedMetadata(name string) bool {
	return name == filenames.Info || name == savedStateFile || name == savedDictFile
}

// withoutStaleArrowFiles keeps, of each folder that save_to_disk wrote, the files that load_from_disk would read.
func (s *search) withoutStaleArrowFiles(root string, files []File) ([]File, error) {
	if s.input.Format != "" && s.input.Format != "arrow" {
		return files, nil
	}
	saved, dicts := savedFolders(root, files)
	splitsOf := map[string][]string{}
	for _, dir := range dicts {
		splits, err := s.savedSplits(dir)
		if err != nil {
			return nil, err
		}
		splitsOf[dir] = splits
	}
	isListed := map[string]map[string]bool{}
	for _, dir := range saved {
		if splits := splitsOf[storage.Dir(dir)]; splits != nil && !slices.Contains(splits, storage.Base(dir)) {
			isListed[dir] = map[string]bool{}
			continue
		}
		listed, err := s.savedShards(dir)
		if err != nil {
			return nil, err
		}
		if listed != nil && splitsOf[dir] != nil {
			return nil, &DataError{fmt.Sprintf("%s has both %s and %s, so one dataset was saved over another; "+
				"save it to an empty folder", display.Escape(dir), savedStateFile, savedDictFile)}
		}
		isListed[dir] = listed
	}
	return slices.DeleteFunc(files, func(file File) bool {
		name := storage.Base(file.Path)
		if !isArrowName(name) && !isSavedMetadata(name) {
			return false
		}
		dir := storage.Dir(file.Path)
		return isListed[dir] != nil && !isListed[dir][name] || splitsOf[dir] != nil && name == savedDictFile
	}), nil
}

// savedFolders returns the folders at or below root that may hold a saved dataset, and those that may hold a dict.
func savedFolders(root string, files []File) (saved, dicts []string) {
	isSaved, isDict := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		switch name := storage.Base(file.Path); {
		case name == savedDictFile:
			isDict[storage.Dir(file.Path)] = true
		case isArrowName(name), name == filenames.Info:
			isSaved[storage.Dir(file.Path)] = true
		}
	}
	for dir := range isSaved {
		if dir != root {
			isDict[storage.Dir(dir)] = true
		}
	}
	return slices.Sorted(maps.Keys(isSaved)), slices.Sorted(maps.Keys(isDict))
}

// savedSplits returns the splits of the DatasetDict in dir, or nil if there is none.
func (s *search) savedSplits(dir string) ([]string, error) {
	var dict struct{ Splits []string }
	path := storage.Join(dir, savedDictFile)
	if err := storage.ReadJSON(s.ctx, path, &dict); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, split := range dict.Splits {
		state := storage.Join(dir, split, savedStateFile)
		if _, err := storage.Stat(s.ctx, state); errors.Is(err, fs.ErrNotExist) {
			return nil, &DataError{fmt.Sprintf("%s lists the split %s, but %s is missing",
				display.Escape(path), display.Quote(split), display.Escape(state))}
		} else if err != nil {
			return nil, err
		}
	}
	return dict.Splits, nil
}

// savedShards returns the names of the files of the dataset in dir, or nil if there is none.
func (s *search) savedShards(dir string) (map[string]bool, error) {
	var state struct {
		Files []struct{ Filename string } `json:"_data_files"`
	}
	path := storage.Join(dir, savedStateFile)
	if err := storage.ReadJSON(s.ctx, path, &state); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if state.Files == nil {
		return nil, nil
	}
	listing, err := storage.ListByName(s.ctx, dir)
	if err != nil {
		return nil, err
	}
	isListed := map[string]bool{}
	for _, file := range state.Files {
		if !listing.Has(file.Filename) {
			return nil, &DataError{fmt.Sprintf("%s lists %s, which is missing", display.Escape(path), display.Quote(file.Filename))}
		}
		isListed[file.Filename] = true
	}
	return isListed, nil
}

// withoutArrowCompanions leaves out what Hugging Face writes beside Arrow files that no state file lists, as in its cache.
func withoutArrowCompanions(files []File) []File {
	isCache := func(name string) bool { return isArrowName(name) && strings.HasPrefix(name, "cache-") }
	isBesideArrow := map[string]bool{}
	for _, file := range files {
		if name := storage.Base(file.Path); isArrowName(name) && !isCache(name) {
			dir := storage.Dir(file.Path)
			isBesideArrow[dir] = true
			isBesideArrow[storage.Dir(dir)] = true
		}
	}
	if len(isBesideArrow) == 0 {
		return files
	}
	return slices.DeleteFunc(files, func(file File) bool {
		name := storage.Base(file.Path)
		return isBesideArrow[storage.Dir(file.Path)] && (isCache(name) || isSavedMetadata(name))
	})
}
