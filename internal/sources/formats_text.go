package sources

import (
	"bytes"

	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/sources/internal/csv"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// textField takes the lines of a text file, unless the spec reads just one field.
const textField = "text"

// textFormat settles the format of a text file that the spec left open. Named is what its name suggests.
func textFormat(named string, head []byte, whole bool, settings *Settings) string {
	start := bytes.TrimLeft(head, jsonSpace)
	readsText := named == formatText && (settings.OnlyField != "" || settings.IsField != nil && settings.IsField(textField))
	switch {
	// Spreadsheets save tab-separated text as .txt.
	case readsText && csv.NamesField(head, whole, '\t', settings.IsField):
		return formatTSV
	case named == formatCSV || named == formatTSV || readsText:
		return named
	case settings.Input.Delimiter != "" && !opensObject(start) && (named != formatJSON && named != formatJSONL || settings.IsField == nil):
		return formatCSV
	case named == formatJSON, named == formatJSONL, len(start) == 0 && named == "", opensObject(start):
		return jsonFormat(named, start)
	case csv.IsTable(head, whole, '\t'):
		return formatTSV
	case named == formatText && settings.IsField == nil:
		return formatText
	case settings.IsField != nil && !settings.IsField(textField), csv.IsTable(head, whole, ','), csv.IsTable(head, whole, ';'):
		return formatCSV
	}
	return formatText
}

const jsonSpace = " \t\r\n"

// opensObject reports whether text begins as a JSON object does, or a list of them.
func opensObject(text []byte) bool {
	inner := bytes.TrimLeft(bytes.TrimPrefix(text, []byte("[")), jsonSpace)
	return bytes.HasPrefix(inner, []byte("{"))
}

// jsonFormat prefers JSONL where it fits: that can be cut anywhere, and a bad line costs one record.
func jsonFormat(named string, start []byte) string {
	line, rest := blocks.CutLine(start, blocks.LineEnd(start))
	line = bytes.TrimSpace(line)
	var scanner jsonscan.Scanner
	opensDocument := string(line) == "{" || string(line) == "[" || bytes.HasPrefix(line, []byte("[{"))
	isOneRecord := bytes.HasPrefix(line, []byte("{")) && scanner.Check(line) == nil
	next, _ := blocks.CutLine(bytes.TrimSpace(rest), '\n')
	next = bytes.TrimSpace(next)
	nextEndsRecord := len(next) > 1 && bytes.HasSuffix(next, []byte("}"))
	if named == formatJSONL && !opensDocument || isOneRecord && nextEndsRecord {
		return formatJSONL
	}
	return formatJSON
}
