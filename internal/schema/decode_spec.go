package schema

import (
	"maps"
	"math"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/storage"
)

func (d *Decoder) spec(root *yaml.Node) *Spec {
	s := &Spec{Version: DefaultVersion, Dir: storage.Dir(d.file), at: Positions{"": d.position(root)}}
	s.stepsAt = map[string]Positions{}
	d.Fields(root, "a spec", s.at, "", Keys{
		"name": func(n *yaml.Node) {
			if !isNull(n) {
				s.Name = d.word(n)
			}
		},
		"version": func(n *yaml.Node) { s.Version = d.Text(n) },
		"description": func(n *yaml.Node) {
			if !isNull(n) {
				s.Description = d.Text(n)
			}
		},
		"input":    func(n *yaml.Node) { d.input(n, s) },
		"output":   func(n *yaml.Node) { d.output(n, &s.Output, s.at) },
		"features": func(n *yaml.Node) { s.Features = d.Features(n) },
		"keep":     shortStep(d, s, "keep", &s.Keep),
		"dedup":    shortStep(d, s, "dedup", &s.Dedup),
		"group":    shortStep(d, s, "group", &s.Group),
		"pack":     shortStep(d, s, "pack", &s.Pack),
		"steps":    func(n *yaml.Node) { s.Steps = d.steps(n) },
		"expect":   func(n *yaml.Node) { s.Expect = d.expect(n, s.at) },
	})
	return s
}

func (d *Decoder) input(node *yaml.Node, s *Spec) {
	var sources *yaml.Node
	known := d.inputKeys(s)
	known["sources"] = func(n *yaml.Node) { sources = n }
	d.Fields(node, "input", s.at, "input.", known)
	d.notBoth(s.at, "input.paths", "input.splits")
	if sources != nil {
		s.Input.Sources = d.sources(sources, s.Input)
	}
}

// inputKeys are those that the input and a source both have.
func (d *Decoder) inputKeys(s *Spec) Keys {
	in, at := &s.Input, s.at
	known := d.FormatKeys(in)
	maps.Copy(known, Keys{
		"splits":          func(n *yaml.Node) { in.Splits = d.splits(n, at) },
		"partition":       shortStep(d, s, "partition", &in.Partition),
		"python":          func(n *yaml.Node) { in.Python = d.Text(n) },
		"timeout":         func(n *yaml.Node) { in.Timeout = d.Duration(n) },
		"spool":           func(n *yaml.Node) { in.Spool = d.Flag(n) },
		"lookups":         func(n *yaml.Node) { in.Lookups = d.lookups(n, at) },
		"ready_marker":    func(n *yaml.Node) { in.ReadyMarker = d.Text(n) },
		"schema_registry": func(n *yaml.Node) { in.SchemaRegistry = d.filledIn(n) },
		"unknown_fields": func(n *yaml.Node) {
			in.RefuseUnknownFields = d.Choice(n, "unknown_fields", "ignore", "error") == "error"
		},
	})
	return known
}

// FormatKeys are those that the input, a lookup's table and a benchmark all have.
func (d *Decoder) FormatKeys(in *Input) Keys {
	return Keys{
		"format":             func(n *yaml.Node) { in.Format = d.Text(n) },
		"paths":              func(n *yaml.Node) { in.Splits = []Split{{Name: DefaultSplit, Paths: d.paths(n)}} },
		"records":            func(n *yaml.Node) { in.Records = strings.Join(d.Texts(n), "/") },
		"sheet":              func(n *yaml.Node) { in.Sheet = d.word(n) },
		"per_file":           func(n *yaml.Node) { in.PerFile = d.Flag(n) },
		"columns":            func(n *yaml.Node) { in.Columns = d.Texts(n) },
		"quote":              func(n *yaml.Node) { in.NoQuotes = d.Choice(n, "quote", "double", `"`, "none") == "none" },
		"delimiter":          func(n *yaml.Node) { in.Delimiter = strings.Replace(d.Text(n), `\t`, "\t", 1) },
		"escape":             func(n *yaml.Node) { in.BackslashEscapes = d.Choice(n, "escape", "double", "backslash") == "backslash" },
		"skip_initial_space": func(n *yaml.Node) { in.SkipInitialSpace = new(d.Flag(n)) },
		"orient":             func(n *yaml.Node) { in.Orient = strings.TrimPrefix(d.Text(n), "records") },
		"decimal":            func(n *yaml.Node) { in.Decimal = d.Text(n) },
		"null_values":        func(n *yaml.Node) { in.NullValues = d.list(n, d.word) },
		"encoding":           func(n *yaml.Node) { in.Encoding = strings.ToLower(d.Text(n)) },
	}
}

func (d *Decoder) splits(node *yaml.Node, at Positions) (splits []Split) {
	for _, p := range d.pairs(node, "input.splits") {
		split := Split{Name: p.key.Value, IsNamed: true}
		at[splitKey(split.Name)] = d.position(p.key)
		if p.value.Kind != yaml.MappingNode {
			split.Paths = d.paths(p.value)
		} else {
			d.Fields(p.value, "a split", Positions{}, "", Keys{
				"paths":   func(n *yaml.Node) { split.Paths = d.paths(n) },
				"columns": func(n *yaml.Node) { split.Columns = d.Texts(n) },
				"fields":  func(n *yaml.Node) { split.Fields = d.fieldNames(n) },
			})
		}
		splits = append(splits, split)
	}
	return splits
}

func (d *Decoder) fieldNames(node *yaml.Node) map[string]string {
	names := map[string]string{}
	for _, p := range d.pairs(node, "fields") {
		names[p.key.Value] = d.word(p.value)
	}
	return names
}

func (d *Decoder) output(node *yaml.Node, out *Output, at Positions) {
	d.Fields(node, "output", at, "output.", Keys{
		"dir": func(n *yaml.Node) { out.Dir = d.resolvedPath(n) },
		"record": func(n *yaml.Node) {
			out.SequenceExample = d.Choice(n, "record", "example", "sequence_example") == "sequence_example"
		},
		"shard_size": func(n *yaml.Node) {
			var err error
			if out.ShardSize, err = ParseSize(n.Value); d.isOneValue(n) && err != nil {
				d.Problem(n, "%v", err)
			}
		},
		"num_shards":  func(n *yaml.Node) { out.NumShards = int(d.integer(n, 1, maxShards)) },
		"container":   func(n *yaml.Node) { out.Container = d.Text(n) },
		"group_size":  func(n *yaml.Node) { out.GroupSize = int(d.integer(n, 1, math.MaxInt32)) },
		"compression": func(n *yaml.Node) { out.Compression = d.Text(n) },
		"shuffle":     func(n *yaml.Node) { out.Shuffle = d.Flag(n) },
		"seed":        func(n *yaml.Node) { out.Seed = d.integer(n, math.MinInt64, math.MaxInt64) },
		"index":       func(n *yaml.Node) { out.Index = d.Flag(n) },
		"statistics":  func(n *yaml.Node) { out.NoStatistics = !d.Flag(n) },
		"supervised_keys": func(n *yaml.Node) {
			if names := d.Texts(n); len(names) == len(out.SupervisedKeys) {
				copy(out.SupervisedKeys[:], names)
			} else {
				d.Problem(n, "supervised_keys names two features: [input, target]")
			}
		},
	})
}
