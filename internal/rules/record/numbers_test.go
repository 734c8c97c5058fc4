package record

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/internal/values"
)

// oneByOne is a reader that gives no numbers in bulk.
type oneByOne struct{ values.Reader }

func (oneByOne) AppendInts(dst []int64) []int64                     { return dst }
func (oneByOne) AppendFloats(dst []float64) []float64               { return dst }
func (oneByOne) AppendIntRows(flat, lengths []int64) (_, _ []int64) { return flat, lengths }

// checkBulk reads a record in bulk and one value at a time, and compares bytes and faults.
func checkBulk(t *rapid.T, bulk, plain *Converter, r values.Reader, rewind func()) {
	rewind()
	got, gotErr := bulk.AppendAdded(nil, bulk.finish(bulk.readRecord(r)))
	rewind()
	want, wantErr := plain.AppendAdded(nil, plain.finish(plain.readRecord(oneByOne{r})))
	if !bytes.Equal(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("got %.200x %v\nwant %.200x %v", got, gotErr, want, wantErr)
	}
}

func TestRowsInBulkEqualTheGeneralWalk(t *testing.T) {
	odd := rapid.SampledFrom([]string{"-1", "300", "268435456", "123456789012", "2.0", "null", `"7"`, "[1]", "01", ""})
	for _, feature := range []string{
		"int32, sequence_rank: 2", "uint8, sequence_rank: 2, default: 9", "uint64, shape: [null, null]", "int64, shape: [null, 2], sequence_rank: 1",
		"int16, shape: [null, 2], sequence_rank: 2", "int32, shape: [null, null], encoding: bytes", "int32, shape: [null, null], sequence_rank: 1, encoding: bytes",
	} {
		spec := parseFeatures(t, "{x: {dtype: "+feature+"}}")
		bulk, plain := must(newConverter(spec)), must(newConverter(spec))
		seeded.Check(t, func(t *rapid.T) {
			comma := rapid.SampledFrom([]string{",", ", ", " ,\n\t"}).Draw(t, "comma")
			length := rapid.SampledFrom([]*rapid.Generator[int]{rapid.Just(2), rapid.IntRange(0, 30)}).Draw(t, "lengths")
			var rows []string
			var tape values.Tape
			tape.BeginObject()
			tape.Key("x")
			tape.BeginList()
			for range rapid.IntRange(0, 6).Draw(t, "rows") {
				var row []string
				for i, list := 0, tape.IntList(length.Draw(t, "length"), 64); i < len(list); i++ {
					list[i] = rapid.Int64Range(0, 260).Draw(t, "value")
					row = append(row, fmt.Sprint(list[i]))
				}
				if rapid.IntRange(0, 15).Draw(t, "chance") == 7 {
					row = append(row, odd.Draw(t, "odd"))
				}
				rows = append(rows, "["+strings.Join(row, comma)+"]")
			}
			tape.End()
			tape.End()
			checkBulk(t, bulk, plain, &tape, func() { tape.Rewind(0) })
			if len(rows) > 0 && rapid.IntRange(0, 15).Draw(t, "many") == 7 {
				rows = append(rows, strings.Repeat(rows[0]+comma, 5000)+rows[0])
			}
			text := append(make([]byte, 0, 4096), `{"unread": 0, "x": [`+strings.Join(rows, comma)+`]}`...)
			checkBulk(t, bulk, plain, &bulk.recordText, func() { bulk.recordText.Reset(text) })
		})
	}
}

func TestFloat32sInBulkEqualTheGeneralWalk(t *testing.T) {
	quarters := rapid.Map(rapid.IntRange(-999, 999), func(n int) float64 { return float64(n) / 4 })
	for _, feature := range []string{"float32, shape: [null]", "float16, shape: [null]", "float64, shape: [null], encoding: bytes", "int32, shape: [null]"} {
		spec := parseFeatures(t, "{x: {dtype: "+feature+"}}")
		bulk, plain := must(newConverter(spec)), must(newConverter(spec))
		seeded.Check(t, func(t *rapid.T) {
			var packed []byte
			for _, v := range append(rapid.SliceOfN(quarters, 0, 40).Draw(t, "values"), rapid.SampledFrom([]float64{1, 1, math.NaN(), math.Inf(-1)}).Draw(t, "last")) {
				packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(float32(v)))
			}
			var tape values.Tape
			tape.BeginObject()
			tape.Key("x")
			tape.Float32List(packed)
			tape.End()
			checkBulk(t, bulk, plain, &tape, func() { tape.Rewind(0) })
		})
	}
}
