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
	VXORPD  Y12, Y12, Y12         // their squares
	VXORPD  Y13, Y13, Y13

eight:
	VMINPS    (SI), Y2, Y2
	VMAXPS    (SI), Y3, Y3
	VCVTPS2PD (SI), Y0
	VCVTPS2PD 16(SI), Y1
	VADDPD    Y0, Y4, Y4
	VADDPD    Y1, Y5, Y5
	VMULPD    Y0, Y0, Y0
	VMULPD    Y1, Y1, Y1
	VADDPD    Y0, Y12, Y12
	VADDPD    Y1, Y13, Y13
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
	VADDPD Y13, Y12, Y4
	FOLD64(VADDPD, Y4, X4)
	VMOVSD X4, FloatSummary_Squares(AX)
	VZEROUPPER
	RET

// func narrowAVX2(packed []byte, list []float64)
TEXT ·narrowAVX2(SB), NOSPLIT, $0-48
	MOVQ         packed_base+0(FP), DI
	MOVQ         list_base+24(FP), SI
	MOVQ         list_len+32(FP), DX
	MOVL         $const_quietNaN, AX
	VMOVD        AX, X2
	VPBROADCASTD X2, Y2

eight:
	VCVTPD2PSY  (SI), X0
	VCVTPD2PSY  32(SI), X1
	VINSERTF128 $1, X1, Y0, Y0
	VCMPPS      $3, Y0, Y0, Y1 // marks NaN
	VBLENDVPS   Y1, Y2, Y0, Y0
	VMOVUPS     Y0, (DI)
	ADDQ        $64, SI
	ADDQ        $32, DI
	SUBQ        $8, DX
	JNZ         eight

	VZEROUPPER
	RET

// func widenAVX2(list []float64, packed []byte)
TEXT ·widenAVX2(SB), NOSPLIT, $0-48
	MOVQ list_base+0(FP), DI
	MOVQ list_len+8(FP), DX
	MOVQ packed_base+24(FP), SI

eight:
	VCVTPS2PD (SI), Y0
	VCVTPS2PD 16(SI), Y1
	VMOVUPD   Y0, (DI)
	VMOVUPD   Y1, 32(DI)
	ADDQ      $32, SI
	ADDQ      $64, DI
	SUBQ      $8, DX
	JNZ       eight

	VZEROUPPER
	RET
