package tokenizer

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const secret = "hf_secret"

var testCommit = strings.Repeat("a", 40)

// A mockHub has one private model. Once it has given so many answers as left says, it gives only its status.
type mockHub struct {
	*httptest.Server
	t            *testing.T
	home         string
	status, left atomic.Int64
}

func newMockHub(t *testing.T) *mockHub {
	h := &mockHub{t: t, home: t.TempDir()}
	h.Server = httptest.NewServer(h)
	t.Cleanup(h.Close)
	for _, name := range []string{"HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_ENDPOINT", h.URL)
	t.Setenv("HF_HOME", h.home)
	t.Setenv("HF_TOKEN", secret)
	return h
}

func (h *mockHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if status := h.status.Load(); status != 0 && h.left.Add(-1) < 0 {
		w.WriteHeader(int(status))
		return
	}
	w.Header().Set("X-Repo-Commit", testCommit)
	switch {
	case r.Header.Get("Authorization") != "Bearer "+secret:
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(r.URL.Path, "/owner/gated/"):
		w.WriteHeader(http.StatusForbidden)
	case r.URL.Path == "/owner/model/resolve/v1/tokenizer.model":
		_, _ = w.Write([]byte("the model"))
	case r.URL.Path == "/owner/model/resolve/v1/"+templateFile:
		_, _ = w.Write([]byte(" and its template"))
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

const hubModel, whole = "hf://owner/model@v1", "the model and its template"

func (h *mockHub) expect(path, want string) {
	h.t.Helper()
	source, err := Find(h.t.Context(), path)
	got := string(source.Model) + string(source.Beside[templateFile])
	if err != nil {
		got = err.Error()
	}
	if !strings.Contains(got, want) || strings.Contains(got, secret) {
		h.t.Errorf("%s gives %q; want %q", path, got, want)
	}
}

func TestTheHub(t *testing.T) {
	h := newMockHub(t)
	h.expect("hf://owner/gated", "HF_TOKEN may lack access")
	h.expect("hf://owner/model", "has none of tokenizer.json")
	h.expect("hf://../model", "want hf://OWNER/NAME")
	h.expect(hubModel, whole)
	h.Close()
	h.expect(hubModel, whole)
	h.expect("hf://owner/other", "the hub cannot be reached")
	t.Setenv("HF_HUB_OFFLINE", "1")
	h.expect(hubModel, whole)
	h.expect("hf://owner/other", "HF_HUB_OFFLINE is set, and it is not in the cache")
}

func TestWhichTokenIsSent(t *testing.T) {
	h := newMockHub(t)
	t.Setenv("HF_TOKEN", "")
	h.expect(hubModel, "private or gated and set HF_TOKEN")
	path := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(path, []byte(secret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HF_TOKEN_PATH", path)
	h.expect(hubModel, whole)
	t.Setenv("HF_TOKEN", secret)
	t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
	h.expect(hubModel, "keeps any token from being sent")
}

func TestABusyHubIsReplacedOnlyByAFullCache(t *testing.T) {
	for _, status := range []int64{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		h := newMockHub(t)
		failAtEachRequest := func(want string) {
			h.status.Store(status)
			for answers := range int64(6) {
				h.left.Store(answers)
				h.expect(hubModel, want)
			}
			h.status.Store(0)
		}
		failAtEachRequest("it is not in the cache")
		h.expect(hubModel, whole)
		failAtEachRequest(whole)
		if err := os.Remove(filepath.Join(h.home, "hub/models--owner--model/snapshots", testCommit, templateFile)); err != nil {
			t.Fatal(err)
		}
		failAtEachRequest("has only a part of it, without " + templateFile)
	}
}
