package parquet

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/testkit/feedtest"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
)

type sample struct {
	ID     int64     `parquet:"id"`
	Flag   bool      `parquet:"flag"`
	Name   *string   `parquet:"name"`
	Tokens [][]int32 `parquet:"tokens,list"`
	Tags   []tag     `parquet:"tags,list"`
}

type tag struct {
	Word  string `parquet:"word"`
	Count int32  `parquet:"count"`
}

// samples returns random rows and the record that each should give.
func samples(seed uint64, n int) (rows []sample, want []string) {
	r := rand.New(rand.NewPCG(seed, 0))
	for range n {
		row := sample{ID: int64(r.Uint64()) >> r.IntN(64), Flag: r.IntN(2) == 0}
		name := "null"
		if r.IntN(4) > 0 {
			row.Name = new(fmt.Sprint("name", r.IntN(300)))
			name = `"` + *row.Name + `"`
		}
		var tokens, tags []string
		for range r.IntN(4) {
			var list []int32
			var texts []string
			for range r.IntN(20) {
				list = append(list, int32(r.Uint32())>>r.IntN(32))
				texts = append(texts, fmt.Sprint(list[len(list)-1], "i32"))
			}
			row.Tokens, tokens = append(row.Tokens, list), append(tokens, fmt.Sprint(texts))
		}
		for i := range r.IntN(3) {
			row.Tags = append(row.Tags, tag{strings.Repeat("w", r.IntN(5)), int32(i)})
			tags = append(tags, fmt.Sprintf("{word:%q count:%di32}", row.Tags[i].Word, i))
		}
		rows = append(rows, row)
		want = append(want, fmt.Sprintf("{id:%di64 flag:%t name:%s tokens:%s tags:%s}", row.ID, row.Flag, name, tokens, tags))
	}
	return rows, want
}

var (
	libraryCodecs = []compress.Codec{&library.Uncompressed, &library.Snappy, &library.Gzip, &library.Brotli, &library.Zstd, &library.Lz4Raw}
	intEncodings  = []encoding.Encoding{&library.Plain, &library.RLEDictionary, &library.DeltaBinaryPacked, &library.ByteStreamSplit}
	textEncodings = []encoding.Encoding{&library.Plain, &library.RLEDictionary, &library.DeltaLengthByteArray, &library.DeltaByteArray}
)

func TestCutsAndStorageNeverChangeTheRecords(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		rows, want := samples(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 300).Draw(t, "rows"))
		ints := rapid.SampledFrom(intEncodings).Draw(t, "ints")
		file := feedtest.File(write(rows,
			library.Compression(rapid.SampledFrom(libraryCodecs).Draw(t, "codec")),
			library.DataPageVersion(rapid.IntRange(1, 2).Draw(t, "version")),
			library.MaxRowsPerRowGroup(rapid.Int64Range(5, 300).Draw(t, "group")),
			library.PageBufferSize(rapid.IntRange(64, 4096).Draw(t, "page")),
			library.DictionaryMaxBytes(rapid.Int64Range(0, 500).Draw(t, "dictionary")),
			library.DefaultEncodingFor(library.Int32, ints), library.DefaultEncodingFor(library.Int64, ints),
			library.DefaultEncodingFor(library.ByteArray, rapid.SampledFrom(textEncodings).Draw(t, "texts"))))
		got, err := read(file, defaults, rapid.SliceOfN(rapid.Int64Range(0, file.Size), 0, 8).Draw(t, "cuts")...)
		if err != nil || len(got) != len(want) {
			t.Fatalf("got %d records and error %v, want %d", len(got), err, len(want))
		}
		for i, text := range want {
			if want := (feedtest.Record{At: feed.Place{Unit: feed.Row, N: int64(i + 1), Key: int64(i + 1)}, Text: text}); got[i] != want {
				t.Fatalf("got %v, want %v", got[i], want)
			}
		}
	})
}

func TestPagesOfManyWindows(t *testing.T) {
	rows, want := samples(1, 40_000)
	for i := range intEncodings {
		expect(t, write(rows, library.PageBufferSize(64<<20),
			library.DefaultEncodingFor(library.Int32, intEncodings[i]),
			library.DefaultEncodingFor(library.ByteArray, textEncodings[i])), defaults, want...)
	}
}

func TestAFooterOfManyRowGroups(t *testing.T) {
	rows, want := samples(1, 3000)
	expect(t, write(rows, library.MaxRowsPerRowGroup(1)), defaults, want...)
}

func TestARowAcrossPages(t *testing.T) {
	data := oneColumn(repeated, 3,
		plainPage([]byte{0, 0, 1}, []byte{1, 1, 1}, 1, 2, 3),
		plainPage([]byte{1}, []byte{1}, 4),
		plainPage([]byte{1, 0}, []byte{1, 0}, 5)).bytes()
	expect(t, data, defaults, "{a:[1i32]}", "{a:[2i32 3i32 4i32 5i32]}", "{a:[]}")
	expect(t, data, feed.Options{MaxRecordSize: 15}, "{a:[1i32]}", "reject: "+feed.TooLarge(15).Error(), "{a:[]}")
}

func TestALargeRecordCostsOnlyItself(t *testing.T) {
	for _, size := range []int{2000, feed.HugeSize + 1} {
		rows := []tag{{"a", 1}, {strings.Repeat("b", size), 2}, {"c", 3}}
		for _, e := range textEncodings {
			data := write(rows, library.DefaultEncodingFor(library.ByteArray, e))
			first, last := `{word:"a" count:1i32}`, `{word:"c" count:3i32}`
			expect(t, data, feed.Options{MaxRecordSize: 1000}, first, "reject: "+feed.TooLarge(1000).Error(), last)
			expect(t, data, defaults, first, `{word:"`+rows[1].Word+`" count:2i32}`, last)
		}
	}
}

func TestOnlyWantedColumnsAreRead(t *testing.T) {
	data := write([]sample{{ID: 1, Tags: []tag{{"a", 2}}}, {}})
	data[len(magic)] = 0xff // The first page of id.
	expectError(t, data, `column "id"`)
	options := defaults
	options.Wants = func(path ...string) bool { return slices.Equal(path, []string{"tags", "count"}) }
	expect(t, data, options, "{tags:[{count:2i32}]}", "{tags:[]}")
	options.Wants = func(...string) bool { return false }
	expect(t, data, options, "{}", "{}")
}

func TestAnEmptyFileHasNoRecords(t *testing.T) { expect(t, nil, defaults) }

func TestRequestsAreFew(t *testing.T) {
	rows, _ := samples(1, 30_000)
	for _, rowsInGroup := range []int64{100, 30_000} {
		whole, requests := feedtest.File(write(rows, library.PageBufferSize(1024), library.MaxRowsPerRowGroup(rowsInGroup))), 0
		counted := feed.File{Size: whole.Size, Open: func(offset, length int64) (io.ReadCloser, error) {
			requests++
			return whole.Open(offset, length)
		}}
		if got, err := read(counted, defaults); err != nil || len(got) != len(rows) || requests > 6 {
			t.Errorf("got %d records in %d requests, and error %v", len(got), requests, err)
		}
	}
}

func TestRecordsAllocateNothing(t *testing.T) {
	rows, _ := samples(1, 60_000)
	file := feedtest.File(write(rows, library.Compression(&library.Snappy)))
	feedtest.WantFewAllocations(t, must(Open(file, feed.Span{End: file.Size}, defaults)))
}

func TestMemoryDoesNotGrowWithTheRowGroup(t *testing.T) {
	rows := slices.Repeat([]tag{{Word: strings.Repeat("w", 4000)}}, 8000)
	file := feedtest.File(write(rows, library.DefaultEncodingFor(library.ByteArray, &library.Plain), library.PageBufferSize(64<<10)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r, w := must(Open(file, feed.Span{End: file.Size}, defaults)), feed.NewBudget(1, 0).NewWorkspace()
	for sink := new(feedtest.Counter); sink.Records < len(rows); {
		must(must(r.Next(w))(sink))
	}
	runtime.ReadMemStats(&after)
	if allocated := int64(after.TotalAlloc - before.TotalAlloc); allocated > file.Size/8 {
		t.Errorf("a file of %d bytes took %d", file.Size, allocated)
	}
}

func TestAnySpanOfRowsIsRead(t *testing.T) {
	rows, want := samples(1, 900)
	file := feedtest.File(write(rows, library.MaxRowsPerRowGroup(100), library.PageBufferSize(512), library.DefaultEncoding(&library.RLEDictionary)))
	seeded.Check(t, func(t *rapid.T) {
		first := rapid.Int64Range(0, 899).Draw(t, "first")
		end := rapid.Int64Range(first+1, 900).Draw(t, "end")
		records, err := feedtest.Read(must(Open(file, feed.Span{FirstRow: first, EndRow: end}, defaults)), len(rows))
		if err != nil || !slices.Equal(feedtest.Texts(records), want[first:end]) || records[0].At.N != first+1 {
			t.Fatalf("got %d records and the error %v", len(records), err)
		}
	})
}

func TestLargePagesAreReadLateOnlyFromALocalFile(t *testing.T) {
	rows, want := samples(2, 40000)
	file := feedtest.File(write(rows, library.MaxRowsPerRowGroup(25000), library.PageBufferSize(2*largePage)))
	open, opens := file.Open, map[bool]*atomic.Int32{false: {}, true: {}}
	for isLocal, count := range opens {
		file.IsLocal, file.Open = isLocal, func(offset, length int64) (io.ReadCloser, error) {
			count.Add(1)
			return open(offset, length)
		}
		if records, err := read(file, defaults); err != nil || !slices.Equal(feedtest.Texts(records), want) {
			t.Errorf("local %v: got %d records and the error %v", isLocal, len(records), err)
		}
	}
	if opens[true].Load() <= opens[false].Load() {
		t.Errorf("opened %d times when local, and else %d", opens[true].Load(), opens[false].Load())
	}
}
