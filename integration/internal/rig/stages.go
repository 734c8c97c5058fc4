//go:build flink || prism

package rig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The short keys cannot have both group and pack, so they take two specs. The third has every operator in a list.
var stagedSpecs = map[string]string{
	"group": `
input:
  paths: [data/*.jsonl, TOPIC]
  partition: {weights: {train: 4, test: 1}}
  lookups: {kinds: {paths: kinds.csv, by: user}}
keep: {some: id % 11 != 0}
dedup: {by: id}
group: {by: user, order_by: id, window: {size: 3, stride: 2}}
expect: {disjoint: user, min_records: 10}
features:
  id: int64
  user: {dtype: int64, value: id % 40}
  kind: {type: class_label, from: [kinds, kind], default: rare, learn: true}
  size: {dtype: float32, value: double(id), scale: z_score}`,
	"pack": `
input:
  paths: [data/*.jsonl, TOPIC]
  partition: {weights: {train: 4, test: 1}, stratify: odd}
pack: {length: 16}
features:
  id: {dtype: int64, store: false}
  odd: {dtype: bool, value: id % 2 == 1, store: false}
  ids: {dtype: int32, sequence_rank: 1, value: "[id, id, id]"}`,
	"steps": `
input:
  paths: [data/*.jsonl, TOPIC]
features:
  id: int64
  user: {dtype: int64, value: id % 40}
  item: {dtype: string, value: string(id * id % 23)}
steps:
  - dedup: {by: id}
  - features:
      words: {dtype: string, value: '"a b c d e f g h i j k l m n o p " + string(id % 97) + (id < 500 ? " " + sha256(string(id)).split("").join(" ") : "")'}
      stats: {type: text_stats, value: words, store: false}
  - keep: {wordy: stats.words >= 17}
  - exclude: {of: item, paths: kinds.csv, fields: user, ngram: 1}
  - dedup: {near: words, by: user}
  - drop: [words, stats]
  - group: {by: user, order_by: id, into: events}
  - explode: {of: events, window: {size: 4, min_size: 2, stride: 1, prefixes: true}, index: at, count: windows}
  - partition: {rules: {test: at == windows - 1, train: "true"}}
  - features:
      history:
        type: class_label
        sequence_rank: 1
        learn: true
        unknown: other
        value: events.slice(0, size(events) - 1).map(e, e.item)
      label: {type: class_label, names_from: history, value: "events[size(events) - 1].item"}
  - drop: [events, at, windows]
  - python: {function: "code.py:count", takes: [history, label], features: {ids: {dtype: int32, sequence_rank: 1}}}
  - mix: {by: user, weights: equal, max_repeats: 2}
  - drop: [user, history, label]
  - pack: {length: 16}`,
}

// containers has that of each spec.
var containers = map[string]string{"group": "array_record", "pack": "tfrecord", "steps": "parquet"}

const stagedCode = `def count(c): return {"ids": [[len(item) for item in [*history, label]] for history, label in zip(c["history"], c["label"])]}`

// EachStagedSample runs a test on specs that take every stage of a build, with their files, a topic and the flags.
func EachStagedSample(t *testing.T, test func(t *testing.T, files Files, flags []string)) {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "more"))
	defer cluster.Close()
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("more"))
	Must(t, err)
	defer producer.Close()
	for line := range strings.Lines(string(Records(580, 60, 40))) {
		Must(t, producer.ProduceSync(t.Context(), kgo.KeyStringRecord(line, line)).FirstErr())
	}
	topic := fmt.Sprintf("'kafka://%s/more'", cluster.ListenAddrs()[0])
	for name, spec := range stagedSpecs {
		t.Run(name, func(t *testing.T) {
			files := Sample()
			files["spec.yaml"] = []byte("name: sample" + strings.Replace(spec, "TOPIC", topic, 1))
			files["kinds.csv"] = []byte("user,kind\n1,a\n2,b\n3,a\n")
			files["code.py"] = []byte(stagedCode)
			test(t, files, []string{"--append", "--shuffle", "--allow_python", "--container=" + containers[name], "--num_shards=2"})
		})
	}
}
