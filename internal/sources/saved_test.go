package sources_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	mark        = "\xef\xbb\xbf"
	people      = "name: string, id: int64, score: float32, ok: bool"
	peopleCSV   = "name,id,score,ok\nZoë,1,1.5,true\nAnn Lee,2,-0.25,false\n"
	peopleJSONL = `{"name":"Zoë","id":1,"score":1.5,"ok":true}` + "\n" + `{"name":"Ann Lee","id":2,"score":-0.25,"ok":false}` + "\n"
	semicolons  = `read with ";" between cells; input.delimiter…`
	commaMark   = "…decimal comma; input.decimal…"
	spaces      = "the space after each separator…"
)

func encode(e encoding.Encoding, text string) string { return must(e.NewEncoder().String(text)) }

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestEveryTextFormatSavedInEveryWay(t *testing.T) {
	for _, clean := range []fileCase{
		{file: "a.csv", content: peopleCSV, features: people, want: peopleJSONL},
		{file: "a.tsv", content: replace(peopleCSV, ",", "\t"), features: people, want: peopleJSONL},
		{file: "a.jsonl", content: peopleJSONL, features: people, want: peopleJSONL},
		{file: "a.json", content: "[\n" + replace(peopleJSONL, "}\n{", "},\n{", ",", ",\n") + "]\n", features: people, want: peopleJSONL},
		{file: "a.txt", content: "a Zoë\nb, c\n", features: "text: string", want: `{"text":"a Zoë"}` + "\n" + `{"text":"b, c"}`},
	} {
		text := clean.content
		t.Run(clean.file, func(t *testing.T) {
			check(t, clean, []fileCase{
				{name: "clean", content: text},
				{name: "byte-order mark", content: mark + text},
				{name: "UTF-16LE", content: encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text)},
				{name: "UTF-16BE", content: encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), text)},
				{name: "UTF-16 with no mark", content: encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), text), want: "error: …UTF-16 without a byte-order mark…input.encoding…"},
				{name: "UTF-16 stated", input: "encoding: utf-16be", content: encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), text)},
				{name: "UTF-32", content: encode(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), text)},
				{name: "Windows-1252 stated", input: "encoding: windows-1252", content: encode(charmap.Windows1252, text)},
				{name: "CRLF", content: replace(text, "\n", "\r\n")},
				{name: "CR CR LF", content: replace(text, "\n", "\r\r\n")},
				{name: "CR", content: replace(text, "\n", "\r")},
				{name: "CR and a last LF", content: replace(strings.TrimSpace(text), "\n", "\r") + "\n"},
				{name: "CRLF and LF", content: strings.Replace(text, "\n", "\r\n", 1)},
				{name: "no last newline", content: strings.TrimSpace(text)},
				{name: "only a mark", content: mark, want: none},
				{name: "empty", want: none},
			})
		})
	}
}

func TestTablesAsSpreadsheetsSaveThem(t *testing.T) {
	german := replace(peopleCSV, ",", ";", ".", ",")
	check(t, fileCase{file: "a.csv", features: people, want: peopleJSONL}, []fileCase{
		{name: "blank rows", content: "\n" + replace(peopleCSV, "true\n", "true\n\n,,,\n") + " \n", blankRows: 3},
		{name: "title", content: "Staff in 2026\n\n" + peopleCSV, guesses: "skipped 1 row above the header…"},
		{name: "padded titles", content: "Staff,,,\nMade on,Monday,,\n,,,\n" + peopleCSV, guesses: "skipped 2 rows above the header…"},
		{
			name: "title that is a feature's name", features: "name: string", content: "Name,\nid,name\n1,Ann\n",
			want: `{"name":"Ann"}`, guesses: "skipped 1 row above the header…",
		},
		{name: "sep line", content: "sep=;\r\n" + replace(peopleCSV, ",", ";")},
		{name: "sep line after a mark", content: mark + "\"sep=|\"\n" + replace(peopleCSV, ",", "|")},
		{name: "semicolons", content: replace(peopleCSV, ",", ";"), guesses: semicolons},
		{name: "decimal commas", content: german, guesses: semicolons + "\n" + commaMark},
		{name: "decimal commas stated", input: `delimiter: ";", decimal: ","`, content: german},
		{name: "tabs in a .csv", content: replace(peopleCSV, ",", "\t"), guesses: `read with "\t" between cells…`},
		{name: "tabs in a .txt", file: "a.txt", content: replace(peopleCSV, ",", "\t")},
		{name: "tabs in a .txt with a column text", file: "a.txt", features: "text: string", content: "id\ttext\n1\thello\n", want: `{"text":"hello"}`},
		{name: "no extension", file: "part-0000", content: peopleCSV},
		{name: "spaces and case in the header", content: replace(peopleCSV, "name,id,score", " Name ,ID,Score\u00a0")},
		{name: "TRUE and FALSE", content: replace(peopleCSV, "true", "TRUE", "false", "False")},
		{name: "yes and no", content: replace(peopleCSV, "true", "Yes", "false", "no")},
		{name: "a separator ends each row", content: replace(peopleCSV, "\n", ",\n")},
		{name: "a separator ends the header", content: replace(peopleCSV, "ok\n", "ok,\n")},
		{name: "all quoted", content: `"` + strings.TrimSuffix(replace(peopleCSV, ",", `","`, "\n", "\"\n\""), `"`)},
		{name: "space after each separator", content: replace(peopleCSV, ",", ", "), guesses: spaces},
		{
			name: "space after each separator but one before a quote", features: "a: string, b: string",
			content: "a, b\nw, x\ny,\"1, 2\"\nz, \"3,4\"\n", guesses: spaces,
			want: `{"a":"w","b":"x"}` + "\n" + `{"a":"y","b":"1, 2"}` + "\n" + `{"a":"z","b":"3,4"}`,
		},
		{name: "spaces that are data", features: "b: string", content: "a,b\n1, x\n2, y\n", want: `{"b":" x"}` + "\n" + `{"b":" y"}`},
		{
			name: "spaces under a stated delimiter", input: `columns: [a, b], delimiter: ","`, features: "b: string",
			content: "1, x\n2, y\n", want: `{"b":" x"}` + "\n" + `{"b":" y"}`, guesses: "the space…is kept…input.skip_initial_space…",
		},
		{
			name: "spaces skipped by the key", input: `columns: [a, b], delimiter: ",", skip_initial_space: true, null_values: ["?"]`,
			features: "b: {dtype: string, optional: true}", content: "1, x\n2, ?\n", want: `{"b":"x"}` + "\n{}",
		},
		{name: "spaces kept by the key", input: "skip_initial_space: false", features: "b: string", content: "a, b\n1, x\n", want: `{"b":" x"}`},
		{
			name: "backslashes", input: "escape: backslash", features: "b: string", content: "a,b\n" + `1,"\"x\", \\"` + "\n" + `2,c:\\d`,
			want: `{"b":"\"x\", \\"}` + "\n" + `{"b":"c:\\\\d"}`,
		},
		{name: "CR between rows and LF in cells", features: "b: string", content: "\"a\nz\",b\r1,\"w\nx\ny\nz\"\r", want: `{"b":"w\nx\ny\nz"}`},
		{name: "workbook", file: "a.xlsx", content: "PK\x03\x04\x14\x00", want: "error: a.xlsx: the file is no whole .xlsx workbook…"},
		{
			name: "joined files", features: "a: string, b: string", content: mark + "a,b\n1,2\n" + mark + "a,b\n",
			want: `{"a":"1","b":"2"}` + "\na.csv:3: the row repeats the header",
		},
	})
}

func TestAmbiguousTablesNameTheSetting(t *testing.T) {
	const undecided = `a.csv:2: feature "n": …set input.decimal to…`
	check(t, fileCase{file: "a.csv", features: "n: float32"}, []fileCase{
		{name: "1,234", content: "n,m\n\"1,234\",x\n", want: undecided},
		{name: "1,234 with a point stated", input: `decimal: "."`, content: "n,m\n\"1,234\",x\n", want: `{"n":1234.0}`},
		{name: "1,234 with a comma stated", input: `decimal: ","`, content: "n,m\n\"1,234\",x\n", want: `{"n":1.234}`},
		{name: "1.234 among commas", content: "n,m\n1.234,x\n", want: `{"n":1.234}`},
		{name: "1.234 among semicolons", content: "n;m\n1.234;x\n", want: undecided, guesses: semicolons},
		{name: "1.234 beside a decimal comma", content: "n;m\n1.234;0,5\n", want: undecided, guesses: semicolons + "\n" + commaMark},
		{name: "1.234,5", content: "n;m\n1.234,5;x\n", want: `{"n":1234.5}`, guesses: semicolons + "\n" + commaMark},
		{name: "1,234.5", content: "n,m\n\"1,234.5\",x\n", want: `{"n":1234.5}`},
		{name: "the other mark", input: `decimal: ","`, content: "n,m\n0.5,x\n", want: `a.csv:2: …decimal mark is ","…input.decimal…`},
		{name: "headers that differ in case", features: "name: string", content: "Name,NAME\na,b\n", want: `error: a.csv: …"Name" and "NAME"…set from…`},
		{name: "one of them exact", features: "name: string", content: "Name,name\na,b\n", want: `{"name":"b"}`},
		{name: "equal headers", content: "n,n\n1,2\n", want: `error: a.csv: columns 1 and 2 are both named "n"…`},
		{name: "no header", content: "1,2\n3,4\n", want: `error: a.csv: …no column is named "n"…input.columns)`},
	})
}

func TestDamagedTextIsNeverGuessedAt(t *testing.T) {
	// filler is a line that reaches past the start of the file.
	filler, anyRecord := strings.Repeat("x", 70000), `{"text":…}`
	check(t, fileCase{file: "a.txt", features: "text: string"}, []fileCase{
		{name: "a bad byte beside good UTF-8", content: "é\n\xe9\n", want: `{"text":"é"}` + "\na.txt:2: …input.encoding"},
		{name: "a character cut short", content: "a\n\xe2\x82 b\n", want: anyRecord + "\na.txt:2: …input.encoding"},
		{name: "a bad byte further on", content: filler + "\ncaf\xe9\n", want: anyRecord + "\na.txt:2: …input.encoding"},
		{name: "in CSV", file: "a.csv", content: "text\n" + filler + "\ncaf\xe9\n", want: anyRecord + "\na.csv:3: …input.encoding"},
		{name: "in a stated encoding", file: "a.csv", input: "encoding: shift_jis", content: "text,b\n\x81,1\n", want: "a.csv:2: the row is not valid in the file's encoding…"},
		{name: "in a header", file: "a.csv", content: "text,\xe9\né,1\n", want: "error: a.csv: the header is not UTF-8…input.encoding"},
		{name: "in JSONL", file: "a.jsonl", content: "{\"text\":\"é\"}\n{\"text\":\"\xe9\"}\n", want: anyRecord + "\na.jsonl:2: …input.encoding…"},
		{name: "Windows-1252", content: "it\x92s\n", want: "a.txt:1: …input.encoding"},
		{name: "a JSON key", file: "a.json", input: "records: data", content: "{\"caf\xe9\": 1}", want: "error: a.json:1: …input.encoding"},
		{name: "between JSON values", file: "a.json", content: "[{\"text\":\"a\"}\xa0]", want: anyRecord + "\nerror: a.json:1: …input.encoding"},
		{name: "in a JSON table", file: "a.json", input: "orient: columns", content: "{\"text\":[\"\xe9\"]}", want: "a.json:1: …input.encoding"},
		{name: "in a request", file: "a.json", input: "format: serving", content: "{\"instances\":[\"\xe9\"]}", want: "a.json:1: …input.encoding"},
		{name: "Russian in UTF-16", content: "?\x04@\x04\n\x00", want: "error: a.txt: …input.encoding…"},
		{name: "a stray zero", content: "a\x00b\n", want: `{"text":"a\u0000b"}`},
		{name: "a character across the end of the start", content: filler[:64<<10-2] + "\n中\n", want: anyRecord + "\n" + `{"text":"中"}`},
		{name: "another code page", content: encode(charmap.Windows1251, "привет\n"), want: "a.txt:1: …input.encoding"},
		{name: "a lone surrogate", content: "\xff\xfea\x00\n\x00\x00\xd8b\x00", want: `{"text":"a"}` + "\na.txt:2: …input.encoding"},
		{name: "half a UTF-16 character", content: "\xff\xfea\x00b", want: "a.txt:1: …input.encoding"},
		{name: "LF after CRs", content: "a\r" + filler + "\rb\nc\r", want: anyRecord + "\n" + anyRecord + "\na.txt:3: …one kind of line end"},
		{name: "CRLF after CRs", file: "a.csv", content: "text\r1\r2\r3\r" + filler + "\r\nb\r\n", want: strings.Repeat(anyRecord+"\n", 4) + "a.csv:6: …one kind of line end\n" + `{"text":""}`},
	})
}

func TestStrayQuotesDoNotJoinRows(t *testing.T) {
	const joined = "a\tb\n1\t\"x\n2\ty\"\n"
	const refusal = "…each look like a row…input.quote: none…input.format: csv"
	check(t, fileCase{file: "a.tsv", features: "b: string"}, []fileCase{
		{name: "refused", content: joined, want: "a.tsv:2: " + refusal},
		{
			name: "further on", content: "a\tb\n0\t" + strings.Repeat("x", 70000) + joined[3:],
			want: `{"b":"x…"}` + "\na.tsv:3: " + refusal,
		},
		{name: "plain text", input: "quote: none", content: joined, want: `{"b":"\"x"}` + "\n" + `{"b":"y\""}`},
		{name: "quoted", input: `format: csv, delimiter: "\t"`, content: joined, want: `{"b":"x\n2\ty"}`},
		{name: "among quoted line ends", content: joined + "3\t\"v\nw\"\n", want: `{"b":"x\n2\ty"}` + "\n" + `{"b":"v\nw"}`},
	})
}
