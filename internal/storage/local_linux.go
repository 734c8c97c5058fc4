package storage

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

func timeOfChange(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }
