package tfrecord

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/internal/values/crc32c"
)

func fileOf(payloads ...string) (file []byte) {
	for _, payload := range payloads {
		file = Append(file, []byte(payload))
	}
	return file
}

// events reads to the final error, and lists each payload or error with its offset.
func events(r *Reader) (list []string) {
	for {
		payload, err := r.Next()
		damage, isDamage := errors.AsType[*DamageError](err)
		switch {
		case err == nil:
			list = append(list, fmt.Sprintf("%d %s", r.Offset(), payload))
		case isDamage && damage.Offset != r.Offset():
			return append(list, "the offsets differ")
		case isDamage && damage.Recoverable && errors.Is(err, ErrTooLarge):
			list = append(list, fmt.Sprintf("%d too large", r.Offset()))
		case isDamage && damage.Recoverable:
			list = append(list, fmt.Sprintf("%d skipped", r.Offset()))
		case isDamage:
			return append(list, fmt.Sprintf("%d fatal", r.Offset()))
		default:
			return append(list, fmt.Sprintf("%d %v", r.Offset(), err))
		}
	}
}

func wantEvents(t rapid.TB, r *Reader, want ...string) {
	t.Helper()
	if got := events(r); !slices.Equal(got, want) {
		t.Fatalf("got %.40q, want %.40q", got, want)
	}
}

func TestReaderReadsWhatWriterWrote(t *testing.T) {
	sizes := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(readBufferSize-20, readBufferSize+4), rapid.Just(5*readBufferSize))
	streams := []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader}
	seeded.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		var want []string
		writer := NewWriter(&file)
		for i, size := range rapid.SliceOfN(sizes, 0, 5).Draw(t, "sizes") {
			payload := bytes.Repeat([]byte{'a' + byte(i)}, size)
			want = append(want, fmt.Sprintf("%d %s", file.Len(), payload))
			if err := writer.Write(payload); err != nil {
				t.Fatal(err)
			}
		}
		want = append(want, fmt.Sprintf("%d EOF", file.Len()))
		wantEvents(t, NewReader(streams[rapid.IntRange(0, 1).Draw(t, "stream")](&file)), want...)
	})
}

func TestEveryFlippedBitIsDamage(t *testing.T) {
	const start, end = 17, 35
	for bit := start * 8; bit < end*8; bit++ {
		file := fileOf("a", "bb", "c")
		file[bit/8] ^= 1 << (bit % 8)
		if reader := NewReader(bytes.NewReader(file)); bit/8 < start+HeaderSize {
			wantEvents(t, reader, "0 a", "17 fatal")
		} else {
			wantEvents(t, reader, "0 a", "17 skipped", "35 c", "52 EOF")
		}
	}
}

func TestCutsAreFinalAndStreamErrorsPassThrough(t *testing.T) {
	small, large := fileOf("a", "bb"), fileOf("a", strings.Repeat("b", 2*readBufferSize))
	cuts := [][]byte{large[:100], large[:readBufferSize+100], large[:len(large)-1]}
	for size := 18; size < len(small); size++ {
		cuts = append(cuts, small[:size])
	}
	for _, cut := range cuts {
		reader := NewReader(bytes.NewReader(cut))
		wantEvents(t, reader, "0 a", "17 fatal")
		wantEvents(t, reader, "17 fatal")
		for _, failure := range []error{errDisk, io.ErrUnexpectedEOF} {
			reader = NewReader(io.MultiReader(bytes.NewReader(cut), iotest.ErrReader(failure)))
			wantEvents(t, reader, "0 a", "17 "+failure.Error())
		}
	}
}

func TestOversizeRecordIsSkipped(t *testing.T) {
	file := fileOf("abc", "long", "d")
	reader := NewReader(bytes.NewReader(file))
	reader.MaxRecordSize = 3
	wantEvents(t, reader, "0 abc", "19 too large", "39 d", "56 EOF")

	reader = NewReader(bytes.NewReader(file[:38]))
	reader.MaxRecordSize = 3
	wantEvents(t, reader, "0 abc", "19 too large", "19 fatal")
}

func TestClaimedLengthIsNotAllocated(t *testing.T) {
	for length, want := range map[uint64][]string{
		defaultMaxRecordSize:     {"0 fatal"},
		defaultMaxRecordSize + 1: {"0 too large", "0 fatal"},
		math.MaxUint64:           {"0 too large", "0 fatal"},
	} {
		file := binary.LittleEndian.AppendUint64(nil, length)
		file = append(binary.LittleEndian.AppendUint32(file, crc32c.Masked(file)), "short"...)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wantEvents(t, NewReader(bytes.NewReader(file)), want...)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("length %d: allocated %d bytes", length, used)
		}
	}
}

func TestNextDoesNotAllocate(t *testing.T) {
	for _, size := range []int{100, 2 * readBufferSize} {
		reader := NewReader(bytes.NewReader(bytes.Repeat(Append(nil, make([]byte, size)), 21)))
		allocations := testing.AllocsPerRun(20, func() {
			if _, err := reader.Next(); err != nil {
				t.Fatal(err)
			}
		})
		if allocations != 0 {
			t.Errorf("size %d: %v allocations", size, allocations)
		}
	}
}
