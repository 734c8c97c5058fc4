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
