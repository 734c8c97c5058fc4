package partition

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

func (s *strata) stages(env *operator.Env) (stages []operator.Stage) {
	if env.Appendable {
		stages = append(stages, operator.NewStage("ReadStrata", s.earlierKeys, s.addEarlierKeys, nil))
	}
	return slices.Concat(stages,
		operator.Merging("Strata", s.name("keys"), keysLayout),
		[]operator.Stage{operator.NewStage("FindHomes", s.divideKeys, s.findHomes, s.addCounts)},
		operator.Merging("Classes", s.name("homes"), homesLayout),
		[]operator.Stage{operator.NewStage("Stratify", s.divideHomes, s.deal, s.addCounts)},
		operator.Merging("Shares", s.name("verdicts"), operator.VerdictLayout),
		s.store.Writing(env),
	)
}

func (s *strata) readShares(ctx context.Context, notes operator.Notes) (all shares, err error) {
	data, err := notes.Read(ctx, s.name("shares"))
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	return all, err
}

// changeShares stores them anew for later stages.
func (s *strata) changeShares(r *operator.Round, change func(shares) error) error {
	all, err := s.readShares(r.Ctx, r.Notes)
	if err != nil {
		return err
	}
	if err := change(all); err != nil {
		return err
	}
	data, err := json.Marshal(all)
	if err != nil {
		return err
	}
	return r.Notes.Write(r.Ctx, s.name("shares"), data)
}

func (s *strata) divideKeys(r *operator.Round) ([]parts.Slice, error) {
	err := s.changeShares(r, func(all shares) error {
		for _, run := range r.TakeTable(s.name("counts")) {
			c := spill.NewCursor(r.Ctx, countsLayout, parts.Slice{Runs: []parts.Run{run}})
			for ; c.Valid(); c.Next() {
				all.add(c.Int(0), c.Int(1), c.Int(2))
			}
			if err := c.Close(); err != nil {
				return err
			}
			if len(all) > mostClasses {
				return s.errManyClasses()
			}
		}
		return nil
	})
	return r.Slices(r.TakeTable(s.name("keys"))), err
}

// A dealer gives records their splits, and counts them.
type dealer struct {
	task             *operator.Task
	keys             keystore.Store
	verdicts, stored *operator.Table
	dealt            shares
}

func (s *strata) newDealer(t *operator.Task) *dealer {
	return &dealer{t, s.store, t.Table(s.name("verdicts"), operator.VerdictLayout), t.Table(s.store.Table(), s.store.Layout()), shares{}}
}

func (d *dealer) give(number, class, split int64) error {
	d.dealt.add(class, split, 1)
	return d.verdicts.AddInts(number, split)
}

func (d *dealer) store(key, split int64) error {
	if !d.task.Env.Appendable {
		return nil
	}
	return d.keys.Add(d.stored, keystore.Entry{High: key, Low: split})
}

// A keyFacts is what all the entries of one key show.
type keyFacts struct {
	key int64
	// split is that which an earlier append gave it, or undealt.
	split int64
	// atHome counts its records of the class home.
	home, atHome int64
}

// lookAhead moves a cursor past one key.
func lookAhead(c *spill.Cursor, sizes map[int64]int64) keyFacts {
	k := keyFacts{key: c.Int(0)}
	for ; c.Valid() && c.Int(0) == k.key; c.Next() {
		switch class := c.Int(1); {
		case c.Int(2) == isPublished:
			k.split = cmp.Or(k.split, class)
		case k.atHome == 0 || class != k.home && cmp.Or(cmp.Compare(sizes[class], sizes[k.home]), cmp.Compare(class, k.home)) < 0:
			k.home, k.atHome = class, 1
		case class == k.home:
			k.atHome++
		}
	}
	return k
}

// findHomes reads the keys twice at once, since one may have any number of records. It returns those that it has
// dealt, and as undealt those that each class has at home.
func (s *strata) findHomes(t *operator.Task, slice parts.Slice) (_ shares, err error) {
	all, err := s.readShares(t.Ctx, t.Notes)
	if err != nil {
		return nil, err
	}
	sizes := map[int64]int64{}
	for class := range all {
		sizes[class] = all.total(class)
	}
	d, homes := s.newDealer(t), t.Table(s.name("homes"), homesLayout)
	ahead, c := spill.NewCursor(t.Ctx, keysLayout, slice), spill.NewCursor(t.Ctx, keysLayout, slice)
	for ahead.Valid() && err == nil {
		k := lookAhead(ahead, sizes)
		if k.split == undealt {
			d.dealt.add(k.home, undealt, k.atHome)
		} else {
			err = d.store(k.key, k.split)
		}
		for ; c.Valid() && c.Int(0) == k.key && err == nil; c.Next() {
			switch class, number := c.Int(1), c.Int(2); {
			case number == isPublished:
			case k.split == undealt:
				err = homes.AddInts(k.home, k.key, k.atHome, class, number)
			default:
				err = d.give(number, class, k.split)
			}
		}
	}
	return d.dealt, cmp.Or(err, ahead.Close(), c.Close())
}

// addCounts adds what some tasks have counted, in place of the records that were undealt.
func (s *strata) addCounts(r *operator.Round, results []shares) error {
	return s.changeShares(r, func(all shares) error {
		for _, bySplit := range all {
			delete(bySplit, undealt)
		}
		for _, result := range results {
			for class, bySplit := range result {
				for split, count := range bySplit {
					all.add(class, split, count)
				}
			}
		}
		return nil
	})
}

func (s *strata) divideHomes(r *operator.Round) ([]parts.Slice, error) {
	return r.Slices(r.TakeTable(s.name("homes"))), nil
}

// needs returns how many more of a class's records each split should get.
func (s *strata) needs(all shares, class int64) (needs []int64) {
	total, before := float64(all.total(class)), int64(0)
	// Classes that are too small to give every split a record would all round the same way, and leave one empty.
	rounding := 0.5
	if total*s.weights.leastShare() < 1 {
		rounding = float64(uint64(class)>>40) / (1 << 24)
	}
	for i, name := range s.weights.names {
		upTo := int64(total*s.weights.bounds[i] + rounding)
		need := upTo - before - all[class][operator.SplitID(name)]
		if s.settings.Weights[name] == 0 {
			need = math.MinInt64
		}
		needs, before = append(needs, need), upTo
	}
	return needs
}

func (s *strata) deal(t *operator.Task, slice parts.Slice) (_ shares, err error) {
	all, err := s.readShares(t.Ctx, t.Notes)
	if err != nil {
		return nil, err
	}
	d, ids := s.newDealer(t), s.weights.ids(t.Env.Splits)
	c := spill.NewCursor(t.Ctx, homesLayout, slice)
	for c.Valid() && err == nil {
		home := c.Int(0)
		needs := s.needs(all, home)
		for c.Valid() && c.Int(0) == home && err == nil {
			key, size := c.Int(1), c.Int(2)
			chosen := slices.IndexFunc(needs, func(need int64) bool { return need >= size })
			if chosen < 0 {
				chosen = slices.Index(needs, slices.Max(needs))
			}
			needs[chosen] -= size
			for err = d.store(key, ids[chosen]); c.Valid() && c.Int(1) == key && err == nil; c.Next() {
				err = d.give(c.Int(4), c.Int(3), ids[chosen])
			}
		}
	}
	return d.dealt, cmp.Or(err, c.Close())
}
