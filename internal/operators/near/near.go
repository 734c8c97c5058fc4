// Package near keeps one record of each cluster of similar texts, in this build and across appends.
//
// A survey sorts the records' signatures. Stages then link the records that are similar (link.go), and
// work out the clusters and their winners (cluster.go). Each step is a sort, so memory does not grow with the data.
package near

import (
	"cmp"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/samples"
	"github.com/recordmill/recordmill/internal/rules/minhash"
	"github.com/recordmill/recordmill/internal/schema"
)

// The defaults, and the limits.
const (
	defaultNGram, mostNGram          = 5, 100
	defaultThreshold, leastThreshold = 0.8, 0.1
)

// Rule stands for the rule of a near-duplicate, where dropped records are listed.
const Rule = "dedup"

type near struct {
	site      *operator.Site
	out       *operator.Schema
	texts, by []operator.Field
	scheme    *minhash.Scheme
	ranker    keystore.Ranker
	store     keystore.Store
	// high and low hold the identity of a record's signature, and displaces is 1 for one that has won over another.
	high, low, signature, displaces operator.Column
}

// New takes the settings of a dedup that has Near, and the features of its By.
func New(site *operator.Site, settings *schema.Dedup, by []operator.Field) operator.Operator {
	ngram, threshold := cmp.Or(settings.NGram, defaultNGram), cmp.Or(settings.Threshold, defaultThreshold)
	if ngram < 1 || ngram > mostNGram {
		site.Problem("ngram", "it is from 1 to %d", mostNGram)
	}
	if !(threshold >= leastThreshold && threshold <= 1) {
		site.Problem("threshold", "it is a number from %v to 1", leastThreshold)
		return nil
	}
	n := &near{site: site, out: site.In.Clone(), texts: site.Texts("near", settings.Near), by: by}
	n.scheme, n.ranker = minhash.NewScheme(ngram, threshold), keystore.NewRanker(site.In)
	n.store = keystore.Store{ID: site.ID(), HasPayloads: true}
	n.high, n.low, n.displaces = n.out.NewInts(), n.out.NewInts(), n.out.NewInts()
	n.signature = n.out.NewColumn(batch.Scalar(schema.Bytes))
	n.out.Guards = append(n.out.Guards, operator.Guard{Step: site.Title(), Protected: n.displaces, Note: n.table("displaces")})
	n.out.Lineages = append(n.out.Lineages, operator.Lineage{High: n.high, Low: n.low, Note: n.store.Note})
	return n
}

func (n *near) Output() *operator.Schema { return n.out }

func (n *near) table(name string) string { return n.site.ID() + " " + name }

func (n *near) Plan(later *operator.Later) operator.Plan {
	env, compared := later.Env, slices.Concat(n.texts, n.by)
	n.store.IsInShards = keystore.StayAsTheyAre(compared, later.Stored)
	signed := []operator.Column{n.high, n.low, n.signature}
	var naming []operator.Column
	if env.KeepsDropped {
		naming = slices.Concat(n.site.In.Origin.Columns(false), operator.ColumnsOf(n.texts))
	}
	signing := operator.Phase{Reads: operator.ColumnsOf(compared), Makes: signed, IsPure: true, Start: n.startSigning}
	survey := operator.Phase{
		Name: "SortSignatures", IsSurvey: true, Foresees: true, Start: n.startSorting,
		Reads: slices.Concat(signed, naming, []operator.Column{operator.Split}),
		Then:  slices.Concat(n.linkingStages(env), n.clusteringStages(env)),
	}
	dropping := operator.Phase{
		In: n.site.In, Reads: naming, Makes: []operator.Column{n.displaces}, IsCheap: true,
		Verdicts: n.table("verdicts"), Start: n.startDropping, Finally: n.store.Writing(env),
	}
	if env.Appendable {
		dropping.Reads = slices.Concat(naming, signed, []operator.Column{operator.Split})
	}
	exempting := samples.Exempting(env, n.site.In, n.high, n.low)
	return operator.Plan{
		Phases:  slices.Concat([]operator.Phase{signing}, exempting, []operator.Phase{survey, dropping}),
		Prepare: n.noteDeletions,
		Report: func(r *operator.Report) error {
			r.All.Duplicates += r.Own.Dropped[Rule]
			return nil
		},
	}
}
