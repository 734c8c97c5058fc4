package near

import (
	"cmp"

	"github.com/recordmill/recordmill/internal/columns/components"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/minhash"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// The tables on the way to the links. A node is a keystore.Ranked.
var (
	// recordsLayout has a signature's identity, high and low; the node; the payload.
	recordsLayout = spill.Ints(3, 3).WithText().OfHashes()
	// pairsLayout has a band and the high half of an identity: in "bands" in that order, and in "candidates" in the other.
	pairsLayout = spill.Ints(2, 2).OfHashes()
	// bucketsLayout has a band; the start of the sketch, so that similar ones lie together; the node; the sketch.
	bucketsLayout = spill.Ints(3, 3).WithText().OfHashes()
	// namesLayout has a node and its name.
	namesLayout = spill.Ints(1, 1).WithText()
)

// linkingStages end with the table "links". A sketch is sorted only with the bands that several signatures have.
func (n *near) linkingStages(env *operator.Env) (stages []operator.Stage) {
	if env.Appendable {
		stages = append(stages, operator.NewStage("ReadSignatures", n.findPublished, n.addPublished, nil))
	}
	add := func(what, table string, layout spill.Layout, stage operator.Stage) {
		stages = append(append(stages, operator.Merging(what, n.table(table), layout)...), stage)
	}
	divideRecords := func(r *operator.Round) ([]parts.Slice, error) { return r.Slices(r.Table(n.table("records"))), nil }
	add("Signatures", "records", recordsLayout, operator.NewStage("SortBands", divideRecords, n.sortBands, nil))
	add("Bands", "bands", pairsLayout, operator.NewStage("FindCandidates", n.dividing("bands"), n.findCandidates, nil))
	add("Candidates", "candidates", pairsLayout, operator.NewStage("FillBuckets", n.divideCandidates, n.fillBuckets, nil))
	add("Buckets", "buckets", bucketsLayout, operator.NewStage("CompareSketches", n.dividing("buckets"), n.compare, nil))
	return stages
}

func (n *near) dividing(table string) func(*operator.Round) ([]parts.Slice, error) {
	return func(r *operator.Round) ([]parts.Slice, error) { return r.Slices(r.TakeTable(n.table(table))), nil }
}

// sortBands links each copy of a signature to the first, which alone goes on.
func (n *near) sortBands(t *operator.Task, slice parts.Slice) (_ operator.None, err error) {
	bands, links := t.Table(n.table("bands"), pairsLayout), t.Table(n.table("links"), components.Layout)
	names := t.Table(n.table("names"), namesLayout)
	c := spill.NewCursor(t.Ctx, recordsLayout, slice)
	for c.Valid() && err == nil {
		high, low, first, p := c.Int(0), c.Int(1), c.Int(2), payload(c.Text(3))
		isDoomed := keystore.Ranked(first).Rank() == keystore.Doomed
		for band := range minhash.Bands(p.signature()) {
			if !isDoomed { // a bad record must not tie two good ones together
				err = cmp.Or(err, bands.AddInts(band, high))
			}
		}
		if t.Env.KeepsDropped {
			err = cmp.Or(err, names.AddWithText(p.name(), first))
		}
		for c.Next(); c.Valid() && c.Int(0) == high && c.Int(1) == low; c.Next() {
			if c.Int(2) != first && !isDoomed {
				err = cmp.Or(err, links.AddInts(c.Int(2), first))
			}
		}
	}
	return operator.None{}, cmp.Or(err, c.Close())
}

func (n *near) findCandidates(t *operator.Task, slice parts.Slice) (_ operator.None, err error) {
	candidates := t.Table(n.table("candidates"), pairsLayout)
	c := spill.NewCursor(t.Ctx, pairsLayout, slice)
	for c.Valid() && err == nil {
		band, first := c.Int(0), c.Int(1)
		if c.Next(); c.Valid() && c.Int(0) == band {
			err = candidates.AddInts(first, band)
		}
		for ; c.Valid() && c.Int(0) == band; c.Next() {
			err = cmp.Or(err, candidates.AddInts(c.Int(1), band))
		}
	}
	return operator.None{}, cmp.Or(err, c.Close())
}

// A join is the same stretch of keys in two tables.
type join struct{ Left, Right parts.Slice }

// joins returns those for the slices of a table.
func joins(left []parts.Slice, right []parts.Run) (all []join) {
	var firsts []uint64
	for _, slice := range left {
		firsts = append(firsts, slice.First)
	}
	for i, slice := range parts.CutByKey(right, firsts) {
		all = append(all, join{left[i], slice})
	}
	return all
}

func (n *near) divideCandidates(r *operator.Round) ([]join, error) {
	records, candidates := r.TakeTable(n.table("records")), r.TakeTable(n.table("candidates"))
	if count, _ := parts.Size(candidates...); count == 0 {
		return nil, nil
	}
	return joins(r.Slices(records), candidates), nil
}

func (n *near) fillBuckets(t *operator.Task, task join) (_ operator.None, err error) {
	buckets := t.Table(n.table("buckets"), bucketsLayout)
	records, candidates := spill.NewCursor(t.Ctx, recordsLayout, task.Left), spill.NewCursor(t.Ctx, pairsLayout, task.Right)
	for ; records.Valid() && candidates.Valid() && err == nil; records.Next() {
		signature := payload(records.Text(3)).signature()
		for ; len(signature) > 0 && candidates.Valid() && candidates.Int(0) == records.Int(0); candidates.Next() {
			start := int64(minhash.SketchOf(signature)[0])
			err = cmp.Or(err, buckets.AddWithText(signature[:minhash.SketchSize], candidates.Int(1), start, records.Int(2)))
		}
	}
	return operator.None{}, cmp.Or(err, records.Close(), candidates.Close())
}

// mostCompared is how many of those before it in its bucket a sketch is compared with. So a huge bucket takes linear time.
const mostCompared = 64

// A member is a recent one of a bucket. Those with the same root have been linked.
type member struct {
	sketch minhash.Sketch
	root   int64
}

func (n *near) compare(t *operator.Task, slice parts.Slice) (_ operator.None, err error) {
	links := t.Table(n.table("links"), components.Layout)
	c := spill.NewCursor(t.Ctx, bucketsLayout, slice)
	var recent [mostCompared]member
	for c.Valid() && err == nil {
		band := c.Int(0)
		for count := 0; c.Valid() && c.Int(0) == band; c.Next() {
			own, others := member{minhash.SketchOf(c.Text(3)), c.Int(2)}, recent[:min(count, mostCompared)]
			for i := range others {
				if other := &others[i]; other.root != own.root && n.scheme.AreSimilar(&own.sketch, &other.sketch) {
					larger := max(own.root, other.root)
					own.root = min(own.root, other.root)
					err = cmp.Or(err, links.AddInts(larger, own.root))
					replaceRoot(others, larger, own.root)
				}
			}
			recent[count%mostCompared] = own
			count++
		}
	}
	return operator.None{}, cmp.Or(err, c.Close())
}

func replaceRoot(members []member, old, root int64) {
	for i := range members {
		if members[i].root == old {
			members[i].root = root
		}
	}
}
