package sources

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// deepestArchive is how many may lie one inside another, which ends a zip file that holds itself.
const deepestArchive = 3

func isArchive(file File) bool { return !file.IsPipe && archive.HasName(storage.Base(file.Path)) }

// standsForMembers reports whether a file is an archive, and is not itself what the format reads.
func (s *search) standsForMembers(file File) bool {
	if s.input.Format == formatWebDataset {
		return isArchive(file) && hasExtension(".zip")(storage.Base(file.Path))
	}
	return s.input.Format != formatFiles && s.input.Python == "" && isArchive(file)
}

// withMembers replaces each archive with what a folder of its members would give.
func (s *search) withMembers(files []File, depth int) ([]File, error) {
	first := slices.IndexFunc(files, s.standsForMembers)
	if first < 0 {
		return files, nil
	} else if depth == deepestArchive {
		return nil, &DataError{fmt.Sprintf("%s: archives may lie only %d deep; unpack the outer ones", display.Escape(files[first].Path), deepestArchive)}
	}
	var lists [][]File
	walks := s.walkArchives(files)
	for i, file := range files {
		if !s.standsForMembers(file) {
			lists = append(lists, files[i:i+1])
			continue
		}
		for _, warning := range walks[i].warnings {
			s.options.Warn(warning)
		}
		members, err := walks[i].members, walks[i].err
		if err != nil && s.isUnsettled(file.Path, file.Version) {
			continue
		} else if err == nil {
			members, err = s.withMembers(members, depth+1)
		}
		if err != nil {
			return nil, err
		}
		// An archive that was named by itself is the root, as a folder would be.
		for i := 0; i < len(members) && !file.isNamed; i++ {
			members[i].RootLength = file.RootLength
		}
		lists = append(lists, members)
	}
	if len(lists) == 1 {
		return lists[0], nil
	}
	return slices.Concat(lists...), nil
}

// An archiveWalk is what walking one has given.
type archiveWalk struct {
	members  []File
	warnings []string
	err      error
}

// walkArchives takes those among some files side by side, since each costs a read for every member. It returns them by index.
// It begins no more once one has failed, unless that may still be being written.
func (s *search) walkArchives(files []File) map[int]*archiveWalk {
	const walkedAtOnce = 8
	walking, unfailed := errgroup.WithContext(context.Background())
	walking.SetLimit(walkedAtOnce)
	walks := map[int]*archiveWalk{}
	for i := 0; i < len(files) && (unfailed.Err() == nil || s.options.IsSettled != nil); i++ {
		if !s.standsForMembers(files[i]) {
			continue
		}
		w, options := new(archiveWalk), s.options
		options.Warn = func(warning string) { w.warnings = append(w.warnings, warning) }
		own := newSearch(s.ctx, s.source, s.input, options)
		own.exclude, walks[i] = s.exclude, w
		walking.Go(func() error {
			w.err = panics.Catch(func() (err error) { w.members, err = own.walk(files[i].Path, nil); return err })
			return w.err
		})
	}
	_ = walking.Wait() // the errors count in the files' order
	return walks
}

// warnOfNames warns once of a zip file whose names are likely to be UTF-8 without saying so, as macOS writes them.
// Files are what a path has matched, which for that very reason may be nothing.
func (s *search) warnOfNames(path string, files []File) {
	if s.hasWarnedOfNames {
		return
	}
	name := ""
	if len(files) == 0 {
		name = storage.DoubtfulName(s.ctx, path, "")
	}
	for i := range files {
		file := &files[i]
		if name == "" && file.IsMember() && (i == 0 || !file.isBesideMember(&files[i-1])) {
			name = storage.DoubtfulName(s.ctx, file.Path, file.Version)
		}
	}
	if name == "" {
		return
	}
	s.hasWarnedOfNames = true
	s.options.Warn("the name of " + display.Escape(name) + " is read as CP437, since its zip file does not mark it " +
		"as UTF-8; if it looks wrong, set input.encoding: utf-8")
}

// isBesideMember reports whether a file lies in one folder with another that is in an archive.
func (f *File) isBesideMember(other *File) bool {
	dir, _ := filepath.Split(f.Path)
	otherDir, _ := filepath.Split(other.Path)
	return dir == otherDir && other.IsMember()
}

// isUnsettled reports whether an archive that cannot be read may still be being written.
func (s *search) isUnsettled(path, version string) bool {
	return s.options.IsSettled != nil && !s.options.IsSettled(path, version)
}

// leadsIntoArchives reports whether a glob names archives among its folders, as in *.zip/train/*.csv.
func leadsIntoArchives(glob []string) bool {
	return len(glob) > 1 && slices.ContainsFunc(glob[:len(glob)-1], namesArchives)
}

// namesArchives tries each choice in braces, which may end the name or be its extension: {a.tar,b} and *.{tar,zip}.
func namesArchives(pattern string) bool {
	start := strings.LastIndexByte(pattern, '{')
	choices, after, isClosed := strings.Cut(pattern[start+1:], "}")
	if start < 0 || !isClosed || len(after) >= len(".tar.zstd") {
		return archive.HasName(pattern)
	}
	return slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool { return namesArchives(pattern[:start] + choice + after) })
}
