//go:build !purego

#include "textflag.h"

DATA bytes<>+0(SB)/4, $0x02020202 // takes the quote to just above the control characters
DATA bytes<>+4(SB)/4, $0x21212121
DATA bytes<>+8(SB)/4, $0x5c5c5c5c // the backslash
GLOBL bytes<>(SB), RODATA|NOPTR, $12

// func plainRunAVX2(text []byte, start int) int
TEXT ·plainRunAVX2(SB), NOSPLIT, $0-40
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), DX
	SUBQ         $32, DX
	MOVQ         start+24(FP), BX
	VPBROADCASTD bytes<>+0(SB), Y2
	VPBROADCASTD bytes<>+4(SB), Y3
	VPBROADCASTD bytes<>+8(SB), Y4
	SUBQ         $32, BX

turn:
	ADDQ      $32, BX
	CMPQ      BX, DX
	JGT       done
	VMOVDQU   (SI)(BX*1), Y0
	VPXOR     Y2, Y0, Y1
	VPCMPGTB  Y1, Y3, Y1     // signed, so bytes above ASCII are less too
	VPCMPEQB  Y4, Y0, Y0
	VPOR      Y1, Y0, Y0
	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	JZ        turn
	TZCNTL    AX, AX
	ADDQ      AX, BX

done:
	VZEROUPPER
	MOVQ BX, ret+32(FP)
	RET

// func unescapeAVX2(out, text []byte, escapes *[256]byte) (written, read int)
TEXT ·unescapeAVX2(SB), NOSPLIT, $0-72
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), R8
	MOVQ         text_base+24(FP), SI
	MOVQ         text_len+32(FP), R9
	MOVQ         escapes+48(FP), R10
	VPBROADCASTD bytes<>+0(SB), Y2
	VPBROADCASTD bytes<>+4(SB), Y3
	VPBROADCASTD bytes<>+8(SB), Y4

	// No more is written than read, so one bound serves both. It leaves room for 32 bytes and a character.
	CMPQ    R8, R9
	CMOVQLT R8, R9
	LEAQ    -36(SI)(R9*1), R9

turn:
	CMPQ      SI, R9
	JGT       done
	VMOVDQU   (SI), Y0
	VMOVDQU   Y0, (DI)
	VPXOR     Y2, Y0, Y1
	VPCMPGTB  Y1, Y3, Y1
	VPCMPEQB  Y4, Y0, Y0
	VPOR      Y1, Y0, Y0
	VPMOVMSKB Y0, AX
	TZCNTL    AX, BX
	TESTL     AX, AX
	JNZ       special
	ADDQ      $32, SI
	ADDQ      $32, DI
	JMP       turn

special:
	ADDQ    BX, SI
	ADDQ    BX, DI
	CMPB    (SI), $0x5c
	JNE     character
	MOVBLZX 1(SI), AX
	MOVBLZX (R10)(AX*1), AX
	TESTL   AX, AX
	JZ      done
	MOVB    AX, (DI)
	ADDQ    $2, SI
	INCQ    DI
	JMP     turn

character:
	MOVL   (SI), AX
	MOVL   AX, (DI)
	BSWAPL AX
	MOVL   AX, BX
	ANDL   $0xf0c0c000, BX
	CMPL   BX, $0xe0808000
	JNE    two
	CMPL   AX, $0xe0a00000 // overlong
	JCS    done
	SUBL   $0xeda00000, AX
	CMPL   AX, $0x00200000 // a surrogate
	JCS    done
	ADDQ   $3, SI
	ADDQ   $3, DI
	JMP    next

two:
	ANDL $0xe0c00000, BX
	CMPL BX, $0xc0800000
	JNE  done
	CMPL AX, $0xc2000000 // overlong
	JCS  done
	ADDQ $2, SI
	ADDQ $2, DI

next:
	CMPQ SI, R9
	JGT  done
	CMPB (SI), $0
	JLT  character
	JMP  turn

done:
	VZEROUPPER
	SUBQ out_base+0(FP), DI
	SUBQ text_base+24(FP), SI
	MOVQ DI, written+56(FP)
	MOVQ SI, read+64(FP)
	RET
