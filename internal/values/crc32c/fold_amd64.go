//go:build !purego

package crc32c

import "golang.org/x/sys/cpu"

var canFold = cpu.X86.HasAVX512F && cpu.X86.HasAVX512VPCLMULQDQ && cpu.X86.HasSSE42

// fold takes a multiple of foldSize bytes. It inverts neither the checksum that it gets nor the one that it returns.
//
//go:noescape
func fold(crc uint32, p []byte, factors *[2]uint64) uint32

func multiplyAtOnce(a, b uint32) uint32
