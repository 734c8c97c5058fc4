package textenc

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var seeds = []string{
	"", "plain", "caf\xe9 \x80", "é中😀", "\xff\xfea\x00\x3d\xd8\x00\xde", "\xd8\x3d\x00a\xde\x00", "\x00\xd8", "a\x00\x00\x00\x00\x00\x11\x00", "\x81\xc3", "\xfd\xff",
}

func TestDetect(t *testing.T) {
	for _, c := range []struct {
		head, stated string
		want         encoding.Encoding
		isCut        bool
		markLength   int
	}{
		{head: "\xef\xbb\xbfa", stated: "windows-1252", want: unicode.UTF8, markLength: 3},
		{head: "\xfe\xff\x00a", want: utf16BE, markLength: 2},
		{head: "\xff\xfe\x00\x00", want: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), markLength: 4},
		{head: "\x00a\x00b", want: utf16BE},
		{head: "caf\xe9", want: charmap.Windows1252},
		{head: "caf\xe9", isCut: true, want: unicode.UTF8},
		{head: "caf\xe9", stated: "utf-8", want: unicode.UTF8},
		{head: "caf\xe9", stated: "latin2", want: charmap.ISO8859_2},
		{head: "S\xc3O PAULO, \x93Gr\xf6\xdfe\x94 \x97\x97\x97\x97\x97", want: charmap.Windows1252},
		{head: "caf\xc3 ", want: unicode.UTF8},
		{head: "\xf0\x9f\x98 ", want: unicode.UTF8},
		{head: "\xe9 é", want: unicode.UTF8},
	} {
		if got := Detect([]byte(c.head), !c.isCut, c.stated); got.Encoding != c.want || got.MarkLength != c.markLength {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func TestAStatedEncodingIsDecodedAndItsDamageShows(t *testing.T) {
	for _, c := range [][3]string{
		{"shift_jis", "\x93\xfa\x96\x7b", "日本"}, {"gbk", "\xd6\xd0\xce\xc4", "中文"}, {"latin2", "\xb3\xf3d\xbc", "łódź"},
		{"shift_jis", "a\x93", "a\xff"}, {"utf-16le", "\xfd\xff\x00\xd8\xfd\xff", "\ufffd\xff\ufffd"},
	} {
		got, err := io.ReadAll(Detect(nil, true, c[0]).NewReader(strings.NewReader(c[1])))
		if string(got) != c[2] || err != nil {
			t.Errorf("%s: %q gave %q, %v", c[0], c[1], got, err)
		}
	}
	if IsKnown("utf-8-sig") || IsKnown("iso-2022-kr") || !IsKnown("EUC-KR") {
		t.Error("the names are not those that can be decoded")
	}
}

func FuzzDamageNeverPassesForText(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, library := range append(marked[1:], charmap.Windows1252) {
			got, err := io.ReadAll(Encoding{Encoding: library}.NewReader(iotest.OneByteReader(bytes.NewReader(data))))
			want, _ := library.NewDecoder().Bytes(data)
			// The library hides damage, so that its result does not encode to the same bytes.
			again, _ := library.NewEncoder().Bytes(want)
			if isSound := bytes.Equal(again, data); err != nil || isSound != utf8.Valid(got) || isSound && !bytes.Equal(got, want) {
				t.Fatalf("%s gave %q and the error %v, the library %q", library, got, err, want)
			}
		}
	})
}

func FuzzUTF8IsNeverReadAsWindows1252(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		text = strings.ToValidUTF8(text, "é")
		if Detect([]byte(text[:min(len(text), int(cut))]), false, "").Encoding == charmap.Windows1252 {
			t.Fatal("the start of valid UTF-8 was taken for Windows-1252")
		}
		got, err := io.ReadAll(Detect([]byte("\xe9"), true, "").NewReader(iotest.OneByteReader(strings.NewReader(text))))
		if err != nil || utf8.Valid(got) && string(got) != text {
			t.Fatalf("got %q and the error %v", got, err)
		}
	})
}
