package avro

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro/ocf"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/testkit/feedtest"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
)

const sampleSchema = `{"type":"record","name":"Sample","fields":[
	{"name":"id","type":"long"},{"name":"name","type":["null","string"]},{"name":"tokens","type":{"type":"array","items":"int"}}]}`

type sample struct {
	ID     int64   `avro:"id"`
	Name   *string `avro:"name"`
	Tokens []int32 `avro:"tokens"`
}

// samples returns random records and the text that each should give.
func samples(seed uint64, n int) (records []sample, want []string) {
	r := rand.New(rand.NewPCG(seed, 0))
	for range n {
		record, name := sample{ID: int64(r.Uint64()) >> r.IntN(64)}, "null"
		if r.IntN(4) > 0 {
			record.Name = new(fmt.Sprint(r.Uint64()))
			name = `"` + *record.Name + `"`
		}
		var tokens []string
		for i := range r.IntN(20) {
			record.Tokens = append(record.Tokens, int32(r.Uint32()))
			tokens = append(tokens, fmt.Sprint(record.Tokens[i], "i32"))
		}
		records, want = append(records, record), append(want, fmt.Sprintf("{id:%di64 name:%s tokens:%s}", record.ID, name, tokens))
	}
	return records, want
}

func TestCutsNeverChangeTheRecords(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		records, want := samples(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 500).Draw(t, "records"))
		data := write(sampleSchema, records,
			rapid.SampledFrom(libraryCodecs).Draw(t, "codec"), ocf.WithBlockCount(rapid.IntRange(1, 100).Draw(t, "block")))
		whole, err := readStream(data, defaults)
		if err != nil || !slices.Equal(feedtest.Texts(whole), want) {
			t.Fatalf("the stream gave %d records and error %v, not the %d written", len(whole), err, len(want))
		}
		cuts := rapid.SliceOfN(rapid.Int64Range(0, int64(len(data))), 0, 8).Draw(t, "cuts")
		if parts, err := read(feedtest.File(data), defaults, cuts...); err != nil || !slices.Equal(parts, whole) {
			t.Fatalf("the cuts gave %d records and error %v, not the stream's %d", len(parts), err, len(whole))
		}
	})
}

func TestACutAtEveryByte(t *testing.T) {
	records, _ := samples(1, 6)
	data := write(sampleSchema, records, ocf.WithBlockCount(2))
	whole := must(readStream(data, defaults))
	for cut := range int64(len(data)) {
		if parts, err := read(feedtest.File(data), defaults, cut, cut+1); err != nil || !slices.Equal(parts, whole) {
			t.Errorf("a cut at %d gave %d records and error %v", cut, len(parts), err)
		}
	}
	for _, r := range whole {
		if r.At.Unit != feed.Offset || !strings.HasSuffix(string(data[:r.At.N]), testMarker) {
			t.Errorf("%v is not the offset of a block", r.At)
		}
	}
}

func TestLargeBlocksAreSplit(t *testing.T) {
	const inBlock, limit = 50_000, 1000
	records, want := samples(1, inBlock+10)
	for i, size := range map[int]int{0: 2 * limit, 20_000: 5 * readStep, inBlock - 1: 3 * readStep} {
		records[i].Name, want[i] = new(strings.Repeat("x", size)), "reject: "+feed.TooLarge(limit).Error()
	}
	for _, codec := range libraryCodecs {
		data := write(sampleSchema, records, codec, ocf.WithBlockCount(inBlock), ocf.WithBlockBytes(1<<30))
		if len(data) < maxWholeBlock+readStep {
			t.Fatalf("a file of %d bytes has no large block", len(data))
		}
		expect(t, data, feed.Options{MaxRecordSize: limit}, want...)
		expectError(t, data[:len(data)/2], "cut off")
	}
}

func TestARecordThatNeedsTheLargeBuffer(t *testing.T) {
	text := strings.Repeat("x", feed.HugeSize+1)
	r := must(OpenStream(strings.NewReader(string(rawFile(`"string"`, nullCodec, 2, encode(text, "y")))), defaults))
	w := feed.NewBudget(1, defaults.MaxRecordSize).NewWorkspace()
	var sink feedtest.Counter
	for _, wantLarge := range []bool{true, false} {
		if must(must(r.Next(w))(&sink)); w.Release() != wantLarge {
			t.Errorf("after %d records, the chunk should be large: %t", sink.Records, wantLarge)
		}
	}
	if sink.Records != 2 {
		t.Errorf("got %d records, want 2", sink.Records)
	}
}

func TestKeysStayApartInDenseBlocks(t *testing.T) {
	const n = 100_000
	data := write(`"int"`, make([]int32, n), libraryCodecs[3], ocf.WithBlockCount(n/2))
	expect(t, data, defaults, slices.Repeat([]string{"{value:0i32}"}, n)...)
}

func TestAnEmptyFileHasNoRecords(t *testing.T) {
	expect(t, nil, defaults)
	if records, err := readStream(nil, defaults); err != nil || len(records) > 0 {
		t.Errorf("the stream gave %d records and error %v", len(records), err)
	}
}

func TestRecordsAllocateNothing(t *testing.T) {
	records, _ := samples(1, 60_000)
	for _, codec := range libraryCodecs {
		file := feedtest.File(write(sampleSchema, records, codec))
		feedtest.WantFewAllocations(t, must(Open(file, feed.Span{End: file.Size}, defaults)))
	}
}
