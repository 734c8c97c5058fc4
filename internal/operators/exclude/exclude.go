// Package exclude drops the records that share some words in a row with an item of a benchmark.
package exclude

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/words"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// Settings are the keys of the step.
type Settings struct {
	// Of names the features whose text is searched.
	Of []string
	// Benchmarks has their files as its one split, and Fields names those of an item that hold text.
	Benchmarks schema.Input
	Fields     []string
	// NGram is 13 unless set.
	NGram int
}

// Kind takes a *Settings.
var Kind = operator.Kind{Name: "exclude", Decode: decode, New: newExclude, Filters: true}

// Rule stands for the rule of an excluded record, where dropped records are counted and listed.
const Rule = "exclude"

// Setting stands before the step's title in the name under which a manifest has the hash of its benchmarks.
const Setting = "the benchmark of "

const defaultNGram, mostNGram = 13, 100

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	s := new(Settings)
	known := d.FormatKeys(&s.Benchmarks)
	known["of"] = func(n *yaml.Node) { s.Of = d.Texts(n) }
	known["fields"] = func(n *yaml.Node) { s.Fields = d.Texts(n) }
	known["ngram"] = func(n *yaml.Node) { s.NGram = d.Count(n) }
	d.Fields(node, "exclude", at, "", known)
	return s
}

type exclude struct {
	site     *operator.Site
	settings Settings
	texts    []operator.Column
	// index is there once the files have been loaded.
	index *index
}

func newExclude(site *operator.Site) operator.Operator {
	settings, ok := operator.SettingsAt[*Settings](site)
	if !ok {
		return nil
	}
	if settings == nil || len(settings.Of) == 0 || len(settings.Fields) == 0 || len(settings.Benchmarks.Splits) != 1 {
		site.Problem("", "it needs of, paths and fields, as in {of: text, paths: gsm8k.jsonl, fields: [question]}")
		return nil
	}
	e := &exclude{site: site, settings: *settings}
	if e.settings.NGram = cmp.Or(settings.NGram, defaultNGram); e.settings.NGram < 1 || e.settings.NGram > mostNGram {
		site.Problem("ngram", "it is from 1 to %d", mostNGram)
	}
	if slices.Contains(settings.Benchmarks.Splits[0].Paths, sources.StandardInput) || settings.Benchmarks.ReadsTopics() {
		site.Problem("paths", "they must be files")
	}
	settings.Benchmarks.CheckFormat(site.Problems, "exclude", site.Step.At.Of)
	for _, name := range settings.Of {
		e.texts = append(e.texts, operator.ColumnsOf(site.Texts("of", name))...)
	}
	return e
}

func (e *exclude) Output() *operator.Schema { return e.site.In }

func (e *exclude) Plan(*operator.Later) operator.Plan {
	phase := operator.Phase{In: e.site.In, Reads: e.texts, Start: e.start}
	return operator.Plan{Phases: []operator.Phase{phase}, FindFiles: e.findFiles, Load: e.load, Report: e.report}
}

// hitsCount stands before a file's name in that of the step's count of the records that have met it.
const hitsCount = "met "

func (e *exclude) start(c *operator.Context) (operator.Processor, error) {
	var joiner operator.TextJoiner
	var splitter words.Splitter
	var texts []*batch.Column
	var met []item
	return operator.ProcessorFunc(func(r *operator.Records) error {
		texts = r.Pick(texts, e.texts)
		for record := range r.Len {
			if met = e.index.appendMet(met[:0], splitter.Hashes(joiner.Join(texts, record))); len(met) == 0 {
				continue
			}
			for _, found := range met {
				c.Count(hitsCount+e.index.files[found.file].name, 1)
			}
			c.DropWith(r, record, Rule, e.describe(met[0]))
		}
		return c.Emit(r)
	}), nil
}

// describe returns a member of a JSON object.
func (e *exclude) describe(met item) []byte {
	file := e.index.files[met.file]
	member := feed.Place{Unit: file.unit, N: met.place}.AppendJSON([]byte(`"benchmark":{`), file.name)
	return append(values.AppendString(append(member, `,"field":`...), values.View(e.settings.Fields[met.field])), '}')
}

func (e *exclude) report(r *operator.Report) error {
	r.All.Dropped = accounts.Sum(r.All.Dropped, map[string]int64{Rule: r.Own.Dropped[Rule]})
	for _, file := range e.index.files {
		r.All.Excluded = accounts.Sum(r.All.Excluded, map[string]int64{file.name: r.Own.Counts[hitsCount+file.name]})
	}
	return nil
}
