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
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A repository reads one revision of a model from Hugging Face.
type repository struct {
	name, revision string

	cache hubCache
	// commit is known once the hub has named it, and files has what it has given, with nil for a file that is not there.
	commit string
	files  map[string][]byte
}

// An outage is why the hub cannot serve for now.
type outage string

func (o outage) Error() string { return string(o) }

var (
	hubNamePattern = regexp.MustCompile(`^(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w.-]*(?:/\w[\w.-]*)*))?$`)
	commitPattern  = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

func openHub(name string) (*repository, error) {
	parts := hubNamePattern.FindStringSubmatch(name)
	if parts == nil {
		return nil, fmt.Errorf("want hf://OWNER/NAME or hf://OWNER/NAME@REVISION, got hf://%s: %w", display.Excerpt(name), fs.ErrNotExist)
	}
	h := &repository{name: parts[1], revision: cmp.Or(parts[2], "main"), files: map[string][]byte{}}
	folder := "models--" + strings.ReplaceAll(h.name, "/", "--")
	h.cache = hubCache{filepath.Join(hub.CacheDir(), folder), h.revision}
	return h, nil
}

// gather takes all the files from the hub or all from the cache, so that they belong together.
func (h *repository) gather(ctx context.Context, path string) (Source, error) {
	if hub.IsOffline() {
		return h.gatherCached(ctx, path, "HF_HUB_OFFLINE is set", true)
	}
	source, err := gather(path, modelFiles, func(file string) ([]byte, error) { return h.download(ctx, file) })
	if ctx.Err() != nil {
		return Source{}, ctx.Err()
	}
	if cause, isDown := errors.AsType[outage](err); isDown {
		return h.gatherCached(ctx, path, cause, false)
	}
	if err == nil && h.commit != "" {
		h.cache.keep(ctx, h.commit, h.files)
	}
	return source, err
}

func (h *repository) gatherCached(ctx context.Context, path string, cause outage, isTrusted bool) (source Source, err error) {
	read, err := h.cache.reader(ctx, isTrusted)
	if err == nil {
		source, err = gather(path, modelFiles, read)
	}
	if err != nil {
		return Source{}, fmt.Errorf("hf://%s: %s, and %w", h.name, string(cause), err)
	}
	return source, nil
}

func (h *repository) download(ctx context.Context, file string) ([]byte, error) {
	address := hub.Endpoint() + "/" + h.name + "/resolve/" + url.PathEscape(h.revision) + "/" + file
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("HF_ENDPOINT is no address")
	}
	response, err := (&http.Client{Transport: hub.WithToken(http.DefaultTransport), Timeout: 5 * time.Minute}).Do(request)
	if err != nil {
		// Only the cause: the address may be a signed one.
		return nil, outage(fmt.Sprintf("the hub cannot be reached (%v)", errors.Unwrap(err)))
	}
	defer func() { _ = response.Body.Close() }() // it has been read, or is not wanted
	h.files[file] = nil
	if err := cmp.Or(h.noteCommit(response), h.checkStatus(response.StatusCode, file)); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxFileSize))
	if err != nil {
		return nil, fmt.Errorf("hf://%s: reading %s: %w", h.name, file, err)
	}
	h.files[file] = content
	return content, nil
}

// noteCommit takes that of the first answer, since a redirect may lead to another repository's.
func (h *repository) noteCommit(response *http.Response) error {
	commit := ""
	for r := response; r != nil; r = r.Request.Response {
		if own := r.Header.Get("X-Repo-Commit"); commitPattern.MatchString(own) {
			commit = own
		}
	}
	if h.commit = cmp.Or(h.commit, commit); commit != "" && commit != h.commit {
		return fmt.Errorf("hf://%s: the model changed while it was read; try again", h.name)
	}
	return nil
}

func (h *repository) checkStatus(status int, file string) error {
	switch {
	case status == http.StatusOK:
		return nil
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return outage(fmt.Sprintf("the hub answered %d for %s", status, file))
	case status != http.StatusUnauthorized && status != http.StatusForbidden:
		return fmt.Errorf("hf://%s: the hub answered %d for %s", h.name, status, file)
	}
	return fmt.Errorf("hf://%s: the hub denied %s (%d); the model does not exist, or it is private or gated and %s",
		h.name, file, status, hub.Remedy())
}
