package tokenizer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A hub reads one revision of a model from Hugging Face, and keeps its files where that site's own library does.
type hub struct {
	name, revision  string
	endpoint, token string
	cache           string
	// commit is known once the hub has answered, and offline says why it is not asked.
	commit  string
	offline string
}

var (
	hubNamePattern = regexp.MustCompile(`^(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w.-]*(?:/\w[\w.-]*)*))?$`)
	commitPattern  = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

func openHub(name string) (*hub, error) {
	parts := hubNamePattern.FindStringSubmatch(name)
	if parts == nil {
		return nil, fmt.Errorf("want hf://OWNER/NAME or hf://OWNER/NAME@REVISION, got hf://%s: %w", display.Excerpt(name), fs.ErrNotExist)
	}
	user, _ := os.UserHomeDir() // without one, the cache is in the working folder
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(user, ".cache")), "huggingface"))
	saved, _ := os.ReadFile(filepath.Join(home, "token")) // most users have none
	h := &hub{
		name: parts[1], revision: cmp.Or(parts[2], "main"), token: strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved))),
		endpoint: strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		cache:    filepath.Join(cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(home, "hub")), "models--"+strings.ReplaceAll(parts[1], "/", "--")),
	}
	if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))) {
		h.offline = "HF_HUB_OFFLINE is set"
	}
	return h, nil
}

func (h *hub) read(ctx context.Context, file string) ([]byte, error) {
	if h.offline == "" {
		content, err := h.download(ctx, file)
		unreached, ok := errors.AsType[*url.Error](err)
		if !ok || ctx.Err() != nil {
			return content, cmp.Or(ctx.Err(), err)
		}
		// Only the cause: the address may be a signed one.
		h.offline = "the hub cannot be reached (" + unreached.Err.Error() + ")"
		if h.commit != "" {
			return nil, fmt.Errorf("hf://%s: %s", h.name, h.offline)
		}
	}
	commit, _ := os.ReadFile(filepath.Join(h.cache, "refs", h.revision)) // a commit has no entry there
	snapshot := filepath.Join(h.cache, "snapshots", cmp.Or(strings.TrimSpace(string(commit)), h.revision))
	if _, err := os.Stat(snapshot); err != nil {
		return nil, fmt.Errorf("hf://%s: %s, and it is not in the cache %s", h.name, h.offline, display.Escape(filepath.Dir(h.cache)))
	}
	return storage.ReadAtMost(ctx, filepath.Join(snapshot, file), maxFileSize)
}

func (h *hub) download(ctx context.Context, file string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.endpoint+"/"+h.name+"/resolve/"+url.PathEscape(h.revision)+"/"+file, nil)
	if err != nil {
		return nil, errors.New("HF_ENDPOINT is no address")
	}
	if h.token != "" {
		request.Header.Set("Authorization", "Bearer "+h.token)
	}
	response, err := (&http.Client{Timeout: 5 * time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }() // it has been read, or is not wanted
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return nil, fs.ErrNotExist
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		remedy := map[bool]string{true: "set HF_TOKEN", false: "HF_TOKEN may lack access"}[h.token == ""]
		return nil, fmt.Errorf("hf://%s: the hub denied %s (%d); the model does not exist, or it is private or gated and %s", h.name, file, status, remedy)
	case status != http.StatusOK:
		return nil, fmt.Errorf("hf://%s: the hub answered %d for %s", h.name, status, file)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxFileSize))
	if err != nil {
		return nil, fmt.Errorf("hf://%s: reading %s: %w", h.name, file, err)
	}
	for r := response; r != nil; r = r.Request.Response {
		if commit := r.Header.Get("X-Repo-Commit"); commitPattern.MatchString(commit) {
			h.commit = commit
		}
	}
	// A cache that cannot be written costs only the next download.
	if h.commit != "" && storage.WriteFile(ctx, filepath.Join(h.cache, "snapshots", h.commit, file), storage.Replace, content) == nil {
		_ = storage.WriteFile(ctx, filepath.Join(h.cache, "refs", h.revision), storage.Replace, []byte(h.commit))
	}
	return content, nil
}
