package sources

import (
	"bytes"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// unreadableKinds are what people mistake for data that can be read, by magic number.
var unreadableKinds = map[string]string{
	"PK\x03\x04":          "a zip archive or an Excel workbook; let its name end in .zip or .xlsx",
	"\xd0\xcf\x11\xe0":    "an old Excel workbook or another Office file; save it as .xlsx or CSV",
	"7z\xbc\xaf\x27\x1c":  "a 7z archive; unpack it",
	"Rar!\x1a\x07":        "a RAR archive; unpack it",
	"\x04\x22\x4d\x18":    "compressed with LZ4; use gzip, zstd or bzip2",
	"%PDF-1":              "a PDF document; format: files takes each file as one record",
	"SQLite format 3\x00": "a SQLite database; export it as CSV or Parquet",
	"\x89HDF\r\n":         "an HDF5 file; save it as Parquet",
}

// refuseBinary keeps a binary file from being read as text.
func refuseBinary(head []byte) error {
	if archive.IsTar(head) {
		return errors.New("the file is a tar archive; let its name end in .tar, or give format: webdataset")
	}
	for magic, description := range unreadableKinds {
		if bytes.HasPrefix(head, []byte(magic)) {
			return errors.New("the file is " + description)
		}
	}
	return nil
}

var markupPattern = regexp.MustCompile(`^\s*(?i:<\?xml\s|<!doctype\s|<html[\s>])|^\s*<[A-Za-z][\w:.-]*(\s[^<>]*)?>\s*<[A-Za-z]`)

// refuseOtherContent keeps a file from being read as a table or as JSON when it is no such text. Text is raw, decoded.
func refuseOtherContent(raw, text []byte) error {
	if markupPattern.Match(text[:min(len(text), 1024)]) {
		return errors.New("the file is XML or HTML; convert it to JSON or CSV, or for Pascal VOC give format: voc")
	}
	if !isBinary(text) {
		return nil
	}
	if kind := http.DetectContentType(raw); kind != "application/octet-stream" && !strings.HasPrefix(kind, "text/") {
		return errors.New("the file is binary (" + kind + "), not text; format: files takes each file as one record")
	}
	return errNoText
}

var errNoText = errors.New("the file is binary, or is UTF-16 without a byte-order mark; " +
	"for text set input.encoding, such as utf-16le; format: files takes each file as one record")

// refuseWideText keeps UTF-16 without a mark from passing for UTF-8, in which its zero bytes are valid.
// A stray zero in other text is left to the format.
func refuseWideText(raw []byte, stated string) error {
	zeros := bytes.Count(raw, []byte{0})
	if zeros == 0 || stated != "" || textenc.Of(raw, "").MarkLength > 0 {
		return nil
	}
	wideLineEnds := bytes.Count(raw, []byte("\n\x00")) + bytes.Count(raw, []byte("\x00\n"))
	lineEnds := bytes.Count(raw, []byte("\n"))
	if isBinary(raw) || 2*wideLineEnds > lineEnds || lineEnds == 0 && 4*zeros >= len(raw) {
		return errNoText
	}
	return nil
}

// isBinary goes by control characters, of which text has a stray one at most, and random bytes one in ten.
func isBinary(head []byte) bool {
	head, controls := head[:min(len(head), 1024)], 0
	for _, c := range head {
		// Tables from Hive and the like have 1, 2 or one of the last four between their cells.
		if c < 0x1c && bytes.IndexByte([]byte("\x01\x02\t\n\v\f\r\x1b"), c) < 0 {
			controls++
		}
	}
	return controls > 3 && controls > len(head)/32
}
