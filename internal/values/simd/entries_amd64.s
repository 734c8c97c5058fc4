//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func entrySizesAVX2(s *ShortEntry, sizes, ends []int, absent []bool) int
TEXT ·entrySizesAVX2(SB), NOSPLIT, $0-88
	MOVQ         s+0(FP), AX
	MOVQ         sizes_base+8(FP), DI
	MOVQ         sizes_len+16(FP), CX
	ANDQ         $~3, CX
	MOVQ         ends_base+32(FP), SI
	MOVQ         absent_base+56(FP), DX
	VPBROADCASTQ ShortEntry_Least(AX), Y4
	VPBROADCASTQ ShortEntry_Span(AX), Y5
	VPADDQ       Y4, Y5, Y5
	MOVQ         ShortEntry_NameEnd(AX), BX
	ADDQ         $const_TailSize, BX
	VMOVQ        BX, X6
	VPBROADCASTQ X6, Y6
	VPXOR        Y7, Y7, Y7
	XORL         BX, BX

four:
	CMPQ      BX, CX
	JAE       done
	VMOVDQU   8(SI)(BX*8), Y0
	VPSUBQ    (SI)(BX*8), Y0, Y0
	VPMOVZXBQ (DX)(BX*1), Y1
	VPCMPEQQ  Y7, Y1, Y1         // present
	VPCMPGTQ  Y0, Y4, Y2
	VPCMPGTQ  Y0, Y5, Y3
	VPANDN    Y3, Y2, Y2         // short
	VPTEST    Y1, Y2
	JCC       done
	VPADDQ    Y6, Y0, Y0
	VPAND     Y1, Y0, Y0
	VPADDQ    (DI)(BX*8), Y0, Y0
	VMOVDQU   Y0, (DI)(BX*8)
	ADDQ      $4, BX
	JMP       four

done:
	MOVQ BX, ret+80(FP)
	VZEROUPPER
	RET

// func entriesAVX2(s *ShortEntry, out []byte, next []int, p *Payloads) int
//
// BX counts the records up to 0. A payload lies from SI up to R8, and its entry begins at AX.
TEXT ·entriesAVX2(SB), NOSPLIT, $40-72
	MOVQ    p+56(FP), AX
	MOVQ    next_len+40(FP), BX
	MOVQ    next_base+32(FP), R9
	LEAQ    (R9)(BX*8), R9
	MOVQ    Payloads_Ends(AX), R10
	LEAQ    (R10)(BX*8), R10
	MOVQ    Payloads_Absent(AX), R11
	ADDQ    BX, R11
	MOVQ    Payloads_Start(AX), SI
	MOVQ    Payloads_Data(AX), R14
	MOVQ    (Payloads_Data+16)(AX), CX
	SUBQ    $const_Overshoot, CX
	MOVQ    CX, lastEnd-8(SP)
	MOVQ    out_base+8(FP), DI
	MOVQ    out_len+16(FP), CX
	SUBQ    $const_EntryRoom, CX
	MOVQ    CX, spare-16(SP)
	MOVQ    $const_everyLength, CX
	MOVQ    CX, every-24(SP)
	MOVQ    s+0(FP), R12
	MOVQ    ShortEntry_NameEnd(R12), R13
	LEAQ    (const_TailSize-2)(R13), CX
	MOVQ    CX, emptyLength-32(SP)
	VMOVDQU (R12), X0
	NEGQ    BX
	JZ      done

entry:
	MOVQ (R10)(BX*8), R8
	CMPQ R8, lastEnd-8(SP)
	JGT  done
	MOVQ R8, CX
	SUBQ SI, CX
	MOVQ CX, DX
	SUBQ ShortEntry_Least(R12), DX
	CMPQ DX, ShortEntry_Span(R12)
	JAE  notShort

	// Gaps come at random, so their entries go to the spare bytes, which takes no branch.
	MOVQ    (R9)(BX*8), AX
	LEAQ    const_TailSize(R13)(CX*1), DX
	ADDQ    AX, DX
	CMPB    (R11)(BX*1), $0
	CMOVQNE AX, DX
	CMOVQNE spare-16(SP), AX
	MOVQ    DX, (R9)(BX*8)
	ADDQ    DI, AX

	// Later keys write there. The processor does not foresee a walk across records.
	PREFETCHT0 96(AX)

	VMOVDQU X0, (AX)
	CMPQ    R13, $16
	JA      longName

lengths:
	MOVQ    emptyLength-32(SP), DX
	ADDL    CX, DX
	MOVB    DX, 1(AX)
	IMULQ   every-24(SP), CX
	ADDQ    ShortEntry_Tail(R12), CX
	MOVQ    CX, (AX)(R13*1)

payload:
	VMOVDQU (R14)(SI*1), X1
	VMOVDQU X1, const_TailSize(AX)(R13*1)
	ADDQ    $16, SI
	ADDQ    $16, AX
	CMPQ    SI, R8
	JLT     payload

taken:
	MOVQ R8, SI
	INCQ BX
	JNZ  entry

done:
	ADDQ next_len+40(FP), BX
	MOVQ BX, ret+64(FP)
	RET

notShort:
	CMPB (R11)(BX*1), $0
	JNE  taken
	JMP  done

longName:
	MOVL $16, DX

name:
	VMOVDQU (R12)(DX*1), X1
	VMOVDQU X1, (AX)(DX*1)
	ADDQ    $16, DX
	CMPQ    DX, R13
	JB      name
	JMP     lengths
