package simd

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

func TestShortsAreAppendedIfAllFit(t *testing.T) {
	for _, useAVX2 := range []bool{false, hasAVX2} {
		list, want := []int64{}, []byte("x")
		for i := range 50 {
			list = append(list, int64(65535-1300*i))
			want = binary.LittleEndian.AppendUint16(want, uint16(list[i]))
			if got, fit := appendShorts([]byte("x"), list, useAVX2); !fit || !bytes.Equal(got, want) {
				t.Fatalf("%v gives %x, %v", list, got, fit)
			}
		}
		for i := range list {
			unfit := slices.Clone(list)
			unfit[i] = []int64{-1, 1 << 16, 1 << 40}[i%3]
			if got, fit := appendShorts([]byte("x"), unfit, useAVX2); fit || string(got) != "x" {
				t.Fatalf("%v gives %x, %v", unfit, got, fit)
			}
		}
	}
}
