package sources_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
)

func TestSizesChangeNoRecordKeyOrLine(t *testing.T) {
	long := strings.Repeat("x", 30)
	cells := []string{"1,2\n", "1,2\r\n", "\"x\ny\",\"\"\"\"\n", ",", ", ", "\"", "é", "\n", "\r", "\r\n", long}
	objects := []string{`{"a":"1","b":"é"}`, `{"a":"\"}","b":"` + long + `"}`, "{\n\"a\":\"\",\"b\":\"\"}", "\n", "\n", "\r\n", " ", "7"}
	const pair = "a: string, b: string"
	for _, form := range []struct {
		file   string
		setup  setup
		starts []string
		parts  []string
		// isCut says that the file is read in several ranges, and not only in several chunks.
		isCut bool
	}{
		{"a.txt", setup{features: "text: string"}, []string{"", mark}, cells, true},
		{"a.jsonl", setup{input: "format: jsonl", features: pair}, []string{"", mark}, objects, true},
		{"raw.csv", setup{input: "quote: none", features: pair}, []string{"a,b\n", mark + "sep=,\r\nTitle\r\n\r\na,b\r\n", "a,b\r"}, cells, true},
		{"bare.csv", setup{input: "quote: none, columns: [a, b]", features: pair}, []string{"", "a,b\n"}, cells, true},
		{"a.csv", setup{features: pair}, []string{"a,b\n", "Title\na, b\n1, 2\n", "a,b\r"}, cells, true},
		{"a.json", setup{input: "format: json", features: pair}, []string{"", `[{"a":"","b":""},{}]`}, objects, false},
		{"nested.json", setup{input: "records: d", features: pair}, []string{""}, []string{`{"d":[{"a":"1"},` + "\n" + objects[1] + `],"b":"2"}`, "\n", `[{"d":{}}]`}, false},
	} {
		t.Run(form.file, func(t *testing.T) {
			dir, mostRanges := t.TempDir(), 0
			seeded.Check(t, func(t *rapid.T) {
				parts := rapid.SliceOfN(rapid.SampledFrom(form.parts), 1, 25).Draw(t, "parts")
				files{form.file: rapid.SampledFrom(form.starts).Draw(t, "start") + strings.Join(parts, "")}.writeTo(dir)
				s := form.setup
				s.limit = rapid.SampledFrom([]int{29, 30, 31, 32, 1000}).Draw(t, "limit")
				want := s.read(dir)
				s.rangeSize, s.chunkSize = rapid.Int64Range(1, 80).Draw(t, "range size"), rapid.IntRange(1, 80).Draw(t, "chunk size")
				got := s.read(dir)
				if !slices.Equal(got.lines, want.lines) || !slices.Equal(got.places, want.places) || got.blankRows != want.blankRows {
					t.Fatalf("got %q at %v and %d blank\nwant %q at %v and %d blank", got.lines, got.places, got.blankRows, want.lines, want.places, want.blankRows)
				}
				for i := 1; i < len(got.places); i++ {
					if got.places[i].Key <= got.places[i-1].Key {
						t.Fatalf("the keys do not rise: %v", got.places)
					}
				}
				mostRanges = max(mostRanges, got.ranges)
			})
			if isCut := mostRanges > 1; isCut != form.isCut {
				t.Errorf("a file had up to %d ranges", mostRanges)
			}
		})
	}
}

func TestSmallFilesShareARangeWithinTheirSplit(t *testing.T) {
	var small []sources.File
	for i := range 1500 {
		small = append(small, sources.File{Split: "train", Ordinal: i, Size: 1})
	}
	small = append(small, sources.File{Split: "test", Size: 3000}, sources.File{Split: "test", Size: 2000}, sources.File{Split: "test", Size: 1})
	var got []string
	for _, r := range must(sources.Plan(t.Context(), small, 5000, &sources.Settings{})) {
		got = append(got, fmt.Sprint(r[0].Split, " ", len(r)))
	}
	expect(t, "ranges", got, "train 1000\ntrain 500\ntest 2\ntest 1")
}
