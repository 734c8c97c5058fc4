package near_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const spec = "features: {id: int64, text: {dtype: string, store: false}}\ndedup: {near: text}"

// run returns the made-up words from first up to end.
func run(first, end int) string {
	var words []string
	for i := first; i < end; i++ {
		words = append(words, "w"+strconv.Itoa(i))
	}
	return strings.Join(words, " ")
}

func line(id int, text string) string { return fmt.Sprintf(`{"id": %d, "text": %q}`, id, text) }

func lines(texts ...string) (all []string) {
	for id, text := range texts {
		all = append(all, line(id, text))
	}
	return all
}

func wantIDs(p *buildtest.Project, split string, ids ...int) {
	var want []string
	for _, id := range ids {
		want = append(want, fmt.Sprintf(`{"id":%d}`, id))
	}
	p.Want(split, want...)
}

func TestOneOfEachClusterIsKept(t *testing.T) {
	p := buildtest.With(t, spec, lines(
		run(0, 200), strings.ToUpper(strings.ReplaceAll(run(0, 200), " ", ",\n")), run(4, 204), run(100, 300),
		"Good day!", "good  DAY", "good day 👍", "good day 👎", "", " ", "?!", "?!", "!?")...)
	p.Options.KeepDropped = true
	outcome := p.Build()
	wantIDs(p, "train", 0, 3, 4, 6, 7, 8, 9, 10, 12)
	if want := map[string]int64{"clusters of 2": 2, "clusters of 3 to 9": 1}; !maps.Equal(outcome.Steps[0].Counts, want) || outcome.Duplicates != 4 {
		t.Errorf("the accounts are %+v", outcome.Accounts)
	}
	if dropped := p.Files()["dropped.jsonl"]; !regexp.MustCompile(
		`"line":6,"rule":"dedup","text":"good  DAY","duplicate_of":{"file":"[^"]*a.jsonl","line":5,"text":"Good day!"},"raw":`).MatchString(dropped) {
		t.Errorf("dropped.jsonl has\n%s", dropped)
	}
}

func TestAChainIsOneClusterAtAnySizes(t *testing.T) {
	var texts []string
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(60) {
		texts = append(texts, run(2*i, 2*i+100))
	}
	texts = append(append(texts, slices.Repeat([]string{run(1000, 1020)}, 100)...), run(2000, 2020))
	p := buildtest.With(t, spec, lines(texts...)...)
	p.Options.KeepDropped, p.Options.Append = true, true
	tiny := p.Fork()
	p.Build()
	wantIDs(p, "train", 0, 60, 160)
	tiny.Options.Tuning, tiny.RunsTwice = buildtest.Tiny, true
	tiny.Build()
	for _, name := range []string{"dropped.jsonl", "dedup-00000.keys"} {
		if own := p.Files()[name]; own == "" || own != tiny.Files()[name] {
			t.Errorf("%s depends on the sizes", name)
		}
	}
}

// Banding alone would link about a tenth of these, since some of their bands come wholly from the shared part.
func TestATemplateLinksNothingAndHidesNoPair(t *testing.T) {
	var texts []string
	for i := range 600 {
		texts = append(texts, run(0, 100)+" "+run(1000+50*i, 1040+50*i))
	}
	for i := range 100 {
		texts = append(texts, texts[6*i]+" and some more")
	}
	p := buildtest.With(t, spec, lines(texts...)...)
	p.Build()
	wantIDs(p, "train", batch.Numbers(600)...)
}

func TestATestTextWinsOverItsCopyInTrain(t *testing.T) {
	p := buildtest.New(t, "input: {splits: {train: a.jsonl, test: b.jsonl}}\n"+spec)
	p.Write("a.jsonl", line(1, run(0, 100)), line(2, run(200, 300)))
	p.Write("b.jsonl", line(3, run(1, 101)))
	p.Build()
	wantIDs(p, "train", 2)
	wantIDs(p, "test", 3)
}

func TestAppendsMeetDroppedRecordsToo(t *testing.T) {
	p := buildtest.With(t, spec, line(1, run(0, 100)), line(2, run(4, 104)), line(3, run(8, 108)), line(4, run(12, 112)), line(5, run(16, 116)), line(6, "Hi."))
	p.Options.Append, p.Options.KeepDropped = true, true
	p.Build()
	p.Write("in/b.jsonl", line(7, run(500, 600)))
	p.Build()
	p.Write("in/c.jsonl", line(8, run(20, 120)), line(9, "hi"), line(10, run(501, 601)), line(11, run(700, 800)))
	p.Build()
	wantIDs(p, "train", 1, 6, 7, 11)
	if dropped := p.Files()["dropped.jsonl"]; !regexp.MustCompile(`"w20 [^"]*","duplicate_of":{"earlier_append":true,"file":"[^"]*a.jsonl","line":1}`).MatchString(dropped) {
		t.Errorf("dropped.jsonl has\n%s", dropped)
	}
}

func TestASyncJoinsClustersAsAFreshBuildDoes(t *testing.T) {
	p := buildtest.With(t, spec, line(1, run(0, 100)), line(2, run(30, 130)))
	p.Options.Append, p.Options.Sync = true, true
	p.Build()
	var bridge []string
	for i := 3; i < 30; i += 3 {
		bridge = append(bridge, line(i, run(i, i+100)))
	}
	p.Write("in/b.jsonl", bridge...)
	p.Build()
	wantIDs(p, "train", 1)
}

func TestADeletedTextIsNotQuotedAgain(t *testing.T) {
	p := buildtest.With(t, spec, line(1, "secret "+run(0, 100)), line(2, "other"))
	p.Options.Append, p.Options.Sync, p.Options.KeepDropped = true, true, true
	p.Build()
	deletion := upkeep.Deletion{Options: upkeep.Options{Warn: func(string) {}, OnSize: func(int64) {}}, Where: "id == 1"}
	if _, err := deletion.Run(p.Ctx, p.Out); err != nil {
		t.Fatal(err)
	}
	p.Write("in/b.jsonl", line(3, run(0, 100)))
	p.Build()
	if dropped := p.Files()["dropped.jsonl"]; !strings.Contains(dropped, "duplicate_of") || strings.Contains(dropped, "secret") {
		t.Errorf("dropped.jsonl has\n%s", dropped)
	}
}

func TestABadRecordDisplacesNoOther(t *testing.T) {
	p := buildtest.With(t, "features: {id: int64, text: string}\nsteps: [dedup: {near: text}, features: {id: uint8}, drop: text]",
		line(300, run(0, 100)), line(1, run(1, 101)), line(301, run(200, 300)), line(302, run(1, 101)))
	p.SkipBad()
	p.Options.Append = true
	p.Build()
	p.Write("in/b.jsonl", line(2, run(200, 300)), line(3, run(2, 102)))
	p.Build()
	wantIDs(p, "train", 1, 2)
}

func TestChatsAreComparedByTheirWordsWithinAKey(t *testing.T) {
	chat := func(id int, language, text string) string {
		return fmt.Sprintf(`{"id": %d, "language": %q, "chat": [{"role": "user", "content": %q}]}`, id, language, text)
	}
	p := buildtest.With(t, "features: {id: int64, language: string, chat: json}\nsteps: [dedup: {near: chat, by: language}, drop: [language, chat]]",
		chat(1, "en", run(0, 50)), chat(2, "en", strings.ReplaceAll(run(0, 50), " ", "\n")), chat(3, "de", run(0, 50)), chat(4, "", "a"), chat(5, "", "a"))
	p.Build()
	wantIDs(p, "train", 1, 3, 4, 5)
}

func TestWrongSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"{near: id}":                   `the feature "id" holds no text`,
		"{near: txt}":                  `there is no feature "txt"`,
		"{near: text, threshold: 80}":  "a number from 0.1 to 1",
		"{near: text, threshold: 0}":   "a number from 0.1 to 1",
		"{near: text, threshold: nan}": "a number from 0.1 to 1",
		"{near: text, ngram: 101}":     "from 1 to 100",
		"{threshold: 0.5}":             "it needs near",
	} {
		buildtest.With(t, "features: {id: int64, text: string}\ndedup: "+settings, line(1, "a")).Fails(want)
	}
}
