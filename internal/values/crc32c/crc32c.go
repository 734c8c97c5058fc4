// Package crc32c computes and combines CRC-32C checksums.
package crc32c

import (
	"hash/crc32"
	"math/bits"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Update returns the checksum of p after bytes whose checksum is crc.
func Update(crc uint32, p []byte) uint32 { return crc32.Update(crc, castagnoli, p) }

const maskDelta = 0xa282ead8

// Masked returns a checksum as a TFRecord file has it, which stays strong over data that holds checksums itself.
func Masked(data []byte) uint32 { return bits.RotateLeft32(Update(0, data), -15) + maskDelta }

// Unmask is the reverse of what Masked does to a checksum.
func Unmask(masked uint32) uint32 { return bits.RotateLeft32(masked-maskDelta, 15) }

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
