package schema

import (
	"fmt"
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

// Validate returns the [Problems] of the spec's own keys, or nil. It does not look at steps.
func (s *Spec) Validate() error {
	var problems Problems
	s.Check(&problems)
	return problems.Err()
}

// Check adds those problems, and returns the features that have none.
func (s *Spec) Check(problems *Problems) []Feature {
	if s.Name == "" {
		problems.Add(s.at.Of("name"), "the spec needs a name")
	} else if !namePattern.MatchString(s.Name) {
		problems.Add(s.at.Of("name"), "the name %s must be lower-case letters, digits and underscores, and begin with a letter", display.Quote(s.Name))
	}
	if s.Version != "" && !versionPattern.MatchString(s.Version) {
		problems.Add(s.at.Of("version"), "the version %s must be three numbers, such as 1.0.0", display.Quote(s.Version))
	}
	if len(s.Features) == 0 {
		problems.Add(s.at.Of("features"), "the spec needs at least one feature")
	}
	s.checkInput(problems, &s.Input, "input")
	s.checkSplits(problems)
	s.checkTopics(problems)
	s.checkOutput(problems)
	sound := Spec{Input: s.Input, Features: SoundFeatures(s.Features, problems), Output: s.Output}
	sound.checkMovedBoxes(problems)
	sound.checkLeaves(problems)
	if len(*problems) == 0 {
		s.checkLookups(problems)
		s.checkSources(problems)
	}
	return sound.Features
}

// CheckStored adds the problems of a spec that [Spec.Storing] gave.
func (s *Spec) CheckStored(problems *Problems) {
	s.checkLeaves(problems)
	if len(s.Features) == 0 {
		problems.Add(s.at.Of("features"), "at least one feature must be stored")
	}
	if s.Output.Container == container.Megatron && len(s.Features) > 0 {
		s.checkOneSequence(problems)
	}
	if s.Output.SupervisedKeys == [2]string{} {
		return
	}
	var names []string
	for _, f := range s.Features {
		names = append(names, f.Name)
	}
	for _, name := range s.Output.SupervisedKeys {
		if !slices.Contains(names, name) {
			at := s.at.Of("output.supervised_keys")
			problems.Add(at, "supervised_keys: no stored feature is named %s%s", display.Quote(name), display.Suggest(name, names))
		}
	}
}

func (s *Spec) checkOneSequence(problems *Problems) {
	const wanted = "container: megatron holds one sequence of tokens for each record"
	at, leaves := s.at.Of("output.container"), s.Leaves()
	if len(leaves) > 1 {
		var keys []string
		for _, leaf := range leaves {
			keys = append(keys, leaf.Key)
		}
		problems.Add(at, "%s, and these would be stored: %s; leave the others out with store: false or drop, and leave packing to Megatron",
			wanted, display.Escape(strings.Join(keys, ", ")))
		return
	}
	l := leaves[0]
	isOfIDs := slices.Contains([]DType{Int8, Int16, Int32, Int64, Uint8, Uint16}, l.DType) && l.Feature.Encoding == ""
	if !isOfIDs || len(l.Shape) != 1 || l.Optional || s.Output.SequenceExample {
		problems.Add(at, "%s, so %s must be of the type tokens, or a list of integers that is neither optional nor encoded", wanted, display.Quote(l.Key))
	}
}

func (s *Spec) checkChoice(problems *Problems, key, word string, known ...string) {
	if problem := NotOneOf(key, word, known); word != "" && problem != "" {
		problems.Add(s.at.Of(key), "%s", problem)
	}
}

// checkInput checks the input or a lookup's table, whose keys follow the prefix.
func (s *Spec) checkInput(problems *Problems, in *Input, prefix string) {
	in.CheckFormat(problems, prefix, func(key string) Position { return s.at.Of(prefix + "." + key) })
}

// CheckFormat adds the problems of the keys that say how files are read. The title stands before their names.
func (in *Input) CheckFormat(problems *Problems, title string, positionOf func(key string) Position) {
	problem := func(key, format string, args ...any) {
		problems.Add(positionOf(key), "%s.%s %s", display.Escape(title), key, fmt.Sprintf(format, args...))
	}
	checkChoice := func(key, word string, known ...string) {
		if problem := NotOneOf(title+"."+key, word, known); word != "" && problem != "" {
			problems.Add(positionOf(key), "%s", problem)
		}
	}
	checkChoice("format", in.Format, InputFormats...)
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
	checkChoice("orient", in.Orient, "records", "index", "columns", "split", "values")
	if in.Orient != "" && (in.Records != "" || in.Format != "" && in.Format != "json") {
		problem("orient", "is for the format json, and not with input.records")
	}
	if in.PerFile && in.Format != "" && in.Format != "npy" {
		problem("per_file", "is for NumPy files, but the format is %s", display.Quote(in.Format))
	}
	if in.BackslashEscapes && in.NoQuotes {
		problem("escape", "is for quoted cells, and with quote: none there are none")
	}
	if strings.Contains(in.ReadyMarker, "/") {
		problem("ready_marker", "is a file's name, not a path")
	}
}

func (s *Spec) checkSplits(problems *Problems) {
	for _, split := range s.Input.Splits {
		at := s.at.Of(splitKey(split.Name))
		if split.Paths == nil {
			problems.Add(at, "the split %s needs paths", display.Quote(split.Name))
		}
		CheckSplitName(problems, at, split.Name)
	}
}

// CheckSplitName adds the problem of a name that no split can have.
func CheckSplitName(problems *Problems, at Position, name string) {
	if !filenames.IsSplitName(name) {
		problems.Add(at, `the split name %s must be letters, digits and underscores, and not "all"`, display.Quote(name))
	}
}

func (s *Spec) checkOutput(problems *Problems) {
	out := &s.Output
	s.checkContainer(problems)
	if out.NumShards != 0 && out.ShardSize != 0 {
		problems.Add(s.at.Of("output.num_shards"), "give shard_size or num_shards, not both")
	}
	if out.NumShards < 0 || out.NumShards > maxShards || out.ShardSize < 0 {
		problems.Add(s.at.Of("output.num_shards"), "num_shards must be from 1 to %s, and shard_size positive", display.Number(maxShards))
	}
}

func (s *Spec) checkContainer(problems *Problems) {
	out := &s.Output
	s.checkChoice(problems, "output.container", out.Container, container.Names()...)
	own := container.Named(out.Container)
	s.checkChoice(problems, "output.compression", out.Compression, container.Compressions()...)
	other := container.Find(func(c *container.Container) bool { return slices.Contains(c.Compressions, out.Compression) })
	if other != nil && !slices.Contains(own.Compressions, out.Compression) {
		problems.Add(s.at.Of("output.compression"), "compression %s is for container: %s; %s takes %s", out.Compression, other.Name, own.Name, strings.Join(own.Compressions, ", "))
	}
	if out.GroupSize < 0 || out.GroupSize > 0 && !own.HasGroups {
		problems.Add(s.at.Of("output.group_size"), "group_size is a positive number, and only for container: array_record")
	}
	if out.Index && own.HasIndex {
		problems.Add(s.at.Of("output.index"), "a shard of %s holds its own index, so index cannot go with it", own.Name)
	} else if out.Index && out.Compression != "" && out.Compression != "none" {
		problems.Add(s.at.Of("output.index"), "an index holds offsets into plain shards, so it cannot go with compression")
	}
}
