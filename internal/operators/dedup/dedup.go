// Package dedup drops the records that repeat another, of this build or of an earlier append.
//
// Only hashes are sorted. A survey gives each record a rank, the first of each hash wins, and the others get a verdict.
package dedup

import (
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/near"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/samples"
	"github.com/recordmill/recordmill/internal/schema"
)

// Kind takes a *schema.Dedup, which is nil for "dedup: false".
var Kind = operator.Kind{Name: "dedup", Decode: decode, New: newDedup}

// Rule stands for the rule of a duplicate, where dropped records are listed.
const Rule = near.Rule

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	settings := new(schema.Dedup)
	known := schema.Keys{
		"by":    func(n *yaml.Node) { settings.By = d.Texts(n) },
		"near":  func(n *yaml.Node) { settings.Near = d.Text(n) },
		"ngram": func(n *yaml.Node) { settings.NGram = d.Count(n) },
		"threshold": func(n *yaml.Node) {
			if settings.Threshold, _ = strconv.ParseFloat(d.Text(n), 64); settings.Threshold == 0 {
				settings.Threshold = -1 // which is refused with the other problems
			}
		},
	}
	if !d.IsOn(node, "dedup", at, known) {
		settings = nil
	}
	return settings
}

type dedup struct {
	site *operator.Site
	out  *operator.Schema
	by   []operator.Field
	// high and low hold each record's hash, and displaces is 1 for one that has won over a good record.
	high, low, displaces operator.Column
	store                keystore.Store
	ranker               keystore.Ranker
}

func newDedup(site *operator.Site) operator.Operator {
	settings, ok := operator.SettingsAt[*schema.Dedup](site)
	if !ok || settings == nil {
		return nil
	}
	d := &dedup{site: site, out: site.In.Clone(), store: keystore.Store{ID: site.ID()}}
	for _, name := range settings.By {
		d.by = append(d.by, site.Fields(site.Visible(), "by", name)...)
		if site.Number > 0 {
			d.by = append(d.by, site.In.MasksOf(name)...) // they tell filling from data
		}
	}
	if site.Number == 0 {
		for _, f := range d.by {
			site.CheckKeyLabel(f.Leaf, "dedup")
		}
	}
	if settings.Near != "" {
		return near.New(site, settings, d.by)
	} else if settings.NGram != 0 || settings.Threshold != 0 || site.Step.At["near"].Line > 0 {
		site.Problem("", "it needs near: the feature whose texts are compared")
	}
	d.ranker = keystore.NewRanker(site.In)
	d.high, d.low, d.displaces = d.out.NewInts(), d.out.NewInts(), d.out.NewInts()
	d.out.Guards = append(d.out.Guards, operator.Guard{Step: site.Title(), Protected: d.displaces, Note: d.table("displaces")})
	d.out.Lineages = append(d.out.Lineages, operator.Lineage{High: d.high, Low: d.low, Note: d.store.Note})
	return d
}

func (d *dedup) Output() *operator.Schema { return d.out }

func (d *dedup) table(name string) string { return d.site.ID() + " " + name }

func (d *dedup) Plan(later *operator.Later) operator.Plan {
	hashing := d.newHashing(later)
	d.store.IsInShards = keystore.StayAsTheyAre(d.by, later.Stored)
	survey := operator.Phase{
		Name: "SortKeys", IsSurvey: true, Foresees: true, Start: d.startRanking,
		Reads: []operator.Column{d.high, d.low, operator.Split},
		Then:  d.findingStages(later.Env),
	}
	verdicts := operator.Phase{
		In: d.site.In, Reads: d.site.In.LineageColumns(later.Env), Makes: []operator.Column{d.displaces}, IsCheap: true, Verdicts: d.table("verdicts"),
		Start: d.startDropping, Finally: d.store.Writing(later.Env),
	}
	exempting := samples.Exempting(later.Env, d.site.In, d.high, d.low)
	return operator.Plan{
		Phases:       slices.Concat([]operator.Phase{hashing.phase()}, exempting, []operator.Phase{survey, verdicts}),
		Prepare:      hashing.checkEarlier,
		GrowsExactly: d.growsExactly,
		Report: func(r *operator.Report) error {
			r.All.Duplicates += r.Own.Dropped[Rule]
			hashing.noteForm(r)
			return nil
		},
	}
}

// growsExactly holds where the first copy always wins. The key of a deleted record is forgotten, which a fresh build would not do.
func (d *dedup) growsExactly(hasDeletions bool) bool {
	isFavoured := func(split string) bool {
		return d.ranker.Published(operator.SplitID(split)) == keystore.PublishedInOther
	}
	return !d.site.In.HasOpenSplits && !slices.ContainsFunc(d.site.In.Splits, isFavoured) && (d.by == nil || !hasDeletions)
}

// The verdicts.
const (
	isDuplicate = iota
	isBadDuplicate
	hasDisplaced
)

func (d *dedup) startDropping(c *operator.Context) (operator.Processor, error) {
	judge, displaces := c.NewJudge(), batch.NewColumn(d.out.Leaf(d.displaces))
	judge.Begin = func(r *operator.Records) {
		clear(displaces.ResetInts(r.Len))
		r.Columns[d.displaces] = displaces
	}
	judge.Apply = func(r *operator.Records, record int, verdict int64) {
		switch verdict {
		case isDuplicate:
			c.Drop(r, record, Rule)
		case isBadDuplicate:
			c.DropBad(r, record, Rule)
		default:
			displaces.Ints[record] = 1
		}
	}
	return judge, nil
}
