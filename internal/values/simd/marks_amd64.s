//go:build !purego

#include "textflag.h"

// NEXT writes the offset after the next mark in AX. With none left, it writes what nobody reads.
#define NEXT(offset) \
	TZCNTQ AX, CX;          \
	BLSRQ  AX, AX;          \
	LEAL   1(BX)(CX*1), CX; \
	MOVL   CX, offset(R8)

// MATCH marks the bytes that equal those of Y2, Y3 or Y4.
#define MATCH(offset, to) \
	VMOVDQU   offset(SI)(BX*1), Y5; \
	VPCMPEQB  Y5, Y2, Y0;           \
	VPCMPEQB  Y5, Y3, Y1;           \
	VPCMPEQB  Y5, Y4, Y5;           \
	VPOR      Y1, Y0, Y0;           \
	VPOR      Y5, Y0, Y0;           \
	VPMOVMSKB Y0, to

#define SPREAD(x, y) \
	VMOVD        AX, x; \
	VPBROADCASTB x, y

// func marksAVX2(dst []uint32, text []byte, start int, a, b, c byte) int
TEXT ·marksAVX2(SB), NOSPLIT, $0-72
	MOVQ    dst_base+0(FP), DI
	MOVQ    text_base+24(FP), SI
	MOVQ    text_len+32(FP), DX
	MOVQ    start+48(FP), BX
	SUBQ    BX, DX
	MOVBLZX a+56(FP), AX
	SPREAD(X2, Y2)
	MOVBLZX b+57(FP), AX
	SPREAD(X3, Y3)
	MOVBLZX c+58(FP), AX
	SPREAD(X4, Y4)

turn:
	MATCH(0, AX)
	MATCH(32, CX)
	SHLQ      $32, CX
	ORQ       CX, AX
	MOVL      $64, CX
	CMPQ      DX, CX
	CMOVQLT   DX, CX
	BZHIQ     CX, AX, AX
	POPCNTQ   AX, CX
	MOVQ      DI, R8
	LEAQ      (DI)(CX*4), DI

eight:
	NEXT(0)
	NEXT(4)
	NEXT(8)
	NEXT(12)
	NEXT(16)
	NEXT(20)
	NEXT(24)
	NEXT(28)
	ADDQ  $32, R8
	TESTQ AX, AX
	JNZ   eight

	ADDQ $64, BX
	SUBQ $64, DX
	JGT  turn

	VZEROUPPER
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+64(FP)
	RET
