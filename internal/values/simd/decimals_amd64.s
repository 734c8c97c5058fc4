//go:build !purego

#include "textflag.h"

// The 32 bytes from offset n on are a mask of the last n.
DATA lastBytes<>+32(SB)/8, $-1
DATA lastBytes<>+40(SB)/8, $-1
DATA lastBytes<>+48(SB)/8, $-1
DATA lastBytes<>+56(SB)/8, $-1
GLOBL lastBytes<>(SB), RODATA|NOPTR, $64

#define EVERY_DWORD(value, X, Y) MOVL value, AX; VMOVD AX, X; VPBROADCASTD X, Y

// func decimalsAVX2(dst []float64, text []byte, cells *Span, start int, point byte) (n, end int)
//
// A number lies from BX up to R11, and its digits up to R12. R14 is its sign and R8 its exponent.
// The 32 bytes before R12 are loaded twice, one byte apart, and blended so that the point drops out.
TEXT ·decimalsAVX2(SB), NOSPLIT, $8-88
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), AX
	LEAQ (DI)(AX*8), AX
	MOVQ AX, dstEnd-8(SP)
	MOVQ text_base+24(FP), SI
	MOVQ cells+48(FP), R9
	MOVQ start+56(FP), R10
	LEAQ lastBytes<>(SB), R13
	EVERY_DWORD($0x30303030, X14, Y14)
	EVERY_DWORD($0x09090909, X13, Y13)
	EVERY_DWORD($0x2c2c2c2c, X12, Y12)
	EVERY_DWORD($0x5d5d5d5d, X11, Y11)
	EVERY_DWORD($0x010a010a, X10, Y10)
	EVERY_DWORD($0x00010064, X9, Y9)
	EVERY_DWORD($0x00012710, X8, Y8)
	EVERY_DWORD($100000000, X7, Y7)
	MOVBLZX      point+64(FP), AX
	VMOVD        AX, X6
	VPBROADCASTB X6, Y6

next:
	CMPQ  DI, dstEnd-8(SP)
	JAE   done
	TESTQ R9, R9
	JZ    element
	MOVL  (R9), BX
	MOVL  4(R9), R11
	ADDQ  $8, R9
	XORL  AX, AX
	TESTL R11, R11
	JZ    store
	ADDQ  BX, R11
	JMP   number

element:
	LEAQ      32(R10), AX
	CMPQ      AX, text_cap+40(FP)
	JA        done
	VPCMPEQB  (SI)(R10*1), Y12, Y0
	VPCMPEQB  (SI)(R10*1), Y11, Y1
	VPOR      Y0, Y1, Y0
	VPMOVMSKB Y0, AX
	TZCNTL    AX, R11
	JCS       done
	ADDQ      R10, R11
	XORL      BX, BX
	CMPB      (SI)(R10*1), $' '
	SETEQ     BX
	ADDQ      R10, BX

number:
	CMPQ  R11, text_len+32(FP)
	JAE   done
	XORL  R14, R14
	CMPB  (SI)(BX*1), $'-'
	SETEQ R14
	ADDQ  R14, BX
	MOVQ  R11, R12
	XORL  R8, R8

digits:
	MOVQ R12, CX
	SUBQ BX, CX
	DECQ CX      // the count of digits, if one byte is a point
	CMPQ CX, $31
	JA   done
	CMPQ R12, $33
	JB   done

	// JSON allows no digit after a leading zero.
	MOVWLZX (SI)(BX*1), AX
	ANDL    $0xf0ff, AX
	CMPL    AX, $0x3030
	JEQ     done

	VMOVDQU   -32(SI)(R12*1), Y0
	VPCMPEQB  Y0, Y6, Y1
	VPMOVMSKB Y1, AX
	LZCNTL    AX, DX             // the digits after the point
	CMPL      DX, CX
	JAE       whole
	TESTL     DX, DX
	JZ        done
	VMOVDQU   (R13)(DX*1), Y1
	VMOVDQU   -33(SI)(R12*1), Y2
	VPBLENDVB Y1, Y0, Y2, Y0

value:
	VPSUBB   Y14, Y0, Y0
	VPAND    (R13)(CX*1), Y0, Y0
	VPSUBUSB Y13, Y0, Y1
	VPTEST   Y1, Y1
	JNZ      exponent

	VPMADDUBSW   Y10, Y0, Y0
	VPMADDWD     Y9, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSDW    X1, X0, X0
	VPMADDWD     X8, X0, X0
	VPSRLQ       $32, X0, X1
	VPMULUDQ     X7, X0, X0
	VPADDQ       X1, X0, X0  // two numbers of 16 digits
	VPEXTRQ      $1, X0, AX
	SUBQ         R8, DX      // the power of ten to divide by
	MOVQ         DX, R8
	ORQ          DX, CX
	CMPQ         CX, $15
	JA           long

	// The digits and their power of ten are exact floats, so one division rounds correctly.
	VCVTSI2SDQ AX, X7, X0
	LEAQ       ·floatPowers(SB), CX
	VDIVSD     (CX)(DX*8), X0, X0
	VMOVQ      X0, AX

sign:
	SHLQ $63, R14
	ORQ  R14, AX

store:
	MOVQ  AX, (DI)
	ADDQ  $8, DI
	TESTQ R9, R9
	JNZ   next
	LEAQ  1(R11), R10
	CMPB  (SI)(R11*1), $']'
	JNE   next

done:
	SUBQ dst_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, n+72(FP)
	DECQ R10
	MOVQ R10, end+80(FP)
	VZEROUPPER
	RET

whole:
	INCL CX
	XORL DX, DX
	JMP  value

	// This is nearestFloat.
long:
	VMOVQ X0, DX
	CMPQ  DX, $1000
	JAE   done
	MOVQ  $10000000000000000, CX
	IMULQ CX, DX
	ADDQ  AX, DX
	MOVQ  DX, AX
	JZ    sign
	MOVQ  $327, BX   // -leastPower
	SUBQ  R8, BX
	CMPQ  BX, $635   // mostPower-leastPower
	JA    done

	LZCNTQ DX, R12
	SHLXQ  R12, DX, DX
	SHLQ   $4, BX
	LEAQ   ·powersOfFive(SB), CX
	MULXQ  8(CX)(BX*1), AX, AX
	MULXQ  (CX)(BX*1), CX, DX
	ADDQ   AX, CX
	ADCQ   $0, DX
	CMPQ   CX, $1
	JBE    done                  // it may be a tie, which is left to Go

	MOVQ   DX, CX
	SHRQ   $63, CX
	IMUL3Q $-217706, R8, AX
	SARQ   $16, AX
	SUBQ   R12, AX
	LEAQ   1085(AX)(CX*1), AX // the biased exponent, less one
	CMPQ   AX, $2045
	JAE    done
	ADDL   $9, CX
	SHRXQ  CX, DX, DX
	INCQ   DX
	SHRQ   $1, DX
	SHLQ   $52, AX
	ADDQ   DX, AX
	JMP    sign

	// Up to three digits are read from the end. What stands before their e is then read again.
exponent:
	CMPQ R12, R11
	JNE  done
	MOVL $1, CX

exponentDigit:
	DECQ    R12
	MOVBLZX (SI)(R12*1), AX
	LEAL    -48(AX), DX
	CMPL    DX, $9
	JA      exponentSign
	IMULL   CX, DX
	ADDQ    DX, R8
	IMUL3L  $10, CX, CX
	CMPL    CX, $1000
	JBE     exponentDigit
	JMP     done

exponentSign:
	CMPL    CX, $1
	JEQ     done
	MOVQ    R8, DX
	NEGQ    DX
	CMPL    AX, $'-'
	CMOVQEQ DX, R8
	SUBL    $'+', AX
	ANDL    $~2, AX         // 0 for either sign
	CMPL    AX, $1
	SBBQ    $0, R12
	MOVBLZX (SI)(R12*1), AX
	ORL     $0x20, AX
	CMPL    AX, $'e'
	JEQ     digits
	JMP     done
