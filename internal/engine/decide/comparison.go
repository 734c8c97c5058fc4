package decide

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A comparison is how the input's files differ from those that a dataset lists.
type comparison struct {
	fresh []sources.File
	// missing are listed, and are neither among the input nor moved.
	missing []shards.Input
	changes []string
	// moves has the name that a listed input has now, by the one under which it is listed.
	moves map[string]string
	// heirs has, by the index of a listed input, the source that now reads it in place of the listed one.
	heirs map[int]string
}

// newFiles sorts out files, whose entries would be inputs.
func (r Request) newFiles(ctx context.Context, old *shards.Manifest, files []sources.File, inputs []shards.Input) (c comparison, _ error) {
	known, names, present := map[shards.Input]bool{}, map[[2]string]bool{}, map[string]bool{}
	for _, input := range inputs {
		present[input.Name] = true
	}
	c.heirs, c.moves = findHeirs(old.Inputs, inputs), map[string]string{}
	listed, partial := map[string]shards.Input{}, map[string]bool{}
	for _, input := range slices.Concat(c.handedOver(old.Inputs), old.Inherited) {
		// What was read by a source that the spec no longer has, or by none, counts as read by all.
		if input.Through != "" || r.Input.SourceNumber(input.Source) < 0 {
			input.Source = ""
		}
		known[asFile(input)] = known[asFile(input)] || !input.Partial
		names[[2]string{input.Source, input.Name}] = true
		partial[input.Name] = partial[input.Name] || input.Partial
		listed[input.Name] = input
		if !present[input.Name] {
			c.missing = append(c.missing, input)
		}
	}
	for i, input := range inputs {
		ofAny := input
		ofAny.Source = ""
		switch {
		case files[i].IsPipe:
			c.changes = append(c.changes, "the input "+display.Escape(input.Name)+" is a pipe")
		case known[input] || known[ofAny]:
		case partial[input.Name]:
			c.changes = append(c.changes, partlyHeld(input.Name))
		case names[[2]string{input.Source, input.Name}] || names[[2]string{"", input.Name}]:
			change := " changed after it was added"
			if was := listed[input.Name]; was.Split != input.Split {
				change = " was added to the split " + was.Split + ", and is now in " + input.Split
			} else if r.isOnlyTouched(ctx, old, files[i], was) {
				continue
			}
			c.changes = append(c.changes, "the input "+display.Escape(input.Name)+change)
		default:
			c.fresh = append(c.fresh, files[i])
		}
	}
	if err := r.findMoves(ctx, old, &c); err != nil {
		return c, err
	}
	r.warnOfMoves(c.moves)
	c.changes = append(c.changes, r.changesAfterMoves(old, c)...)
	return c, nil
}

func partlyHeld(name string) string {
	return "the dataset may hold a part of the input " + display.Escape(name) + ", through one that was built with --limit"
}
