package schema

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

const maxShards = 1_000_000

var (
	namePattern    = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	versionPattern = regexp.MustCompile(`^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)$`)
)

// Validate returns the [Problems] of a spec that was made or changed in Go, or nil.
func (s *Spec) Validate() error {
	var problems Problems
	s.check(&problems)
	return problems.Err()
}

// check adds the spec's problems, and returns the features that have none.
func (s *Spec) check(problems *Problems) []Feature {
	if s.Name == "" {
		problems.add(s.at.of("name"), "the spec needs a name")
	} else if !namePattern.MatchString(s.Name) {
		problems.add(s.at.of("name"), "the name %s must be lower-case letters, digits and underscores, and begin with a letter", display.Quote(s.Name))
	}
	if s.Version != "" && !versionPattern.MatchString(s.Version) {
		problems.add(s.at.of("version"), "the version %s must be three numbers, such as 1.0.0", display.Quote(s.Version))
	}
	if len(s.Features) == 0 {
		problems.add(s.at.of("features"), "the spec needs at least one feature")
	}
	s.checkInput(problems, &s.Input, "input")
	s.checkSplits(problems)
	s.checkTopics(problems)
	s.checkOutput(problems)
	sound := Spec{Input: s.Input, Features: soundFeatures(s.Features, "", 0, problems), Output: s.Output}
	sound.checkMovedBoxes(problems)
	sound.checkLeaves(problems)
	if len(*problems) == 0 {
		s.checkSteps(problems)
	}
	return sound.Features
}

func (s *Spec) checkChoice(problems *Problems, key, word string, known ...string) {
	if problem := notOneOf(key, word, known); word != "" && problem != "" {
		problems.add(s.at.of(key), "%s", problem)
	}
}

// checkInput checks the input or a lookup's table, whose keys follow the prefix.
func (s *Spec) checkInput(problems *Problems, in *Input, prefix string) {
	problem := func(key, format string, args ...any) {
		problems.add(s.at.of(prefix+"."+key), "%s.%s %s", display.Escape(prefix), key, fmt.Sprintf(format, args...))
	}
	s.checkChoice(problems, prefix+".format", in.Format, InputFormats...)
	if in.Encoding != "" && !textenc.IsKnown(in.Encoding) {
		problem("encoding", "must name an encoding, such as utf-8, windows-1252, latin2, shift_jis or gbk; it is %s", display.Quote(in.Encoding))
	}
	if in.Decimal != "" && in.Decimal != "." && in.Decimal != "," {
		problem("decimal", `must be "." or ","`)
	}
	if len(in.Delimiter) > 16 || strings.ContainsAny(in.Delimiter, "\"\r\n") {
		problem("delimiter", "must be whitespace or a few characters, and no quote or line end")
	}
	if in.Records != "" && !slices.Contains([]string{"", "json", "jsonl"}, in.Format) {
		problem("records", "is for JSON, but the format is %s", display.Quote(in.Format))
	}
	s.checkChoice(problems, prefix+".orient", in.Orient, "records", "index", "columns", "split", "values")
	if in.Orient != "" && (in.Records != "" || in.Format != "" && in.Format != "json") {
		problem("orient", "is for the format json, and not with input.records")
	}
	if in.BackslashEscapes && in.NoQuotes {
		problem("escape", "is for quoted cells, and with quote: none there are none")
	}
	if strings.Contains(in.ReadyMarker, "/") {
		problem("ready_marker", "is a file's name, not a path")
	}
}

func (s *Spec) checkSplits(problems *Problems) {
	var names []string
	for _, split := range s.Input.Splits {
		names = append(names, split.Name)
		if split.Paths == nil {
			problems.add(s.at.of(splitKey(split.Name)), "the split %s needs paths", display.Quote(split.Name))
		}
	}
	if partition := s.Input.Partition; partition != nil {
		total := 0.0
		for name, weight := range partition.Weights {
			total += weight
			if !(weight >= 0) || math.IsInf(weight, 1) {
				problems.add(s.at.of(splitKey(name)), "the weight of %s must be a number, 0 or more", display.Quote(name))
			}
			if name != DefaultSplit && slices.Contains(names, name) {
				problems.add(s.at.of(splitKey(name)), "the split %s has both its own files and a weight", display.Quote(name))
			}
		}
		switch byHash, byRule := partition.Weights != nil || partition.By != nil || partition.Stratify != "", len(partition.Rules) > 0; {
		case byHash && (byRule || partition.From != ""), byRule && partition.From != "":
			problems.add(s.at.of("input.partition"), "a partition has one of weights, rules and from; by and stratify go with weights")
		case total == 0 && !byRule && partition.From == "":
			problems.add(s.at.of("input.partition"), "a partition needs weights, such as {train: 9, test: 1}, or rules, or from")
		}
		for _, rule := range partition.Rules {
			if rule.Name != DefaultSplit && slices.Contains(names, rule.Name) {
				problems.add(s.at.of(splitKey(rule.Name)), "the split %s has both its own files and a rule", display.Quote(rule.Name))
			}
		}
		if len(names) > 0 && !slices.Contains(names, DefaultSplit) {
			problems.add(s.at.of("input.partition"), "a partition divides input.paths or the split train, and there is neither")
		}
		names = slices.AppendSeq(names, maps.Keys(partition.Weights))
		for _, rule := range partition.Rules {
			names = append(names, rule.Name)
		}
	}
	for _, name := range names {
		if !filenames.IsSplitName(name) {
			problems.add(s.at.of(splitKey(name)), `the split name %s must be letters, digits and underscores, and not "all"`, display.Quote(name))
		}
	}
}

func (s *Spec) checkOutput(problems *Problems) {
	out := &s.Output
	s.checkContainer(problems)
	if out.NumShards != 0 && out.ShardSize != 0 {
		problems.add(s.at.of("output.num_shards"), "give shard_size or num_shards, not both")
	}
	if out.NumShards < 0 || out.NumShards > maxShards || out.ShardSize < 0 {
		problems.add(s.at.of("output.num_shards"), "num_shards must be from 1 to %s, and shard_size positive", display.Number(maxShards))
	}
}

func (s *Spec) checkContainer(problems *Problems) {
	out := &s.Output
	s.checkChoice(problems, "output.container", out.Container, container.Names()...)
	own := container.Named(out.Container)
	s.checkChoice(problems, "output.compression", out.Compression, container.Compressions()...)
	other := container.Find(func(c *container.Container) bool { return slices.Contains(c.Compressions, out.Compression) })
	if other != nil && !slices.Contains(own.Compressions, out.Compression) {
		problems.add(s.at.of("output.compression"), "compression %s is for container: %s; %s takes %s", out.Compression, other.Name, own.Name, strings.Join(own.Compressions, ", "))
	}
	if out.GroupSize < 0 || out.GroupSize > 0 && !own.HasGroups {
		problems.add(s.at.of("output.group_size"), "group_size is a positive number, and only for container: array_record")
	}
	if out.Index && own.HasIndex {
		problems.add(s.at.of("output.index"), "a shard of %s holds its own index, so index cannot go with it", own.Name)
	} else if out.Index && out.Compression != "" && out.Compression != "none" {
		problems.add(s.at.of("output.index"), "an index holds offsets into plain shards, so it cannot go with compression")
	}
}
