package storage

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
)

// RealNames finds the one name of a file or folder, however it was reached. The zero value is ready.
type RealNames struct{ dirs map[string]string }

// Dir returns a folder's absolute path, without links.
func (n *RealNames) Dir(dir string) string {
	if _, known := n.dirs[dir]; !known {
		name, err := Abs(dir)
		if resolved, linkErr := withoutLinks(name); err == nil && linkErr == nil && !IsBucket(dir) {
			name = resolved
		}
		if n.dirs == nil {
			n.dirs = map[string]string{}
		}
		n.dirs[dir] = cmp.Or(name, dir)
	}
	return n.dirs[dir]
}

// File is Dir for a file.
func (n *RealNames) File(path string) string {
	path = Join(n.Dir(Dir(path)), Base(path))
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return n.Dir(path)
	}
	return path
}

// Changed returns, in order, the paths whose files do not have the given versions. A missing file has the version "".
func Changed(ctx context.Context, versions map[string]string) (changed []string, err error) {
	listed, found := map[string]bool{}, map[string]string{}
	for path, version := range versions {
		if dir := Dir(path); !IsBucket(path) {
			info, err := Stat(ctx, path)
			if err != nil && !IsBadPath(err) {
				return nil, err
			}
			found[path] = info.Version
		} else if !listed[dir] {
			// A request lists a thousand files.
			infos, err := List(ctx, dir)
			if err != nil {
				return nil, err
			}
			for _, info := range infos {
				found[info.Path] = info.Version
			}
			listed[dir] = true
		}
		if found[path] != version {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed, nil
}
