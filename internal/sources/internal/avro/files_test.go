package avro

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/testkit/feedtest"
)

var defaults = feed.Options{MaxRecordSize: 64 << 20}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(file feed.File, options feed.Options, cuts ...int64) ([]feedtest.Record, error) {
	return feedtest.ReadCut(Open, file, options, cuts)
}

func readStream(data []byte, options feed.Options) ([]feedtest.Record, error) {
	r, err := OpenStream(bytes.NewReader(data), options)
	if err != nil {
		return nil, err
	}
	return feedtest.Read(r, math.MaxInt)
}

func expect(t *testing.T, data []byte, options feed.Options, want ...string) {
	t.Helper()
	records, err := read(feedtest.File(data), options, int64(len(data)/2))
	if err != nil || len(records) != len(want) {
		t.Fatalf("got %d records and error %v, want %d", len(records), err, len(want))
	}
	keys := map[int64]bool{}
	for i, r := range records {
		if r.Text != want[i] || keys[r.At.Key] {
			t.Fatalf("record %d, key seen before: %t:\n got %.900s\nwant %.900s", i+1, keys[r.At.Key], r.Text, want[i])
		}
		keys[r.At.Key] = true
	}
}

func expectError(t *testing.T, data []byte, want string) {
	t.Helper()
	if _, err := read(feedtest.File(data), feed.Options{MaxRecordSize: 1 << 20}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// libraryCodecs starts with an option that changes nothing, for the codec null.
var libraryCodecs = []ocf.WriterOpt{
	ocf.WithMetadata(nil),
	ocf.WithCodec(ocf.DeflateCodec(1)),
	ocf.WithCodec(ocf.SnappyCodec()),
	ocf.WithCodec(ocf.NopCloser(ocf.MustZstdCodec(nil, nil))),
}

func write[T any](schema string, records []T, options ...ocf.WriterOpt) []byte {
	var out bytes.Buffer
	w := must(ocf.NewWriter(&out, avro.MustParse(schema), append(options, ocf.WithSyncMarker([16]byte([]byte(testMarker))))...))
	for _, r := range records {
		must(0, w.Encode(r))
	}
	must(0, w.Close())
	return out.Bytes()
}

const testMarker = "0123456789ABCDEF"

// encode writes ints as longs, strings after their length, and bytes as they are.
func encode(parts ...any) (data []byte) {
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			data = binary.AppendVarint(data, int64(part))
		case string:
			data = append(binary.AppendVarint(data, int64(len(part))), part...)
		case []byte:
			data = append(data, part...)
		}
	}
	return data
}

// rawFile is a file of one block, for what the library will not write.
func rawFile(schema string, c codec, count int, stored []byte) []byte {
	marker := []byte(testMarker)
	return encode([]byte(magic), 2, "avro.schema", schema, "avro.codec", string(c), 0, marker, count, string(stored), marker)
}
