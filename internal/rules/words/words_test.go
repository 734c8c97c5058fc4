package words

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func hashesOf(text string) []uint64 { return new(Splitter).Hashes([]byte(text)) }

func TestWhatDoesNotCount(t *testing.T) {
	for text, plain := range map[string]string{
		"Hello,WORLD!\r\n\t(it’s _me_)":      "hello world it s me",
		"STRASSE Straße ΟΔΟΣ οδος":           "strasse strasse οδοσ οδοσ",
		"caf\u00e9 cafe\u0301 \uff21\ufb01":  "café café afi",
		"\ufeffsoft\u00adly\u00a0now\u200bx": "softly now x",
		"我们。abc学":                            "我 们 abc 学",
		"が か\u3099 ｶﾞ ก็ดี":                  "が が ガ ก็ ดี",
		"İSTANBUL ılık ILIK":                 "istanbul ilik ilik",
		"bad \xff byte ❤️ Acme™":             "bad byte acme",
		"한국어 " + norm.NFD.String("한국어"):      "한국어 한국어",
	} {
		if got, want := hashesOf(text), hashesOf(plain); !slices.Equal(got, want) || len(got) != len(strings.Fields(plain)) {
			t.Errorf("%q has %d words, which are not those of %q", text, len(got), plain)
		}
	}
}

func TestDifferentWordsDiffer(t *testing.T) {
	all := strings.Fields("a b ab ba e é か が 1 11 abcdefgh abcdefghi abcdefghijklmnop abcdefghijklmnoq abcdefghijklmnopq abcdefghijklmnopr")
	hashes := hashesOf(strings.Join(all, " "))
	if slices.Sort(hashes); len(slices.Compact(hashes)) != len(all) {
		t.Errorf("%d words have the hashes %x", len(all), hashes)
	}
}

// A text has the words of its parts, wherever those stand in a window or a block.
func FuzzWordsOfParts(f *testing.F) {
	f.Add("One twö 三 "+strings.Repeat("long", 9), 1000)
	f.Add("x", 20_000)
	f.Fuzz(func(t *testing.T, part string, times int) {
		times &= 1<<15 - 1
		part = "a" + part[:min(len(part), 100)] + " "
		if !slices.Equal(hashesOf(strings.Repeat(part, times)), slices.Repeat(hashesOf(part), times)) {
			t.Errorf("%d times %q has other words", times, part)
		}
	})
}

func TestGramsAreThoseOfExtend(t *testing.T) {
	words := hashesOf("a b c a b c d")
	for n := 1; n <= 8; n++ {
		count := 0
		for i, got := range Grams(words, n) {
			want := uint64(0)
			for _, word := range words[i : i+n] {
				want = Extend(want, word)
			}
			if count++; got != want {
				t.Errorf("the %d-gram at %d is %x, want %x", n, i, got, want)
			}
		}
		if count != 8-n {
			t.Errorf("there are %d %d-grams", count, n)
		}
	}
}
