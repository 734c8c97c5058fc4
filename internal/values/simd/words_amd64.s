//go:build !purego

#include "textflag.h"

#define SPREAD(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTB x, y

// func foldAVX2(dst, text []byte) int
TEXT ·foldAVX2(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ text_base+24(FP), SI
	MOVQ text_len+32(FP), DX
	SUBQ $32, DX
	XORQ BX, BX
	SPREAD(0x20, X8, Y8)

	// Adding these moves the letters, or the digits, to the least signed bytes.
	SPREAD(0x1f, X9, Y9)
	SPREAD(0x9a, X10, Y10)
	SPREAD(0x50, X11, Y11)
	SPREAD(0x8a, X12, Y12)

turn:
	VMOVDQU   (SI)(BX*1), Y0
	VPOR      Y8, Y0, Y1
	VPADDB    Y9, Y1, Y2
	VPCMPGTB  Y2, Y10, Y2
	VPADDB    Y11, Y0, Y3
	VPCMPGTB  Y3, Y12, Y3
	VPOR      Y3, Y2, Y2
	VPAND     Y2, Y1, Y1
	VMOVDQU   Y1, (DI)(BX*1)
	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	JNZ       other
	ADDQ      $32, BX
	CMPQ      BX, DX
	JLE       turn
	JMP       done

other:
	TZCNTL AX, AX
	ADDQ   AX, BX

done:
	VZEROUPPER
	MOVQ BX, ret+48(FP)
	RET

// NEXT writes the offset of the next edge in AX. With none left, it writes what nobody reads.
#define NEXT(offset) \
	TZCNTQ AX, CX; \
	BLSRQ  AX, AX; \
	ADDL   BX, CX; \
	MOVL   CX, offset(R8)

// func edgesAVX2(dst []uint32, text []byte, start int, isInRun uint64) int
TEXT ·edgesAVX2(SB), NOSPLIT, $0-72
	MOVQ  dst_base+0(FP), DI
	MOVQ  text_base+24(FP), SI
	MOVQ  text_len+32(FP), DX
	MOVQ  start+48(FP), BX
	MOVQ  isInRun+56(FP), R9
	VPXOR Y2, Y2, Y2

turn:
	VPCMPEQB  (SI)(BX*1), Y2, Y0
	VPCMPEQB  32(SI)(BX*1), Y2, Y1
	VPMOVMSKB Y0, R10
	VPMOVMSKB Y1, CX
	SHLQ      $32, CX
	ORQ       CX, R10
	NOTQ      R10
	LEAQ      (R9)(R10*2), AX
	XORQ      R10, AX
	SHRQ      $63, R10
	MOVQ      R10, R9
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
	CMPQ BX, DX
	JLT  turn

	VZEROUPPER
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+64(FP)
	RET

#define EACH(op) \
	op(0, Y0);   \
	op(32, Y1);  \
	op(64, Y2);  \
	op(96, Y3);  \
	op(128, Y4); \
	op(160, Y5); \
	op(192, Y6); \
	op(224, Y7)

#define LOAD(offset, y) VMOVDQU offset(DI), y
#define STORE(offset, y) VMOVDQU y, offset(DI)

#define LOWER(offset, y) \
	VPMULLD offset(BX), Y8, Y9; \
	VPMINUD Y9, y, y

// func leastProductsAVX2(least, factors *[ProductsAtOnce]uint32, values []uint32)
TEXT ·leastProductsAVX2(SB), NOSPLIT, $0-40
	MOVQ least+0(FP), DI
	MOVQ factors+8(FP), BX
	MOVQ values_base+16(FP), SI
	MOVQ values_len+24(FP), DX
	EACH(LOAD)

turn:
	VPBROADCASTD (SI), Y8
	EACH(LOWER)
	ADDQ         $4, SI
	DECQ         DX
	JNZ          turn

	EACH(STORE)
	VZEROUPPER
	RET
