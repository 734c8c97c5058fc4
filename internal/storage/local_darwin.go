package storage

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func timeOfChange(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }
