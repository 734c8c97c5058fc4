package decide_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func withSources(t *testing.T, sources string) *buildtest.Project {
	p := buildtest.New(t, "")
	p.Options.Append = true
	p.Write("w/1.csv", "x", "1")
	p.Write("w/2.csv", "x", "2")
	p.Write("z.csv", "x", "9")
	setSources(p, sources)
	return p
}

func setSources(p *buildtest.Project, sources string) {
	p.Spec = "features: {x: int64}\ninput: {sources: {" + sources + "}}"
}

func TestFilesThatPassToAnotherSourceAreNotReadAgain(t *testing.T) {
	for _, sources := range []string{"web: w/1.csv, news: [w/2.csv, z.csv]", "old: w, web: z.csv"} {
		p := withSources(t, "web: w")
		p.Build()
		setSources(p, sources)
		p.Build()
		p.Build()
		p.Want("train", records("1", "2", "9")...)
	}
}

func TestASourceThatGainsFilesMustReadThemAsBefore(t *testing.T) {
	for sources, cause := range map[[2]string]string{
		{"web: w", "web: z.csv, held: {splits: {test: w}}"}:                    "is now in test",
		{"a: {paths: w, keep: {k: x > 1}}", "b: {paths: w, keep: {k: x < 2}}"}: `keep was ["k: x > 1"]`,
		{"a: w", "b: {paths: w, partition: {weights: {train: 1, test: 1}}}"}:   "partition",
		{"a: w", "b: {paths: w, features: {x: {dtype: int64, default: 0}}}"}:   "the feature x is new",
	} {
		p := withSources(t, sources[0])
		p.Build()
		setSources(p, sources[1])
		p.Fails(cause)
	}
}

func TestTwoSourcesDoNotTakeTheSameRecords(t *testing.T) {
	withSources(t, "all: w, one: w/1.csv").Fails(`"all" and "one"`, "1.csv", "stored twice")
	withSources(t, "all: w, held: {splits: {test: w/1.csv}}").Fails("both the splits train and test")
	withSources(t, "all: w, again: w").Build()
	withSources(t, "all: w, big: {paths: w/2.csv, keep: {big: x > 1}}").Build()

	p := withSources(t, "all: w")
	p.Build()
	both := p.Fork()
	setSources(both, "old: "+p.Out+", raw: w")
	both.Fails("stored twice")
}
