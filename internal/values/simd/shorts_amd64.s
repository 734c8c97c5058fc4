//go:build !purego

#include "textflag.h"

// func shortsAVX2(packed []byte, list []int64) (bits uint64)
TEXT ·shortsAVX2(SB), NOSPLIT, $0-56
	MOVQ  packed_base+0(FP), DI
	MOVQ  list_base+24(FP), SI
	MOVQ  list_len+32(FP), DX
	VPXOR Y5, Y5, Y5

sixteen:
	VMOVDQU      (SI), Y0
	VMOVDQU      32(SI), Y1
	VMOVDQU      64(SI), Y2
	VMOVDQU      96(SI), Y3
	VPOR         Y0, Y5, Y5
	VPOR         Y1, Y5, Y5
	VPOR         Y2, Y5, Y5
	VPOR         Y3, Y5, Y5
	VPACKUSDW    Y1, Y0, Y0
	VPACKUSDW    Y3, Y2, Y2
	VPACKUSDW    Y2, Y0, Y0
	VEXTRACTI128 $1, Y0, X1 // each half has every other pair
	VPUNPCKLDQ   X1, X0, X2
	VPUNPCKHDQ   X1, X0, X3
	VMOVDQU      X2, (DI)
	VMOVDQU      X3, 16(DI)
	ADDQ         $128, SI
	ADDQ         $32, DI
	SUBQ         $16, DX
	JNZ          sixteen

	VEXTRACTI128 $1, Y5, X1
	VPOR         X1, X5, X5
	VMOVQ        X5, AX
	VPEXTRQ      $1, X5, BX
	ORQ          BX, AX
	MOVQ         AX, bits+48(FP)
	VZEROUPPER
	RET
