//go:build !purego

#include "fold_amd64.h"
#include "go_asm.h"
#include "textflag.h"

// LEAST and MOST stand in for the minimum and maximum of 64-bit lanes, which AVX2 lacks. They leave it in to.
#define LEAST(from, to, mask) \
	VPCMPGTQ  from, to, mask; \
	VBLENDVPD mask, from, to, to

#define MOST(from, to, mask) \
	VPCMPGTQ  to, from, mask; \
	VBLENDVPD mask, from, to, to

// JOIN folds the lanes of y into the first of x.
#define JOIN(op, y, x) \
	VEXTRACTI128 $1, y, X0;    \
	op(X0, x, X1);             \
	VPSHUFD      $0x4e, x, X0; \
	op(X0, x, X1)

// func summarizeIntsAVX2(list []int64, summary *IntSummary)
TEXT ·summarizeIntsAVX2(SB), NOSPLIT, $0-32
	MOVQ    list_base+0(FP), SI
	MOVQ    list_len+8(FP), DX
	VMOVDQU (SI), Y2             // the least, in Y2 and Y3
	VMOVDQU Y2, Y3
	VMOVDQU Y2, Y4               // the most, in Y4 and Y5
	VMOVDQU Y2, Y5
	VPXOR   Y6, Y6, Y6           // the sum
	VPXOR   Y12, Y12, Y12        // the sum of squares

eight:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	LEAST(Y0, Y2, Y7)
	LEAST(Y1, Y3, Y8)
	MOST(Y0, Y4, Y9)
	MOST(Y1, Y5, Y10)
	VPMULDQ Y0, Y0, Y7
	VPMULDQ Y1, Y1, Y8
	VPADDQ  Y7, Y8, Y7
	VPADDQ  Y7, Y12, Y12
	VPADDQ  Y0, Y1, Y0
	VPADDQ  Y0, Y6, Y6
	ADDQ    $64, SI
	SUBQ    $8, DX
	JNZ     eight

	LEAST(Y3, Y2, Y7)
	MOST(Y5, Y4, Y7)
	JOIN(LEAST, Y2, X2)
	JOIN(MOST, Y4, X4)
	FOLD64(VPADDQ, Y6, X6)
	MOVQ  summary+24(FP), AX
	VMOVQ X2, IntSummary_Least(AX)
	VMOVQ X4, IntSummary_Most(AX)
	VMOVQ X6, IntSummary_Sum(AX)
	FOLD64(VPADDQ, Y12, X12)
	VMOVQ X12, IntSummary_Squares(AX)
	VZEROUPPER
	RET
