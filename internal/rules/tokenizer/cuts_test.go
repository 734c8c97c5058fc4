package tokenizer

import (
	"slices"
	"strings"
	"testing"
)

func TestCutsAgreeWithTheLibrarysOffsets(t *testing.T) {
	o := readOracle(t)
	for name, all := range o.Spans {
		e := parsed(t, name).NewEncoder(false)
		for i, spans := range all {
			text := o.Texts[i]
			var offsets []int
			var want []Cut
			for offset := range text + " " {
				var cut Cut
				for _, span := range spans {
					if span[1] <= len(offsets) {
						cut.Tokens++
					}
					cut.IsAcross = cut.IsAcross || span[0] < len(offsets) && len(offsets) < span[1]
				}
				offsets, want = append(offsets, offset), append(want, cut)
			}
			wantIDs, _, _ := e.Append([]int64{7}, []byte(text))
			expect := func(offsets []int, want []Cut) {
				ids, got, _, err := e.AppendText([]int64{7}, Text{Bytes: []byte(text), Cuts: offsets})
				if err != nil || !slices.Equal(got, want) || !slices.Equal(ids, wantIDs) {
					t.Fatalf("%s: %+q at %v gives %v, %v; want %v", name, text, offsets, got, err, want)
				}
			}
			expect(offsets, want)
			for at := range offsets {
				expect([]int{offsets[at], offsets[at]}, []Cut{want[at], want[at]})
			}
		}
	}
}

func TestACutInsideAPieceOfAModelsMaker(t *testing.T) {
	for _, name := range []string{"llama2.model", "t5.model"} {
		ids, got, _, err := parsed(t, name).NewEncoder(false).AppendText(nil, Text{Bytes: []byte("a<tool>"), Cuts: []int{1, 3, 7}})
		if want := []Cut{{len(ids) - 1, false}, {len(ids) - 1, true}, {len(ids), false}}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestManyCutsInALongText(t *testing.T) {
	const part, times = "Thé record 12 ", 3000
	for name := range readOracle(t).IDs {
		e := parsed(t, name).NewEncoder(false)
		text := Text{Bytes: []byte(strings.Repeat(part, times))}
		for i := range times {
			text.Cuts = append(text.Cuts, (i+1)*len(part)-1)
		}
		_, cuts, _, err := e.AppendText(nil, text)
		if err != nil || len(cuts) != times {
			t.Fatal(name, len(cuts), err)
		}
		for _, i := range []int{0, 1, times / 2, times - 1} {
			if before, _, _ := e.Append(nil, text.Bytes[:text.Cuts[i]]); cuts[i] != (Cut{Tokens: len(before)}) {
				t.Errorf("%s: cut %d is %v, want %d tokens", name, i, cuts[i], len(before))
			}
		}
	}
}

func TestASpecialTokenInPlainTextIsNone(t *testing.T) {
	normalized := strings.ReplaceAll(string(testdata(t, "llama2.json")), `"normalized":false`, `"normalized":true`)
	for _, c := range []struct {
		file, before, plain, after string
		want                       int
	}{
		{string(testdata(t, "qwen.json")), "<|im_start|>", "a<|im_end|>b", "<|im_end|>", 2},
		{string(testdata(t, "qwen.json")), "<|im_", "end", "|><|im_end|>", 1},
		{string(testdata(t, "bert.json")), "[CLS]", "[SEP] [SEP]", "[SEP]", 2},
		{normalized, "<s> é ", "</s> </s> ", "</s>", 2},
	} {
		own, _ := Parse([]byte(c.file))
		e := own.NewEncoder(false)
		text := Text{Bytes: []byte(c.before + c.plain + c.after), Plain: []Span{{len(c.before), len(c.before + c.plain)}}}
		if _, _, special, err := e.AppendText(nil, text); err != nil || special != c.want {
			t.Errorf("%s: got %d special tokens and %v, want %d", text.Bytes, special, err, c.want)
		}
		if _, special, _ := e.Append(nil, text.Bytes); special <= c.want {
			t.Errorf("%s: only %d special tokens without plain spans", text.Bytes, special)
		}
	}
}

func TestAModelThatWouldMakeASpecialTokenOfPlainTextIsRefused(t *testing.T) {
	own, err := Parse([]byte(`{"added_tokens": [{"content": "<e>", "special": true}],
		"model": {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0], ["<e>", 0], ["<", -1], ["e", -1], [">", -1]]}}`))
	if err != nil {
		t.Fatal(err)
	}
	_, _, _, err = own.NewEncoder(false).AppendText(nil, Text{Bytes: []byte("<e>"), Plain: []Span{{0, 3}}})
	if err == nil || !strings.Contains(err.Error(), "as plain text") {
		t.Error(err)
	}
}

func FuzzCutsRise(f *testing.F) {
	var encoders []*Encoder
	o := readOracle(f)
	for name := range o.IDs {
		encoders = append(encoders, parsed(f, name).NewEncoder(false))
	}
	for _, text := range o.Texts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		var offsets []int
		for offset := range text + " " {
			offsets = append(offsets, offset)
		}
		for _, e := range encoders {
			want, _, _ := e.Append(nil, []byte(text))
			ids, cuts, _, err := e.AppendText(nil, Text{Bytes: []byte(text), Cuts: offsets})
			rises := slices.IsSortedFunc(cuts, func(a, b Cut) int { return a.Tokens - b.Tokens })
			if err != nil || !slices.Equal(ids, want) || len(cuts) != len(offsets) || !rises || cuts[len(cuts)-1].Tokens != len(ids) {
				t.Fatalf("%+q gives %v and %v, %v; want %v", text, ids, cuts, err, want)
			}
		}
	})
}
