package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// oracle is written by interop/families.py.
type oracle struct {
	Texts []string
	IDs   map[string][][]int64
	// Spans has the characters that each token covers, for the first texts.
	Spans map[string]map[int][][2]int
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

func TestTheCacheStaysBoundedAndRight(t *testing.T) {
	e, random := parsed(t, "gpt2.json").NewEncoder(false), rand.New(rand.NewPCG(1, 2))
	var words [][]byte
	for i := 0; e.cache.dropped <= mostSpill; i++ {
		word := make([]byte, 1+random.IntN(80))
		for at := range word {
			word[at] = "etaoinshr"[random.IntN(9)]
		}
		words = append(words, word)
		for _, word := range [][]byte{word, words[random.IntN(len(words))]} {
			want, _ := e.model.appendIDs(nil, word, new(scratch))
			if got, _, err := e.Append(nil, word); err != nil || !slices.Equal(got, want) || cap(e.cache.spill) > mostSpill {
				t.Fatalf("word %d, %s: got %v, %v; want %v", i, word, got, err, want)
			}
		}
	}
}

func TestALongWordIsMergedAsAWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"gpt2.json", "mistral.json", "llama2.model"} {
		model := parsed(t, name).model.(*bpe)
		for range 200 {
			var word []byte
			for range 60 {
				part := []string{"the", "re", "cord", "-", " ", "▁", "é", "数", "in", "s"}[random.IntN(10)]
				word = append(word, strings.Repeat(part, 1+random.IntN(2)*random.IntN(30))...)
			}
			whole, parts := &scratch{wantsEnds: true}, &scratch{wantsEnds: true}
			want := model.appendByWindows(nil, word, len(word), whole)
			if got := model.appendByWindows(nil, word, 16, parts); !slices.Equal(got, want) || !slices.Equal(parts.ends, whole.ends) {
				t.Fatalf("%s, %s: got %v, want %v", name, word, got, want)
			}
		}
	}
}

func TestTheUnknownIDIsThatOfAStrangeCharacter(t *testing.T) {
	for name, want := range map[string]bool{"bert.json": true, "unigram.json": true, "t5.model": true, "gpt2.json": false, "llama2.json": false} {
		e := parsed(t, name).NewEncoder(false)
		if ids, _, err := e.Append(nil, []byte("a 𓀀")); err != nil || slices.Contains(ids, e.UnknownID()) != want {
			t.Errorf("%s: got %v, %v; the unknown id is %d", name, ids, err, e.UnknownID())
		}
	}
}

func TestHowTwoTextsAreJoined(t *testing.T) {
	roberta := strings.Replace(string(testdata(t, "bert.json")), "BertProcessing", "RobertaProcessing", 1)
	for _, c := range []struct{ file, want, wantBare string }{
		{string(testdata(t, "bert.json")), "{[2] [3] [3] [0] [0] [1] 0 1}", "{[] [] [] [] [] [] 0 1}"},
		{roberta, "{[2] [3 3] [3] [0] [0 0] [0] 0 0}", "{[] [] [] [] [] [] 0 0}"},
		{string(testdata(t, "llama2.json")), "{[1] [1] [] [0] [1] [] 0 1}", "{[] [] [] [] [] [] 0 1}"},
		{string(testdata(t, "gpt2.json")), "{[] [] [] [] [] [] 0 1}", "{[] [] [] [] [] [] 0 1}"},
	} {
		own, _ := Parse([]byte(c.file))
		got, err := own.Pair(true)
		bare, _ := own.Pair(false)
		if err != nil || fmt.Sprint(got) != c.want || fmt.Sprint(bare) != c.wantBare {
			t.Errorf("got %v and %v, %v; want %s and %s", got, bare, err, c.want, c.wantBare)
		}
	}
	if _, err := parsed(t, "t5.model").Pair(true); !errors.Is(err, errNoPair) {
		t.Error(err)
	}
	swapped, _ := Parse([]byte(strings.Replace(string(testdata(t, "llama2.json")), `"id":"B"`, `"id":"A"`, 1)))
	if _, err := swapped.Pair(true); !errors.Is(err, errPairTemplate) {
		t.Error(err)
	}
}

func TestAPartThatIsNotImplementedIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{`"NFC"`, `"Rot13"`, `"Rot13" is not implemented`},
		{`"Split"`, `"UnicodeScripts"`, `"UnicodeScripts" is not implemented`},
		{`"BPE"`, `"WordLevel"`, `"WordLevel" is not implemented`},
		{`"Isolated"`, `"Shuffled"`, `"Shuffled" is not implemented`},
		{`"pretokenizers":[`, `"pretokenizers":[null,`, "not implemented"},
		{`"dropout":null`, `"dropout":0.1`, "dropout"},
		{`(?i:`, `\\K(?i:`, `the escape \K is not implemented`},
	} {
		_, err := Parse([]byte(strings.Replace(string(testdata(t, "qwen.json")), c[0], c[1], 1)))
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: %v", c[1], err)
		}
	}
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
