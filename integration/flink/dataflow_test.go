//go:build flink

package flink

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

// runStaged lets Flink stand in for Dataflow: it runs the staged graph, with workers started from the staged binary.
func runStaged(t *testing.T, bucket rig.Bucket) error {
	t.Helper()
	staged, binary := bucket.Staged(), filepath.Join(t.TempDir(), "worker")
	rig.Must(t, os.WriteFile(binary, staged.Binary, 0o755))
	workers, err := proto.Marshal(&pipepb.ExternalPayload{Endpoint: &pipepb.ApiServiceDescriptor{Url: startPool(t, binary).address}})
	rig.Must(t, err)
	for _, environment := range staged.Graph.GetComponents().GetEnvironments() {
		environment.Urn, environment.Payload = "beam:env:external:v1", workers
	}
	_, err = runnerlib.Execute(t.Context(), staged.Graph, jobServer, &runnerlib.JobOptions{Name: "staged", Worker: binary, Parallelism: 2}, false)
	return err
}

func TestDataflowTemplateNeedsNoLauncherAndPlansEachRunAnew(t *testing.T) {
	bucket := rig.GCS.NewBucket(t, rig.Files{"spec.yaml": []byte(rig.Spec)})
	rig.Shell{}.Run(t, rig.StartJobsAPI(t, nil).Build(bucket, "--overwrite", "--template_location="+bucket.URL("template"))...).Reports("submitted")

	bucket.Write(rig.Files{"data/a.jsonl": []byte(rig.BadRecord)})
	if err := runStaged(t, bucket); err == nil || !strings.Contains(err.Error(), "a.jsonl:1:") {
		t.Fatalf("want the job to fail at the bad record, got %v", err)
	}
	if rig.NoDataset(t, bucket.Read("out")); len(bucket.Read("out/.recordmill/lease")) > 0 {
		t.Fatal("the failed job has kept its lease")
	}

	bucket.Write(rig.Sample())
	rig.Must(t, runStaged(t, bucket))
	built := rig.Generation(bucket, "out/manifest.json")
	if rig.Must(t, runStaged(t, bucket)); rig.Generation(bucket, "out/manifest.json") != built {
		t.Error("the dataset was up to date, but was built again")
	}
	rig.SameDataset(t, bucket.Read("out"), rig.Sample().BuildLocally(t))
}

func TestDataflowLauncherThatWaitsReportsTheDataset(t *testing.T) {
	bucket := rig.GCS.NewBucket(t, rig.Sample())
	done := make(chan struct{})
	api := rig.StartJobsAPI(t, func() string {
		select {
		case <-done:
		case <-t.Context().Done():
		}
		return "JOB_STATE_DONE"
	})
	launcher := rig.Shell{}.Start(t, api.Build(bucket)...)
	launcher.Reach(api.Submitted)
	rig.Must(t, runStaged(t, bucket))
	close(done)
	if report := launcher.Result().Reports("built"); report.Records != 600 {
		t.Errorf("got %d records, want 600", report.Records)
	}
	rig.SameDataset(t, bucket.Read("out"), rig.Sample().BuildLocally(t))
}
