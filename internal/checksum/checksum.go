// Package checksum is the CRC-32C of whole files: a dataset's, and temporary ones.
package checksum

import (
	"context"
	"errors"
	"hash/crc32"
	"io"

	"github.com/recordmill/recordmill/internal/storage"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Update returns the checksum of p after bytes whose checksum is crc.
func Update(crc uint32, p []byte) uint32 { return crc32.Update(crc, castagnoli, p) }

// A Sum counts and sums what is written to it.
type Sum struct {
	Bytes  int64
	CRC32C uint32
}

func (s *Sum) Write(p []byte) (int, error) {
	s.Bytes, s.CRC32C = s.Bytes+int64(len(p)), Update(s.CRC32C, p)
	return len(p), nil
}

// OfFile sums all of a file. If read is not nil, it sees as much of the file as it likes on the way.
func OfFile(ctx context.Context, path string, read func(io.Reader)) (sum Sum, err error) {
	r, err := storage.Open(ctx, path, "", 0, -1)
	if err != nil {
		return sum, err
	}
	if read != nil {
		read(io.TeeReader(r, &sum))
	}
	_, err = io.Copy(&sum, r)
	return sum, errors.Join(err, r.Close())
}
