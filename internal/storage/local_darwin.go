package storage

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func localID(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("%d-%d.%d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}
