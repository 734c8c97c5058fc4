//go:build !purego

#include "textflag.h"

// FOLD moves 64 bytes onto those at an offset from SI, and adds them. 0x96 is the exclusive or of three.
#define FOLD(kept, offset) \
	VPCLMULQDQ $0x00, Z4, kept, Z5; \
	VPCLMULQDQ $0x11, Z4, kept, kept; \
	VPTERNLOGD $0x96, offset(SI), Z5, kept

// func fold(crc uint32, p []byte, factors *[2]uint64) uint32
TEXT ·fold(SB), NOSPLIT, $256-44
	MOVL crc+0(FP), AX
	MOVQ p_base+8(FP), SI
	MOVQ p_len+16(FP), DI
	ADDQ SI, DI
	MOVQ factors+32(FP), DX
	VBROADCASTI32X4 (DX), Z4

	VMOVD     AX, X0
	VPXORQ    (SI), Z0, Z0
	VMOVDQU64 64(SI), Z1
	VMOVDQU64 128(SI), Z2
	VMOVDQU64 192(SI), Z3

next:
	ADDQ $256, SI
	CMPQ SI, DI
	JAE  folded
	FOLD(Z0, 0)
	FOLD(Z1, 64)
	FOLD(Z2, 128)
	FOLD(Z3, 192)
	JMP  next

folded:
	VMOVDQU64 Z0, (SP)
	VMOVDQU64 Z1, 64(SP)
	VMOVDQU64 Z2, 128(SP)
	VMOVDQU64 Z3, 192(SP)
	VZEROUPPER
	XORL      AX, AX
	XORL      CX, CX

sum:
	CRC32Q (SP)(CX*8), AX
	INCQ   CX
	CMPQ   CX, $32
	JB     sum
	MOVL   AX, ret+40(FP)
	RET

// func multiplyAtOnce(a, b uint32) uint32
TEXT ·multiplyAtOnce(SB), NOSPLIT, $0-12
	MOVL       a+0(FP), AX
	MOVL       b+4(FP), BX
	VMOVD      AX, X0
	VMOVD      BX, X1
	VPCLMULQDQ $0x00, X1, X0, X0
	VMOVQ      X0, BX
	ADDQ       BX, BX
	XORL       AX, AX
	CRC32L     BX, AX
	SHRQ       $32, BX
	XORL       BX, AX
	MOVL       AX, ret+8(FP)
	RET
