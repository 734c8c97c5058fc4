package storage

import (
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// A Stamp is a hash of a local file's inode and time of change, or 0 where those are not known.
// A program can give other content a file's size and version, but not its stamp. A copy has another one too.
type Stamp uint64

func newStamp(inode uint64, changed int64) Stamp { return Stamp(inode).With(Stamp(changed)) }

// With returns one that changes when either does.
func (s Stamp) With(next Stamp) Stamp {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], uint64(s))
	binary.LittleEndian.PutUint64(both[8:], uint64(next))
	return Stamp(xxh3.Hash(both[:]))
}

// StampOf returns that of a file, or of a member's archive.
func StampOf(ctx context.Context, path, version string) Stamp {
	if IsBucket(path) {
		return 0
	}
	info, _ := local{}.stat(ctx, Outermost(path, version)) // a file that is gone has none
	return info.Stamp
}
