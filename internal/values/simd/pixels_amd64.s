//go:build !purego

#include "textflag.h"

#define WEIGH(offset, sum) \
	VPMOVZXBD offset(AX), Y5; \
	VPMULLD   Y4, Y5, Y5;     \
	VPADDD    Y5, sum, sum

// func weighRowsAVX2(dst, rows []byte, stride int, weights []int32)
TEXT ·weighRowsAVX2(SB), NOSPLIT, $0-80
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         rows_base+24(FP), SI
	MOVQ         stride+48(FP), DX
	MOVQ         weights_base+56(FP), R8
	MOVQ         weights_len+64(FP), R9
	MOVL         $0x200000, AX
	VMOVD        AX, X6
	VPBROADCASTD X6, Y6

	// Packing works within halves, and this puts the results back in order.
	MOVQ      $0x0703060205010400, AX
	VMOVQ     AX, X7
	VPMOVZXBD X7, Y7

columns:
	VMOVDQA Y6, Y0
	VMOVDQA Y6, Y1
	VMOVDQA Y6, Y2
	VMOVDQA Y6, Y3
	MOVQ    SI, AX
	XORQ    BX, BX

row:
	VPBROADCASTD (R8)(BX*4), Y4
	WEIGH(0, Y0)
	WEIGH(8, Y1)
	WEIGH(16, Y2)
	WEIGH(24, Y3)
	ADDQ         DX, AX
	INCQ         BX
	CMPQ         BX, R9
	JLT          row

	VPSRAD    $22, Y0, Y0
	VPSRAD    $22, Y1, Y1
	VPSRAD    $22, Y2, Y2
	VPSRAD    $22, Y3, Y3
	VPACKSSDW Y1, Y0, Y0
	VPACKSSDW Y3, Y2, Y2
	VPACKUSWB Y2, Y0, Y0
	VPERMD    Y0, Y7, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $32, SI
	ADDQ      $32, DI
	SUBQ      $32, CX
	CMPQ      CX, $32
	JGE       columns
	VZEROUPPER
	RET

#define LOAD_TWO(x) \
	VMOVQ      (AX), x;        \
	VMOVQ      (AX)(BX*1), X4; \
	VPUNPCKLBW X4, x, x;       \
	LEAQ       (AX)(BX*2), AX

#define STORE_TWO(x) \
	VMOVQ   x, (DI);       \
	VMOVHPS x, (DI)(DX*1); \
	LEAQ    (DI)(DX*2), DI

// func transposeAVX2(dst []byte, dstStride int, src []byte, srcStride, width int)
TEXT ·transposeAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dstStride+24(FP), DX
	MOVQ src_base+32(FP), SI
	MOVQ srcStride+56(FP), BX
	MOVQ width+64(FP), CX

square:
	MOVQ       SI, AX
	LOAD_TWO(X0)
	LOAD_TWO(X1)
	LOAD_TWO(X2)
	LOAD_TWO(X3)
	VPUNPCKLWD X1, X0, X4
	VPUNPCKHWD X1, X0, X5
	VPUNPCKLWD X3, X2, X6
	VPUNPCKHWD X3, X2, X7
	VPUNPCKLDQ X6, X4, X0
	VPUNPCKHDQ X6, X4, X1
	VPUNPCKLDQ X7, X5, X2
	VPUNPCKHDQ X7, X5, X3
	STORE_TWO(X0)
	STORE_TWO(X1)
	STORE_TWO(X2)
	STORE_TWO(X3)
	ADDQ       $8, SI
	SUBQ       $8, CX
	CMPQ       CX, $8
	JGE        square
	RET

#define CHANNEL(offset, to) \
	VPBROADCASTD (offset+0)(BX), Y3;  \
	VPBROADCASTD (offset+4)(BX), Y4;  \
	VPBROADCASTD (offset+8)(BX), Y5;  \
	VPBROADCASTD (offset+12)(BX), Y6; \
	VPMULLD      Y0, Y3, Y3;          \
	VPMULLD      Y1, Y4, Y4;          \
	VPMULLD      Y2, Y5, Y5;          \
	VPADDD       Y4, Y3, Y3;          \
	VPADDD       Y6, Y5, Y5;          \
	VPADDD       Y5, Y3, Y3;          \
	VPSRAD       $16, Y3, Y3;         \
	VEXTRACTI128 $1, Y3, X4;          \
	VPACKSSDW    X4, X3, X3;          \
	VPACKUSWB    X3, X3, X3;          \
	VMOVQ        X3, (to)(CX*1)

// func convertAVX2(m *ColourMatrix, a, b, c []byte)
TEXT ·convertAVX2(SB), NOSPLIT, $0-80
	MOVQ m+0(FP), BX
	MOVQ a_base+8(FP), R8
	MOVQ a_len+16(FP), CX
	MOVQ b_base+32(FP), R9
	MOVQ c_base+56(FP), R10
	SUBQ $8, CX

eight:
	VPMOVZXBD (R8)(CX*1), Y0
	VPMOVZXBD (R9)(CX*1), Y1
	VPMOVZXBD (R10)(CX*1), Y2
	CHANNEL(0, R8)
	CHANNEL(16, R9)
	CHANNEL(32, R10)
	SUBQ      $8, CX
	JGE       eight
	VZEROUPPER
	RET

// Each half takes four triples, and sorts their bytes by channel. The second half is loaded from byte 8, so that it ends with them.
DATA byChannel<>+0(SB)/8, $0x0a07040109060300
DATA byChannel<>+8(SB)/8, $0x808080800b080502
DATA byChannel<>+16(SB)/8, $0x0e0b08050d0a0704
DATA byChannel<>+24(SB)/8, $0x808080800f0c0906
GLOBL byChannel<>(SB), RODATA|NOPTR, $32

// func separateAVX2(a, b, c, triples []byte)
TEXT ·separateAVX2(SB), NOSPLIT, $0-96
	MOVQ      a_base+0(FP), R8
	MOVQ      a_len+8(FP), CX
	MOVQ      b_base+24(FP), R9
	MOVQ      c_base+48(FP), R10
	MOVQ      triples_base+72(FP), SI
	VMOVDQU   byChannel<>(SB), Y6
	MOVQ      $0x0703060205010400, AX
	VMOVQ     AX, X7
	VPMOVZXBD X7, Y7
	XORQ      BX, BX

triples:
	VMOVDQU      (SI), X0
	VINSERTI128  $1, 8(SI), Y0, Y0
	VPSHUFB      Y6, Y0, Y0
	VPERMD       Y0, Y7, Y0
	VEXTRACTI128 $1, Y0, X1
	VMOVQ        X0, (R8)(BX*1)
	VMOVHPS      X0, (R9)(BX*1)
	VMOVQ        X1, (R10)(BX*1)
	ADDQ         $24, SI
	ADDQ         $8, BX
	CMPQ         BX, CX
	JLT          triples
	VZEROUPPER
	RET
