package simd

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
)

type failer interface{ Fatalf(string, ...any) }

// followedBy returns text with more in its capacity, which must not show in any result.
func followedBy(text, more string) []byte {
	return slices.Clip([]byte(text + strings.Repeat(more, 64)))[:len(text)]
}

// plainInts reads a list slowly. It returns its leading plain integers, and the offset of what follows each.
func plainInts(list string) (numbers []int64, ends []int) {
	for start := 0; ; {
		length := strings.IndexAny(list[start:], ",]")
		if length < 0 {
			return numbers, ends
		}
		digits := strings.Trim(list[start:start+length], " \t\r\n")
		v, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || strconv.FormatInt(v, 10) != digits {
			return numbers, ends
		}
		numbers, ends, start = append(numbers, v), append(ends, start+length), start+length+1
		if list[start-1] == ']' {
			return numbers, ends
		}
	}
}

func checkInts(t failer, list string) {
	const before = "9999999["
	want, ends := plainInts(list)
	for _, more := range []string{"", "7,", "]"} {
		text := followedBy(before+list, more)
		twin, twinEnd := appendIntsGo(nil, text, len(before), len(before))
		got, end := AppendInts(nil, text, len(before))
		for _, result := range []struct {
			numbers []int64
			end     int
		}{{twin, twinEnd}, {got, end}} {
			n := len(result.numbers)
			if n < len(twin) || n > len(want) || !slices.Equal(result.numbers, want[:n]) || result.end-len(before) != append([]int{0}, ends...)[n] {
				t.Fatalf("%q: got %v up to %d; Go takes %v, and the list begins %v", list, result.numbers, result.end, twin, want)
			}
		}
	}
}

func FuzzInts(f *testing.F) {
	for _, seed := range []string{
		"1, 22,333, -4,0]", "01]", "1,,2]", "1 2]", "1,]", "]", " ,1]", "12345678,123456789,1]", "1.5]", "1 ,\n\t2\r]", "0,0,00]", "1,2", "1,\xa02]",
		strings.Repeat("1,", 100) + "2]", strings.Repeat(" ", 63) + "5]", strings.Repeat("1234567,", 8) + "]", strings.Repeat("12345, ", 30) + "1e3]",
	} {
		f.Add(seed)
		f.Add(seed + strings.Repeat(" ", Window))
	}
	f.Fuzz(func(t *testing.T, list string) { checkInts(t, list) })
}

func TestIntsOfAnySpacingAreReadWhole(t *testing.T) {
	element := rapid.StringMatching(`[ \n]{0,3}(0|[1-9][0-9]{0,7})[ \t]?`)
	seeded.Check(t, func(t *rapid.T) {
		elements := rapid.SliceOfN(element, 1, 200).Draw(t, "elements")
		list := []byte(strings.Join(elements, ",") + "]")
		if got, _ := AppendInts(nil, followedBy("       ["+string(list), "1"), 8); hasAVX2 && len(got) != len(elements) {
			t.Fatalf("took %d of %d", len(got), len(elements))
		}
		checkInts(t, string(list))
		list[rapid.IntRange(0, len(list)-1).Draw(t, "place")] = rapid.SampledFrom([]byte("0 ,]-.e[/:\x00\xb0")).Draw(t, "damage")
		checkInts(t, string(list))
	})
}

// checkBytes gives the same bytes to each of the other loops and to its twin.
func checkBytes(t failer, data []byte) {
	text := followedBy(string(data), `,"`)
	for start := 0; start <= len(text); start++ {
		got := PlainRun(text, start)
		if want := plainRun(text, start, false); got != want {
			t.Fatalf("%q: the run from %d ends at %d, want %d", text, start, got, want)
		}
		start = got
	}

	var marks []uint32
	for i, c := range text {
		if c == ',' || c == '"' || c == '\n' {
			marks = append(marks, uint32(i+1))
		}
	}
	for _, got := range [][]uint32{AppendMarks(nil, text, ',', '"', '\n'), AppendMarks(nil, slices.Clip(text), ',', '"', '\n'), appendMarksGo(nil, text, 0, ',', '"', '\n')} {
		if !slices.Equal(got, marks) {
			t.Fatalf("%q: the marks are %v, want %v", text, got, marks)
		}
	}

	checkEntries(t, slices.Clip(text), marks)

	packed := text[:len(text)&^3]
	got, want := SummarizeFloats(packed), summarizeFloats(packed, false)
	isFinite := func(s FloatSummary) bool { return math.Abs(s.Sum) <= math.MaxFloat64 }
	if got != want && (isFinite(got) || isFinite(want)) {
		t.Fatalf("%x: got %v, want %v", packed, got, want)
	}

	var small, wide []int64
	var floats []float64
	for word := range slices.Chunk(text[:len(text)&^7], 8) {
		v := binary.LittleEndian.Uint64(word)
		small, wide, floats = append(small, int64(v>>(36+word[0]%28))), append(wide, int64(v>>(word[0]%64))), append(floats, math.Float64frombits(v))
	}
	checkVarints(t, small)
	checkVarints(t, wide)
	if got, want := SummarizeInts(wide), summarizeInts(wide, false); got != want {
		t.Fatalf("%v: got %v, want %v", wide, got, want)
	}
	floats = append([]float64{math.Float64frombits(0xfff4 << 48)}, floats...)
	narrowed := appendNarrowed(nil, floats, false)
	if got := AppendNarrowed(nil, floats); !bytes.Equal(got, narrowed) || !bytes.Equal(AppendNarrowed(nil, AppendWidened(nil, got)), narrowed) {
		t.Fatalf("%v: got %x, want %x", floats, got, narrowed)
	}
}

// checkEntries takes the stretches up to each mark as payloads.
func checkEntries(t failer, text []byte, marks []uint32) {
	s, p := ShortEntry{Tail: 0x0708090a0b0c, NameEnd: 5 + len(text)%40, Least: len(text) % 3, Span: 60}, Payloads{Data: text}
	copy(s.Head[:], append([]byte{1, byte(s.NameEnd - 2 + TailSize)}, text...))
	var places []int
	for i, mark := range marks {
		p.Ends, p.Absent, places = append(p.Ends, int(mark)), append(p.Absent, mark%5 == 0), append(places, i*EntryRoom)
	}
	sizes, wantSizes := make([]int, len(marks)), make([]int, len(marks))
	if s.AddSizes(sizes, &p) != s.addSizes(wantSizes, &p, false) || !slices.Equal(sizes, wantSizes) {
		t.Fatalf("%q: the sizes are %v, want %v", text, sizes, wantSizes)
	}
	out, want, next := make([]byte, (len(marks)+1)*EntryRoom), make([]byte, (len(marks)+1)*EntryRoom), slices.Clone(places)
	s.write(want, slices.Clone(places), &p, false)
	for i, at := range places[:s.Write(out, next, &p)] {
		if !bytes.Equal(out[at:next[i]], want[at:at+sizes[i]]) {
			t.Fatalf("%q: entry %d is %x, want %x", text, i, out[at:next[i]], want[at:at+sizes[i]])
		}
	}
}

func checkVarints(t failer, list []int64) {
	want, wantEnds, ends := []byte("before"), []int{}, make([]int, len(list))
	for _, v := range list {
		want = binary.AppendUvarint(want, uint64(v))
		wantEnds = append(wantEnds, len(want))
	}
	for _, got := range [][]byte{AppendVarints([]byte("before"), list), appendVarints([]byte("before"), list, false), AppendEachVarint([]byte("before"), ends, list)} {
		if !bytes.Equal(got, want) || !slices.Equal(ends, wantEnds) {
			t.Fatalf("%v: got %x, want %x", list, got, want)
		}
	}
	read, rest := ReadVarints(nil, want[len("before"):])
	if !slices.Equal(read, list[:len(read)]) || !bytes.Equal(rest, AppendVarints(nil, list[len(read):])) {
		t.Fatalf("%v reads back as %v and %x", list, read, rest)
	}
}

func FuzzTwins(f *testing.F) {
	for _, seed := range []string{"", ",", strings.Repeat(",", 200), strings.Repeat("some text, ", 20) + "\\é\x1f\x7f!#\"", strings.Repeat("\x00\x00\x80\x7f", 9)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkBytes(t, data) })
}

func TestTwinsAgree(t *testing.T) {
	piece := rapid.OneOf(rapid.StringMatching(`[a-z !#,]{0,90}`), rapid.StringMatching(`(,[0-9]{0,9}){1,9}[/:]?`), rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 40), func(b []byte) string { return string(b) }))
	seeded.Check(t, func(t *rapid.T) {
		checkBytes(t, []byte(strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), "")))
	})
}

func TestVarintsAtEachBoundaryAndPlace(t *testing.T) {
	for bit := range 64 {
		for place := range 43 {
			for _, v := range []int64{1 << bit, 1<<bit - 1} {
				list := slices.Repeat([]int64{300}, 43)
				list[place] = v
				checkVarints(t, list)
			}
		}
	}
}
