package schema

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/recordmill/recordmill/internal/support/display"
)

var sourcePattern = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (s *Spec) checkSources(problems *Problems) {
	in := &s.Input
	switch {
	case in.Sources == nil:
		return
	case len(in.Sources) == 0:
		problems.Add(s.at.Of("input.sources"), "input.sources needs at least one source")
	case slices.ContainsFunc(in.Splits, func(split Split) bool { return len(split.Paths) > 0 }):
		problems.Add(s.at.Of("input.sources"), "with input.sources, each source has the paths or splits, and input has none")
	}
	for i, source := range in.Sources {
		var own Problems
		if s.checkSource(&own, i); own == nil {
			s.of(source).Check(&own)
		}
		for j := 0; j < len(source.Features) && own == nil; j++ {
			s.checkReplacement(&own, source, source.Features[j])
		}
		problems.AddOfSource(source.Name, own)
	}
}

func (s *Spec) checkSource(problems *Problems, number int) {
	source := s.Input.Sources[number]
	at, partition := source.at.Of(""), source.Input.Partition
	switch {
	case !sourcePattern.MatchString(source.Name):
		problems.Add(at, "a source's name is letters, digits, underscores and hyphens")
	case s.Input.SourceNumber(source.Name) < number || source.Input.Sources != nil:
		problems.Add(at, "a source has a name of its own, and no sources")
	case source.Input.Splits == nil:
		problems.Add(at, "it needs paths or splits")
	case partition != nil && s.Input.Partition != nil:
		problems.Add(source.at.Of("input.partition"), "give a partition to input or to its sources, not both")
	case partition != nil && partition.Stratify != "":
		problems.Add(source.at.Of("input.partition"), "stratify deals the records of all sources together, so put it in input.partition")
	}
}

// checkReplacement makes sure that a source's records are stored as all others are.
func (s *Spec) checkReplacement(problems *Problems, source Source, f Feature) {
	i := s.featureNumber(f.Name)
	switch {
	case i < 0 && !f.Unstored && !s.isMaskOfTokens(f.Name):
		problems.Add(f.Position(""), "feature %s: the other sources would lack it; declare it under features, or set store: false",
			display.Quote(f.Name))
	case i < 0:
	case s.Features[i].Type == Tokens && f.Type != Tokens:
		checkReadyTokens(problems, s.Features[i], f, source.Features)
	default:
		checkSameStored(problems, f, s.Features[i])
	}
}

func (s *Spec) isMaskOfTokens(name string) bool {
	return slices.ContainsFunc(s.Features, func(f Feature) bool {
		return f.Type == Tokens && slices.ContainsFunc(f.Finished(), func(mask Feature) bool { return mask.Name == name })
	})
}

// checkReadyTokens is for a source that has been tokenized already. It must give the ids and each of their masks.
func checkReadyTokens(problems *Problems, shared, own Feature, siblings []Feature) {
	var given []Feature
	for _, f := range siblings {
		given = append(given, f.Finished()...)
	}
	for _, wanted := range shared.Finished() {
		i := slices.IndexFunc(given, func(f Feature) bool { return f.Name == wanted.Name })
		if i < 0 {
			problems.Add(own.Position(""), "feature %s: the tokens that it replaces come with %s, so the source needs that feature too",
				display.Quote(own.Name), display.Quote(wanted.Name))
			continue
		}
		checkSameStored(problems, given[i], wanted)
	}
}

func checkSameStored(problems *Problems, f, replaced Feature) {
	own, shared := LeavesOf(f), LeavesOf(replaced)
	difference := ""
	switch {
	case f.Unstored && !replaced.Unstored:
		difference = "store"
	case !slices.EqualFunc(own, shared, func(a, b Leaf) bool { return a.Key == b.Key }):
		difference = "features"
	default:
		difference = storedDifference(f, replaced)
	}
	if difference != "" {
		problems.Add(f.Position(difference), "feature %s must be stored as the one that it replaces, and they differ in %s",
			display.Quote(f.Name), difference)
	}
}

// storedDifference names a key in which a replacement stores something else than a feature does, or returns "".
func storedDifference(own, shared Feature) string {
	if own.Optional && !shared.Optional {
		return "optional"
	}
	ownKeys, sharedKeys := storedKeys(own), storedKeys(shared)
	for _, key := range slices.Sorted(maps.Keys(ownKeys)) {
		a, _ := json.Marshal(ownKeys[key]) // a feature holds nothing that JSON cannot
		b, _ := json.Marshal(sharedKeys[key])
		if string(a) != string(b) {
			return key
		}
	}
	for i := range own.Features {
		if difference := storedDifference(own.Features[i], shared.Features[i]); difference != "" {
			return difference
		}
	}
	return ""
}

// storedKeys returns the values that decide what a feature's stored values are, and what they mean.
func storedKeys(f Feature) map[string]any {
	finished := f.Finished()
	var masks []string
	for _, mask := range finished[1:] {
		masks = append(masks, mask.Name)
	}
	keys := map[string]any{
		"dtype": f.DType, "type": f.Type, "shape": finished[0].Dims(), "sequence_rank": f.SequenceRank,
		"encoding": f.Encoding, "narrow": f.Narrow, "unit": f.Unit, "rlds": f.RLDS, "the keys of its media": f.Media,
		"names": f.Names, "num_classes": f.NumClasses, "names_from": f.NamesFrom, "unknown": f.Unknown,
		"learn": f.Learn, "fill": f.Fill, "scale": []any{f.Scale, f.ScaleBy, f.ConstantIsZero}, "buckets": f.Quantiles,
		"tokenizer": f.Tokenizer.Path, "pad": f.Length.Pad, "its masks": masks,
	}
	if f.Learns() {
		keys["default"] = f.Default // it is applied with what is learned
	}
	return keys
}
