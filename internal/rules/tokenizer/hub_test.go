package tokenizer

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheHub(t *testing.T) {
	const secret = "hf_secret"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Repo-Commit", strings.Repeat("a", 40))
		switch {
		case r.Header.Get("Authorization") != "Bearer "+secret:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/owner/gated/"):
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/owner/model/resolve/v1/tokenizer.model":
			_, _ = w.Write([]byte("the model"))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	for name, value := range map[string]string{"HF_ENDPOINT": server.URL, "HF_HOME": t.TempDir(), "HF_HUB_CACHE": "", "HF_HUB_OFFLINE": "", "HF_TOKEN": ""} {
		t.Setenv(name, value)
	}
	expect := func(path, want string) {
		t.Helper()
		source, err := Find(t.Context(), path)
		got := string(source.Model)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("%s gives %q; want %q", path, got, want)
		}
	}
	expect("hf://owner/model@v1", "private or gated and set HF_TOKEN")
	t.Setenv("HF_TOKEN", secret)
	expect("hf://owner/gated", "HF_TOKEN may lack access")
	expect("hf://owner/model", "has none of tokenizer.json")
	expect("hf://../model", "want hf://OWNER/NAME")
	expect("hf://owner/model@v1", "the model")
	server.Close()
	expect("hf://owner/model@v1", "the model")
	expect("hf://owner/other", "the hub cannot be reached")
	t.Setenv("HF_HUB_OFFLINE", "1")
	expect("hf://owner/model@v1", "the model")
	expect("hf://owner/other", "HF_HUB_OFFLINE is set, and it is not in the cache")
}
