//go:build flink

package flink

import (
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func TestEveryStageGivesTheSameBytesOnFlink(t *testing.T) {
	rig.EachStagedSample(t, func(t *testing.T, files rig.Files, flags []string) {
		want := files.BuildLocally(t, flags...)

		// The workers are killed in a stage after the reading.
		bucket := rig.GCS.NewBucket(t, files)
		gate := rig.GCS.Gate(t, func(r rig.Request) bool { return r.Writes("/kept/stages/") })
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
