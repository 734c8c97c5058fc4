//go:build flink

package flink

import (
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func TestASyncGivesTheSameShardsOnFlink(t *testing.T) {
	onFlink, here := rig.GCS.NewBucket(t, rig.Sample()), rig.GCS.NewBucket(t, rig.Sample())
	for _, bucket := range []rig.Bucket{onFlink, here} {
		bucket.Write(rig.Files{"data/new.jsonl": rig.Records(1000, 50, 10)})
		rig.Shell{}.Run(t, bucket.Build("--sync")...).Succeeds()
		rig.Shell{}.Run(t, "delete", bucket.URL("out"), "--where=id % 10 == 0").Succeeds()
		bucket.Write(rig.Files{"data/new.jsonl": rig.Records(2000, 20, 10)})
	}
	rig.Shell{}.Run(t, here.Build("--sync")...).Reports("synced")
	rig.Shell{}.Run(t, onFlink.Build(startWorkers(t).flags("--sync")...)...).Reports("synced")
	rig.SameDataset(t, onFlink.Read("out"), here.Read("out"))
}
