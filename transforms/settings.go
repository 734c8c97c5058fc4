package transforms

import (
	"cmp"
	"strings"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/specs"
)

// settings returns each option that changes a dataset's bytes and is not at its
// default. An option added later so leaves the fingerprints of older datasets as they are.
func (j *job) settings() map[string]string {
	in, out, settings := &j.Spec.Input, &j.Spec.Output, map[string]string{}
	set := func(name string, value, usual any) {
		if text := string(mustJSON(value)); text != string(mustJSON(usual)) {
			settings[name] = strings.Trim(text, `"`)
		}
	}
	set("name", j.Spec.Name, "")
	set("version", j.Spec.Version, "")
	set("input.format", in.Format, "")
	set("input.unknown_fields: error", in.RefuseUnknownFields, false)
	set("input.records", in.Records, "")
	set("input.columns", in.Columns, nil)
	set("input.quote: none", in.NoQuotes, false)
	set("input.delimiter", in.Delimiter, "")
	set("input.decimal", in.Decimal, "")
	set("input.null_values", in.NullValues, nil)
	set("input.encoding", in.Encoding, "")
	for _, split := range in.Splits {
		set("input.splits."+split.Name+".columns", split.Columns, nil)
	}
	if in.Partition != nil {
		set("input.partition.by", in.Partition.By, nil)
		set("input.partition.weights", in.Partition.Weights, nil)
	}
	for _, leaf := range j.Spec.Leaves() {
		// These shape the input and not what is stored, so spec.yaml lacks them.
		set("ids of "+leaf.Key, leaf.Feature.IDs, nil)
		set("layout of "+leaf.Key, leaf.Feature.Layout, "")
		set("size of "+leaf.Key, leaf.Feature.Size, nil)
		set("clip of "+leaf.Key, leaf.Feature.Clip, false)
		if leaf.Feature.Root != "" {
			set("root of "+leaf.Key, j.inputName(leaf.Feature.Root), "")
		}
	}
	set("output.record: sequence_example", out.SequenceExample, false)
	set("output.shard_size", cmp.Or(out.ShardSize, specs.DefaultShardSize), specs.DefaultShardSize)
	set("output.num_shards", out.NumShards, 0)
	set("output.compression", out.Compression, uncompressed)
	if set("output.shuffle", out.Shuffle, false); out.Shuffle {
		set("output.seed", out.Seed, 0)
	}
	set("output.index", out.Index, false)
	set("output.statistics", !out.NoStatistics, true)
	set("--limit", j.Options.Limit, 0)
	set("--max_record_size", j.Options.MaxRecordSize, feed.DefaultMaxRecordSize)
	set("--append", j.Options.Append, false)
	return settings
}

// lastingSettings names those that must stay the same for all of a dataset.
func lastingSettings(stored *specs.Spec) []string {
	names := []string{
		"name", "version", "input.partition.by", "input.partition.weights", "output.record: sequence_example",
		"output.compression", "output.index", "output.statistics",
	}
	for _, leaf := range stored.Leaves() {
		names = append(names, "ids of "+leaf.Key, "layout of "+leaf.Key, "size of "+leaf.Key, "clip of "+leaf.Key)
	}
	return names
}
