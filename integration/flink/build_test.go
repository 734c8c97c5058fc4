//go:build flink

package flink

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func inFolder(flags ...string) []string {
	return append([]string{"--spec=spec.yaml", "--output=out", "--json"}, flags...)
}

func TestSplitsShuffleAndRejectsEqualALocalBuild(t *testing.T) {
	files := rig.Sample()
	files["data/c.jsonl"] = slices.Concat(rig.Records(600, 50, 40), []byte(rig.BadRecord), rig.Records(650, 50, 40), []byte("{\n"))
	flags := []string{"--shuffle", "--seed=7", "--num_shards=3", "--index", "--max_bad_records=2"}
	dir := files.OnDisk(t)
	result := rig.Shell{Dir: dir}.Run(t, inFolder(startWorkers(t).flags(append(flags, "--verbose")...)...)...)
	if report := result.Reports("built"); report.Records != 700 || report.Rejected != 2 {
		t.Errorf("got %+v, want 700 records and 2 rejected", report)
	}
	got := rig.ReadFolder(t, filepath.Join(dir, "out"))
	rig.SameDataset(t, got, files.BuildLocally(t, flags...))
	if !regexp.MustCompile(`^.*c\.jsonl", ?"line": ?51,.*\n.*"line": ?102,.*\n$`).Match(got["rejected.jsonl"]) {
		t.Errorf("want lines 51 and 102 of c.jsonl in rejected.jsonl, got %s", got["rejected.jsonl"])
	}
	want := map[string]int64{"records_read": 702, "records_rejected": 2, "records_written": 700}
	if got := counters(t, result.Stderr); !maps.Equal(got, want) {
		t.Errorf("the job server has the counters %v, want %v", got, want)
	}
}

// counters asks the job server about the job that a launcher's log names.
func counters(t *testing.T, log string) map[string]int64 {
	t.Helper()
	id := regexp.MustCompile(`Submitted job: (\S+)`).FindStringSubmatch(log)
	if id == nil {
		t.Fatalf("the log names no job:\n%s", log)
	}
	connection, err := grpc.NewClient(jobServer, grpc.WithTransportCredentials(insecure.NewCredentials()))
	rig.Must(t, err)
	defer func() { _ = connection.Close() }()
	response, err := jobpb.NewJobServiceClient(connection).GetJobMetrics(t.Context(), &jobpb.GetJobMetricsRequest{JobId: id[1]})
	rig.Must(t, err)
	sums := map[string]int64{}
	for _, metric := range response.GetMetrics().GetAttempted() {
		if labels := metric.GetLabels(); labels["NAMESPACE"] == "recordmill" {
			value, err := coder.DecodeVarInt(bytes.NewReader(metric.GetPayload()))
			rig.Must(t, err)
			sums[labels["NAME"]] += value
		}
	}
	return sums
}

func TestArrayRecordFromWorkersInTheLauncher(t *testing.T) {
	dir := rig.Sample().OnDisk(t)
	flags := []string{"--container=array_record", "--compression=zstd"}
	rig.Shell{Dir: dir}.Run(t, inFolder(onFlink(append(flags, "--environment_type=LOOPBACK")...)...)...).Reports("built")
	rig.SameDataset(t, rig.ReadFolder(t, filepath.Join(dir, "out")), rig.Sample().BuildLocally(t, flags...))
}

func TestBadRecordGivesItsOwnMessage(t *testing.T) {
	files := rig.Sample()
	files["data/b.jsonl"] = append(files["data/b.jsonl"], rig.BadRecord...)
	bucket := rig.GCS.NewBucket(t, files)
	want := rig.Shell{}.Run(t, bucket.Build()...).Fails(1, "b.jsonl:201:", `"seven"`)
	rig.Shell{}.Run(t, bucket.Build(startWorkers(t).flags()...)...).Fails(1, want.Stderr)
	if left := bucket.Read("out"); len(left) > 0 {
		t.Errorf("the build left %q", left.Names())
	}
}

func TestOneInputOf500MB(t *testing.T) {
	dir := rig.Files{"spec.yaml": []byte(rig.Spec), "data/large.jsonl": nil}.OnDisk(t)
	input, err := os.OpenFile(filepath.Join(dir, "data/large.jsonl"), os.O_WRONLY, 0)
	rig.Must(t, err)
	records := 0
	for size := 0; size < 500e6; records += 1000 {
		n, err := input.Write(rig.Records(records, 1000, 1000))
		rig.Must(t, err)
		size += n
	}
	rig.Must(t, input.Close())
	shell := rig.Shell{Dir: dir}
	if report := shell.Run(t, inFolder(startWorkers(t).flags("--shard_size=64MiB")...)...).Reports("built"); report.Records != int64(records) {
		t.Errorf("got %d records, want %d", report.Records, records)
	}
	shell.Run(t, "--spec=spec.yaml", "--output=local", "--shard_size=64MiB").Succeeds()
	rig.SameDataset(t, rig.ReadFolder(t, filepath.Join(dir, "out")), rig.ReadFolder(t, filepath.Join(dir, "local")))
}
