package csv

import (
	"bytes"
	standard "encoding/csv"
	"slices"
	"strings"
	"testing"
)

var seeds = []string{
	"", "a,b\n1,2", "\"a,\n\"\"b\",c\r\n\n,\n", "a\"b,\"c\"d,\"e\n", "a, \"b\n\", \"\"\"\"\r\"c\r\"\r", "\"\"\"\n\"\n\"",
	"sep=;\nTitle\n\na;b\n1,5;2\n", "a\tb\n\"1\t2\n3\t4\"\n", "one,two,three,four,,,five,\xac\x2c,six\n", "a,b\r\r\n1,2\r\r\n",
}

func FuzzSplitAgreesWithStandardLibrary(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// The library drops blank lines and the CR of a CRLF inside a cell, and refuses a quote inside a bare cell.
		if strings.Count(text, "\r") != strings.Count(text, "\r\n") {
			return
		}
		library := standard.NewReader(strings.NewReader(text))
		library.FieldsPerRecord = -1
		want, wantErr := library.ReadAll()
		var got [][]string
		var r row
		var err error
		for rest := []byte(text); len(rest) > 0 && err == nil; {
			var line []byte
			if line, rest, err = r.split(rest, Syntax{Separator: ',', LineEnd: '\n'}); len(line) > 0 {
				var cells []string
				for _, cell := range r.Strings() {
					cells = append(cells, strings.ReplaceAll(cell, "\r\n", "\n"))
				}
				got = append(got, cells)
			}
		}
		switch parse, _ := wantErr.(*standard.ParseError); { //nolint:errorlint // ReadAll does not wrap.
		case parse != nil && parse.Err == standard.ErrBareQuote:
		case (err == nil) != (wantErr == nil):
			t.Fatalf("got the error %v, want %v", err, wantErr)
		case err == nil && !slices.EqualFunc(got, want, slices.Equal):
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzCutterAgreesWithSplit(f *testing.F) {
	for _, seed := range seeds {
		for options := range byte(8) {
			f.Add([]byte(seed), options, options*options)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, options, size byte) {
		syntax := Syntax{Separator: ',', LineEnd: "\n\r"[options&1], Spaced: options&2 != 0, NoQuotes: options&4 != 0}
		var ends []int
		for rest := data; len(rest) > 0; {
			var err error
			if _, rest, err = new(row).split(rest, syntax); len(rest) > 0 || err != errOpenQuote && data[len(data)-1] == syntax.LineEnd {
				ends = append(ends, len(data)-len(rest))
			}
		}
		cut, offset := syntax.cutter(), 0
		for part := range slices.Chunk(data, int(size)+1) {
			var wantFirst, wantLast int
			for ; len(ends) > 0 && ends[0] <= offset+len(part); ends = ends[1:] {
				if wantLast = ends[0] - offset; wantFirst == 0 {
					wantFirst = wantLast
				}
			}
			if first, last := cut(part); first != wantFirst || last != wantLast {
				t.Fatalf("from %d the cutter found %d and %d, want %d and %d", offset, first, last, wantFirst, wantLast)
			}
			offset += len(part)
		}
	})
}

func FuzzDetectFindsAWholePreamble(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed), true, byte(0))
		f.Add([]byte(seed), false, byte(1))
		f.Add([]byte(seed), true, byte(2))
	}
	f.Fuzz(func(t *testing.T, head []byte, whole bool, kind byte) {
		settings := []Settings{
			{Usual: ',', IsField: func(name string) bool { return name == "a" || name == "b" }},
			{Usual: '\t'}, {Usual: ',', Columns: []string{"a", "b"}}, {Usual: ',', NoHeader: true},
		}[kind%4]
		d, err := Detect(head, whole, settings)
		if err != nil {
			return
		}
		if d.Preamble > 0 && d.Preamble < len(head) && head[d.Preamble-1] != d.LineEnd {
			t.Fatalf("the rows begin at %d, inside a line", d.Preamble)
		}
		if lines := bytes.Count(head[:d.Preamble], []byte{d.LineEnd}); int64(lines) != d.PreambleLines {
			t.Fatalf("counted %d lines before the rows, want %d", d.PreambleLines, lines)
		}
		if d.Separator == d.LineEnd || d.Separator == '"' {
			t.Fatalf("the separator is %q", d.Separator)
		}
	})
}
