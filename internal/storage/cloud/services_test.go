package cloud

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/recordmill/recordmill/internal/storage"
)

func init() { storage.UseClients(Open) }

var mocks atomic.Int64

// mock serves a bucket of one service on loopback, and returns its URL. Listings that answer leaves alone are empty.
func mock(t *testing.T, scheme string, answer func(w http.ResponseWriter, r *http.Request, isListing bool) (isAnswered bool)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isListing := r.URL.Query().Has("prefix") || r.URL.Query().Has("list-type")
		if !answer(w, r, isListing) {
			_, _ = io.WriteString(w, map[string]string{"gs": "{}", "s3": "<ListBucketResult/>"}[scheme])
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"STORAGE_EMULATOR_HOST": server.URL, "GCE_METADATA_HOST": server.Listener.Addr().String(), "GOOGLE_CLOUD_UNIVERSE_DOMAIN": "googleapis.com",
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret",
		"AWS_REGION": "us-east-1", "AWS_PROFILE": "", "HOME": t.TempDir(), "RECORDMILL_PATIENCE": "1s",
	} {
		t.Setenv(name, value)
	}
	return fmt.Sprint(scheme, "://bucket-", mocks.Add(1))
}

func onEachService(t *testing.T, test func(t *testing.T, scheme string)) {
	for _, scheme := range []string{"gs", "s3"} {
		t.Run(scheme, func(t *testing.T) { test(t, scheme) })
	}
}

func TestDeniedMissingAndFailedAreThreeAnswers(t *testing.T) {
	onEachService(t, func(t *testing.T, scheme string) {
		for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusServiceUnavailable} {
			root := mock(t, scheme, func(w http.ResponseWriter, _ *http.Request, isListing bool) bool {
				if !isListing {
					w.WriteHeader(status)
				}
				return !isListing
			})
			_, _, readErr := storage.ReadInside(t.Context(), root, "a.png", 10)
			writeErr, removeErr := storage.WriteFile(t.Context(), root+"/a", storage.Replace, []byte("a")), storage.Remove(t.Context(), root+"/a")
			isMissing := status == http.StatusNotFound
			for _, err := range []error{readErr, writeErr} {
				if err == nil || errors.Is(err, fs.ErrNotExist) != isMissing || errors.Is(err, fs.ErrPermission) != (status == http.StatusForbidden) {
					t.Errorf("%d gives %v", status, err)
				}
			}
			if storage.IsBadPath(readErr) != isMissing || (removeErr == nil) != isMissing {
				t.Errorf("%d: a record may be skipped for %v, or a delete gives %v", status, readErr, removeErr)
			}
		}
	})
}

func TestADeniedBucketIsNotCalledMissing(t *testing.T) {
	onEachService(t, func(t *testing.T, scheme string) {
		root := mock(t, scheme, func(w http.ResponseWriter, _ *http.Request, _ bool) bool {
			w.WriteHeader(http.StatusForbidden)
			return true
		})
		if err := storage.Reach(t.Context(), root+"/out"); !errors.Is(err, fs.ErrPermission) {
			t.Error(err)
		}
	})
}

func TestDownloadsAreHeldToTheChecksumAndToTheirRange(t *testing.T) {
	onEachService(t, func(t *testing.T, scheme string) {
		sum := base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, crc32.Checksum([]byte("content"), crc32.MakeTable(crc32.Castagnoli))))
		// It ignores Range, as GCS does for an object with a Content-Encoding.
		root := mock(t, scheme, func(w http.ResponseWriter, r *http.Request, isListing bool) bool {
			if !isListing {
				w.Header().Set("X-Goog-Hash", "crc32c="+sum)
				w.Header().Set("X-Amz-Checksum-Crc32c", sum)
				if r.Header.Get("Range") != "" {
					w.Header().Set("Content-Encoding", "gzip")
				}
				_, _ = io.WriteString(w, storage.Base(r.URL.Path))
			}
			return !isListing
		})
		if data, err := storage.ReadFile(t.Context(), root+"/content"); err != nil || string(data) != "content" {
			t.Errorf("got %q, %v", data, err)
		}
		if _, err := storage.ReadFile(t.Context(), root+"/damaged"); err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Errorf("got %v", err)
		}
		r, err := storage.Open(t.Context(), root+"/content", "", 3, 2)
		if err != nil {
			t.Fatal(err)
		}
		if data, err := io.ReadAll(r); errors.Join(err, r.Close()) != nil || string(data) != "te" {
			t.Errorf("got %q, %v", data, err)
		}
	})
}

func TestAStallThatNeverEndsFailsWithItsCause(t *testing.T) {
	onEachService(t, func(t *testing.T, scheme string) {
		root := mock(t, scheme, func(w http.ResponseWriter, r *http.Request, isListing bool) bool {
			if !isListing {
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header().Set("Content-Length", "9")
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			}
			return !isListing
		})
		_, readErr := storage.ReadFile(t.Context(), root+"/a")
		for _, err := range []error{readErr, storage.WriteFile(t.Context(), root+"/a", storage.Replace, []byte("a"))} {
			if err == nil || !strings.Contains(err.Error(), "stall") {
				t.Error(err)
			}
		}
	})
}

func TestS3sConflictMeansTryAgain(t *testing.T) {
	var puts atomic.Int64
	root := mock(t, "s3", func(w http.ResponseWriter, _ *http.Request, isListing bool) bool {
		if !isListing && puts.Add(1) < 3 {
			http.Error(w, "<Error><Code>ConditionalRequestConflict</Code></Error>", http.StatusConflict)
		}
		return !isListing
	})
	if err := storage.WriteFile(t.Context(), root+"/a", storage.Exclusive, []byte("a")); err != nil || puts.Load() != 3 {
		t.Errorf("%d tries gave %v", puts.Load(), err)
	}
}

func TestWhatABucketAsksOfItsReaders(t *testing.T) {
	for name, c := range map[string]struct {
		scheme    string
		env       []string
		isAllowed func(*http.Request) bool
	}{
		"another region": {"s3", nil, func(r *http.Request) bool { return strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") }},
		"public":         {"s3", []string{"AWS_ACCESS_KEY_ID", ""}, func(r *http.Request) bool { return r.Header.Get("Authorization") == "" }},
		"S3 requester pays": {"s3", []string{"AWS_REQUEST_PAYER", "requester"}, func(r *http.Request) bool {
			return strings.Contains(r.Header.Get("Authorization"), "x-amz-request-payer")
		}},
		"GCS requester pays": {"gs", []string{billingProjectVariable, "mine"}, func(r *http.Request) bool { return r.URL.Query().Get("userProject") == "mine" }},
		"no listing":         {"gs", nil, func(r *http.Request) bool { return !r.URL.Query().Has("prefix") }},
	} {
		t.Run(name, func(t *testing.T) {
			root := mock(t, c.scheme, func(w http.ResponseWriter, r *http.Request, _ bool) bool {
				if !c.isAllowed(r) {
					w.Header().Set(regionHeader, "eu-west-1")
					w.WriteHeader(map[string]int{"gs": http.StatusForbidden, "s3": http.StatusMovedPermanently}[c.scheme])
				}
				return !c.isAllowed(r)
			})
			if c.env != nil {
				t.Setenv(c.env[0], c.env[1])
			}
			if data, err := storage.ReadFile(t.Context(), root+"/a"); err != nil || len(data) == 0 {
				t.Errorf("got %q, %v", data, err)
			}
		})
	}
}

func TestListingsAreSortedAndAskOnlyForTheirPrefix(t *testing.T) {
	var prefix atomic.Value
	root := mock(t, "s3", func(w http.ResponseWriter, r *http.Request, _ bool) bool {
		prefix.Store(r.URL.Query().Get("prefix"))
		const item = "<Contents><Key>in/%s</Key><Size>1</Size><LastModified>2026-01-31T00:00:00Z</LastModified></Contents>"
		_, _ = fmt.Fprintf(w, "<ListBucketResult>"+item+item+"</ListBucketResult>", "b", "a")
		return true
	})
	if infos, err := storage.List(t.Context(), root+"/in"); err != nil || len(infos) != 2 || storage.Base(infos[0].Path) != "a" {
		t.Errorf("got %v, %v", infos, err)
	}
	if err := storage.WalkFrom(t.Context(), root+"/in", "train-", func(storage.Info) error { return nil }); err != nil || prefix.Load() != "in/train-" {
		t.Errorf("asked for %v: %v", prefix.Load(), err)
	}
}
