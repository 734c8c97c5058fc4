package transforms

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

// settingChanges words how settings differ: all of them, or only those named.
func settingChanges(old, next *shards.Manifest, only []string) (changes []string) {
	names := slices.Concat(slices.Collect(maps.Keys(old.Settings)), slices.Collect(maps.Keys(next.Settings)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if was, is := old.Settings[name], next.Settings[name]; was != is && (only == nil || slices.Contains(only, name)) {
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", display.Escape(name), display.Excerpt(cmp.Or(was, "not set")), display.Excerpt(cmp.Or(is, "not set"))))
		}
	}
	return changes
}

func inputChanges(old, next *shards.Manifest) (changes []string) {
	was := map[[2]string]shards.Input{}
	for _, input := range old.Inputs {
		was[[2]string{input.Split, input.Name}] = input
	}
	for _, input := range next.Inputs {
		key := [2]string{input.Split, input.Name}
		if before, known := was[key]; !known {
			changes = append(changes, "the input "+display.Escape(input.Name)+" is new")
		} else if before != input {
			changes = append(changes, "the input "+display.Escape(input.Name)+" changed")
		}
		delete(was, key)
	}
	for _, input := range old.Inputs {
		if _, gone := was[[2]string{input.Split, input.Name}]; gone {
			changes = append(changes, "the input "+display.Escape(input.Name)+" is gone")
		}
	}
	return changes
}

// featureChanges words how features differ. When growing, a new optional feature is no change.
func featureChanges(old, next []specs.Feature, prefix string, growing bool) (changes []string) {
	was := map[string]specs.Feature{}
	for _, f := range old {
		was[f.Name] = f
	}
	for _, f := range next {
		before, known := was[f.Name]
		delete(was, f.Name)
		switch name := "feature " + display.Quote(prefix+f.Name); {
		case !known && growing && !f.Optional:
			changes = append(changes, name+" is new and not optional, so the old records lack it")
		case !known && !growing:
			changes = append(changes, name+" is new")
		case !known:
		case before.IsGroup() != f.IsGroup() || ownSettings(before) != ownSettings(f):
			changes = append(changes, name+" changed")
		default:
			changes = append(changes, featureChanges(before.Features, f.Features, prefix+f.Name+"/", growing)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was)) {
		changes = append(changes, "feature "+display.Quote(prefix+name)+" is gone")
	}
	return changes
}

// ownSettings spells a feature as stored and without its members, the same however its spec wrote it.
func ownSettings(f specs.Feature) string {
	f.IDs, f.Layout, f.Size, f.Clip = nil, "", nil, false
	if f.Features, f.Root = nil, ""; f.Shape == nil {
		f.Shape = slices.Repeat([]int{specs.Unknown}, f.SequenceRank)
	}
	// A stored spec has these as text.
	f.Default = strings.NewReplacer(`"NaN"`, "NaN", `"Infinity"`, "Infinity", `"-Infinity"`, "-Infinity").Replace(f.Default)
	return string(mustJSON(f))
}

func listSome(items []string) string {
	const most = 5
	if len(items) > most {
		items = append(items[:most:most], "and "+display.Count(len(items)-most, "more change"))
	}
	return strings.Join(items, ", ")
}
