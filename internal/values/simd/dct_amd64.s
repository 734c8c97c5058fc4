//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define SPREAD(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTD x, y

// ALIGN_STACK points R12 at room for a block. A store that spans two cache lines would hold up the loads after it.
#define ALIGN_STACK \
	LEAQ 63(SP), R12; \
	ANDQ $-64, R12

// LOAD_ACROSS puts the weights along a row in Y12 to Y15, and what rounds their products in Y11.
#define LOAD_ACROSS(t) \
	VMOVDQU Transform_across+0(t), Y12;  \
	VMOVDQU Transform_across+32(t), Y13; \
	VMOVDQU Transform_across+64(t), Y14; \
	VMOVDQU Transform_across+96(t), Y15; \
	SPREAD(512, X11, Y11)

// PRODUCTS adds up four pairs of words from memory, each times a vector of pairs. It uses Y6 to Y8.
#define PRODUCTS(offset, from, a, b, c, d, sum) \
	VPBROADCASTD (offset+0)(from), sum; \
	VPBROADCASTD (offset+4)(from), Y6;  \
	VPBROADCASTD (offset+8)(from), Y7;  \
	VPBROADCASTD (offset+12)(from), Y8; \
	VPMADDWD     a, sum, sum;           \
	VPMADDWD     b, Y6, Y6;             \
	VPMADDWD     c, Y7, Y7;             \
	VPMADDWD     d, Y8, Y8;             \
	VPADDD       Y6, sum, sum;          \
	VPADDD       Y8, Y7, Y7;            \
	VPADDD       Y7, sum, sum

// TWO_ROWS transforms two rows on the stack, and leaves their results side by side.
#define TWO_ROWS(offset, pairs) \
	PRODUCTS(offset, R12, Y12, Y13, Y14, Y15, Y4);    \
	PRODUCTS(offset+16, R12, Y12, Y13, Y14, Y15, Y5); \
	VPADDD   Y11, Y4, Y4;                            \
	VPADDD   Y11, Y5, Y5;                            \
	VPSRLD   $10, Y4, Y4;                            \
	VPSLLD   $6, Y5, Y5;                             \
	VPBLENDW $0xaa, Y5, Y4, pairs


#define DEQUANTIZE(offset, y) \
	VMOVDQU offset(SI), y;     \
	VPMULLW offset(R10), y, y; \
	VMOVDQU y, offset(R12);     \
	VMOVDQU Y9, offset(SI)

// func toPixelsAVX2(t *Transform, dst []byte, stride int, blocks []Block, steps *Block)
TEXT ·toPixelsAVX2(SB), NOSPLIT, $192-72
	MOVQ  t+0(FP), BX
	MOVQ  dst_base+8(FP), DI
	MOVQ  stride+32(FP), DX
	MOVQ  blocks_base+40(FP), SI
	MOVQ  blocks_len+48(FP), CX
	MOVQ  steps+64(FP), R10
	ALIGN_STACK
	LOAD_ACROSS(BX)
	SPREAD(0x2020000, X10, Y10)
	VPXOR Y9, Y9, Y9

block:
	DEQUANTIZE(0, Y0)
	DEQUANTIZE(32, Y1)
	DEQUANTIZE(64, Y2)
	DEQUANTIZE(96, Y3)
	TWO_ROWS(0, Y0)
	TWO_ROWS(32, Y1)
	TWO_ROWS(64, Y2)
	TWO_ROWS(96, Y3)
	LEAQ Transform_down(BX), R8
	MOVQ Transform_height(BX), R9
	MOVQ DI, AX

row:
	PRODUCTS(0, R8, Y0, Y1, Y2, Y3, Y4)
	VPADDD       Y10, Y4, Y4
	VPSRAD       $18, Y4, Y4
	VEXTRACTI128 $1, Y4, X5
	VPACKSSDW    X5, X4, X4
	VPACKUSWB    X4, X4, X4
	VMOVQ        X4, (AX)
	ADDQ         DX, AX
	ADDQ         $16, R8
	DECQ         R9
	JNZ          row

	ADDQ Transform_width(BX), DI
	ADDQ $128, SI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET

#define WIDEN(offset) \
	VMOVQ     (AX), X4;              \
	VMOVHPS   (AX)(DX*1), X4, X4;    \
	VPMOVZXBW X4, Y4;                \
	VPSUBW    Y10, Y4, Y4;           \
	VMOVDQU   Y4, offset(R12);        \
	LEAQ      (AX)(DX*2), AX

#define QUANTIZE(offset, y) \
	PRODUCTS(offset, R8, Y0, Y1, Y2, Y3, y); \
	VCVTDQ2PS y, y;                          \
	VMULPS    (2*offset)(R9), y, y;          \
	VCVTPS2DQ y, y

// func fromPixelsAVX2(t *Transform, blocks []Block, masks []uint64, src []byte, stride int, q *Quantizer)
TEXT ·fromPixelsAVX2(SB), NOSPLIT, $192-96
	MOVQ  t+0(FP), BX
	MOVQ  blocks_base+8(FP), DI
	MOVQ  blocks_len+16(FP), CX
	MOVQ  masks_base+32(FP), R10
	MOVQ  src_base+56(FP), SI
	MOVQ  stride+80(FP), DX
	ALIGN_STACK
	LOAD_ACROSS(BX)
	SPREAD(0x800080, X10, Y10)
	VPXOR Y9, Y9, Y9

block:
	MOVQ SI, AX
	WIDEN(0)
	WIDEN(32)
	WIDEN(64)
	WIDEN(96)
	TWO_ROWS(0, Y0)
	TWO_ROWS(32, Y1)
	TWO_ROWS(64, Y2)
	TWO_ROWS(96, Y3)
	LEAQ Transform_down(BX), R8
	MOVQ q+88(FP), R9
	MOVQ $4, R11

rows:
	QUANTIZE(0, Y4)
	QUANTIZE(16, Y5)
	VPACKSSDW    Y5, Y4, Y4
	VPERMQ       $0xd8, Y4, Y4
	VMOVDQU      Y4, (DI)
	VEXTRACTI128 $1, Y4, X5
	VPACKSSWB    X5, X4, X4
	VPCMPEQB     X9, X4, X4
	VPMOVMSKB    X4, AX
	NOTL         AX
	MOVW         AX, (R10)
	ADDQ         $2, R10
	ADDQ         $32, DI
	ADDQ         $32, R8
	ADDQ         $64, R9
	DECQ         R11
	JNZ          rows

	ADDQ $8, SI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET
