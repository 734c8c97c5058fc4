package group

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

// keysLayout has the halves of a key's hash, whether it is new, and a new one's values in words.
var keysLayout = spill.Ints(3, 3).WithText().OfHashes()

// checksKeys reports whether the step keeps its keys, to refuse a later append that has one of them.
func (g *group) checksKeys(env *operator.Env) bool {
	return env.Appendable && g.settings.Within != withinAppend
}

// A keyList notes the keys that one task meets. It is nil if they are not kept.
type keyList struct {
	table    *operator.Table
	isAppend bool
	words    []byte
}

func (g *group) newKeyList(c *operator.Context, isAppend bool) *keyList {
	if !g.checksKeys(c.Task.Env) {
		return nil
	}
	return &keyList{table: c.Table(g.table("keys"), keysLayout), isAppend: isAppend}
}

func (l *keyList) add(m *maker, rows *batch.Batch, row int) error {
	if l == nil {
		return nil
	}
	if l.isAppend {
		l.words = operator.AppendJSON(l.words[:0], m.by, m.view(rows), row)
	}
	words := l.words[:min(len(l.words), 2*display.ExcerptLimit)]
	l.table.Lock()
	defer l.table.Unlock()
	return l.table.AddWithText(words, rows.Columns[highColumn].Ints[row], rows.Columns[lowColumn].Ints[row], 1)
}

const advice = "--append --overwrite builds the dataset anew, and group.within: append lets each append have groups of its own"

// checkEarlier refuses a dataset from before keys were kept, unless its shards show them.
func (g *group) checkEarlier(p *operator.Preparation) error {
	if !g.store.IsMissing(p.Earlier) || g.site.Spec.Steps == nil && keystore.AreStored(p.Earlier, g.by) {
		return nil
	}
	return &operator.Refusal{Message: fmt.Sprintf("%s: cannot append: the dataset does not say which keys its groups have, so one could be divided; %s",
		display.Escape(p.Earlier.Dir), advice)}
}

func (g *group) keyStages() []operator.Stage {
	earlier := func(r *operator.Round) ([]keystore.Source, error) { return g.store.Sources(r.Earlier), nil }
	divide := func(r *operator.Round) ([]parts.Slice, error) { return r.Slices(r.TakeTable(g.table("keys"))), nil }
	return slices.Concat(
		[]operator.Stage{operator.NewStage("ReadGroupKeys", earlier, g.addEarlierKeys, nil)},
		operator.Merging("GroupKeys", g.table("keys"), keysLayout),
		[]operator.Stage{operator.NewStage("FindDividedGroups", divide, g.findDivided, g.refuseDivided)},
	)
}

func (g *group) addEarlierKeys(t *operator.Task, source keystore.Source) (operator.None, error) {
	keys := t.Table(g.table("keys"), keysLayout)
	if source.File.Path != "" {
		return operator.None{}, source.File.Each(t.Ctx, func(e keystore.Entry) error { return keys.AddWithText(nil, e.High, e.Low, 0) })
	}
	var hasher batch.KeyHasher
	var high, low [1]int64

	return operator.None{}, source.EachRecord(t.Ctx, operator.LeavesOf(g.by), func(b *batch.Batch) error {
		hashKeys(&hasher, high[:], low[:], b.Pointers())
		return keys.AddWithText(nil, high[0], low[0], 0)
	})
}

// divided counts the new keys that an earlier append had, and words the first.
type divided struct {
	Count int64
	First string
}

func (g *group) findDivided(t *operator.Task, slice parts.Slice) (found divided, err error) {
	stored := t.Table(g.store.Table(), g.store.Layout())
	c := spill.NewCursor(t.Ctx, keysLayout, slice)
	for c.Valid() && err == nil {
		high, low := c.Int(0), c.Int(1)
		for isOld := c.Int(2) == 0; c.Valid() && c.Int(0) == high && c.Int(1) == low; c.Next() {
			if isOld && c.Int(2) == 1 {
				found, isOld = divided{found.Count + 1, cmp.Or(found.First, string(c.Text(3)))}, false
			}
		}
		err = g.store.Add(stored, keystore.Entry{High: high, Low: low})
	}
	return found, cmp.Or(err, c.Close())
}

func (g *group) refuseDivided(r *operator.Round, results []divided) error {
	var all divided
	for _, own := range results {
		all = divided{all.Count + own.Count, cmp.Or(all.First, own.First)}
	}
	if all.Count == 0 {
		return nil
	}
	return &operator.Refusal{Message: fmt.Sprintf("%s: cannot append: %s has new rows for %s that an earlier append has grouped, such as %s; %s",
		display.Escape(r.Earlier.Dir), g.site.Title(), display.Count(all.Count, "key"), display.Excerpt(all.First), advice)}
}
