package tokenizer

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestATextThatWouldFillTheMemoryIsRefused(t *testing.T) {
	for _, c := range []struct {
		tokenizer, unit string
		size            int
		want            string
	}{
		{"gpt2.json", "etaoin", 17 << 20, "more than 16 MiB that the tokenizer takes as one word"},
		{"t5.model", "etaoin", 17 << 20, "more than 16 MiB that the tokenizer takes as one word"},
		{"gpt2.json", "a.", 17 << 20, "more than 16,777,216 tokens"},
		{"bert.json", "a.", 17 << 20, "more than 16,777,216 tokens"},
		{"qwen.json", "\u0301", 2 << 20, "a long run of combining marks"},
		{"unigram.json", "\ufdfa", 10 << 20, "normalizer makes more than 96 MiB"},
	} {
		e := parsed(t, c.tokenizer).NewEncoder(false)
		want, _, _ := e.Append(nil, []byte("a record"))
		_, _, err := e.Append(nil, bytes.Repeat([]byte(c.unit), c.size/len(c.unit)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %+q: got %v, want %s", c.tokenizer, c.unit, err, c.want)
		}
		if got, _, err := e.Append(nil, []byte("a record")); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: the next text gives %v, %v; want %v", c.tokenizer, got, err, want)
		}
	}
}

func TestALongDocumentHasTheIDsOfItsParts(t *testing.T) {
	part := " The re\u0301cord a" + strings.Repeat("\u0316\u0301", 20) + strings.Repeat(" and the next one", 1000)
	times := (smallBytes + 1<<20) / len(part)
	for _, name := range []string{"qwen.json", "bert.json"} {
		e := parsed(t, name).NewEncoder(false)
		one, _, _ := e.Append(nil, []byte(part))
		all, _, err := e.Append(nil, []byte(strings.Repeat(part, times)))
		if err != nil || !slices.Equal(all, slices.Repeat(one, times)) {
			t.Errorf("%s: got %d ids and %v, want %d", name, len(all), err, len(one)*times)
		}
	}
}
