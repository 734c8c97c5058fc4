package shardfile_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/internal/testkit/randomspec"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/shards"
)

// converted builds a dataset into another container by its own spec.
func converted(t *testing.T, from *buildtest.Project, container string) *buildtest.Project {
	_, features, _ := strings.Cut(from.Files()["spec.yaml"], "\nfeatures:")
	to := buildtest.New(t, fmt.Sprintf("input: {paths: %q}\noutput: {container: %s}\nfeatures:%s", from.Out, container, features))
	to.Build()
	return to
}

func TestParquetKeepsWhatTFRecordDoes(outer *testing.T) {
	seeded.CheckTimes(outer, 150, func(t *rapid.T) {
		features := randomspec.Draw(t, randomspec.Options{MaxSequenceRank: 3, Restorable: true, Encodings: true})
		var lines []string
		for range rapid.IntRange(1, 6).Draw(t, "records") {
			lines = append(lines, randomspec.JSON(t, features.Record(t)))
		}
		spec := strings.TrimPrefix(features.Spec(""), "name: random\n")
		examples, table := buildtest.With(outer, spec, lines...), buildtest.With(outer, spec+"output: {container: parquet}", lines...)
		examples.Build()
		table.Build()
		want := examples.Records()
		if got := table.Records(); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		const shard = "test-train-00000-of-00001.parquet"
		if converted(outer, examples, "parquet").Files()[shard] != table.Files()[shard] {
			t.Fatal("a conversion gives other bytes than a build")
		}
		if got := converted(outer, table, "array_record").Records(); !reflect.DeepEqual(got, want) {
			t.Fatalf("a conversion gives %v, want %v", got, want)
		}
	})
}

func TestParquetKeepsAFloat64Exact(t *testing.T) {
	const record = `{"x":0.1234567890123,"more":{"xs":[1e+300,-0.1]}}`
	p := buildtest.With(t, "output: {container: parquet}\nfeatures: {x: float64, more: {features: {xs: {dtype: float64, sequence_rank: 1}}}}", record)
	p.Build()
	p.Want("train", record)
	converted(t, p, "tfrecord").Want("train", record)
}

func TestParquetHasManyRowGroupsWhateverTheThreads(t *testing.T) {
	lines := make([]string, 300_000)
	for i := range lines {
		lines[i] = `{"id":` + strconv.Itoa(i) + `}`
	}
	p := buildtest.With(t, "output: {container: parquet}\nfeatures: {id: int32}", lines...)
	other := p.Fork()
	p.Options.Threads, other.Options.Threads = 1, 3
	p.Build()
	other.Build()
	other.WantFiles(p.Files())
	p.Want("train", lines...)
}

func TestAnOlderParquetShardLacksANewFeature(t *testing.T) {
	p := buildtest.With(t, "output: {container: parquet}\nfeatures: {id: int64}", `{"id": 1}`)
	p.Options.Append = true
	p.Build()
	p.Spec = "output: {container: parquet}\nfeatures: {id: int64, tags: {dtype: string, sequence_rank: 1, optional: true}}"
	p.Write("in/b.jsonl", `{"id": 2, "tags": []}`)
	p.Build()
	p.Want("train", `{"id":1}`, `{"id":2,"tags":[]}`)
}

func megatronOfWords(t *testing.T) *buildtest.Project {
	tokenizer, err := filepath.Abs("../../../examples/data/tokenizers/bpe")
	if err != nil {
		t.Fatal(err)
	}
	spec := fmt.Sprintf("output: {container: megatron}\nfeatures: {ids: {type: tokens, from: text, tokenizer: %q}}", tokenizer)
	return buildtest.With(t, spec, `{"text": "the river"}`, `{"text": ""}`, `{"text": "a"}`)
}

func TestMegatronsFilesAreThoseOfItsBuilder(t *testing.T) {
	p := buildtest.With(t, "output: {container: megatron}\nfeatures: {ids: {dtype: int32, sequence_rank: 1}}", `{"ids":[1,70000]}`, `{"ids":[-2]}`)
	p.Build()
	p.Want("train", `{"ids":[1,70000]}`, `{"ids":[-2]}`)
	pack := func(head string, numbers ...any) string {
		data := []byte(head)
		for _, number := range numbers {
			data, _ = binary.Append(data, binary.LittleEndian, number)
		}
		return string(data)
	}
	index := pack("MMIDIDX\x00\x00", uint64(1), uint8(4), []uint64{2, 3}, []int32{2, 1}, []int64{0, 8}, []int64{0, 1, 2})
	files := p.Files()
	if files["test-train-00000-of-00001.bin"] != pack("", []int32{1, 70000, -2}) || files["test-train-00000-of-00001.idx"] != index {
		t.Errorf("got %q", files)
	}
}

func TestMegatronKeepsUint16ThroughEveryChange(t *testing.T) {
	wantUint16 := func(p *buildtest.Project, index string) {
		t.Helper()
		const placeOfCode, code = 17, 8
		if got := p.Files()[index]; len(got) <= placeOfCode || got[placeOfCode] != code {
			t.Errorf("%s is %q", index, got)
		}
	}
	p := megatronOfWords(t)
	p.Options.Append = true
	p.Build()
	p.Write("in/b.jsonl", `{"text": "a mill"}`)
	p.Build()
	want := p.Records()["train"]
	quiet := upkeep.Options{Warn: func(string) {}, OnSize: func(int64) {}}
	if _, err := (upkeep.Compaction{Options: quiet}).Run(p.Ctx, p.Out); err != nil {
		t.Fatal(err)
	}
	p.Want("train", want...)
	wantUint16(p, "test-train-00000.idx")

	back := converted(t, converted(t, p, "parquet"), "megatron")
	back.Want("train", want...)
	wantUint16(back, "test-train-00000-of-00001.idx")

	p.Options.Sync = true
	p.Remove("in/a.jsonl")
	p.Build()
	p.Want("train", want[3])
	wantUint16(p, "test-train-00000.idx")
}

func TestMegatronRefusesOtherFeatures(t *testing.T) {
	for features, want := range map[string]string{
		"{a: {dtype: int32, sequence_rank: 1}, b: bool}":        "these would be stored: a, b",
		"{a: {dtype: float32, sequence_rank: 1}}":               `"a" must be of the type tokens`,
		"{a: {dtype: int32, sequence_rank: 1, optional: true}}": "neither optional",
	} {
		buildtest.With(t, "output: {container: megatron}\nfeatures: "+features, "{}").Fails(want)
	}
}

func TestDamageAnywhereIsAFault(t *testing.T) {
	table := buildtest.With(t, "output: {container: parquet}\nfeatures: {a: {dtype: string, sequence_rank: 2}}", `{"a": [["x"], []]}`)
	for name, p := range map[string]*buildtest.Project{"test-train-00000-of-00001.parquet": table, "test-train-00000-of-00001.idx": megatronOfWords(t)} {
		p.Build()
		sound := p.Files()[name]
		for i := range len(sound) {
			damaged := []byte(sound)
			damaged[i] ^= 0x55
			if err := os.WriteFile(filepath.Join(p.Out, name), damaged, 0o666); err != nil {
				t.Fatal(err)
			}
			if _, faults, err := shards.Verify(p.Ctx, p.Out); err != nil || faults == nil {
				t.Fatalf("byte %d of %s: %v, %v", i, name, faults, err)
			}
		}
	}
}
