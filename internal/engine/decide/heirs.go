package decide

import (
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A succession is that of a source which reads files that another read before, as after a change of name.
type succession struct{ former, heir string }

// findHeirs returns, by the index of a listed input that its source no longer reads, the source that has gained it.
func findHeirs(listed, inputs []shards.Input) map[int]string {
	isListed := map[[2]string]bool{}
	for _, input := range listed {
		isListed[[2]string{input.Source, input.Name}] = true
	}
	isRead, gainers := map[[2]string]bool{}, map[string][]string{}
	for _, input := range inputs {
		key := [2]string{input.Source, input.Name}
		if isRead[key] = true; !isListed[key] {
			gainers[input.Name] = append(gainers[input.Name], input.Source)
		}
	}
	heirs := map[int]string{}
	for i, input := range listed {
		if waiting := gainers[input.Name]; len(waiting) > 0 && !isRead[[2]string{input.Source, input.Name}] {
			heirs[i], gainers[input.Name] = waiting[0], waiting[1:]
		}
	}
	return heirs
}

// handedOver returns the listed inputs, each under the source that reads it now.
func (c comparison) handedOver(listed []shards.Input) []shards.Input {
	inputs := slices.Clone(listed)
	for i, heir := range c.heirs {
		inputs[i].Source = heir
	}
	return inputs
}

func (c comparison) successions(listed []shards.Input) (all []succession) {
	for _, i := range slices.Sorted(maps.Keys(c.heirs)) {
		if pair := (succession{listed[i].Source, c.heirs[i]}); !slices.Contains(all, pair) {
			all = append(all, pair)
		}
	}
	return all
}

// changesOfHeirs words how the sources that have gained old files would read those differently.
func (r Request) changesOfHeirs(stored *schema.Spec, old, next *shards.Manifest, found comparison) (changes []string) {
	for _, pair := range found.successions(old.Inputs) {
		for _, change := range settings.ChangesOfHeir(stored, old, next, pair.former, pair.heir) {
			changes = append(changes, "old files have passed to "+wordSource(pair.heir)+", where "+change)
		}
	}
	return changes
}

func wordSource(name string) string {
	if name == "" {
		return "the spec's one input"
	}
	return "the source " + display.Quote(name)
}
