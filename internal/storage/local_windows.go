package storage

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

const canSyncFolders, canRemoveOpenFiles = false, false

func exchange(_, _ string) error { return errors.ErrUnsupported }

func tryLock(file *os.File) (locked bool, err error) {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err = windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

// Replaceable reports whether a local folder can be swapped for one made beside it.
func Replaceable(string) bool { return true }

// sharedInode knows of no hard links here.
func sharedInode(fs.FileInfo) string { return "" }

// localStamp goes by the time of creation, since a listing gives neither an inode nor a time of change.
func localStamp(info fs.FileInfo) Stamp {
	data, ok := info.Sys().(*syscall.Win32FileAttributeData)
	if !ok {
		return 0
	}
	return newStamp(0, data.CreationTime.Nanoseconds())
}
