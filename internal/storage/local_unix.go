//go:build linux || darwin

package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

const canSyncFolders, canRemoveOpenFiles = true, true

func tryLock(file *os.File) (locked bool, err error) {
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

// Replaceable reports whether a local folder, if it exists, can be swapped for
// one made beside it: it is no mount point and its parent is writable.
func Replaceable(dir string) bool {
	var self, parent unix.Stat_t
	if unix.Stat(dir, &self) != nil {
		return true
	}
	above := filepath.Dir(dir)
	return unix.Stat(above, &parent) == nil && self.Dev == parent.Dev && unix.Access(above, unix.W_OK) == nil
}

// sharedInode returns what the hard links to a file have in common, or "" if it has only one name or is empty.
func sharedInode(info fs.FileInfo) string {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Nlink < 2 || info.Size() == 0 {
		return ""
	}
	return fmt.Sprintf("inode %d of device %d", stat.Ino, stat.Dev)
}

func localStamp(info fs.FileInfo) Stamp {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0
	}
	return newStamp(stat.Ino, timeOfChange(stat))
}
