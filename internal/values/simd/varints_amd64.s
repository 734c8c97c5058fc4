//go:build !purego

#include "fold_amd64.h"
#include "textflag.h"

DATA lanes<>+0(SB)/4, $0x0000007f  // the most that one byte holds,
DATA lanes<>+4(SB)/4, $0x00003fff  // two bytes,
DATA lanes<>+8(SB)/4, $0x001fffff  // and three
DATA lanes<>+12(SB)/4, $0x80808080
GLOBL lanes<>(SB), RODATA|NOPTR, $16

// OPEN puts a zero bit above those of most, in each lane of Y0, by doubling the bits beyond.
#define OPEN(most) \
	VPANDN Y0, most, Y1; \
	VPADDD Y1, Y0, Y0

// func varintsAVX2(dst []byte, list []int64) (size int, allBits uint64)
TEXT ·varintsAVX2(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         list_base+24(FP), SI
	MOVQ         list_len+32(FP), DX
	LEAQ         ·varintShuffles(SB), R8
	LEAQ         ·varintSizes(SB), R9
	VPBROADCASTD lanes<>+0(SB), Y7
	VPBROADCASTD lanes<>+4(SB), Y8
	VPBROADCASTD lanes<>+8(SB), Y9
	VPBROADCASTD lanes<>+12(SB), Y10
	VPXOR        Y14, Y14, Y14           // all bits

eight:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VPOR    Y0, Y1, Y2
	VPOR    Y2, Y14, Y14
	VSHUFPS $0x88, Y1, Y0, Y0
	VPERMQ  $0xd8, Y0, Y0

	// Y2, Y3 and Y4 mark the numbers that need a second, a third and a fourth byte.
	VPCMPGTD Y7, Y0, Y2
	VPCMPGTD Y8, Y0, Y3
	VPCMPGTD Y9, Y0, Y4

	// From the top down, so that each mask meets bits that have not moved.
	OPEN(Y9)
	OPEN(Y8)
	OPEN(Y7)
	VPSRLD $24, Y2, Y1
	VPSRLD $16, Y3, Y5
	VPSRLD $8, Y4, Y6
	VPOR   Y5, Y1, Y1
	VPOR   Y6, Y1, Y1
	VPAND  Y10, Y1, Y1
	VPOR   Y1, Y0, Y0

	// Each half gets its index into the tables.
	VPXOR     Y3, Y2, Y2
	VPXOR     Y4, Y2, Y2
	VPACKSSDW Y3, Y2, Y2
	VPACKSSWB Y2, Y2, Y2
	VPMOVMSKB Y2, BX
	MOVBLZX   BX, AX
	SHRL      $24, BX
	MOVBLZX   (R9)(AX*1), R10
	MOVBLZX   (R9)(BX*1), R11
	SHLL      $4, AX
	SHLL      $4, BX

	VEXTRACTI128 $1, Y0, X1
	VPSHUFB      (R8)(AX*1), X0, X0
	VPSHUFB      (R8)(BX*1), X1, X1
	VMOVDQU      X0, (DI)
	ADDQ         R10, DI
	VMOVDQU      X1, (DI)
	ADDQ         R11, DI
	ADDQ         $64, SI
	SUBQ         $8, DX
	JNZ          eight

	FOLD64(VPOR, Y14, X14)
	VMOVQ X14, AX
	VZEROUPPER
	SUBQ  dst_base+0(FP), DI
	MOVQ  DI, size+48(FP)
	MOVQ  AX, allBits+56(FP)
	RET
