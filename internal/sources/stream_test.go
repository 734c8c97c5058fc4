package sources_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/hex"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfrecord"
)

func compress[W io.WriteCloser](newWriter func(io.Writer) W, text string) string {
	var out bytes.Buffer
	w := newWriter(&out)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

func gzipped(text string) string { return compress(gzip.NewWriter, text) }

func zlibbed(text string) string { return compress(zlib.NewWriter, text) }

func zstded(text string) string {
	return compress(func(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w)) }, text)
}

// bzipped is twoRecords and a newline. Go has no writer for it.
var bzipped = string(must(hex.DecodeString("425a6839314159265359229de2e900000659800010100030102000000a2000310c0812807a89c226868be2ee48a70a120453bc5d20")))

func framed(features string, records ...string) string {
	s := must(serializer.New((*specs.Spec)(setup{features: features}.spec(""))))
	var out []byte
	for _, record := range records {
		out = tfrecord.Append(out, must(s.AppendJSON(nil, []byte(record))))
	}
	return string(out)
}

func flip(text string, at int) string { return text[:at] + string([]byte{text[at] ^ 1}) + text[at+1:] }

func TestCompression(t *testing.T) {
	first, second := framed("a: int64", `{"a":1}`), framed("a: int64", `{"a":2}`)
	whole := gzipped(twoRecords)
	check(t, fileCase{file: "a", features: "a: int64", want: twoRecords}, []fileCase{
		{name: "gzip", file: "a.csv.gz", content: gzipped("a\n1\n2\n")},
		{name: "gzip members that split a record", content: gzipped(twoRecords[:11]) + gzipped("") + gzipped(twoRecords[11:])},
		{name: "zstd frames", file: "a.jsonl.zst", content: zstded(twoRecords[:11]) + zstded(twoRecords[11:])},
		{name: "bzip2 streams", content: bzipped + bzipped, want: twoRecords + "\n" + twoRecords},
		{name: "zlib streams", content: zlibbed(first) + zlibbed(second)},
		{name: "gzip TFRecord", content: gzipped(first + second)},
		{name: "zstd TFRecord", content: zstded(first + second)},
		{name: "named .gz but plain", file: "a.jsonl.gz", content: twoRecords},
		{name: "nothing inside", file: "a.csv.gz", content: gzipped(""), want: none},
		{name: "text that begins like zlib", file: "a.txt", features: "text: string", content: "x^2\n", want: `{"text":"x^2"}`},
		{name: "wrong checksum", content: flip(whole, len(whole)-6), want: "error: a: the gzip stream is damaged…"},
		{name: "rubbish after the stream", content: whole + "and some more text", want: "error: a: the gzip stream is damaged…"},
		{name: "xz", content: "\xfd7zXZ\x00\x00", want: "error: a: the xz stream is cut off"},
	})
}

func TestEveryCutOfACompressedStreamIsAnError(t *testing.T) {
	dir, records := t.TempDir(), framed("a: int64", `{"a":1}`, `{"a":2}`)
	for name, member := range map[string]string{
		"a.jsonl.gz": gzipped(twoRecords + "\n"), "a.jsonl.zst": zstded(twoRecords + "\n"), "a.jsonl.bz2": bzipped,
		"a.tfrecord": zlibbed(records), "a.tfrecord.gz": gzipped(records),
	} {
		for cut := 1; cut < len(member); cut++ {
			lines := setup{input: "paths: " + name, features: "a: int64"}.read(files{name: member + member[:cut]}.writeTo(dir)).lines
			if len(lines) == 0 || !matches(lines[len(lines)-1], "error: "+name+": the … stream is …") {
				t.Errorf("%s with %d bytes of a second member gave %q", name, cut, lines)
			}
		}
	}
}

func TestTFRecordInput(t *testing.T) {
	const ragged = "r: {dtype: int64, sequence_rank: 2}"
	records := framed("a: int64", `{"a":1}`, `{"a":2}`, `{"a":3}`)
	size := len(records) / 3
	// The length of this record is 0x8b1f, so that the file begins as gzip does.
	long := strings.Repeat("x", 0x8b1f-23)
	likeGzip := framed("s: string", `{"s":"`+long+`"}`)
	if !strings.HasPrefix(likeGzip, "\x1f\x8b") {
		t.Fatalf("the file begins with %x", likeGzip[:2])
	}
	check(t, fileCase{file: "a.tfrecord", features: "a: int64"}, []fileCase{
		{name: "projected and retyped", features: "a: float32", content: framed("a: int64, b: string", `{"a":1,"b":"x"}`), want: `{"a":1.0}`},
		{name: "ragged", features: ragged, content: framed(ragged, `{"r":[[1],[],[2,3]]}`), want: `{"r":[[1],[],[2,3]]}`},
		{name: "a length like gzip's magic number", file: "a", features: "s: string", content: likeGzip, want: `{"s":"` + long + `"}`},
		{name: "bad payload", content: flip(records, size+14), want: `{"a":1}` + "\na.tfrecord: offset 30: …\n" + `{"a":3}`},
		{name: "bad length", content: flip(records, size+7), want: `{"a":1}` + "\na.tfrecord: offset 30: …the rest of the file cannot be read"},
		{name: "cut off", content: records[:2*size+5], want: twoRecords + "\na.tfrecord: offset 60: …"},
		{name: "no Example", content: string(tfrecord.Append(nil, []byte("\xff\xff"))) + records[:size], want: "a.tfrecord: offset 0: …\n" + `{"a":1}`},
		{name: "above the limit", limit: 100, content: likeGzip + records[:size], want: "a.tfrecord: offset 0: …--max_record_size…\n" + `{"a":1}`},
	})
}

func TestSizeLimit(t *testing.T) {
	fits, long := strings.Repeat("x", 20), strings.Repeat("x", 21)
	const tooLarge = "the record is larger than 20 B; --max_record_size…"
	check(t, fileCase{features: "a: string", limit: 20}, []fileCase{
		{name: "text", file: "a.txt", content: fits + "\r\n" + long + "\nb\n", want: `{"a":"` + fits + `"}` + "\na.txt:2: " + tooLarge + "\n" + `{"a":"b"}`},
		{name: "JSONL", file: "a.jsonl", content: `{"a":"` + long + "\"}\n{\"a\":1}\n", want: "a.jsonl:1: " + tooLarge + "\na.jsonl:2: …"},
		{name: "JSON", file: "a.json", content: `[{"a":"` + long + "\"},\n{\"a\":\"b\"}]", want: "a.json:1: " + tooLarge + "\n" + `{"a":"b"}`},
		{name: "CSV", file: "a.csv", content: "a\n\"" + long + "\n\n\"\n1,2\n", want: "a.csv:2: " + tooLarge + "\na.csv:5: want 1 cell…"},
		{name: "files", file: "a.png", features: "content: bytes", content: long, want: "a.png: " + tooLarge},
	})
}

// useStandardInput makes standard input a pipe that write fills.
func useStandardInput(t *testing.T, write func(io.Writer)) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	real, done := os.Stdin, make(chan struct{})
	os.Stdin = r
	go func() {
		defer close(done)
		write(w)
		_ = w.Close()
	}()
	t.Cleanup(func() {
		os.Stdin = real
		_ = r.Close()
		<-done
	})
}

func TestStandardInput(t *testing.T) {
	for name, c := range map[string]fileCase{
		"JSONL":    {content: twoRecords, want: twoRecords},
		"CSV":      {content: gzipped("a,b\n1,x\nx,1\n"), want: `{"a":1}` + "\n<stdin>:3: …"},
		"nested":   {input: "records: data", content: mark + `{"data": [{}, {"a": 2}], "a": 1}`, want: twoRecords},
		"TFRecord": {content: framed("a: int64", `{"a":1}`, `{"a":2}`), want: twoRecords},
		"empty":    {want: none},
	} {
		t.Run(name, func(t *testing.T) {
			useStandardInput(t, func(w io.Writer) { _, _ = io.WriteString(w, c.content) })
			expect(t, "records", setup{input: `paths: "-", ` + c.input, features: "a: int64"}.read("").lines, c.want)
		})
	}
}

func TestRecordThatNeverEndsIsRefusedAtTheLimit(t *testing.T) {
	const limit = 1 << 20
	for format, c := range map[string]struct{ start, again string }{
		"text": {"", "x"}, "jsonl": {`{"a":"`, "x"}, "json": {`[{"a":[`, "1,\n"}, "csv": {"a,b\n\"", "1,2\n"},
	} {
		t.Run(format, func(t *testing.T) {
			useStandardInput(t, func(w io.Writer) {
				_, err := io.WriteString(w, c.start)
				for block := strings.Repeat(c.again, 4096); err == nil; {
					_, err = io.WriteString(w, block)
				}
			})
			read := 0
			settings := &sources.Settings{MaxRecordSize: limit, OnRead: func(n int) { read += n }}
			settings.Input.Format, settings.IsField = format, func(name string) bool { return slices.Contains([]string{"a", "b"}, name) }
			opened := must(sources.Open(t.Context(), sources.Whole(sources.File{Path: sources.StandardInput, IsPipe: true}), settings))
			r := &reading{file: "in"}
			must(must(opened.Next(feed.NewBudget(1, limit).NewWorkspace()))(r))
			expect(t, "records", r.lines, "in:…: the record is larger than 1…")
			if must(0, opened.Close()); read > limit+2*feed.ChunkSize {
				t.Errorf("read %d bytes to find a record above %d", read, limit)
			}
		})
	}
}
