//go:build cloud || flink || dataflow

package rig

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"
	"testing"

	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/protobuf/proto"
)

// JobsAPI is a mock of Dataflow's jobs API. It runs nothing.
type JobsAPI struct {
	url string
	// Submitted is closed at the first job.
	Submitted chan struct{}

	mu   sync.Mutex
	jobs []df.Job
}

// StartJobsAPI starts a mock that answers a question about any job with what state returns, or fails if that is "".
func StartJobsAPI(t *testing.T, state func() string) *JobsAPI {
	t.Helper()
	const jobs = "/v1b3/projects/test-project/locations/test-region/jobs"
	api, mux := &JobsAPI{Submitted: make(chan struct{})}, http.NewServeMux()
	mux.HandleFunc("POST "+jobs, func(w http.ResponseWriter, r *http.Request) {
		var job df.Job
		if err := json.NewDecoder(r.Body).Decode(&job); err != nil || r.Header.Get("Authorization") != "Bearer "+AccessToken {
			http.Error(w, "want a job and the access token", http.StatusBadRequest)
			return
		}
		api.mu.Lock()
		defer api.mu.Unlock()
		if slices.ContainsFunc(api.jobs, func(other df.Job) bool { return other.Name == job.Name }) {
			http.Error(w, `{"error": {"code": 409}}`, http.StatusConflict)
			return
		}
		api.jobs = append(api.jobs, job)
		if len(api.jobs) == 1 {
			close(api.Submitted)
		}
		_ = json.NewEncoder(w).Encode(df.Job{Id: "job-1"})
	})
	mux.HandleFunc("GET "+jobs+"/job-1", func(w http.ResponseWriter, _ *http.Request) {
		job := df.Job{Id: "job-1", CurrentState: state()}
		if job.CurrentState == "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = json.NewEncoder(w).Encode(job)
	})
	mux.HandleFunc("GET "+jobs, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(df.ListJobsResponse{Jobs: []*df.Job{{Id: "job-1", Name: api.Jobs()[0].Name}}})
	})
	mux.HandleFunc("GET "+jobs+"/job-1/metrics", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(df.JobMetrics{})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	api.url = server.URL + "/"
	return api
}

// Jobs returns the requests so far.
func (api *JobsAPI) Jobs() []df.Job {
	api.mu.Lock()
	defer api.mu.Unlock()
	return api.jobs
}

// Build returns the arguments that send a bucket's build to the mock.
func (api *JobsAPI) Build(bucket Bucket, flags ...string) []string {
	return append(bucket.Build("--runner=dataflow", "--dataflow_endpoint="+api.url, "--project=test-project", "--region=test-region",
		"--staging_location="+bucket.URL("staging")), flags...)
}

// Staged is what a Dataflow launch has put in a bucket.
type Staged struct {
	Graph               *pipepb.Pipeline
	Binary              []byte
	GraphURL, BinaryURL string
}

// Staged wants one graph and one binary in the folder staging.
func (b Bucket) Staged() (s Staged) {
	b.t.Helper()
	files := b.Read("staging")
	for name, data := range files {
		if url := b.URL("staging/" + name); path.Base(name) == "model" {
			s.Graph, s.GraphURL = new(pipepb.Pipeline), url
			Must(b.t, proto.Unmarshal(data, s.Graph))
		} else {
			s.Binary, s.BinaryURL = data, url
		}
	}
	if len(files) != 2 || s.Graph == nil {
		b.t.Fatalf("want a graph and a binary staged, got %q", files.Names())
	}
	return s
}
