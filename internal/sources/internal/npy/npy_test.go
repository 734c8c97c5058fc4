package npy

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/testkit/feedtest"
	"github.com/recordmill/recordmill/internal/values"
)

func file(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header))), header+data...)
}

var options = feed.Options{MaxRecordSize: 1 << 10, Wants: func(...string) bool { return true }}

func read(data []byte, isStream bool) ([]string, error) {
	r, err := Open(context.Background(), feedtest.File(data), false, feed.Span{End: int64(len(data))}, options)
	if isStream {
		r, err = OpenStream(strings.NewReader(string(data)), options)
	}
	if err != nil {
		return nil, err
	}
	records, err := feedtest.Read(r, 100)
	return feedtest.Texts(records), err
}

const fortran = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2, 3), }"

func TestBothMemoryOrdersGiveTheSameRows(t *testing.T) {
	want, _ := read(file(strings.Replace(fortran, "True", "False", 1), "abcdefghijkl"), false)
	for _, isStream := range []bool{false, true} {
		if got, err := read(file(fortran, "agdjbhekcifl"), isStream); err != nil || len(got) != 2 || !slices.Equal(got, want) {
			t.Errorf("got %v, want %v: %v", got, want, err)
		}
	}
}

func TestAnArrayMayHaveNoRows(t *testing.T) {
	var tape values.Tape
	if err := Write(&tape, file("{'descr': '<f4', 'fortran_order': False, 'shape': (0, 512), }", "")); err != nil || string(tape.Source(0)) != "[]" {
		t.Errorf("got %s and %v", tape.Source(0), err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fortran, "agdjbhekcifl")
	f.Add("{'descr': '>U2', 'fortran_order': False, 'shape': (1,), }", "\x00\x00\x00a\x00\x00\x00\x00")
	f.Add("{'descr': '<M8[s]', 'fortran_order': False, 'shape': (1, 0), }", "12345678")
	f.Fuzz(func(t *testing.T, header, data string) {
		whole, wholeErr := read(file(header, data), false)
		streamed, streamErr := read(file(header, data), true)
		if (wholeErr == nil) != (streamErr == nil) || !slices.Equal(whole, streamed) {
			t.Errorf("a file gives %v and %v, a stream %v and %v", whole, wholeErr, streamed, streamErr)
		}
		_ = Write(new(values.Tape), file(header, data))
	})
}
