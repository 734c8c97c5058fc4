// Package hubtest is a stand-in for the Hugging Face Hub's datasets. The interop tests hold it to huggingface_hub.
package hubtest

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// A Hub serves the folders ROOT/OWNER/NAME/COMMIT. A file ROOT/OWNER/NAME/refs/REVISION has the commit of a revision.
// A dataset whose name begins with "gated" needs the Token.
type Hub struct {
	URL string
	// Before, if set, sees each request to either server, and reports whether it has answered it.
	Before func(w http.ResponseWriter, r *http.Request) bool

	root      string
	api, cdn  *httptest.Server
	contentID sync.Map
}

// Token is the only one that it takes.
const Token = "hf_secret"

const pageSize = 3

// Start returns one on loopback. Like the real one, it redirects downloads to another server.
func Start(root string) *Hub {
	h := &Hub{root: root}
	routes := http.NewServeMux()
	routes.HandleFunc("/api/datasets/{owner}/{name}", h.inRevision(h.describe))
	routes.HandleFunc("/api/datasets/{owner}/{name}/revision/{revision}", h.inRevision(h.describe))
	routes.HandleFunc("/api/datasets/{owner}/{name}/tree/{revision}", h.inRevision(h.list))
	routes.HandleFunc("/api/datasets/{owner}/{name}/tree/{revision}/{path...}", h.inRevision(h.list))
	routes.HandleFunc("/datasets/{owner}/{name}/resolve/{revision}/{path...}", h.inRevision(h.redirect))
	h.api = httptest.NewServer(h.observed(routes))
	h.cdn = httptest.NewServer(h.observed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			http.Error(w, "the token has followed a redirect", http.StatusBadRequest)
			return
		}
		http.ServeFile(w, r, filepath.Join(root, r.URL.Path))
	})))
	h.URL = h.api.URL
	return h
}

// Close stops it.
func (h *Hub) Close() {
	h.api.Close()
	h.cdn.Close()
}

func (h *Hub) observed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h.Before == nil || !h.Before(w, r) {
			next.ServeHTTP(w, r)
		}
	})
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Error-Code", code)
	w.WriteHeader(status)
}

// inRevision gives a handler the folder of the commit that a request names, below the root.
func (h *Hub) inRevision(handle func(w http.ResponseWriter, r *http.Request, commit string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		dataset, revision := path.Join(r.PathValue("owner"), r.PathValue("name")), r.PathValue("revision")
		if revision == "" {
			revision = "main"
		}
		if commit, err := os.ReadFile(filepath.Join(h.root, dataset, "refs", url.PathEscape(revision))); err == nil {
			revision = string(commit)
		}
		_, noDataset := os.Stat(filepath.Join(h.root, dataset))
		_, noCommit := os.Stat(filepath.Join(h.root, dataset, revision))
		isDenied := strings.HasPrefix(r.PathValue("name"), "gated") && r.Header.Get("Authorization") != "Bearer "+Token
		switch {
		case noDataset != nil:
			refuse(w, http.StatusUnauthorized, "RepoNotFound")
		case noCommit != nil:
			refuse(w, http.StatusNotFound, "RevisionNotFound")
		case isDenied && strings.Contains(r.Pattern, "resolve"): // anyone may list a gated dataset
			refuse(w, http.StatusUnauthorized, "GatedRepo")
		default:
			handle(w, r, path.Join(dataset, revision))
		}
	}
}

func (h *Hub) describe(w http.ResponseWriter, _ *http.Request, commit string) {
	_ = json.NewEncoder(w).Encode(map[string]any{"id": path.Dir(commit), "sha": path.Base(commit)}) // the client has gone
}

func (h *Hub) list(w http.ResponseWriter, r *http.Request, commit string) {
	entries, dir := []map[string]any{}, path.Join(".", r.PathValue("path"))
	isDeep := strings.EqualFold(r.FormValue("recursive"), "true") || r.FormValue("recursive") == "1"
	err := fs.WalkDir(os.DirFS(filepath.Join(h.root, commit)), dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == dir && entry.IsDir():
			return err
		case name == dir:
			return fs.ErrNotExist
		case !entry.IsDir():
			size, id := h.identify(path.Join(commit, name))
			entries = append(entries, map[string]any{"type": "file", "path": name, "size": size, "oid": id})
			return nil
		}
		if entries = append(entries, map[string]any{"type": "directory", "path": name, "size": 0, "oid": "0"}); !isDeep {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		refuse(w, http.StatusNotFound, "EntryNotFound")
		return
	}
	start, _ := strconv.Atoi(r.FormValue("cursor")) // the first page has none
	if end := start + pageSize; end < len(entries) {
		entries = entries[:end]
		r.Form.Set("cursor", strconv.Itoa(end))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, h.URL, r.URL.EscapedPath(), r.Form.Encode()))
	}
	_ = json.NewEncoder(w).Encode(entries[start:]) // the client has gone
}

// identify returns a file's size, and a hash of its content or "".
func (h *Hub) identify(name string) (size int64, id string) {
	info, err := os.Stat(filepath.Join(h.root, name))
	if err != nil || info.IsDir() {
		return 0, ""
	}
	known, ok := h.contentID.Load(name)
	if !ok {
		content, _ := os.ReadFile(filepath.Join(h.root, name)) // it is there
		known, _ = h.contentID.LoadOrStore(name, fmt.Sprintf("%x", sha1.Sum(content)))
	}
	return info.Size(), known.(string)
}

func (h *Hub) redirect(w http.ResponseWriter, r *http.Request, commit string) {
	name := path.Join(commit, r.PathValue("path"))
	size, id := h.identify(name)
	if w.Header().Set("X-Repo-Commit", path.Base(commit)); id == "" {
		refuse(w, http.StatusNotFound, "EntryNotFound")
		return
	}
	w.Header().Set("X-Linked-Etag", `"`+id+`"`)
	w.Header().Set("X-Linked-Size", strconv.FormatInt(size, 10))
	http.Redirect(w, r, h.cdn.URL+(&url.URL{Path: "/" + name}).EscapedPath(), http.StatusFound)
}
