// Package checksum is the CRC-32C of whole files: a dataset's, and temporary ones.
package checksum

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/values/crc32c"
)

// A Sum counts and sums what is written to it.
type Sum struct {
	Bytes  int64
	CRC32C uint32
}

func (s *Sum) Write(p []byte) (int, error) {
	s.Bytes, s.CRC32C = s.Bytes+int64(len(p)), crc32c.Update(s.CRC32C, p)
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

const sealFormat = ",\n \"crc32c\": %d\n}\n"

// Seal gives an indented JSON object a last member that holds the checksum of all the bytes before it.
func Seal(object []byte) []byte {
	object = bytes.TrimSuffix(object, []byte("\n}\n"))
	return fmt.Appendf(object, sealFormat, crc32c.Update(0, object))
}

// IsSealed reports whether an object is as Seal left it.
func IsSealed(object []byte) bool {
	end := max(bytes.LastIndexByte(object, ','), 0)
	return string(object[end:]) == fmt.Sprintf(sealFormat, crc32c.Update(0, object[:end]))
}
