package transforms_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
	"github.com/recordmill/recordmill/tfrecord"
	"github.com/recordmill/recordmill/transforms"
)

const formatSpec = `
name: same
input:
  paths: %q
  partition: {%s weights: {train: 1, test: 1}}
output: {dir: %q}
features:
  id: int64
  text: string
  score: float32
  ok: bool
  rank: {dtype: int64, optional: true}
  rows: {dtype: int64, sequence_rank: 2}
  user: {features: {name: string}}
`

const formatAvroSchema = `{"type": "record", "name": "r", "fields": [
	{"name": "id", "type": "long"}, {"name": "text", "type": "string"}, {"name": "score", "type": "double"},
	{"name": "ok", "type": "boolean"}, {"name": "rank", "type": ["null", "long"]},
	{"name": "rows", "type": {"type": "array", "items": {"type": "array", "items": "long"}}},
	{"name": "user", "type": {"type": "record", "name": "u", "fields": [{"name": "name", "type": "string"}]}}]}`

type formatRecord struct {
	ID    int64      `json:"id" parquet:"id" avro:"id"`
	Text  string     `json:"text" parquet:"text" avro:"text"`
	Score float64    `json:"score" parquet:"score" avro:"score"`
	OK    bool       `json:"ok" parquet:"ok" avro:"ok"`
	Rank  *int64     `json:"rank" parquet:"rank,optional" avro:"rank"`
	Rows  [][]int64  `json:"rows" parquet:"rows,list" avro:"rows"`
	User  formatUser `json:"user" parquet:"user" avro:"user"`
}

type formatUser struct {
	Name string `json:"name" parquet:"name" avro:"name"`
}

var formatRecords = rapid.Custom(func(t *rapid.T) formatRecord {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a ,;\t\"\r\n\\é"))), rapid.SampledFrom([]string{"NA", "007", "1,5", "[1]", "true"}))
	return formatRecord{
		ID: rapid.Int64().Draw(t, "id"), Text: text.Draw(t, "text"), Score: rapid.Float64Range(-1e30, 1e30).Draw(t, "score"),
		OK: rapid.Bool().Draw(t, "ok"), Rank: rapid.Ptr(rapid.Int64(), true).Draw(t, "rank"),
		Rows: rapid.SliceOfN(rapid.SliceOfN(rapid.Int64(), 0, 3), 0, 3).Draw(t, "rows"), User: formatUser{text.Draw(t, "name")},
	}
})

// formatWriters holds a writer for each file extension.
var formatWriters = map[string]func(io.Writer, []formatRecord) error{
	"jsonl": func(w io.Writer, records []formatRecord) (err error) {
		for _, r := range records {
			err = errors.Join(err, json.NewEncoder(w).Encode(r))
		}
		return err
	},
	"json": func(w io.Writer, records []formatRecord) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(records)
	},
	"csv": func(w io.Writer, records []formatRecord) error { return formatWriteTable(w, records, ',') },
	"tsv": func(w io.Writer, records []formatRecord) error { return formatWriteTable(w, records, '\t') },
	"parquet": func(w io.Writer, records []formatRecord) error {
		return parquet.Write(w, records, parquet.MaxRowsPerRowGroup(3))
	},
	"avro": func(w io.Writer, records []formatRecord) error {
		container, err := ocf.NewWriter(w, avro.MustParse(formatAvroSchema))
		if err != nil {
			return err
		}
		for _, r := range records {
			err = errors.Join(err, container.Encode(r))
		}
		return errors.Join(err, container.Close())
	},
	"tfrecord": func(w io.Writer, records []formatRecord) error {
		for _, r := range records {
			payload, err := proto.Marshal(formatExample(r))
			if err != nil {
				return err
			}
			if _, err := w.Write(tfrecord.Append(nil, payload)); err != nil {
				return err
			}
		}
		return nil
	},
}

func formatWriteTable(w io.Writer, records []formatRecord, separator rune) error {
	table := [][]string{{"user.name", "rows", "rank", "ok", "score", "text", "id"}}
	for _, r := range records {
		rows, err := json.Marshal(r.Rows)
		if err != nil {
			return err
		}
		rank := ""
		if r.Rank != nil {
			rank = strconv.FormatInt(*r.Rank, 10)
		}
		table = append(table, []string{r.User.Name, string(rows), rank, fmt.Sprint(r.OK), fmt.Sprint(r.Score), r.Text, fmt.Sprint(r.ID)})
	}
	writer := csv.NewWriter(w)
	writer.Comma = separator
	return writer.WriteAll(table)
}

func formatExample(r formatRecord) *tfexample.Example {
	example := new(tfexample.Example)
	var lengths []int64
	for _, row := range r.Rows {
		lengths = append(lengths, int64(len(row)))
	}
	tfexample.Set(example, "id", r.ID)
	tfexample.Set(example, "text", r.Text)
	tfexample.Set(example, "score", float32(r.Score))
	tfexample.Set(example, "ok", map[bool]int64{true: 1}[r.OK])
	tfexample.Set(example, "rows/ragged_flat_values", slices.Concat(r.Rows...)...)
	tfexample.Set(example, "rows/ragged_row_lengths_0", lengths...)
	tfexample.Set(example, "user/name", r.User.Name)
	if r.Rank != nil {
		tfexample.Set(example, "rank", *r.Rank)
	}
	return example
}

// formatFile returns the records in a format, inside the compression that suffix names.
func formatFile(format, suffix string, records []formatRecord) ([]byte, error) {
	var out bytes.Buffer
	var compressor io.WriteCloser
	var err error
	switch suffix {
	case ".gz":
		compressor = gzip.NewWriter(&out)
	case ".zst":
		if compressor, err = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstd.MinWindowSize)); err != nil {
			return nil, err
		}
	default:
		err = formatWriters[format](&out, records)
		return out.Bytes(), err
	}
	err = errors.Join(formatWriters[format](compressor, records), compressor.Close())
	return out.Bytes(), err
}

// formatT is what tests and properties have in common.
type formatT interface {
	Context() context.Context
	Fatalf(string, ...any)
}

// formatShards builds a file's records, and returns the shards by name.
func formatShards(t formatT, dir, format, suffix, partitionBy string, records []formatRecord) map[string]string {
	check := func(err error) {
		if err != nil {
			t.Fatalf("%s%s: %v", format, suffix, err)
		}
	}
	input, output := filepath.Join(dir, "data."+format+suffix), filepath.Join(dir, "out")
	data, err := formatFile(format, suffix, records)
	check(errors.Join(err, os.WriteFile(input, data, 0o644), os.RemoveAll(output)))
	spec, err := specs.Parse(fmt.Appendf(nil, formatSpec, input, partitionBy, output))
	check(err)
	result, err := transforms.Build(t.Context(), spec, transforms.Options{RangeSize: int64(len(data)/2 + 1)})
	if check(err); result.Records != int64(len(records)) {
		t.Fatalf("%s%s: built %d records, want %d", format, suffix, result.Records, len(records))
	}
	paths, err := filepath.Glob(filepath.Join(output, "*.tfrecord-*"))
	check(err)
	shards := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(err)
		shards[filepath.Base(path)] = string(content)
	}
	return shards
}

func TestEveryFormatGivesTheSameShardsAndPartition(t *testing.T) {
	dir, mostShards := t.TempDir(), 0
	others := slices.Sorted(maps.Keys(formatWriters))
	seeded.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(formatRecords, 1, 12).Draw(t, "records")
		by := rapid.SampledFrom([]string{"", "by: id,", "by: text,", "by: [score, ok],"}).Draw(t, "partition")
		format, suffix := rapid.SampledFrom(others).Draw(t, "format"), rapid.SampledFrom([]string{"", ".gz", ".zst"}).Draw(t, "compression")
		want := formatShards(t, dir, "jsonl", "", by, records)
		if got := formatShards(t, dir, format, suffix, by, records); !maps.Equal(got, want) {
			t.Fatalf("%s%s gave %q\nwant %q", format, suffix, got, want)
		}
		mostShards = max(mostShards, len(want))
	})
	if mostShards != 2 {
		t.Errorf("no build had more than %d shards, want one for each split", mostShards)
	}
}

// The property draws one form for each set of records. This leaves no form to chance.
func TestEveryFormatInEveryCompression(t *testing.T) {
	dir, records := t.TempDir(), rapid.SliceOfN(formatRecords, 50, 50).Example(1)
	want := formatShards(t, dir, "jsonl", "", "by: id,", records)
	for format := range formatWriters {
		for _, suffix := range []string{"", ".gz", ".zst"} {
			if got := formatShards(t, dir, format, suffix, "by: id,", records); len(got) != 2 || !maps.Equal(got, want) {
				t.Errorf("%s%s gave other shards than JSONL", format, suffix)
			}
		}
	}
}
