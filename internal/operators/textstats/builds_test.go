package textstats_test

import (
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestMeasuresInRulesAndFeatures(t *testing.T) {
	for name, spec := range map[string]string{
		"of a field": `features: {s: {type: text_stats, from: body, store: false}, n: {dtype: int64, value: s.words}}
keep: {few: s.duplicate_lines <= 0.3}`,
		"of a renamed feature": `features: {t: {dtype: string, from: body, store: false}, s: {type: text_stats, from: t, store: false}, n: {dtype: int64, value: s.words}}
keep: {few: s.duplicate_lines <= 0.3}`,
		"of a computed feature": `features: {body: {dtype: string, store: false}, t: {dtype: string, value: body.trim(), store: false},
  s: {type: text_stats, from: t, store: false}, n: {dtype: int64, value: s.words}}
keep: {few: s.duplicate_lines <= 0.3}`,
		"in a step and a group": `features: {body: string}
steps: [features: {g: {features: {s: {type: text_stats, value: body}}}}, keep: {few: g.s.duplicate_lines <= 0.3}, features: {n: {dtype: int64, from: g.s.words}}, drop: [body, g]]`,
		"in place of its text": `features: {body: string}
steps: [features: {body: text_stats}, keep: {few: body.duplicate_lines <= 0.3}, features: {n: {dtype: int64, value: body.words}}, drop: body]`,
		"of sources": `input: {sources: {a: {paths: in, fields: {text: body}, keep: {few: s.duplicate_lines <= 0.3}}}}
features: {s: {type: text_stats, from: text, store: false}, n: {dtype: int64, value: s.words}}`,
	} {
		t.Run(name, func(t *testing.T) {
			p := buildtest.With(t, spec, `{"body": "a\nb\nc\nd\ne\nf\ng\ng\ng\ng"}`, `{"body": "x\nx"}`, `{"body": ""}`)
			p.Build()
			p.Want("train", `{"n":10}`, `{"n":0}`)
		})
	}
}

func TestStoredMeasuresAreAGroup(t *testing.T) {
	p := buildtest.With(t, "features: {id: int64, s: {type: text_stats, from: body, optional: true}}", `{"id": 1, "body": "Go on."}`, `{"id": 2}`)
	p.Options.Append = true
	p.Build()
	p.Write("in/b.jsonl", `{"id": 3, "body": "More"}`)
	p.Build()
	records := p.Records()["train"]
	if !strings.Contains(records[0], `"s":{"characters":6,"words":2,`) || !strings.Contains(records[0], `"mean_word_length":2`) || strings.Contains(records[1], `"words":0`) {
		t.Errorf("the records are %q", records)
	}
	p.WantTrueStatistics()
}

func TestARuleDropsARecordThatIsBadElsewhere(t *testing.T) {
	p := buildtest.With(t, "features: {id: int64, s: {type: text_stats, from: body, store: false}}\nkeep: {long: s.words > 1}",
		`{"id": "x", "body": "one"}`, `{"id": 2, "body": "one two"}`)
	p.Build()
	p.Want("train", `{"id":2}`)
}
