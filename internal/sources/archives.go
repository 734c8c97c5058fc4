package sources

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/support/display"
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
	const listedAtOnce = 8
	var lists [][]File
	for i, file := range files {
		if i%listedAtOnce == 0 && depth == 0 {
			s.listAhead(files[i:min(i+listedAtOnce, len(files))])
		}
		if !s.standsForMembers(file) {
			lists = append(lists, files[i:i+1])
			continue
		}
		members, err := s.walk(file.Path, nil)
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

// listAhead has storage list some archives side by side, since listing one takes a read for each member.
func (s *search) listAhead(files []File) {
	var listing sync.WaitGroup
	for _, file := range files {
		if s.standsForMembers(file) {
			listing.Go(func() { storage.ListArchive(s.ctx, file.Path) })
		}
	}
	listing.Wait()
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
	return len(glob) > 1 && slices.ContainsFunc(glob[:len(glob)-1], func(folder string) bool {
		// Each choice in braces may end the name, or be its extension: {a.tar,b} and *.{tar,zip}.
		before, rest, _ := strings.Cut(folder, "{")
		choices, after, _ := strings.Cut(rest, "}")
		return archive.HasName(strings.TrimRight(folder, "}")) ||
			slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool { return archive.HasName(before + choice + after) })
	})
}
