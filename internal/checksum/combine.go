package checksum

import "hash/crc32"

// Combine returns the checksum of two stretches of bytes, from that of each and the second's length.
func Combine(first, second uint32, secondBytes int64) uint32 {
	return shifted(first, secondBytes) ^ second
}

// shifted returns what a CRC-32C contributes once n more bytes follow: it times x to the 8n, modulo the polynomial.
func shifted(crc uint32, n int64) uint32 {
	for power := uint32(1) << (31 - 8); n > 0; n, power = n>>1, multiply(power, power) {
		if n&1 != 0 {
			crc = multiply(crc, power)
		}
	}
	return crc
}

// multiply takes polynomials with the lowest term in the top bit, as CRCs have them.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b * (a >> 31)
		b = b>>1 ^ crc32.Castagnoli*(b&1)
	}
	return product
}
