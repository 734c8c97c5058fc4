package sources

import (
	"bytes"
	"errors"
	"path"
	"strings"

	"github.com/recordmill/recordmill/internal/sources/internal/avro"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/tfrecord"
)

const (
	formatJSONL    = "jsonl"
	formatJSON     = "json"
	formatCSV      = "csv"
	formatTSV      = "tsv"
	formatParquet  = "parquet"
	formatAvro     = "avro"
	formatTFRecord = "tfrecord"
	formatText     = "text"
	formatFiles    = "files"
	formatServing  = "serving"
	formatCOCO     = "coco"
)

// textField takes the lines of a text file, unless the spec reads just one field.
const textField = "text"

var formatsByExtension = map[string]string{
	".jsonl": formatJSONL, ".ndjson": formatJSONL, ".json": formatJSON, ".csv": formatCSV, ".tsv": formatTSV, ".tab": formatTSV,
	".parquet": formatParquet, ".avro": formatAvro, ".tfrecord": formatTFRecord, ".tfrecords": formatTFRecord, ".tfrec": formatTFRecord,
	".txt": formatText, ".png": formatFiles, ".jpg": formatFiles, ".jpeg": formatFiles,
}

func formatByName(file string) string {
	name := strings.ToLower(storage.Base(file))
	for _, suffix := range []string{".gz", ".gzip", ".zst", ".zstd", ".bz2"} {
		name = strings.TrimSuffix(name, suffix)
	}
	if format, known := formatsByExtension[path.Ext(name)]; known || !isShard(name) {
		return format
	}
	return formatTFRecord
}

func isTFRecord(head []byte) bool {
	_, ok := tfrecord.ParseHeader(head)
	return ok
}

// binaryFormat tells a format by its magic number, or returns "".
func binaryFormat(head []byte) string {
	switch {
	case isTFRecord(head):
		return formatTFRecord
	case bytes.HasPrefix(head, []byte("PAR1\x15")):
		return formatParquet
	case avro.HasMagic(head):
		return formatAvro
	}
	return ""
}

// containers are what people mistake for data that can be read, by magic number.
var containers = map[string]string{
	"PK\x03\x04":       "a zip archive or an Excel workbook; unpack it, or save it as CSV",
	"\xd0\xcf\x11\xe0": "an Excel workbook or another Office file; save it as CSV",
	"\xfd7zXZ\x00":     "compressed with xz; use gzip, zstd or bzip2",
	"\x04\x22\x4d\x18": "compressed with LZ4; use gzip, zstd or bzip2",
	"ARROW1\x00":       "an Arrow file; save it as Parquet",
}

// refuseContainer keeps a binary file from being read as text.
func refuseContainer(head []byte) error {
	const tarMagicAt = 257
	if len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) && head[tarMagicAt-1] == 0 {
		return errors.New("the file is a tar archive; unpack it")
	}
	for magic, description := range containers {
		if bytes.HasPrefix(head, []byte(magic)) {
			return errors.New("the file is " + description)
		}
	}
	return nil
}
