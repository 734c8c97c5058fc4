//go:build !purego

#include "textflag.h"

// NEXT writes the offset after the next mark in AX. With none left, it writes what nobody reads.
#define NEXT(offset) \
	TZCNTQ AX, CX;          \
	BLSRQ  AX, AX;          \
	LEAL   1(BX)(CX*1), CX; \
	MOVL   CX, offset(R8)

// func cellStartsAVX2(dst []uint32, line []byte, separator byte) int
TEXT ·cellStartsAVX2(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         line_base+24(FP), SI
	MOVQ         line_len+32(FP), DX
	MOVBLZX      separator+48(FP), AX
	VMOVD        AX, X2
	VPBROADCASTB X2, Y2
	XORL         BX, BX
	TESTQ        DX, DX
	JZ           done

turn:
	VPCMPEQB  (SI)(BX*1), Y2, Y0
	VPCMPEQB  32(SI)(BX*1), Y2, Y1
	VPMOVMSKB Y0, AX
	VPMOVMSKB Y1, CX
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

done:
	VZEROUPPER
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	RET
