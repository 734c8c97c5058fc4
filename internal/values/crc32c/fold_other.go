//go:build !amd64 || purego

package crc32c

const canFold = false

func fold(uint32, []byte, *[2]uint64) uint32 { panic("no AVX-512") }
func multiplyAtOnce(_, _ uint32) uint32      { panic("no AVX-512") }
