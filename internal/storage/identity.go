package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"
)

// RealNames finds the one name of a file or folder, however it was reached. The zero value is ready.
type RealNames struct{ dirs map[string]string }

// Dir returns a folder's absolute path, without links.
func (n *RealNames) Dir(dir string) string {
	if name, known := n.dirs[dir]; known {
		return name
	}
	name, err := Abs(dir)
	if resolved, linkErr := withoutLinks(name); err == nil && linkErr == nil && !IsBucket(dir) {
		name = resolved
	}
	if n.dirs == nil {
		n.dirs = map[string]string{}
	}
	n.dirs[dir] = cmp.Or(name, dir)
	return n.dirs[dir]
}

// File is Dir for a file.
func (n *RealNames) File(path string) string {
	name, _ := n.file(path)
	return name
}

// Content is like File, but also gives the same for all the hard links to a file. So it need not be a path.
func (n *RealNames) Content(path string) string {
	name, info := n.file(path)
	if info == nil {
		return name
	}
	return cmp.Or(sharedInode(info), name)
}

// file also describes the file, if it is local and exists.
func (n *RealNames) file(path string) (string, fs.FileInfo) {
	if IsWeb(path) {
		return AsGiven(path), nil
	}
	path = Join(n.Dir(Dir(path)), Base(path))
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		path = n.Dir(path)
		info, err = os.Lstat(path)
	}
	if err != nil {
		return path, nil
	}
	return path, info
}

// Changed returns, in order, the paths whose files do not have the given versions. A missing file has the version "".
func Changed(ctx context.Context, versions map[string]string) (changed []string, err error) {
	paths := slices.Sorted(maps.Keys(versions))
	infos, err := StatAll(ctx, paths)
	for i, info := range infos {
		if info.Version != versions[paths[i]] {
			changed = append(changed, paths[i])
		}
	}
	return changed, err
}

// StatAll describes many files, and gives the zero Info for one that is not there.
func StatAll(ctx context.Context, paths []string) (_ []Info, err error) {
	infos := make([]Info, len(paths))
	isListed, found := map[string]bool{}, map[string]Info{}
	for i, path := range paths {
		if !IsBucket(path) {
			if infos[i], err = Stat(ctx, path); err != nil && !IsBadPath(err) {
				return nil, err
			}
			continue
		}
		if dir := Dir(path); !isListed[dir] {
			// A request lists a thousand files.
			listed, err := List(ctx, dir)
			if err != nil {
				return nil, err
			}
			for _, info := range listed {
				found[info.Path] = info
			}
			isListed[dir] = true
		}
		infos[i] = found[path]
	}
	return infos, nil
}

// A Listing is what stands directly in a folder, by name.
type Listing map[string]Info

// ListByName is List as a Listing.
func ListByName(ctx context.Context, dir string) (Listing, error) {
	infos, err := List(ctx, dir)
	listing := Listing{}
	for _, info := range infos {
		listing[Base(info.Path)] = info
	}
	return listing, err
}

// Has reports whether the folder has a file of this name.
func (l Listing) Has(name string) bool {
	info, found := l[name]
	return found && !info.IsDir
}

// Equal reports whether both have the same versions of the same files.
func (l Listing) Equal(other Listing) bool {
	return maps.EqualFunc(l, other, func(a, b Info) bool { return a.IsDir && b.IsDir || a.Version == b.Version })
}

var errKeepsChanging = errors.New("the folder keeps changing; try again once its build has ended")

// ListSettled returns a folder's files as they all were at one moment, and calls read while they were so.
// If the folder changes meanwhile it starts again, so only the last call of read counts, and only that call's error.
func ListSettled(ctx context.Context, dir string, read func(Listing) error) (Listing, error) {
	const mostAttempts, pause = 20, 10 * time.Millisecond
	for attempt := range mostAttempts {
		time.Sleep(time.Duration(attempt) * pause)
		before, err := ListByName(ctx, dir)
		if err != nil {
			return nil, err
		}
		readErr := read(before)
		after, err := ListByName(ctx, dir)
		if err != nil {
			return nil, err
		}
		if before.Equal(after) {
			return before, readErr
		}
	}
	return nil, describe("read", dir, errKeepsChanging)
}
