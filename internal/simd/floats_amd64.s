//go:build !purego

#include "fold_amd64.h"
#include "go_asm.h"
#include "textflag.h"

// func summarizeFloatsAVX2(packed []byte, summary *FloatSummary)
TEXT ·summarizeFloatsAVX2(SB), NOSPLIT, $0-32
	MOVQ    packed_base+0(FP), SI
	MOVQ    packed_len+8(FP), DX
	VMOVUPS (SI), Y2              // the least
	VMOVUPS Y2, Y3                // the most
	VXORPD  Y4, Y4, Y4            // sums 0 to 3
	VXORPD  Y5, Y5, Y5            // sums 4 to 7

eight:
	VMINPS    (SI), Y2, Y2
	VMAXPS    (SI), Y3, Y3
	VCVTPS2PD (SI), Y0
	VCVTPS2PD 16(SI), Y1
	VADDPD    Y0, Y4, Y4
	VADDPD    Y1, Y5, Y5
	ADDQ      $32, SI
	SUBQ      $32, DX
	JNZ       eight

	VADDPD Y5, Y4, Y4
	FOLD(VMINPS, Y2, X2)
	FOLD(VMAXPS, Y3, X3)
	FOLD64(VADDPD, Y4, X4)
	MOVQ   summary+24(FP), AX
	VMOVSS X2, FloatSummary_Least(AX)
	VMOVSS X3, FloatSummary_Most(AX)
	VMOVSD X4, FloatSummary_Sum(AX)
	VZEROUPPER
	RET
