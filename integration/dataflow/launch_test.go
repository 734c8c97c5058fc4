//go:build dataflow

// Package dataflow tests launches against a mock of the jobs API and a GCS emulator.
// The package flink runs the staged graphs.
package dataflow

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.StartGCS) }

// shell has no Go toolchain, nor any other program.
var shell = rig.Shell{Env: []string{"PATH=", "GOROOT="}}

func endingIn(state string) func() string { return func() string { return "JOB_STATE_" + state } }

func neverAsked(t *testing.T) func() string {
	return func() string {
		t.Error("the launcher waited for the job")
		return "JOB_STATE_DONE"
	}
}

func wantUntouched(t *testing.T, bucket rig.Bucket) {
	t.Helper()
	if left := bucket.Read("out"); len(left) > 0 {
		t.Errorf("the output has %q", left.Names())
	}
}

func TestAsyncLaunchSendsTheJobTheBinaryAndTheGraph(t *testing.T) {
	bucket, api := rig.GCS.NewBucket(t, rig.Sample()), rig.StartJobsAPI(t, neverAsked(t))
	shell.Run(t, api.Build(bucket, "--async", "--job_name=sample", "--num_workers=3", "--worker_machine_type=n2-standard-8",
		"--service_account_email=builder@example.com", `--labels={"team":"data"}`)...).Reports("submitted")
	wantUntouched(t, bucket)
	if len(api.Jobs()) != 1 {
		t.Fatalf("got %d jobs, want 1", len(api.Jobs()))
	}
	job, staged := api.Jobs()[0], bucket.Staged()
	pool := job.Environment.WorkerPools[0]
	got := fmt.Sprintln(job.Name, job.Type, job.Labels, job.Environment.ServiceAccountEmail, pool.NumWorkers, pool.MachineType)
	if want := "sample JOB_TYPE_BATCH map[team:data] builder@example.com 3 n2-standard-8\n"; got != want {
		t.Errorf("the job has %q, want %q", got, want)
	}
	wantJobNames(t, job, staged)
	wantStaticBinary(t, staged)
	var steps []string
	for _, transform := range staged.Graph.GetComponents().GetTransforms() {
		steps = append(steps, transform.GetUniqueName())
	}
	for _, step := range []string{"Start", "Serialize", "AfterSerialize", "WriteShards", "AfterWriteShards"} {
		if !slices.Contains(steps, step) {
			t.Errorf("the graph lacks %s: %q", step, steps)
		}
	}
}

func wantJobNames(t *testing.T, job df.Job, staged rig.Staged) {
	t.Helper()
	if packages := job.Environment.WorkerPools[0].Packages; len(packages) != 1 || packages[0].Location != staged.BinaryURL {
		t.Errorf("want %s as the job's one package, got %+v", staged.BinaryURL, packages)
	}
	if options := string(job.Environment.SdkPipelineOptions); !strings.Contains(options, staged.GraphURL) || strings.Contains(options, rig.SecretKey) {
		t.Errorf("want %s and no secret in the job's options, got %s", staged.GraphURL, options)
	}
}

func wantStaticBinary(t *testing.T, staged rig.Staged) {
	t.Helper()
	self, err := os.ReadFile(os.Getenv("RECORDMILL"))
	if rig.Must(t, err); !bytes.Equal(staged.Binary, self) {
		t.Fatal("the staged binary is not the one that was run")
	}
	binary, err := elf.NewFile(bytes.NewReader(staged.Binary))
	if rig.Must(t, err); binary.Section(".interp") != nil {
		t.Error("the staged binary needs a dynamic linker")
	}
	var artifact pipepb.ArtifactUrlPayload
	rig.Must(t, proto.Unmarshal(staged.Graph.GetComponents().GetEnvironments()["go"].GetDependencies()[0].GetTypePayload(), &artifact))
	if artifact.GetUrl() != staged.BinaryURL || artifact.GetSha256() != fmt.Sprintf("%x", sha256.Sum256(self)) {
		t.Errorf("the graph names another binary: %v", &artifact)
	}
}

func TestTemplateIsAJobThatIsNotSubmitted(t *testing.T) {
	bucket, api := rig.GCS.NewBucket(t, rig.Files{"spec.yaml": []byte(rig.Spec)}), rig.StartJobsAPI(t, neverAsked(t))
	shell.Run(t, api.Build(bucket, "--template_location="+bucket.URL("templates/sample"))...).Reports("submitted")
	var job df.Job
	rig.Must(t, json.Unmarshal(bucket.Read("templates")["sample"], &job))
	wantJobNames(t, job, bucket.Staged())
	if wantUntouched(t, bucket); len(api.Jobs()) > 0 {
		t.Error("a job was submitted")
	}
}

func TestNoGraphCarriesClassNames(t *testing.T) {
	files := rig.Sample()
	files["spec.yaml"] = []byte("name: many\ninput: {paths: a.jsonl}\nfeatures: {label: {type: class_label, names_file: names.txt}}")
	files["a.jsonl"] = []byte(`{"label": "class-7"}`)
	for i := range 100_000 {
		files["names.txt"] = fmt.Appendf(files["names.txt"], "class-%d\n", i)
	}
	for _, flag := range []string{"--async", "--async=false"} {
		bucket := rig.GCS.NewBucket(t, files)
		shell.Run(t, rig.StartJobsAPI(t, endingIn("FAILED")).Build(bucket, flag)...)
		if size := proto.Size(bucket.Staged().Graph); size > len(files["names.txt"])/10 {
			t.Errorf("%s: the graph has %d bytes", flag, size)
		}
	}
}

func TestDryRunPrintsTheJobAndWritesNothing(t *testing.T) {
	bucket, api := rig.GCS.NewBucket(t, rig.Sample()), rig.StartJobsAPI(t, neverAsked(t))
	result := shell.Run(t, api.Build(bucket, "--dry_run")...).Succeeds()
	if wantUntouched(t, bucket); len(api.Jobs())+len(bucket.Read("staging")) > 0 || !strings.Contains(result.Stderr, "JOB_TYPE_BATCH") {
		t.Errorf("want the job printed, and neither staged nor submitted; got %s", result)
	}
}

func TestJobThatPublishesNothingIsAFailure(t *testing.T) {
	for state, want := range map[string]string{"FAILED": "Job job-1 failed", "CANCELLED": "cancelled", "DONE": "without publishing"} {
		t.Run(state, func(t *testing.T) {
			bucket := rig.GCS.NewBucket(t, rig.Sample())
			result := shell.Run(t, rig.StartJobsAPI(t, endingIn(state)).Build(bucket)...)
			if result.Code != 1 || !strings.Contains(result.Stderr, want) {
				t.Errorf("want exit code 1 and %q, got %s", want, result)
			}
			wantUntouched(t, bucket)
		})
	}
}

func TestOnlyAJobThatIsKnownToHaveEndedIsCleanedUpAfter(t *testing.T) {
	var polls atomic.Int64
	bucket := rig.GCS.NewBucket(t, rig.Sample())
	flaky := rig.StartJobsAPI(t, func() string { return map[bool]string{true: "JOB_STATE_FAILED"}[polls.Add(1) > 3] })
	if result := shell.Run(t, flaky.Build(bucket)...); result.Code != 1 || !strings.Contains(result.Stderr, "Job job-1 failed") {
		t.Errorf("want the job's own end, got %s", result)
	}
	wantUntouched(t, bucket)

	impatient := rig.Shell{Env: []string{"RECORDMILL_PATIENCE=3s"}}
	result := impatient.Run(t, rig.StartJobsAPI(t, func() string { return "" }).Build(bucket)...)
	left := strings.Join(bucket.Read("out").Names(), " ")
	if result.Code != 1 || !strings.Contains(result.Stderr, "may still be running") || !strings.Contains(left, "plan.json") || !strings.Contains(left, "lease/") {
		t.Errorf("%s left %s", result, left)
	}
}

func TestASecondLaunchUnderOneNameIsNoSuccess(t *testing.T) {
	bucket, api := rig.GCS.NewBucket(t, rig.Sample()), rig.StartJobsAPI(t, neverAsked(t))
	shell.Run(t, api.Build(bucket, "--async", "--job_name=sample")...).Reports("submitted")
	if result := shell.Run(t, api.Build(bucket, "--async", "--job_name=sample")...); result.Code != 1 || !strings.Contains(result.Stderr, "nothing was submitted") {
		t.Errorf("got %s", result)
	}
}

func TestUpToDateDatasetStartsNoJob(t *testing.T) {
	bucket, api := rig.GCS.NewBucket(t, rig.Sample()), rig.StartJobsAPI(t, neverAsked(t))
	shell.Run(t, bucket.Build()...).Reports("built")
	if shell.Run(t, api.Build(bucket)...).Reports("up_to_date"); len(api.Jobs()) > 0 {
		t.Error("a job was submitted")
	}
}

func TestWrongCallsStartNoJob(t *testing.T) {
	bucket, api := rig.GCS.NewBucket(t, rig.Sample()), rig.StartJobsAPI(t, neverAsked(t))
	local := rig.Shell{Dir: rig.Sample().OnDisk(t)}
	for flag, want := range map[string]string{
		"--output=out":             "the workers cannot see the local path out",
		"--input=data/a.jsonl":     "the workers cannot see the local path data/a.jsonl",
		"--region=":                "needs --project, --region and --staging_location",
		"--staging_location=stage": "--staging_location must begin with gs://",
	} {
		local.Run(t, api.Build(bucket, flag)...).Fails(2, want)
	}
	local.Run(t, api.Build(bucket, "--async", "--output=gs://no-such-bucket/out")...).Fails(1, "the bucket gs://no-such-bucket does not exist")
	local.Run(t, api.Build(bucket, "--staging_location=gs://no-such-bucket/staging")...).Fails(1, "the bucket gs://no-such-bucket does not exist")
	if len(api.Jobs()) > 0 {
		t.Error("a job was submitted")
	}
}
