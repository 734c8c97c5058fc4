//go:build flink

package flink

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

// A spec cannot have both group and pack, so the stages take two.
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
}

func TestEveryStageGivesTheSameBytesOnEveryRunner(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "more"))
	defer cluster.Close()
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("more"))
	rig.Must(t, err)
	defer producer.Close()
	for line := range strings.Lines(string(rig.Records(580, 60, 40))) {
		rig.Must(t, producer.ProduceSync(t.Context(), kgo.KeyStringRecord(line, line)).FirstErr())
	}
	flags := []string{"--append", "--shuffle", "--container=array_record", "--num_shards=2"}
	for name, spec := range stagedSpecs {
		t.Run(name, func(t *testing.T) {
			files := rig.Sample()
			files["spec.yaml"] = []byte("name: sample" + strings.Replace(spec, "TOPIC", fmt.Sprintf("'kafka://%s/more'", cluster.ListenAddrs()[0]), 1))
			files["kinds.csv"] = []byte("user,kind\n1,a\n2,b\n3,a\n")
			want := files.BuildLocally(t, flags...)

			bucket := rig.GCS.NewBucket(t, files)
			rig.Shell{}.Run(t, bucket.Build(append(flags, "--runner=prism")...)...).Succeeds()
			rig.SameDataset(t, bucket.Read("out"), want)

			// Only the stages after the first write parts that are not kept.
			bucket = rig.GCS.NewBucket(t, files)
			gate := rig.GCS.Gate(t, func(r rig.Request) bool { return r.Writes("/parts/") && !r.Writes("/kept/") })
			workers := startWorkers(t, gate.Env...)
			launcher := rig.Shell{}.Start(t, bucket.Build(workers.flags(flags...)...)...)
			launcher.Reach(gate.Reached)
			if workers.killAll() == 0 {
				t.Fatal("no worker was running")
			}
			gate.Open()
			if launcher.Result().Code != 0 {
				rig.NoDataset(t, bucket.Read("out"))
				rig.Shell{}.Run(t, bucket.Build(startWorkers(t).flags(flags...)...)...).Succeeds()
			}
			rig.SameDataset(t, bucket.Read("out"), want)
		})
	}
}
