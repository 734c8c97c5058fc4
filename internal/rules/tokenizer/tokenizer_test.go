package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// oracle is written by interop/families.py.
type oracle struct {
	Texts []string
	IDs   map[string][][]int64
}

func testdata(t testing.TB, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func readOracle(t testing.TB) (o oracle) {
	if err := json.Unmarshal(testdata(t, "expected.json"), &o); err != nil || len(o.IDs) == 0 {
		t.Fatal(err)
	}
	return o
}

func parsed(t testing.TB, name string) *Tokenizer {
	own, err := Parse(testdata(t, name))
	if err != nil {
		t.Fatal(name, err)
	}
	return own
}

func TestTheIDsAreTheLibrarys(t *testing.T) {
	o := readOracle(t)
	for name, all := range o.IDs {
		e := parsed(t, name).NewEncoder(false)
		// The second round finds the words in the cache.
		for i, want := range slices.Concat(all, all) {
			text := o.Texts[i%len(all)]
			ids, _, err := e.Append(slices.Clone(e.Before), []byte(text))
			if ids = append(ids, e.After...); err != nil || !slices.Equal(ids, want) {
				t.Fatalf("%s: %+q gives %v, %v; want %v", name, text, ids, err, want)
			}
		}
	}
}

func TestByteLevelIDsDecodeToTheirText(t *testing.T) {
	e := parsed(t, "gpt2.json").NewEncoder(false)
	for _, text := range readOracle(t).Texts {
		if ids, _, _ := e.Append(nil, []byte(text)); string(e.Decode(ids)) != text {
			t.Fatalf("%+q comes back as %+q", text, e.Decode(ids))
		}
	}
}

func TestTheCacheStaysBounded(t *testing.T) {
	e := parsed(t, "gpt2.json").NewEncoder(false)
	word := bytes.Repeat([]byte("q"), 200)
	for i := range 30_000 {
		word[i%200] = 'a' + byte(i*7/200%26)
		if _, _, err := e.Append(nil, word); err != nil || cap(e.cache.spill) > mostSpill {
			t.Fatal(i, err)
		}
	}
}

func TestAPartThatIsNotImplementedIsNamed(t *testing.T) {
	file := string(testdata(t, "qwen.json"))
	for old, name := range map[string]string{`"NFC"`: "Rot13", `"Split"`: "UnicodeScripts", `"BPE"`: "WordLevel", `"Isolated"`: "Shuffled"} {
		if _, err := Parse([]byte(strings.Replace(file, old, `"`+name+`"`, 1))); err == nil || !strings.Contains(err.Error(), `"`+name+`" is not implemented`) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := Parse([]byte(strings.Replace(file, `"pretokenizers":[`, `"pretokenizers":[null,`, 1))); err == nil || !strings.Contains(err.Error(), "not implemented") {
		t.Error(err)
	}
	if _, err := Parse([]byte(strings.Replace(file, `"dropout":null`, `"dropout":0.1`, 1))); err == nil || !strings.Contains(err.Error(), "dropout") {
		t.Error(err)
	}
}

func FuzzScannersAgreeWithTheirPatterns(f *testing.F) {
	loadClasses()
	general := map[string]splitter{}
	for expression := range scanners {
		find, err := pattern{Regex: expression}.finder()
		if err != nil {
			f.Fatal(err)
		}
		general[expression] = splitting(find, "Isolated", false)
	}
	for _, text := range readOracle(f).Texts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) >= mostSpans/2 {
			return
		}
		for expression, scan := range scanners {
			got, want := words{piece: piece{text: []byte(text)}}, words{piece: piece{text: []byte(text)}}
			if err := errors.Join(scan(&got), general[expression](&want)); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(got.spans, want.spans) {
				t.Fatalf("%s cuts %+q at %v; want %v", expression, text, got.spans, want.spans)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for name := range readOracle(f).IDs {
		f.Add(testdata(f, name))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		own, err := Parse(content)
		if err != nil {
			return
		}
		ids, _, _ := own.NewEncoder(false).Append(nil, []byte("The récord <s> 数据 12"))
		own.Decode(ids)
		if slices.ContainsFunc(ids, func(id int64) bool { return id < 0 || id >= int64(own.Size()) }) {
			t.Fatal(ids)
		}
	})
}

func BenchmarkAWordOf10MB(b *testing.B) {
	word := bytes.Repeat([]byte("therecords"), 1_000_000)
	for name := range readOracle(b).IDs {
		b.Run(name, func(b *testing.B) {
			e := parsed(b, name).NewEncoder(false)
			b.SetBytes(int64(len(word)))
			for b.Loop() {
				if _, _, err := e.Append(nil, word); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
