//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA words<>+0(SB)/8, $0x5050505050505050  // moves the digits to the ten least signed bytes
DATA words<>+8(SB)/8, $0x8989898989898989  // where it moves '9'
DATA words<>+16(SB)/8, $0x2c2c2c2c2c2c2c2c // ','
DATA words<>+24(SB)/8, $0x3030303030303030 // '0'
DATA words<>+32(SB)/8, $0x010a010a010a010a // the weights of two digits,
DATA words<>+40(SB)/8, $0x0001006400010064 // of two pairs,
DATA words<>+48(SB)/8, $10000              // and of the first four
DATA words<>+56(SB)/8, $0x0000000000000020 // white space, by its low four bits
DATA words<>+64(SB)/8, $0x00000d00000a0900
GLOBL words<>(SB), RODATA|NOPTR, $72

// MASK joins the marks in Y2 and Y3 into a bit for each of 64 bytes.
#define MASK(to) \
	VPMOVMSKB Y2, to;  \
	VPMOVMSKB Y3, R13; \
	SHLQ      $32, R13; \
	ORQ       R13, to

// LOAD fills a register with the 8 bytes before the next end in AX.
#define LOAD(to) \
	TZCNTQ       AX, CX; \
	BLSRQ        AX, AX; \
	VPBROADCASTQ -8(R12)(CX*1), to

// FOUR converts four numbers. In each word, the last byte that is no digit is cleared with all before it.
#define FOUR(offset) \
	LOAD(Y0); \
	LOAD(Y1); \
	LOAD(Y2); \
	LOAD(Y3); \
	VPBLENDD   $0x0c, Y1, Y0, Y0; \
	VPBLENDD   $0xc0, Y3, Y2, Y2; \
	VPBLENDD   $0xf0, Y2, Y0, Y0; \
	VPADDB     Y8, Y0, Y1;        \
	VPCMPGTB   Y9, Y1, Y1;        \
	VPSRLQ     $8, Y1, Y2;        \
	VPOR       Y2, Y1, Y1;        \
	VPSRLQ     $16, Y1, Y2;       \
	VPOR       Y2, Y1, Y1;        \
	VPSRLQ     $32, Y1, Y2;       \
	VPOR       Y2, Y1, Y1;        \
	VPXOR      Y11, Y0, Y0;       \
	VPANDN     Y0, Y1, Y0;        \
	VPMADDUBSW Y12, Y0, Y0;       \
	VPMADDWD   Y13, Y0, Y0;       \
	VPMULUDQ   Y14, Y0, Y1;       \
	VPSRLQ     $32, Y0, Y0;       \
	VPADDQ     Y1, Y0, Y0;        \
	VMOVDQU    Y0, offset(R13)

// Each turn looks at the 64 bytes from where an element begins, and takes all up to
// the closing bracket or the last comma. If any of that is not plain, it takes none.
//
// func intsAVX2(dst []int64, text []byte, start int) (n, end int)
TEXT ·intsAVX2(SB), NOSPLIT, $0-72
	MOVQ           dst_base+0(FP), DI
	MOVQ           dst_len+8(FP), R8
	LEAQ           -(8*const_intsRoom)(DI)(R8*8), R8 // the last DI with room
	MOVQ           text_base+24(FP), SI
	MOVQ           text_len+32(FP), R9
	ADDQ           SI, R9                            // the end of the text
	MOVQ           text_cap+40(FP), R10
	LEAQ           -64(SI)(R10*1), R10               // the last R12 that can be read from
	MOVQ           start+48(FP), R12
	ADDQ           SI, R12
	VPBROADCASTQ   words<>+0(SB), Y8
	VPBROADCASTQ   words<>+8(SB), Y9
	VPBROADCASTQ   words<>+16(SB), Y10
	VPBROADCASTQ   words<>+24(SB), Y11
	VPBROADCASTQ   words<>+32(SB), Y12
	VPBROADCASTQ   words<>+40(SB), Y13
	VPBROADCASTQ   words<>+48(SB), Y14
	VBROADCASTI128 words<>+56(SB), Y7

turn:
	CMPQ R12, R10
	JHI  done
	CMPQ DI, R8
	JHI  done

	// AX marks digits, BX commas, DX white space and R11 zeros.
	VMOVDQU  (R12), Y0
	VMOVDQU  32(R12), Y1
	VPADDB   Y8, Y0, Y2
	VPADDB   Y8, Y1, Y3
	VPCMPGTB Y9, Y2, Y2
	VPCMPGTB Y9, Y3, Y3
	MASK(AX)
	NOTQ     AX
	VPCMPEQB Y10, Y0, Y2
	VPCMPEQB Y10, Y1, Y3
	MASK(BX)
	VPSHUFB  Y0, Y7, Y2
	VPSHUFB  Y1, Y7, Y3
	VPCMPEQB Y0, Y2, Y2
	VPCMPEQB Y1, Y3, Y3
	MASK(DX)
	VPCMPEQB Y11, Y0, Y2
	VPCMPEQB Y11, Y1, Y3
	MASK(R11)

	// R14 becomes the count of bytes to take, the last a comma or the bracket.
	MOVQ    AX, R14
	ORQ     BX, R14
	ORQ     DX, R14
	NOTQ    R14
	TZCNTQ  R14, R14
	MOVQ    R9, CX
	SUBQ    R12, CX
	CMPQ    R14, CX
	CMOVQGE CX, R14
	JGE     lastComma
	CMPQ    R14, $64
	JEQ     lastComma
	CMPB    (R12)(R14*1), $0x5d
	JEQ     check

lastComma:
	BZHIQ  R14, BX, CX
	JZ     done
	LZCNTQ CX, R14
	XORQ   $63, R14

check:
	INCQ R14

	// A number must begin at the first byte past white space after each comma, and nowhere else.
	LEAQ  1(DX)(BX*2), BX
	ANDNQ BX, DX, BX
	LEAQ  (AX)(AX*1), R13
	ANDNQ AX, R13, CX
	XORQ  CX, BX

	// None has a leading zero,
	MOVQ AX, DX
	SHRQ $1, DX
	ANDQ AX, DX
	ANDQ DX, CX
	ANDQ R11, CX
	ORQ  CX, BX

	// or nine digits.
	MOVQ  DX, CX
	SHRQ  $2, CX
	ANDQ  CX, DX
	MOVQ  DX, CX
	SHRQ  $4, CX
	ANDQ  CX, DX
	MOVQ  DX, CX
	SHRQ  $1, CX
	ANDQ  CX, DX
	ORQ   DX, BX
	BZHIQ R14, BX, BX
	JNZ   done

	// AX now marks the byte after each number.
	ANDNQ   R13, AX, AX
	BZHIQ   R14, AX, AX
	POPCNTQ AX, CX
	MOVQ    DI, R13
	LEAQ    (DI)(CX*8), DI

twelve:
	FOUR(0)
	FOUR(32)
	FOUR(64)
	ADDQ  $96, R13
	TESTQ AX, AX
	JNZ   twelve

	ADDQ R14, R12
	CMPB -1(R12), $0x5d
	JNE  turn

done:
	VZEROUPPER
	SUBQ dst_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, n+56(FP)
	SUBQ SI, R12
	DECQ R12
	MOVQ R12, end+64(FP)
	RET
