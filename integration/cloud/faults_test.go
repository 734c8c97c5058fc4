//go:build cloud

package cloud

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/recordmill/recordmill/integration/internal/rig"
	"github.com/recordmill/recordmill/internal/storage"
)

// A fault spoils one request.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

var faults = map[string]fault{
	"503": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	},
	"429": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusTooManyRequests)
	},
	"answer lost": func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	},
	"answer cut": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2]) // the connection is cut either way
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	},
}

// Every second request for each thing is spoiled, the first included.
func TestBuildOutlastsAFaultyNetwork(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		want := rig.Sample().BuildLocally(t)
		for name, spoil := range faults {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				var counts sync.Map
				var spoiled atomic.Int64
				faulty := cloud.Proxy(t, func(w http.ResponseWriter, r rig.Request, server http.Handler) {
					count, _ := counts.LoadOrStore(r.Method+r.Target, new(atomic.Int64))
					if count.(*atomic.Int64).Add(1)%2 == 0 {
						server.ServeHTTP(w, r.Request)
						return
					}
					spoiled.Add(1)
					spoil(w, r.Request, server)
				})
				bucket := cloud.NewBucket(t, rig.Sample())
				faulty.Run(t, bucket.Build()...).Reports("built")
				rig.SameDataset(t, bucket.Read("out"), want)
				if spoiled.Load() < 20 {
					t.Errorf("only %d requests were spoiled", spoiled.Load())
				}
			})
		}
	})
}

// Each request in turn is denied, with all that follow, or stalls once.
func TestAnyRequestMayBeDeniedOrStall(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		want := rig.Sample().BuildLocally(t)
		for n, isReached := int64(1), true; isReached; n += 3 {
			var requests atomic.Int64
			isStall := n%4 == 0
			faulty := cloud.Proxy(t, func(w http.ResponseWriter, r rig.Request, server http.Handler) {
				switch number := requests.Add(1); {
				case isStall && number == n:
					<-r.Context().Done()
				case !isStall && number >= n:
					w.WriteHeader(http.StatusForbidden)
				default:
					server.ServeHTTP(w, r.Request)
				}
			})
			faulty.Env = append(faulty.Env, "RECORDMILL_PATIENCE=6s")
			bucket := cloud.NewBucket(t, rig.Sample())
			result := faulty.Run(t, bucket.Build()...)
			isReached = requests.Load() >= n
			if isStall || !isReached {
				result.Reports("built")
				rig.SameDataset(t, bucket.Read("out"), want)
			} else if result.Code != 1 || !strings.Contains(result.Stderr, "permission denied") {
				t.Fatalf("denied from request %d on: %s", n, result)
			} else if files := bucket.Read("out"); files["manifest.json"] != nil {
				shell.Run(t, "verify", bucket.URL("out")).Succeeds()
			}
		}
	})
}

func TestInputReplacedAfterPlanningFailsTheBuild(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket := cloud.NewBucket(t, rig.Sample())
		// The lease is taken once the inputs have been listed.
		gate := cloud.Gate(t, func(r rig.Request) bool { return r.Writes("lease") })
		build := gate.Start(t, bucket.Build()...)
		build.Reach(gate.Reached)
		bucket.Write(rig.Files{"data/b.jsonl": rig.Records(700, 200, 40)}) // of much the same size
		gate.Open()
		build.Result().Fails(1, "b.jsonl", "changed")
		rig.NoDataset(t, bucket.Read("out"))
	})
}

func TestRefusedUploadLeavesNoParts(t *testing.T) {
	t.Parallel()
	bucket := seaweed.NewBucket(t, rig.Files{"spec.yaml": []byte(rig.Spec), "data/a.jsonl": rig.Records(0, 2000, 12000)})
	refusing := seaweed.Proxy(t, func(w http.ResponseWriter, r rig.Request, server http.Handler) {
		if r.Writes("partNumber=2") {
			w.WriteHeader(http.StatusForbidden)
		} else {
			server.ServeHTTP(w, r.Request)
		}
	})
	refusing.Run(t, bucket.Build()...).Fails(1, "cannot write", "403")
	rig.NoDataset(t, bucket.Read("out"))
	wantNoUploads(t, bucket)
}

func wantNoUploads(t *testing.T, bucket rig.Bucket) {
	t.Helper()
	found, err := s3Client.ListMultipartUploads(context.Background(), &s3.ListMultipartUploadsInput{Bucket: &bucket.Name})
	if rig.Must(t, err); len(found.Uploads) > 0 {
		t.Errorf("an upload to %s is left unfinished", *found.Uploads[0].Key)
	}
}

func TestAbortedUploadLeavesNothing(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket := cloud.NewBucket(t, nil)
		w, err := storage.Create(t.Context(), bucket.URL("out/large"), storage.Durable, 0)
		rig.Must(t, err)
		_, err = w.Write(make([]byte, 40<<20)) // more than is buffered
		rig.Must(t, err)
		if w.Abort(); len(bucket.Read("out")) > 0 {
			t.Error("the object exists")
		}
		if cloud == seaweed {
			wantNoUploads(t, bucket)
		}
	})
}

func TestConditionalWritesAreRefused(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket := cloud.NewBucket(t, rig.Files{"out/shard": []byte("published"), "staged": []byte("late")})
		for name, err := range map[string]error{
			"write": storage.WriteFile(t.Context(), bucket.URL("out/shard"), storage.Exclusive, []byte("late")),
			"copy":  storage.Place(t.Context(), bucket.URL("staged"), bucket.URL("out/shard")),
		} {
			if !errors.Is(err, fs.ErrExist) {
				t.Errorf("%s: got %v, want fs.ErrExist", name, err)
			}
		}
		if got := bucket.Read("out")["shard"]; string(got) != "published" {
			t.Errorf("the shard now holds %q", got)
		}
	})
}

func TestEveryFinalNameIsWrittenOnConditionAndTheManifestLast(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		var mu sync.Mutex
		var written []string
		watched := cloud.Proxy(t, func(w http.ResponseWriter, r rig.Request, server http.Handler) {
			if r.Writes("out/") && !r.Writes("/.recordmill/") {
				if r.Header.Get("If-None-Match") != "*" && r.URL.Query().Get("ifGenerationMatch") != "0" {
					t.Errorf("%s has no condition", r.Target)
				}
				mu.Lock()
				written = append(written, r.Target)
				mu.Unlock()
			}
			server.ServeHTTP(w, r.Request)
		})
		bucket := cloud.NewBucket(t, rig.Sample())
		watched.Run(t, bucket.Build()...).Reports("built")
		mu.Lock()
		defer mu.Unlock()
		if len(written) != len(bucket.Read("out")) || !strings.Contains(written[len(written)-1], "out/manifest.json") {
			t.Errorf("want each file once and the manifest last, got %q", written)
		}
	})
}
