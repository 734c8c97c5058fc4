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
)

var seeds = []string{
	"", "plain", "caf\xe9 \x80", "é中😀", "\xff\xfea\x00\x3d\xd8\x00\xde", "\xd8\x3d\x00a\xde\x00", "\x00\xd8", "a\x00\x00\x00\x00\x00\x11\x00", "\x81\xc3", "\xfd\xff",
}

func TestAMarkOutranksTheStatedEncoding(t *testing.T) {
	for _, c := range [][3]string{
		{"\xef\xbb\xbfé", "windows-1252", "é"},
		{"\xfe\xff\x00a", "latin2", "a"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "", "a"},
		{"\x00\x00\xfe\xff\x00\x00\x00a", "", "a"},
		{"\xf8", "latin2", "ř"},
		{"ř", "", "ř"},
	} {
		if got, err := DecodeInput([]byte(c[0]), c[1]); string(got) != c[2] || err != nil {
			t.Errorf("%q gave %q, %v", c, got, err)
		}
	}
}

func TestDecodeNamesTheLineThatIsNotUTF8(t *testing.T) {
	for data, want := range map[string]string{
		"a\ncaf\xe9\n": "line 2: ", "a\x00b\x00": "line 1: ", "\xff\xfea\x00\n\x00\x00\xd8": "line 2: ",
	} {
		if got, err := Decode([]byte(data)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %q, %v", data, got, err)
		}
	}
}

func TestAStatedEncodingIsDecodedAndItsDamageShows(t *testing.T) {
	for _, c := range [][3]string{
		{"shift_jis", "\x93\xfa\x96\x7b", "日本"}, {"gbk", "\xd6\xd0\xce\xc4", "中文"}, {"latin2", "\xb3\xf3d\xbc", "łódź"},
		{"shift_jis", "a\x93", "a\xff"}, {"utf-16le", "\xfd\xff\x00\xd8\xfd\xff", "\ufffd\xff\ufffd"},
	} {
		got, err := io.ReadAll(Of(nil, c[0]).NewReader(strings.NewReader(c[1])))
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
		libraries := []encoding.Encoding{charmap.Windows1252}
		for _, m := range marks[1:] {
			libraries = append(libraries, m.encoding)
		}
		for _, library := range libraries {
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
