// Package settings has the one table of all that a user can set, and answers from it
// whether two builds make the same dataset and, if not, what has changed.
package settings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/shards"
)

// Values are a build's settings, as far as they can change its bytes.
type Values struct {
	*schema.Spec
	// Compiled, if set, is what Stored returns.
	Compiled *schema.Spec `json:"-"`

	Limit               int64
	MaxRecordSize       int
	Append, KeepDropped bool
	// Learned is the folder of --learned.
	Learned string
	// Hashes has that of the content of the files that each setting names, once they have been read.
	Hashes map[string]string `json:"-"`
	// Topics says up to where each is read, once that is known, and StartAt from where a new one is.
	Topics  []shards.Topic `json:"-"`
	StartAt kafka.Start
}

// An Effect is what changing a setting does to a dataset. An append is refused only for a Lasting one.
type Effect int

const (
	// Harmless settings change no record.
	Harmless Effect = iota
	// PerAppend settings make another dataset, but each append may have its own.
	PerAppend
	// Settled settings may be added in an append, and must then stay.
	Settled
	// Lasting settings must stay the same for all of a dataset.
	Lasting
)

// A Setting is a key of the spec, a flag, or both.
type Setting struct {
	// Key has "*" for the name of a feature or a split. One that has keys of its own may stand for them all.
	Key, Flag string
	Default   any
	Effect    Effect
	// One of these gives the value. With neither, it is harmless, or the manifest or spec.yaml has it in a form of its own.
	value     func(Values) any
	ofFeature func(*schema.Feature) any
	// name is the setting's in a manifest, where that is not its key or its flag. A feature's key follows it.
	// A feature's setting has a name only if it shapes the input, and so is not in spec.yaml.
	name string
}

// Table lists every setting. A manifest records those that are not at their default,
// so that a new row leaves the fingerprints of older datasets as they are.
var Table = []Setting{
	{Key: "name", Default: "", Effect: Lasting, value: func(v Values) any { return v.Name }},
	{Key: "version", Flag: "version", Default: "", Effect: Lasting, value: func(v Values) any { return v.Version }},
	{Key: "description", Effect: PerAppend},

	{Key: "input.paths", Flag: "input", Effect: PerAppend},
	{Key: "input.splits.*.paths", Effect: PerAppend},
	{Key: splitColumns, Effect: PerAppend},
	{Key: splitFields, Effect: PerAppend},
	{Key: "input.format", Flag: "format", Default: "", Effect: PerAppend, value: func(v Values) any { return v.Input.Format }},
	{Key: "input.unknown_fields", name: "input.unknown_fields: error", Default: false, Effect: PerAppend, value: func(v Values) any { return v.Input.RefuseUnknownFields }},
	{Key: "input.records", Default: "", Effect: PerAppend, value: func(v Values) any { return v.Input.Records }},
	{Key: "input.sheet", Default: "", Effect: PerAppend, value: func(v Values) any { return v.Input.Sheet }},
	{Key: "input.per_file", Default: false, Effect: PerAppend, value: func(v Values) any { return v.Input.PerFile }},
	{Key: "input.columns", Effect: PerAppend, value: func(v Values) any { return v.Input.Columns }},
	{Key: "input.quote", name: "input.quote: none", Default: false, Effect: PerAppend, value: func(v Values) any { return v.Input.NoQuotes }},
	{Key: "input.orient", Default: "", Effect: PerAppend, value: func(v Values) any { return v.Input.Orient }},
	{Key: "input.escape", name: "input.escape: backslash", Default: false, Effect: PerAppend, value: func(v Values) any { return v.Input.BackslashEscapes }},
	{Key: "input.skip_initial_space", Effect: PerAppend, value: func(v Values) any { return v.Input.SkipInitialSpace }},
	{Key: "input.delimiter", Default: "", Effect: PerAppend, value: func(v Values) any { return v.Input.Delimiter }},
	{Key: "input.decimal", Default: "", Effect: PerAppend, value: func(v Values) any { return v.Input.Decimal }},
	{Key: "input.null_values", Effect: PerAppend, value: func(v Values) any { return v.Input.NullValues }},
	{Key: "input.encoding", Default: "", Effect: PerAppend, value: func(v Values) any { return v.Input.Encoding }},
	{Key: "input.partition.by", Effect: Lasting, value: func(v Values) any { return v.partition().By }},
	{Key: "input.partition.weights", Effect: Lasting, value: func(v Values) any { return v.partition().Weights }},
	{Key: "input.partition.stratify", Default: "", Effect: Lasting, value: func(v Values) any { return v.partition().Stratify }},
	{Key: "input.partition.rules", Effect: Lasting, value: func(v Values) any { return ruleTexts(v.partition().Rules) }},
	{Key: "input.partition.from", Default: "", Effect: Lasting, value: func(v Values) any { return v.partition().From }},
	{Key: "input.lookups", name: "how tables are joined", Effect: Lasting, value: Values.joins},
	{Key: "input.lookups", name: "how tables are read", Effect: PerAppend, value: Values.tableFormats},
	{Key: "input.sources", name: features.SourcePrefix, Effect: PerAppend}, // each has these rows again
	{Key: "input.python", Effect: PerAppend}, // Hashes has it
	{Key: "input.timeout"},
	{Key: "input.ready_marker"},
	{Key: "input.spool"},
	{Key: "input.schema_registry"},

	{Key: "keep", Effect: Lasting, value: func(v Values) any { return ruleTexts(v.Keep) }},
	{Key: "dedup", Effect: Lasting, value: func(v Values) any { return compact(v.Dedup) }},
	{Key: "group", Effect: Lasting, value: func(v Values) any { return without(compact(v.Group), choices...) }},
	{Key: "group.within", Default: "", Effect: Settled, value: func(v Values) any { return cmp.Or(v.Group, new(schema.Group)).Within }},
	{Key: "steps", Effect: Lasting, name: stepPrefix},
	{Key: "pack", Effect: Lasting, value: func(v Values) any { return compact(v.Pack) }},
	{Key: "expect.min_records"}, {Key: "expect.max_dropped"}, {Key: "expect.max_removed"},
	{Key: "expect.max_missing"}, {Key: "expect.disjoint"}, {Key: "expect.max_drift"}, {Key: "expect.baseline"},

	{Key: "output.dir", Flag: "output"},
	{Key: "output.record", name: "output.record: sequence_example", Default: false, Effect: Lasting, value: func(v Values) any { return v.Output.SequenceExample }},
	{Key: "output.shard_size", Flag: "shard_size", Default: schema.DefaultShardSize, Effect: PerAppend, value: func(v Values) any { return cmp.Or(v.Output.ShardSize, schema.DefaultShardSize) }},
	{Key: "output.num_shards", Flag: "num_shards", Default: 0, Effect: PerAppend, value: func(v Values) any { return v.Output.NumShards }},
	{Key: "output.container", Flag: "container", Default: schema.TFRecord, Effect: Lasting, value: func(v Values) any { return cmp.Or(v.Output.Container, schema.TFRecord) }},
	{Key: "output.group_size", Default: 1, Effect: PerAppend, value: func(v Values) any { return max(v.Output.GroupSize, 1) }},
	{Key: "output.compression", Flag: "compression", Default: "none", Effect: Lasting, value: func(v Values) any { return v.Output.Compression }},
	{Key: "output.shuffle", Flag: "shuffle", Default: false, Effect: PerAppend, value: func(v Values) any { return v.Output.Shuffle }},
	{Key: "output.seed", Flag: "seed", Default: 0, Effect: PerAppend, value: Values.seed},
	{Key: "output.index", Flag: "index", Default: false, Effect: Lasting, value: func(v Values) any { return v.Output.Index }},
	{Key: "output.statistics", Flag: "statistics", Default: true, Effect: Lasting, value: func(v Values) any { return !v.Output.NoStatistics }},
	{Key: "output.supervised_keys", Default: [2]string{}, Effect: PerAppend, value: func(v Values) any { return v.Output.SupervisedKeys }},

	{Key: "features.*.dtype", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.DType }},
	{Key: "features.*.type", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Type }},
	{Key: "features.*.shape", Effect: Lasting, ofFeature: wholeShape},
	{Key: "features.*.sequence_rank", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.SequenceRank }},
	{Key: "features.*.optional", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Optional }},
	{Key: "features.*.default", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return unquoteNonFinite.Replace(f.Default) }},
	{Key: "features.*.from", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.From }},
	{Key: "features.*.encoding", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Encoding }},
	{Key: "features.*.parse", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Base64 }},
	{Key: "features.*.features", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.IsGroup() }},
	{Key: "features.*.names_file", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Names }},
	{Key: "features.*.num_classes", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.NumClasses }},
	{Key: "features.*.unit", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Unit }},
	{Key: "features.*.names", name: "ids of ", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.IDs }},
	{Key: "features.*.layout", name: "layout of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Layout }},
	{Key: "features.*.epoch", name: "epoch of ", Default: "", Effect: PerAppend, ofFeature: func(f *schema.Feature) any { return f.Epoch }},
	{Key: "features.*.narrow", name: "narrow of ", Default: false, Effect: PerAppend, ofFeature: func(f *schema.Feature) any { return f.Narrow }},
	{Key: "features.*.size", name: "size of ", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Size }},
	{Key: "features.*.clip", name: "clip of ", Default: false, Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Clip }},
	{Key: "features.*.root", name: "root of ", Default: "", Effect: PerAppend, ofFeature: func(f *schema.Feature) any { return localPath(f.Root) }},
	{Key: "features.*.resize", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.Resize }},
	{Key: "features.*.channels", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.Channels }},
	{Key: "features.*.store_as", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.StoreAs }},
	{Key: "features.*.quality", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.Quality }},
	{Key: "features.*.orientation", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.Orientation }},
	{Key: "features.*.check"},
	{Key: "features.*.like", name: "like of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return strings.TrimPrefix(f.Like, "none") }},
	{Key: "features.*.fps", name: "fps of ", Default: 0, Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.FPS }},
	{Key: "features.*.start", name: "start of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.Start }},
	{Key: "features.*.end", name: "end of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.End }},
	{Key: "features.*.sample_rate", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Media.SampleRate }},
	{Key: "features.*.rlds", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.RLDS }},
	{Key: "features.*.value", name: "value of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Value.Text }},
	{Key: "features.*.store", name: unstoredName, Effect: Lasting, ofFeature: unstored},
	{Key: "features.*.separator", name: "separator of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Separator }},
	{Key: "features.*.max_length", name: "max_length of ", Default: 0, Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Length.Max }},
	{Key: "features.*.truncate", name: "truncate of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return strings.TrimPrefix(f.Length.Truncate, "end") }},
	{Key: "features.*.pad", name: "pad of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Length.Pad }},
	{Key: "features.*.learn", name: "learn of ", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return compact(f.Learn) }},
	{Key: "features.*.unknown", name: "unknown of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Unknown }},
	{Key: "features.*.fill", name: "fill of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Fill }},
	{Key: "features.*.scale", name: "scale of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Scale }},
	{Key: "features.*.scale", name: "key of the scale of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.ScaleBy }},
	{Key: "features.*.buckets", name: "quantiles of ", Default: 0, Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Quantiles }},
	{Key: "features.*.tokenizer", name: features.TokenizerSetting, Effect: Lasting, ofFeature: func(*schema.Feature) any { return nil }}, // Hashes has it
	{Key: "features.*.special_tokens", name: "no special tokens of ", Default: false, Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.NoSpecialTokens }},
	{Key: "features.*.bos", name: "bos of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.BOS }},
	{Key: "features.*.eos", name: "eos of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.EOS }},
	{Key: "features.*.special_in_text", name: "special tokens as text of ", Default: false, Effect: Settled, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.SpecialAsText }},
	{Key: "features.*.special_in_text", name: "special tokens in the text of ", Default: false, Effect: Settled, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.SpecialAsToken }},
	{Key: "features.*.scale", name: "constant of ", Default: false, Effect: Settled, ofFeature: func(f *schema.Feature) any { return f.ConstantIsZero }},
	{Key: "features.*.names_from", name: "names_from of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.NamesFrom }},
	{Key: "features.*.chat", name: "chat of ", Default: false, Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Chat }},
	{Key: "features.*.chat.layout", name: "chat.layout of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Layout }},
	{Key: "features.*.chat.loss", name: "chat.loss of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Loss }},
	{Key: "features.*.chat.generation_prompt", name: "chat.generation_prompt of ", Default: false, Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.GenerationPrompt }},
	{Key: "features.*.chat.variables", name: "chat.variables of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Variables }},
	{Key: "features.*.chat.date", name: "chat.date of ", Default: "", Effect: PerAppend, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Date }},
	{Key: "features.*.prompt", name: "prompt of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Prompt }},
	{Key: "features.*.pair", name: "pair of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Pair }},
	{Key: "features.*.words", name: "words of ", Default: false, Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Words }},
	{Key: "features.*.tools", name: "tools of ", Default: "", Effect: Lasting, ofFeature: func(f *schema.Feature) any { return f.Tokenizer.Tools }},
	{Key: "features.*.from", name: "text of ", Effect: Lasting, ofFeature: unstoredFrom},
	{Key: "features.*.default", name: "default of ", Default: "", Effect: Lasting, ofFeature: unstoredDefault},

	{Flag: "limit", Default: 0, Effect: PerAppend, value: func(v Values) any { return v.Limit }},
	{Flag: "max_record_size", Default: schema.DefaultMaxRecordSize, Effect: PerAppend, value: func(v Values) any { return v.MaxRecordSize }},
	{Flag: "append", Default: false, Effect: PerAppend, value: func(v Values) any { return v.Append }},
	{Flag: "keep_dropped", Default: false, Effect: PerAppend, value: func(v Values) any { return v.KeepDropped }},
	{Flag: "learned", Effect: PerAppend},
	{Flag: "start", Effect: PerAppend},
	{Flag: "skip_lost"}, {Flag: "max_wait"}, {Flag: "accept"}, {Flag: "sync"},
	{Flag: "spec"}, {Flag: "var"}, {Flag: "max_bad_records"}, {Flag: "overwrite"}, {Flag: "force"}, {Flag: "watch"}, {Flag: "lease"},
	{Flag: "allow_python"}, {Flag: "threads"}, {Flag: "runner"}, {Flag: "json"}, {Flag: "quiet"}, {Flag: "verbose"},
}

const (
	splitColumns = "input.splits.*.columns"
	splitFields  = "input.splits.*.fields"
)

// A localPath is recorded as [PathName] gives it.
type localPath string

// A stored spec has NaN and the infinities as text.
var unquoteNonFinite = strings.NewReplacer(`"NaN"`, "NaN", `"Infinity"`, "Infinity", `"-Infinity"`, "-Infinity")

func (v Values) partition() *schema.Partition {
	return cmp.Or(v.Input.Partition, new(schema.Partition))
}

func (v Values) seed() any {
	if !v.Output.Shuffle && !operators.UsesSeed(v.Spec) {
		return 0
	}
	return v.Output.Seed
}

func wholeShape(f *schema.Feature) any {
	if f.Shape == nil {
		return slices.Repeat([]int{schema.Unknown}, f.SequenceRank)
	}
	return f.Shape
}
