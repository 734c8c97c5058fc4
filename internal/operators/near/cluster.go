package near

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/components"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// clusteringStages make the verdicts from the links. The table "clusters" has each winner's node with that of each loser.
func (n *near) clusteringStages(env *operator.Env) []operator.Stage {
	stages := operator.Merging("Links", n.table("links"), components.Layout)
	stages = append(stages, operator.NewStage("FindClusters", n.takeLinks, n.findClusters, nil))
	if env.KeepsDropped {
		stages = append(stages, operator.Merging("Names", n.table("names"), namesLayout)...)
	}
	stages = append(stages, operator.NewStage("ChooseWinners", n.divideClusters, n.judge, n.collect))
	return append(stages, operator.Merging("Duplicates", n.table("verdicts"), operator.DetailedVerdictLayout)...)
}

// takeLinks makes one task of all. How many turns it needs shows only as it runs, and a runner's stages are fixed at the launch.
func (n *near) takeLinks(r *operator.Round) ([][]parts.Run, error) {
	links := r.TakeTable(n.table("links"))
	if count, _ := parts.Size(links...); count == 0 {
		return nil, nil
	}
	return [][]parts.Run{links}, nil
}

func (n *near) findClusters(t *operator.Task, links []parts.Run) (operator.None, error) {
	clusters := t.Table(n.table("clusters"), components.Layout)
	finder := components.Finder{Ctx: t.Ctx, Folder: t.Folder, SortSize: t.Env.SortSize, FanIn: t.Env.FanIn}
	return operator.None{}, finder.Find(links, func(winner, loser int64) error { return clusters.AddInts(winner, loser) })
}

func (n *near) divideClusters(r *operator.Round) ([]join, error) {
	// The runs follow one another.
	clusters, names := []parts.Run{slices.Concat(r.TakeTable(n.table("clusters"))...)}, r.TakeTable(n.table("names"))
	_, bytes := parts.Size(clusters...)
	if bytes == 0 {
		return nil, nil
	}
	return joins(parts.CutByKey(clusters, parts.QuantileKeys(clusters, int(1+bytes/r.Env.TaskSize))), names), nil
}

// The verdicts. A larger one is the size of a cluster, and goes to one of its new records so that it is counted.
const (
	isDuplicate = iota
	hasDisplaced
)

type findings struct {
	// ForTrain counts the records of other splits that lost to one which train has published.
	ForTrain     int64
	HasDisplaced bool
}

func (n *near) judge(t *operator.Task, task join) (found findings, err error) {
	verdicts := t.Table(n.table("verdicts"), operator.DetailedVerdictLayout)
	clusters, names := spill.NewCursor(t.Ctx, components.Layout, task.Left), spill.NewCursor(t.Ctx, namesLayout, task.Right)
	for clusters.Valid() && err == nil {
		winner := keystore.Ranked(clusters.Int(0))
		detail := nameOf(names, winner)
		size, loser, hasGoodLoser := int64(1), winner, false
		for ; clusters.Valid() && clusters.Int(0) == int64(winner); clusters.Next() {
			if loser = keystore.Ranked(clusters.Int(1)); loser.Rank() < keystore.NewInOther {
				continue
			}
			size++
			hasGoodLoser = hasGoodLoser || loser.Rank() < keystore.PartlyDoomed
			if winner.Rank() == keystore.PublishedInTrain && loser.Rank() == keystore.NewInOther {
				found.ForTrain++
			}
			err = cmp.Or(err, verdicts.AddWithText(detail, loser.Number(), isDuplicate))
		}
		if size > 1 {
			err = cmp.Or(err, verdicts.AddWithText(nil, loser.Number(), size))
		}
		if hasGoodLoser && winner.Rank() >= keystore.NewInOther {
			found.HasDisplaced = true
			err = cmp.Or(err, verdicts.AddWithText(nil, winner.Number(), hasDisplaced))
		}
	}
	return found, cmp.Or(err, clusters.Close(), names.Close())
}

// nameOf goes on to a winner's name, and returns the member of a JSON object that has it. Without names it returns nil.
func nameOf(names *spill.Cursor, winner keystore.Ranked) []byte {
	for names.Valid() && names.Int(0) < int64(winner) {
		names.Next()
	}
	if !names.Valid() {
		return nil
	}
	var members [][]byte
	if winner.Rank() < keystore.NewInOther {
		members = append(members, []byte(`"earlier_append":true`))
	}
	if name := names.Text(1); len(name) > 0 {
		members = append(members, name)
	}
	return fmt.Appendf(nil, `"duplicate_of":{%s}`, bytes.Join(members, []byte(",")))
}

func (n *near) collect(r *operator.Round, results []findings) error {
	forTrain := int64(0)
	for _, found := range results {
		forTrain += found.ForTrain
		if found.HasDisplaced {
			r.Notes.Set(n.table("displaces"), "true")
		}
	}
	keystore.WarnOfLosses(r, forTrain)
	return nil
}
