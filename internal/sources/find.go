// Package sources finds the files of raw records that a spec names, cuts them
// into ranges, and reads each format. It serves Recordmill's own pipeline.
package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/filenames"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/specs"
)

// ErrNoMatch is the error for a path or glob that finds no file.
var ErrNoMatch = errors.New("no input file matches")

// FindOptions adjust a search.
type FindOptions struct {
	// Exclude is a folder that is never input, such as the output.
	Exclude string
	// AllowNone accepts a glob that matches nothing.
	AllowNone bool
	Warn      func(string)
}

// Find returns the spec's input files, split by split and sorted by name. A file matched twice is there once.
func Find(ctx context.Context, spec *specs.Spec, options FindOptions) (files []File, err error) {
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	search := &search{ctx: ctx, input: &spec.Input, options: options, realDirs: map[string]string{}}
	if options.Exclude != "" {
		search.exclude = search.realDir(options.Exclude)
	}
	owners := map[string]string{}
	for _, split := range spec.Input.Splits {
		var found []File
		for _, pattern := range split.Paths {
			matched, err := search.match(cmp.Or(spec.Input.Base, spec.Dir, "."), pattern)
			if err != nil {
				return nil, err
			}
			found = append(found, matched...)
		}
		slices.SortStableFunc(found, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
		ordinal, shared := 0, false
		for _, file := range found {
			identity := search.realDir(storage.Dir(file.Path)) + "/" + storage.Base(file.Path)
			owner := owners[identity]
			if owner == split.Name {
				continue
			}
			if owner != "" && !shared {
				shared = true
				options.Warn(fmt.Sprintf("%s is in both the splits %s and %s", display.Escape(file.Name()), owner, split.Name))
			}
			file.Split, file.Ordinal, owners[identity] = split.Name, ordinal, split.Name
			files, ordinal = append(files, file), ordinal+1
		}
	}
	return files, nil
}

// A search matches the patterns of one call of Find.
type search struct {
	ctx      context.Context
	input    *specs.Input
	options  FindOptions
	exclude  string
	realDirs map[string]string
}

// realDir returns a folder's one name, however it was reached.
func (s *search) realDir(dir string) string {
	if _, known := s.realDirs[dir]; !known {
		name, err := storage.Abs(dir)
		if resolved, linkErr := filepath.EvalSymlinks(name); err == nil && linkErr == nil && !storage.IsBucket(dir) {
			name = resolved
		}
		s.realDirs[dir] = cmp.Or(name, dir)
	}
	return s.realDirs[dir]
}

func (s *search) match(base, pattern string) (files []File, err error) {
	if pattern == StandardInput {
		return []File{{Path: pattern, IsPipe: true}}, nil
	}
	// A name that exists is taken as it is, whatever characters it holds.
	path := storage.Resolve(base, pattern)
	info, err := storage.Stat(s.ctx, path)
	switch {
	case err == nil && !info.IsDir:
		files = []File{newFile(info, storage.Dir(path))}
	case err == nil:
		files, err = s.walk(storage.Join(path), nil)
	case errors.Is(err, fs.ErrNotExist):
		files, err = s.walk(splitGlob(base, pattern))
	}
	if err == nil && len(files) == 0 && !s.options.AllowNone {
		err = fmt.Errorf("%w %s", ErrNoMatch, display.Escape(path))
	}
	if err != nil {
		return nil, err
	}
	return s.ready(files)
}

func (s *search) walk(root string, glob []string) (files []File, err error) {
	err = storage.Walk(s.ctx, root, func(info storage.Info) error {
		relative, _ := storage.Below(root, info.Path)
		segments := strings.Split(relative, "/")
		matched, mayMatchBelow := matchGlob(glob, segments)
		switch {
		case info.IsDir && (!matched && !mayMatchBelow || s.isExcluded(info.Path)):
			return fs.SkipDir
		case !info.IsDir && matched && !isMarker(storage.Base(info.Path), s.input.ReadyMarker) && !s.isExcluded(storage.Dir(info.Path)):
			files = append(files, newFile(info, root))
		}
		return nil
	})
	return s.withoutCompanions(files), err
}

func (s *search) isExcluded(dir string) bool {
	if s.exclude == "" {
		return false
	}
	dir = s.realDir(dir)
	_, below := storage.Below(s.exclude, dir)
	return below || dir == s.exclude
}

// withoutCompanions leaves out what stands beside data: notes, specs, and a dataset's metadata.
func (s *search) withoutCompanions(files []File) []File {
	datasets := map[string]bool{}
	for _, file := range files {
		if isShard(storage.Base(file.Path)) {
			datasets[storage.Dir(file.Path)] = true
		}
	}
	takesAnything := s.input.Format == formatFiles || s.input.Format == formatText
	return slices.DeleteFunc(files, func(file File) bool {
		name := storage.Base(file.Path)
		if len(datasets) > 0 && datasets[storage.Dir(file.Path)] && filenames.IsMetadata(name) {
			return true
		}
		if !takesAnything && isNote(name) {
			s.options.Warn("skipped " + display.Escape(file.Path) + ", which does not look like data; to read it, name it")
			return true
		}
		return false
	})
}

// ready keeps the files whose folder has the marker, if the spec asks for one.
func (s *search) ready(files []File) (kept []File, err error) {
	if s.input.ReadyMarker == "" {
		return files, nil
	}
	marked := map[string]bool{}
	for _, file := range files {
		dir := storage.Dir(file.Path)
		if _, known := marked[dir]; !known {
			_, err := storage.Stat(s.ctx, storage.Join(dir, s.input.ReadyMarker))
			marked[dir] = err == nil
			if errors.Is(err, fs.ErrNotExist) {
				s.options.Warn(fmt.Sprintf("%s has no %s yet, so it is not read", display.Escape(dir), display.Escape(s.input.ReadyMarker)))
			} else if err != nil {
				return nil, err
			}
		}
		if marked[dir] {
			kept = append(kept, file)
		}
	}
	return kept, nil
}
