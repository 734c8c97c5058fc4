package transforms_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/recordmill/recordmill/tfrecord"
	"github.com/recordmill/recordmill/transforms"
)

func putRecordFile(t *testing.T, path string, compression tfrecord.Compression, records [][]byte) {
	t.Helper()
	var framed []byte
	for _, record := range records {
		framed = tfrecord.Append(framed, record)
	}
	var file bytes.Buffer
	w := tfrecord.Compress(&file, compression, 1)
	_, err := w.Write(framed)
	if err = errors.Join(err, w.Close(), os.WriteFile(path, file.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestReadRecordsReadsEveryMatchingFile(t *testing.T) {
	dir, records := t.TempDir(), append(visitExamples(t, 0, 30), []byte{})
	putRecordFile(t, filepath.Join(dir, "v-train.tfrecord-0"), tfrecord.Gzip, records[:10])
	putRecordFile(t, filepath.Join(dir, "v-train.tfrecord-1"), tfrecord.Zlib, records[10:20])
	putRecordFile(t, filepath.Join(dir, "v-train.tfrecord-2"), tfrecord.None, records[20:])
	putRecordFile(t, filepath.Join(dir, "v-train.tfrecord-2.index"), tfrecord.None, records[:1])
	putRecordFile(t, filepath.Join(dir, "v-test.tfrecord-0"), tfrecord.None, records[:1])
	for _, runner := range runners {
		p, s := beam.NewPipelineWithRoot()
		passert.EqualsList(s, transforms.ReadRecords(s, filepath.Join(dir, "*-train.*")), records)
		if got := runForCounters(t, runner, p)["records_read"]; got != int64(len(records)) {
			t.Errorf("%s counted %d records, want %d", runner, got, len(records))
		}
	}
}

func TestReadRecordsFailsTheJob(t *testing.T) {
	dir := t.TempDir()
	cut := filepath.Join(dir, "cut.tfrecord")
	putRecordFile(t, cut, tfrecord.None, [][]byte{[]byte("first"), []byte("second")})
	if err := os.Truncate(cut, 40); err != nil {
		t.Fatal(err)
	}
	for glob, want := range map[string]string{cut: "record 2", filepath.Join(dir, "*.gz"): "no input file matches", "ftp://a/b": "unknown scheme"} {
		p, s := beam.NewPipelineWithRoot()
		transforms.ReadRecords(s, glob)
		if _, err := beam.Run(t.Context(), "direct", p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", glob, err, want)
		}
	}
}
