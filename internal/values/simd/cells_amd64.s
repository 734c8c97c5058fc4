//go:build !purego

#include "textflag.h"

#define EVERY_QWORD(value, X, Y) MOVQ value, AX; VMOVQ AX, X; VPBROADCASTQ X, Y

// func intCellsAVX2(dst []int64, text []byte, cells []Span, least, most int64) int
TEXT ·intCellsAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ text_base+24(FP), SI
	MOVQ text_len+32(FP), R11
	SUBQ $8, R11
	MOVQ cells_base+48(FP), DX
	MOVQ cells_len+56(FP), CX
	ANDQ $~3, CX
	XORL BX, BX
	EVERY_QWORD(least+72(FP), X14, Y14)
	EVERY_QWORD(most+80(FP), X13, Y13)
	EVERY_QWORD($0x3030303030303030, X12, Y12)
	EVERY_QWORD($0x0909090909090909, X11, Y11)
	EVERY_QWORD($0x010a010a010a010a, X10, Y10)
	EVERY_QWORD($0x0001006400010064, X9, Y9)
	EVERY_QWORD($10000, X8, Y8)
	EVERY_QWORD($8, X7, Y7)
	EVERY_QWORD($0x1d00000000000000, X6, Y6) // '-' xor '0', in the top byte
	EVERY_QWORD(R11, X5, Y5)

four:
	CMPQ     BX, CX
	JAE      done
	VMOVDQU  (DX)(BX*8), Y1
	VPSLLQ   $32, Y1, Y2
	VPSRLQ   $32, Y2, Y2 // starts
	VPSRLQ   $32, Y1, Y1 // lengths
	VPCMPGTQ Y5, Y2, Y2
	VPCMPGTQ Y7, Y1, Y3
	VPOR     Y2, Y3, Y3
	VPTEST   Y3, Y3
	JNZ      done

	MOVL        (DX)(BX*8), AX
	MOVL        8(DX)(BX*8), R8
	MOVL        16(DX)(BX*8), R9
	MOVL        24(DX)(BX*8), R10
	VMOVQ       (SI)(AX*1), X0
	VPINSRQ     $1, (SI)(R8*1), X0, X0
	VMOVQ       (SI)(R9*1), X2
	VPINSRQ     $1, (SI)(R10*1), X2, X2
	VINSERTI128 $1, X2, Y0, Y0
	VPXOR       Y12, Y0, Y0

	// A minus with more after it becomes a leading zero, and Y4 is -1 there.
	VPSLLQ   $56, Y0, Y4
	VPCMPEQQ Y6, Y4, Y4
	VPSRLQ   $3, Y7, Y2
	VPCMPGTQ Y2, Y1, Y2
	VPAND    Y2, Y4, Y4
	VPSRLQ   $56, Y4, Y2
	VPANDN   Y0, Y2, Y0

	VPSUBQ     Y1, Y7, Y1
	VPSLLQ     $3, Y1, Y1
	VPSLLVQ    Y1, Y0, Y0
	VPSUBUSB   Y11, Y0, Y3
	VPMADDUBSW Y10, Y0, Y0
	VPMADDWD   Y9, Y0, Y0
	VPSRLQ     $32, Y0, Y1
	VPMULUDQ   Y8, Y0, Y0
	VPADDQ     Y1, Y0, Y0
	VPXOR      Y4, Y0, Y0
	VPSUBQ     Y4, Y0, Y0

	VPCMPGTQ Y0, Y14, Y1
	VPCMPGTQ Y13, Y0, Y2
	VPOR     Y1, Y3, Y3
	VPOR     Y2, Y3, Y3
	VPTEST   Y3, Y3
	JNZ      done
	VMOVDQU  Y0, (DI)(BX*8)
	ADDQ     $4, BX
	JMP      four

done:
	MOVQ BX, ret+88(FP)
	VZEROUPPER
	RET
