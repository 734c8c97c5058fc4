package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/internal/values"
)

func decode(text []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return value, decoder.Decode(&value)
}

func FuzzAgreesWithStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		``, `{}`, `[]`, `[1,]`, `[,1]`, `{"a":1,}`, `{"a" 1}`, `{a:1}`, `01`, `-`, `1.`, `1e`, `-0.0e+10`, `tru`, `nul`, "\x00",
		`"\ud83d\ude00\u0000\/"`, `"\ud83d"`, `"\x"`, "\"a\tb\"", "\"\xff\"", "\"\xed\xa0\x80\"", `{"a":[{"b":null},true,"é"]} `,
		`"a long string that fills more than one word ! # \" of the scanner"`, `[1 2]`, `{"a":1}}`, `[}`, `[NaN,-Infinity]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var s Scanner
		err := s.Check(text)
		var syntax *SyntaxError
		extended := bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity")) || len(text) > 10000
		if extended || errors.As(err, &syntax) && strings.HasPrefix(syntax.Cause, "lone surrogate") {
			return
		}
		if want := json.Valid(text) && utf8.Valid(text); want != (err == nil) {
			t.Fatalf("%q: valid is %v, but the scanner says %v", text, want, err)
		}
		if err != nil {
			return
		}
		s.Reset(text)
		printed := new(values.Printer).Append(nil, &s)
		want, _ := decode(text)
		if got, err := decode(printed); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q was read as %q (%v)", text, printed, err)
		}
	})
}

// checkLists compares the bulk readers with reading each element by Next and strconv.
func checkLists(t interface{ Fatalf(string, ...any) }, list string) {
	text := []byte(list)
	var s, plain Scanner
	var token values.Token
	for _, asFloats := range []bool{false, true} {
		s.Reset(text)
		plain.Reset(text)
		if s.Next(&token); token.Kind != values.List {
			return
		}
		plain.Next(&token)
		var ints []int64
		var floats []float64
		if asFloats {
			floats = s.AppendFloats(nil)
		} else {
			ints = s.AppendInts(nil)
		}
		for i := range len(ints) + len(floats) {
			if !plain.Element(i) {
				t.Fatalf("%s: element %d does not exist", list, i)
			}
			plain.Next(&token)
			wantInt, intErr := strconv.ParseInt(string(token.Text), 10, 64)
			wantFloat, floatErr := strconv.ParseFloat(string(token.Text), 64)
			if asFloats && (floatErr != nil || math.Float64bits(floats[i]) != math.Float64bits(wantFloat)) ||
				!asFloats && (intErr != nil || ints[i] != wantInt) {
				t.Fatalf("%s: element %d is %s, got %v %v", list, i, token.Text, ints, floats)
			}
		}
		if s.Peek(); plain.Peek() != s.Peek() || s.Mark() != plain.Mark() {
			t.Fatalf("%s: stopped at %d, want %d", list, s.Mark(), plain.Mark())
		}
	}
}

func FuzzNumberLists(f *testing.F) {
	for _, seed := range []string{
		`[1, 22,333, -4,0,-0]`, `[01]`, `[1,,2]`, `[12345678,1234567890123456,12345678901234567]`, `[1.5,-0.0, 1e3 ,2.]`, `[00.5]`,
		`[0.12345678901234,0.123456789012345,12345678.1234567,1e999]`, `[ 1,  2]`, `[-]`, `[1.5],2.5]`, `[.5]`, `[1.2.3]`, `[,1.5]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) { checkLists(t, list) })
}

func TestNumberListsAreExact(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		pattern := rapid.SampledFrom([]string{`( ?)-?[0-9]{1,17}`, `( ?)-?(0|[1-9][0-9]{0,8})\.[0-9]{1,17}(e-?[0-9])?`}).Draw(t, "kind")
		checkLists(t, "["+strings.Join(rapid.SliceOfN(rapid.StringMatching(pattern), 1, 30).Draw(t, "numbers"), ",")+"]")
	})
}

func TestSkipHasNoDepthLimit(t *testing.T) {
	deep := strings.Repeat(`[{"a":`, 500000) + "1" + strings.Repeat("}]", 500000)
	var s Scanner
	if err := s.Check([]byte(deep)); err != nil {
		t.Fatal(err)
	}
	if s.Check([]byte(deep[:len(deep)-1])) == nil {
		t.Fatal("a missing bracket went unnoticed")
	}
}

func TestErrorsGiveOffsetAndCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": 1 "b"}`:  `offset 8: want "," or "}", got '"'`,
		`["\ud83d x"]`:  `offset 2: lone surrogate \ud83d`,
		`["\ude00"]`:    `offset 2: lone surrogate \ude00`,
		"[\"caf\xe9\"]": `offset 5: byte 0xe9 is not UTF-8`,
		`[1, `:          `offset 4: want a value, but the text ends`,
		"[\x1b]":        `got '\x1b'`,
		`[NaN, -Inf`:    `offset 6`,
	} {
		if err := new(Scanner).Check([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
