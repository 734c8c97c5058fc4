// Package checksum is the CRC-32C of whole files: a dataset's, and temporary ones.
package checksum

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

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

// Combine returns the checksum of two stretches of bytes, from that of each and the second's length.
func Combine(first, second uint32, secondBytes int64) uint32 {
	return shifted(first, secondBytes) ^ second
}

// shifted returns what a CRC-32C contributes once n more bytes follow: it times x to the 8n, modulo the polynomial.
func shifted(crc uint32, n int64) uint32 {
	for rest := uint64(n); rest > 0; rest &= rest - 1 {
		crc = multiply(crc, powers[bits.TrailingZeros64(rest)])
	}
	return crc
}

// powers has x to the 8n, for each n that is a power of two.
var powers = func() (all [64]uint32) {
	all[0] = 1 << (31 - 8)
	for i := 1; i < len(all); i++ {
		all[i] = multiply(all[i-1], all[i-1])
	}
	return all
}()

// multiply takes polynomials with the lowest term in the top bit, as CRCs have them.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b * (a >> 31)
		b = b>>1 ^ crc32.Castagnoli*(b&1)
	}
	return product
}

const sealFormat = ",\n \"crc32c\": %d\n}\n"

// Seal gives an indented JSON object a last member that holds the checksum of all the bytes before it.
func Seal(object []byte) []byte {
	object = bytes.TrimSuffix(object, []byte("\n}\n"))
	return fmt.Appendf(object, sealFormat, Update(0, object))
}

// IsSealed reports whether an object is as Seal left it.
func IsSealed(object []byte) bool {
	end := max(bytes.LastIndexByte(object, ','), 0)
	return string(object[end:]) == fmt.Sprintf(sealFormat, Update(0, object[:end]))
}

// Masked returns a checksum as a TFRecord file has it.
func Masked(data []byte) uint32 { return bits.RotateLeft32(Update(0, data), -15) + maskDelta }

// Unmask is the reverse of what Masked does to a checksum.
func Unmask(masked uint32) uint32 { return bits.RotateLeft32(masked-maskDelta, 15) }

const maskDelta = 0xa282ead8
