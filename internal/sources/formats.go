package sources

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/arrayrecord"
	"github.com/recordmill/recordmill/internal/rules/audio"
	"github.com/recordmill/recordmill/internal/rules/ffmpeg"
	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/arrow"
	"github.com/recordmill/recordmill/internal/sources/internal/avro"
	"github.com/recordmill/recordmill/internal/sources/internal/npy"
	"github.com/recordmill/recordmill/internal/sources/internal/parquet"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/decompress"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfrecord"
)

// A format is one way in which a file holds records. Only its name and its open function are required.
type format struct {
	name       string
	extensions []string
	content    content
	// isTyped says that a file has a schema which gives its fields' types.
	isTyped bool
	// hasMagic tells a binary format by the start of its file.
	hasMagic func(head []byte) bool
	// settle learns from the start of the file what reading it needs, such as a table's dialect.
	settle func(*Opened) error
	open   func(*Opened, feed.Options) (feed.Reader, error)
	// cut returns the offsets between an uncompressed file's pieces of about a size.
	// A piece must be readable without what comes before it, if need be from a guess at its first record.
	cut func(o *Opened, size int64) ([]int64, error)
	// index adds the file to a RecordIndex, and reports whether it could.
	index func(*Opened, *RecordIndex) bool
	// prototype writes a made-up record with every field of the file's schema.
	prototype func(feed.File, *values.Tape) error
	// metadata returns what the schema holds under a key. A Reader may have a method Metadata instead.
	metadata func(file feed.File, key string) (string, error)
}

// content says how a file's bytes are prepared for its format.
type content int

const (
	textContent   content = iota // decompressed, and decoded to UTF-8
	binaryContent                // decompressed
	rawContent                   // not looked at
)

// The formats that are chosen by more than a name or a magic number.
const (
	formatJSONL      = "jsonl"
	formatJSON       = "json"
	formatCSV        = "csv"
	formatTSV        = "tsv"
	formatTFRecord   = schema.TFRecord
	formatText       = "text"
	formatFiles      = "files"
	formatWebDataset = "webdataset"
	formatParquet    = "parquet"
	formatArrays     = "npy"
	formatWorkbook   = "xlsx"
	formatVOC        = "voc"
	formatYOLO       = "yolo"
	formatMasks      = "masks"
)

// formats lists every input format. It is filled in late, since opening a file may look one up.
var formats []format

var formatsByExtension = map[string]string{}

func init() {
	formats = []format{
		{name: formatJSONL, extensions: []string{".jsonl", ".ndjson"}, open: openJSONL, cut: cutEvenly, index: indexLines},
		{name: formatJSON, extensions: []string{".json"}, open: openJSON},
		{name: formatCSV, extensions: []string{".csv"}, settle: settleTable(','), open: openTable, cut: cutEvenly, index: indexLines},
		{name: formatTSV, extensions: []string{".tsv", ".tab"}, settle: settleTable('\t'), open: openTable, cut: cutEvenly, index: indexLines},
		{
			name: formatParquet, extensions: []string{".parquet"}, content: binaryContent, isTyped: true, hasMagic: isParquet,
			open: fromInput(parquet.OpenInput), cut: cutEvenly, index: indexParquet, prototype: parquet.Prototype, metadata: parquet.Metadata,
		},
		{
			name: "avro", extensions: []string{".avro"}, content: binaryContent, isTyped: true, hasMagic: avro.HasMagic,
			open: fromInput(avro.OpenInput), cut: cutEvenly, prototype: avro.Prototype,
		},
		{
			name: formatTFRecord, extensions: []string{".tfrecord", ".tfrecords", ".tfrec"}, content: binaryContent, hasMagic: isTFRecord,
			open: openTFRecord, cut: cutEvenly,
		},
		{
			name: schema.ArrayRecord, extensions: []string{".array_record", ".arrayrecord"}, content: binaryContent, hasMagic: arrayrecord.HasMagic,
			open: openArrayRecord, cut: cutEvenly,
		},
		{name: formatText, extensions: []string{".txt"}, open: openText, cut: cutEvenly, index: indexLines},
		{name: formatFiles, extensions: slices.Concat(imagehead.Extensions, audio.Extensions, ffmpeg.VideoExtensions), content: rawContent, open: openWholeFile},
		{name: "serving", open: openServing},
		{name: "coco", open: openCOCO},
		{name: formatWebDataset, content: binaryContent, open: openWebDataset, cut: cutWebDataset},
		{
			name: formatArrays, extensions: []string{".npy", ".npz"}, content: binaryContent, isTyped: true, hasMagic: npy.HasMagic,
			open: openArrays, cut: cutEvenlyIf(npy.CanCut),
		},
		{
			name: "arrow", extensions: []string{".arrow", ".arrows", ".feather"}, content: binaryContent, isTyped: true, hasMagic: arrow.HasMagic,
			open: fromInput(arrow.Open),
		},
		{name: formatVOC, content: rawContent, open: openVOC},
		{name: formatYOLO, content: rawContent, open: openYOLO},
		{name: formatMasks, content: rawContent, open: openWithMask},
		{name: formatDelta, content: rawContent, open: refuseOutsideTable},
		{name: formatWorkbook, extensions: []string{".xlsx", ".xlsm"}, content: binaryContent, open: openWorkbook},
	}
	for _, f := range slices.Backward(formats) {
		for _, extension := range f.extensions {
			formatsByExtension[extension] = f.name
		}
	}
}

// FormatNames lists the formats that a spec can state.
func FormatNames() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// findFormat returns the first format that fits, or else a nameless one of text.
func findFormat(fits func(format) bool) format {
	if i := slices.IndexFunc(formats, fits); i >= 0 {
		return formats[i]
	}
	return format{}
}

func formatByMagic(head []byte) string {
	return findFormat(func(f format) bool { return f.hasMagic != nil && f.hasMagic(head) }).name
}

// Stem returns a path without the extensions that say its format and compression.
func Stem(file string) string {
	if extension := path.Ext(file); slices.Contains(decompress.Extensions, strings.ToLower(extension)) {
		file = strings.TrimSuffix(file, extension)
	}
	if extension := path.Ext(file); formatsByExtension[strings.ToLower(extension)] != "" || archive.HasName(extension) {
		file = strings.TrimSuffix(file, extension)
	}
	return file
}

func formatByName(file string) string {
	name := strings.ToLower(storage.Base(file))
	for _, suffix := range decompress.Extensions {
		name = strings.TrimSuffix(name, suffix)
	}
	if found, ok := formatsByExtension[path.Ext(name)]; ok {
		return found
	}
	if c := container.OfShard(name); c != nil && c.HoldsExamples() {
		return c.Name
	}
	return ""
}

func isTFRecord(head []byte) bool {
	_, ok := tfrecord.ParseHeader(head)
	return ok
}

func isParquet(head []byte) bool {
	isEncrypted := bytes.HasPrefix(head, []byte("PARE")) && isBinary(head)
	return isEncrypted || bytes.HasPrefix(head, []byte("PAR1\x15")) || bytes.HasPrefix(head, []byte("PAR1")) && isBinary(head)
}
