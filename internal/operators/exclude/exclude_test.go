package exclude_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const (
	long  = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
	short = "Which planet of the solar system has rings?"
)

func project(t *testing.T, settings string, texts ...string) *buildtest.Project {
	var lines []string
	for id, text := range texts {
		lines = append(lines, fmt.Sprintf(`{"id": %d, "text": %q}`, id, text))
	}
	p := buildtest.With(t, "features: {id: int64, text: string}\nsteps: [exclude: {of: text, "+settings+"}, drop: text]", lines...)
	p.Write("quiz/a.jsonl", `{"question": "Too short."}`, ``, `{"question": "`+long+`", "choices": ["x", "y"]}`)
	p.Write("quiz/b.csv", "number,prompt", "1,"+short, `2,"`+long+`"`)
	return p
}

func TestRecordsThatQuoteAnItemAreDropped(t *testing.T) {
	p := project(t, "paths: quiz, fields: [question, prompt]",
		"So: TWO, three\nfour five six seven eight nine ten eleven twelve thirteen (fourteen).",
		"three four five six seven eight nine ten eleven twelve thirteen fourteen",
		"Quiz - which planet of the Solar System has rings",
		"which planet of the solar system has moons", "Too short.", "")
	p.Options.KeepDropped = true
	outcome := p.Build()
	p.Want("train", `{"id":1}`, `{"id":3}`, `{"id":4}`, `{"id":5}`)
	if want := map[string]int64{"quiz/a.jsonl": 1, "quiz/b.csv": 2}; !maps.Equal(outcome.Excluded, want) || outcome.Dropped["exclude"] != 2 {
		t.Errorf("the accounts are %+v", outcome.Accounts)
	}
	if want := `"line":3,"rule":"exclude","benchmark":{"file":"quiz/b.csv","line":2,"field":"prompt"},"raw"`; !strings.Contains(p.Files()["dropped.jsonl"], want) {
		t.Errorf("dropped.jsonl has\n%s", p.Files()["dropped.jsonl"])
	}
}

func TestAPartOfAListAndBytesAreItemsToo(t *testing.T) {
	p := project(t, "paths: more.jsonl, fields: turns", "Q: "+short, long, "other")
	p.Write("more.jsonl", `{"turns": ["`+short+`", "And why?"]}`, `{"turns": {"b64": "`+base64.StdEncoding.EncodeToString([]byte(long))+`"}}`)
	p.Build()
	p.Want("train", `{"id":2}`)
}

func TestRandomTextsAgainstASearchForEachRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(most int) (words []string) {
		for range random.IntN(most) {
			words = append(words, []string{"a", "b", "c"}[random.IntN(3)])
		}
		return words
	}
	for _, ngram := range []int{6, 8, 11} {
		var items, runs, texts, want []string
		for range 30 {
			item := text(20)
			items = append(items, fmt.Sprintf(`{"q": %q}`, strings.Join(item, " ")))
			for i, size := 0, min(len(item), ngram); size >= min(ngram, 8) && i+size <= len(item); i++ {
				runs = append(runs, strings.Join(item[i:i+size], " "))
			}
		}
		for id := range 500 {
			texts = append(texts, strings.Join(text(100), " "))
			if !slices.ContainsFunc(runs, func(run string) bool { return strings.Contains(texts[id], run) }) {
				want = append(want, fmt.Sprintf(`{"id":%d}`, id))
			}
		}
		p := project(t, fmt.Sprintf("paths: items.jsonl, fields: q, ngram: %d", ngram), texts...)
		p.Write("items.jsonl", items...)
		p.Build()
		if p.Want("train", want...); len(want) == len(texts) {
			t.Errorf("no text has a run of %d", ngram)
		}
	}
}

func TestWhatWouldLetAnItemLeakIsRefused(t *testing.T) {
	project(t, "paths: quiz, fields: question", "a").Fails("quiz/b.csv:2: no feature reads any of the columns")
	project(t, "paths: quiz, fields: prompt", "a").Fails("no item of quiz/a.jsonl has text in")
	project(t, "paths: quiz, fields: [question, prompt, answr]", "a").Fails(`no item of any file has text in the field "answr"`)
	project(t, "paths: nowhere.jsonl, fields: question", "a").Fails("step 1 (exclude)", "nowhere.jsonl")
	project(t, "paths: quiz", "a").Fails("it needs of, paths and fields")
	p := project(t, "paths: quiz/a.jsonl, fields: question", "a")
	p.Write("quiz/a.jsonl", `{"question": "a"}`, `{"question": `)
	p.SkipBad()
	p.Fails("quiz/a.jsonl:2")
}

func TestANewItemNeedsASync(t *testing.T) {
	p := project(t, "paths: quiz/a.jsonl, fields: question", short, "other")
	p.Options.Append = true
	p.Build()
	p.Write("in/b.jsonl", `{"id": 7, "text": "`+long+`"}`, `{"id": 8, "text": "more"}`)
	p.Build()
	p.Want("train", `{"id":0}`, `{"id":1}`, `{"id":8}`)
	p.Write("quiz/a.jsonl", `{"question": "`+short+`"}`)
	p.Fails("the benchmark of step 1 (exclude) has changed")
	p.Options.Sync = true
	p.Build()
	p.Want("train", `{"id":1}`, `{"id":7}`, `{"id":8}`)
}
