package schema

import (
	"maps"
	"math"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/storage"
)

func (d *decoder) spec(root *yaml.Node) *Spec {
	s := &Spec{Version: DefaultVersion, Dir: storage.Dir(d.file), at: positions{"": d.position(root)}}
	d.fields(root, "a spec", s.at, "", keys{
		"name": func(n *yaml.Node) {
			if !isNull(n) {
				s.Name = n.Value
			}
		},
		"version": func(n *yaml.Node) { s.Version = d.text(n) },
		"description": func(n *yaml.Node) {
			if !isNull(n) {
				s.Description = d.text(n)
			}
		},
		"input":    func(n *yaml.Node) { d.input(n, &s.Input, s.at) },
		"output":   func(n *yaml.Node) { d.output(n, &s.Output, s.at) },
		"features": func(n *yaml.Node) { s.Features = d.features(n) },
		"keep":     func(n *yaml.Node) { s.Keep = d.rules(n, "keep", s.at, ruleKey) },
		"dedup":    func(n *yaml.Node) { s.Dedup = d.dedup(n, s.at) },
		"group":    func(n *yaml.Node) { s.Group = d.group(n, s.at) },
		"pack":     func(n *yaml.Node) { s.Pack = d.pack(n, s.at) },
		"expect":   func(n *yaml.Node) { s.Expect = d.expect(n, s.at) },
	})
	return s
}

func (d *decoder) input(node *yaml.Node, in *Input, at positions) {
	known := d.formatKeys(in)
	maps.Copy(known, keys{
		"splits":          func(n *yaml.Node) { in.Splits = d.splits(n, at) },
		"partition":       func(n *yaml.Node) { in.Partition = d.partition(n, at) },
		"lookups":         func(n *yaml.Node) { in.Lookups = d.lookups(n, at) },
		"ready_marker":    func(n *yaml.Node) { in.ReadyMarker = d.text(n) },
		"schema_registry": func(n *yaml.Node) { in.SchemaRegistry = d.filledIn(n) },
		"unknown_fields": func(n *yaml.Node) {
			in.RefuseUnknownFields = d.choice(n, "unknown_fields", "ignore", "error") == "error"
		},
	})
	d.fields(node, "input", at, "input.", known)
	d.notBoth(at, "input.paths", "input.splits")
}

// formatKeys are those that the input and a lookup's table both have.
func (d *decoder) formatKeys(in *Input) keys {
	return keys{
		"format":             func(n *yaml.Node) { in.Format = d.text(n) },
		"paths":              func(n *yaml.Node) { in.Splits = []Split{{Name: DefaultSplit, Paths: d.paths(n)}} },
		"records":            func(n *yaml.Node) { in.Records = strings.Join(d.texts(n), "/") },
		"columns":            func(n *yaml.Node) { in.Columns = d.texts(n) },
		"quote":              func(n *yaml.Node) { in.NoQuotes = d.choice(n, "quote", "double", `"`, "none") == "none" },
		"delimiter":          func(n *yaml.Node) { in.Delimiter = strings.Replace(d.text(n), `\t`, "\t", 1) },
		"escape":             func(n *yaml.Node) { in.BackslashEscapes = d.choice(n, "escape", "double", "backslash") == "backslash" },
		"skip_initial_space": func(n *yaml.Node) { in.SkipInitialSpace = new(d.flag(n)) },
		"orient":             func(n *yaml.Node) { in.Orient = strings.TrimPrefix(d.text(n), "records") },
		"decimal":            func(n *yaml.Node) { in.Decimal = d.text(n) },
		"null_values":        func(n *yaml.Node) { in.NullValues = d.list(n, d.word) },
		"encoding":           func(n *yaml.Node) { in.Encoding = strings.ToLower(d.text(n)) },
	}
}

func (d *decoder) splits(node *yaml.Node, at positions) (splits []Split) {
	for _, p := range d.pairs(node, "input.splits") {
		split := Split{Name: p.key.Value, IsNamed: true}
		at[splitKey(split.Name)] = d.position(p.key)
		if p.value.Kind != yaml.MappingNode {
			split.Paths = d.paths(p.value)
		} else {
			d.fields(p.value, "a split", positions{}, "", keys{
				"paths":   func(n *yaml.Node) { split.Paths = d.paths(n) },
				"columns": func(n *yaml.Node) { split.Columns = d.texts(n) },
				"fields": func(n *yaml.Node) {
					split.Fields = map[string]string{}
					for _, p := range d.pairs(n, "fields") {
						split.Fields[p.key.Value] = d.word(p.value)
					}
				},
			})
		}
		splits = append(splits, split)
	}
	return splits
}

func (d *decoder) partition(node *yaml.Node, at positions) *Partition {
	partition := new(Partition)
	d.fields(node, "input.partition", at, "input.partition.", keys{
		"by":       func(n *yaml.Node) { partition.By = d.texts(n) },
		"stratify": func(n *yaml.Node) { partition.Stratify = d.text(n) },
		"from":     func(n *yaml.Node) { partition.From = d.text(n) },
		"rules":    func(n *yaml.Node) { partition.Rules = d.rules(n, "rules", at, splitKey) },
		"weights": func(n *yaml.Node) {
			partition.Weights = map[string]float64{}
			for _, p := range d.pairs(n, "weights") {
				weight, err := strconv.ParseFloat(p.value.Value, 64)
				if err != nil {
					weight = math.NaN() // which checkSplits refuses
				}
				at[splitKey(p.key.Value)], partition.Weights[p.key.Value] = d.position(p.key), weight
			}
		},
	})
	return partition
}

func (d *decoder) output(node *yaml.Node, out *Output, at positions) {
	d.fields(node, "output", at, "output.", keys{
		"dir": func(n *yaml.Node) { out.Dir = d.resolvedPath(n) },
		"record": func(n *yaml.Node) {
			out.SequenceExample = d.choice(n, "record", "example", "sequence_example") == "sequence_example"
		},
		"shard_size": func(n *yaml.Node) {
			var err error
			if out.ShardSize, err = ParseSize(n.Value); err != nil {
				d.problem(n, "%v", err)
			}
		},
		"num_shards":  func(n *yaml.Node) { out.NumShards = int(d.integer(n, 1, maxShards)) },
		"container":   func(n *yaml.Node) { out.Container = d.text(n) },
		"group_size":  func(n *yaml.Node) { out.GroupSize = int(d.integer(n, 1, math.MaxInt32)) },
		"compression": func(n *yaml.Node) { out.Compression = d.text(n) },
		"shuffle":     func(n *yaml.Node) { out.Shuffle = d.flag(n) },
		"seed":        func(n *yaml.Node) { out.Seed = d.integer(n, math.MinInt64, math.MaxInt64) },
		"index":       func(n *yaml.Node) { out.Index = d.flag(n) },
		"statistics":  func(n *yaml.Node) { out.NoStatistics = !d.flag(n) },
		"supervised_keys": func(n *yaml.Node) {
			if names := d.texts(n); len(names) == len(out.SupervisedKeys) {
				copy(out.SupervisedKeys[:], names)
			} else {
				d.problem(n, "supervised_keys names two features: [input, target]")
			}
		},
	})
}
