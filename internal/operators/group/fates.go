package group

import (
	"cmp"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A group's fate is that of its rows and of its key. It is known only after the last step, so each group
// leaves links to them under its own number, and the fates that come in are sorted before those.
//
// fatesLayout has a group's number; a Fate, or else firstLink plus the index of an heir; and that heir's number.
var fatesLayout = spill.Ints(5, 3).OfHashes()

const firstLink = int64(operator.Rejected) + 1

// addLineage gives the groups a lineage, if they have heirs: the rows' lineages and, last, that of the step's own keys.
func (g *group) addLineage() {
	g.out.Lineages = nil
	g.heirs = slices.Clone(g.site.In.Lineages)
	if g.out.Origin.Overlaps {
		g.heirs = g.site.In.SharedLineages()
	}
	if g.settings.Within != withinAppend {
		g.heirs = append(g.heirs, operator.Lineage{IsShared: true, Note: g.store.Note})
	}
	if g.heirs != nil {
		// The heirs need to hear of stored groups even where each makes one record.
		g.lineage = operator.Lineage{High: g.out.NewInts(), Low: g.out.NewInts(), IsShared: true, Note: g.noteFate}
		g.out.Lineages = []operator.Lineage{g.lineage}
	}
}

func (g *group) followsFates(env *operator.Env) bool { return g.heirs != nil && env.FollowsFates() }

func (g *group) noteFate(t *operator.Task, high, low int64, fate operator.Fate) error {
	return g.addToFates(t, high, low, int64(fate), 0, 0)
}

func (g *group) addToFates(t *operator.Task, entry ...int64) error {
	table := t.Table(g.table("fates"), fatesLayout)
	table.Lock()
	defer table.Unlock()
	return table.AddInts(entry...)
}

// number tells the current group, or its window that ends at a row, from all others.
func (g *gatherer) number(end int) (high, low int64) {
	low = (g.previous.low ^ g.previous.split) + int64(g.current.before)
	if g.settings.Window.Size > 0 {
		low += int64(end)
	}
	return g.previous.high, low
}

// link makes some rows the heirs of the record that ends at a row, and with withKey the group's key too.
func (g *gatherer) link(given rows, end int, withKey bool) {
	task := g.context.Task
	if !g.followsFates(task.Env) {
		return
	}
	high, low := g.number(end)
	for i, heir := range g.site.In.Lineages {
		highs, lows := g.maker.columnIn(given.Batch, heir.High).Ints, g.maker.columnIn(given.Batch, heir.Low).Ints
		for row := given.start; row < given.end; row++ {
			g.context.Fail(g.addToFates(task, high, low, firstLink+int64(i), highs[row], lows[row]))
		}
	}
	if own := len(g.site.In.Lineages); own < len(g.heirs) && withKey {
		g.context.Fail(g.addToFates(task, high, low, firstLink+int64(own), g.previous.high, g.previous.low))
	}
}

// noteTooLarge is for the rows that are let go before their window is rejected for its size.
func (g *gatherer) noteTooLarge(given rows) {
	task := g.context.Task
	if !g.followsFates(task.Env) {
		return
	}
	for _, heir := range g.site.In.Lineages {
		highs, lows := g.maker.columnIn(given.Batch, heir.High).Ints, g.maker.columnIn(given.Batch, heir.Low).Ints
		for row := given.start; row < given.end; row++ {
			g.context.Fail(heir.Note(task, highs[row], lows[row], operator.Rejected))
		}
	}
}

func (g *gatherer) noteRejected(end int) {
	if task := g.context.Task; g.followsFates(task.Env) {
		high, low := g.number(end)
		g.context.Fail(g.noteFate(task, high, low, operator.Rejected))
	}
}

func (g *group) fateStages(env *operator.Env) []operator.Stage {
	if !g.followsFates(env) {
		return nil
	}
	divide := func(r *operator.Round) ([]parts.Slice, error) { return r.Slices(r.TakeTable(g.table("fates"))), nil }
	return append(operator.Merging("Fates", g.table("fates"), fatesLayout), operator.NewStage("PassOnFates", divide, g.passOnFates, nil))
}

func (g *group) passOnFates(t *operator.Task, slice parts.Slice) (_ operator.None, err error) {
	c := spill.NewCursor(t.Ctx, fatesLayout, slice)
	for c.Valid() && err == nil {
		high, low, first := c.Int(0), c.Int(1), c.Int(2)
		for ; c.Valid() && c.Int(0) == high && c.Int(1) == low && err == nil; c.Next() {
			if first >= firstLink || c.Int(2) < firstLink {
				continue
			}
			if heir, fate := g.heirs[c.Int(2)-firstLink], operator.Fate(first); heir.IsShared || fate == operator.Rejected {
				err = heir.Note(t, c.Int(3), c.Int(4), fate)
			}
		}
	}
	return operator.None{}, cmp.Or(err, c.Close())
}
