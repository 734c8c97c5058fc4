//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA words<>+0(SB)/8, $0x3030303030303030 // '0'
DATA words<>+8(SB)/8, $0x7676767676767676 // carries into the top bit of all above 9
DATA words<>+16(SB)/8, $0x8080808080808080
DATA words<>+24(SB)/8, $0x00ff00ff00ff00ff
DATA words<>+32(SB)/8, $0x0000ffff0000ffff
DATA words<>+40(SB)/8, $0x0000271000000001 // 10000<<32 + 1
DATA words<>+48(SB)/8, $const_everyLength
GLOBL words<>(SB), RODATA|NOPTR, $56

// OPEN puts a zero bit into R14 below those in high, by doubling them.
#define OPEN(high) \
	MOVL R14, AX;   \
	ANDL $high, AX; \
	ADDL AX, R14

// HEAD writes all before a value of size bytes, and leaves the key's end in AX.
#define HEAD(size) \
	VMOVDQU Form_Head(BX), Y0;   \
	VMOVDQU Y0, (DI);            \
	MOVBLZX Form_Head+1(BX), AX; \
	ADDL    size, AX;            \
	MOVB    AX, 1(DI);           \
	MOVQ    size, R15;           \
	IMULQ   R13, R15;            \
	ADDQ    Form_Tail(BX), R15;  \
	MOVL    Form_KeyEnd(BX), AX; \
	MOVQ    R15, (DI)(AX*1)

// NEXT keeps an entry of AX bytes with the note in CX, or neither for a gap, and goes to the next form.
#define NEXT \
	MOVWLZX Form_EmptySize(BX), R15; \
	ADDL    R15, DX;                 \
	CMOVLEQ DX, AX;                  \
	CMOVLEQ DX, CX;                  \
	ADDQ    AX, DI;                  \
	MOVL    CX, (R9);                \
	ADDQ    $4, R9;                  \
	ADDQ    $Form__size, BX

// func entriesAVX2(dst []byte, forms []Form, text []byte, starts, notes []uint32) (size, n int)
TEXT ·entriesAVX2(SB), NOSPLIT, $8-136
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R10
	LEAQ -const_EntryRoom(DI)(R10*1), R10 // the last DI with room
	MOVQ forms_base+24(FP), BX
	MOVQ text_base+48(FP), SI
	MOVQ text_cap+64(FP), R11
	SUBQ $const_ShortText, R11            // the last offset that can be read from
	MOVQ starts_base+72(FP), R8
	MOVQ starts_len+80(FP), AX
	DECQ AX
	MOVQ AX, cells-8(SP)
	MOVQ notes_base+96(FP), R9
	MOVQ notes_len+104(FP), R12
	LEAQ (R9)(R12*4), R12
	MOVQ words<>+48(SB), R13

form:
	CMPQ R9, R12
	JEQ  done
	CMPQ DI, R10
	JGT  done
	MOVL Form_Cell(BX), AX
	CMPQ AX, cells-8(SP)
	JGE  done

	// CX is where the cell starts, and DX its size.
	MOVL (R8)(AX*4), CX
	MOVL 4(R8)(AX*4), DX
	SUBL CX, DX
	DECL DX
	CMPL DX, $const_ShortText
	JHI  done
	MOVQ Form_Sizes(BX), AX
	BTQ  DX, AX
	JCC  done
	CMPQ CX, R11
	JGT  done
	CMPB Form_IsText(BX), $0
	JEQ  number

	VMOVDQU (SI)(CX*1), Y1
	HEAD(DX)
	VMOVDQU Y1, const_TailSize(DI)(AX*1)
	LEAL    const_TailSize(AX)(DX*1), AX
	LEAL    1(DX), CX
	NEXT
	JMP     form

number:
	// The digits go to the top of R14. Shifting twice by half leaves none of an empty cell.
	MOVQ   (SI)(CX*1), R14
	XORQ   words<>+0(SB), R14
	IMUL3L $-4, DX, AX
	ADDL   $32, AX
	SHLXQ  AX, R14, R14
	SHLXQ  AX, R14, R14
	MOVQ   words<>+8(SB), AX
	ADDQ   R14, AX
	ORQ    R14, AX
	ANDQ   words<>+16(SB), AX
	JNZ    done
	IMUL3Q $(10*256+1), R14, R14
	SHRQ   $8, R14
	ANDQ   words<>+24(SB), R14
	IMUL3Q $(100*65536+1), R14, R14
	SHRQ   $16, R14
	ANDQ   words<>+32(SB), R14
	IMULQ  words<>+40(SB), R14
	SHRQ   $32, R14
	CMPL   R14, Form_Most(BX)
	JHI    done
	LEAL   1(R14), CX
	VMOVD  CX, X1

	// R14 becomes the varint, and CX its size.
	OPEN(0x0fe00000)
	OPEN(0x1fffc000)
	OPEN(0x3fffff80)
	MOVL   R14, CX
	ORL    $1, CX
	LZCNTL CX, CX
	XORL   $31, CX
	MOVL   $0x808080, AX
	BZHIL  CX, AX, AX
	ORL    AX, R14
	SHRL   $3, CX
	INCL   CX
	HEAD(CX)
	MOVL   R14, const_TailSize(DI)(AX*1)
	LEAL   const_TailSize(AX)(CX*1), AX
	VMOVD  X1, CX
	NEXT
	JMP    form

done:
	VZEROUPPER
	SUBQ dst_base+0(FP), DI
	MOVQ DI, size+120(FP)
	SUBQ notes_base+96(FP), R9
	SHRQ $2, R9
	MOVQ R9, n+128(FP)
	RET
