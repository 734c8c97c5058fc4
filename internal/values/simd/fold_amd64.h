// FOLD joins the four 32-bit lanes of x, and those of the other half of y, in x's first.
#define FOLD(op, y, x) \
	VEXTRACTI128 $1, y, X0;    \
	op           X0, x, x;     \
	VPSHUFD      $0x4e, x, X0; \
	op           X0, x, x;     \
	VPSHUFD      $0xb1, x, X0; \
	op           X0, x, x

// FOLD64 is FOLD for 64-bit lanes.
#define FOLD64(op, y, x) \
	VEXTRACTI128 $1, y, X0;    \
	op           X0, x, x;     \
	VPSHUFD      $0x4e, x, X0; \
	op           X0, x, x
