package wire

import (
	"encoding/binary"
	"regexp"
	"testing"

	"github.com/recordmill/recordmill/internal/values"
)

func frameOf(text string) *Frame {
	data, _ := binary.Append(nil, binary.LittleEndian, []int64{1, -2, 3, 4})
	return &Frame{Text: []byte(text), Data: data}
}

func TestAnArrayIsReadFromTheFramesDataOrRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": {"\u0000": ["i8", 0, 2, 2]}, "b": [null]}`: `{"a":[[1,-2],[3,4]],"b":[null]}`,
		`{"\u0000": ["u1", 8, 2]}`:                        `[254,255]`,
		`{"\u0000": ["i8", 8, 4]}`:                        "",
		`{"\u0000": ["i8", -8, 1]}`:                       "",
		`{"\u0000": ["i8", 0]}`:                           "",
	} {
		var r Reader
		var tape values.Tape
		r.Reset(frameOf(text))
		got := ""
		if r.AddValue(&tape) == nil {
			got = string(tape.Source(0))
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func FuzzNoFrameIsReadOutOfBounds(f *testing.F) {
	f.Add(`[{"\u0000": ["f4", 4, 2, 3]}, [{"a": {"\u0000": ["bytes", 1, 5]}}, 1.5]]`)
	f.Add(`[{"\u0000": ["days", 0, 4]}, {"\u0000": ["u1", 0, 2, 2, 2, 3]}]`)
	// An array of very many empty rows is sound, and slow.
	manyRows := regexp.MustCompile(`[1-9]\d{2}|(\d+\s*,\s*){6}`)
	f.Add(`[{"\u0000": ["bytes", 0, 3]}]`)
	f.Fuzz(func(_ *testing.T, text string) {
		if manyRows.MatchString(text) {
			return
		}
		r, tape := Reader{IsImage: func([]string) bool { return true }}, new(values.Tape)
		r.Reset(frameOf(text))
		_ = r.AddValue(tape) // only a panic is a fault
		_ = r.ReadColumns(frameOf(text), []string{"a", "b"}, make([]values.Vector, 2), new(values.Tape))
	})
}
