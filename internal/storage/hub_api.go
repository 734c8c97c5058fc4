package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"sync"

	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/storage/patient"
	"github.com/recordmill/recordmill/internal/support/display"
)

// askHub returns a good answer, or words why there is none.
func askHub(ctx context.Context, address string, offset, end int64) (*http.Response, error) {
	if hub.IsOffline() {
		return nil, errors.New("HF_HUB_OFFLINE is set, and no copy of a dataset is kept")
	}
	response, err := get(ctx, hub.WithToken(webTransport()), address, offset, end)
	if err != nil {
		return nil, err
	}
	if err = failureOf(response); err == nil {
		return response, nil
	}
	_ = response.Body.Close() // its headers say more
	switch code := response.Header.Get("X-Error-Code"); {
	case code == "GatedRepo":
		return nil, errors.New("the dataset is gated; accept its terms on its page, and " + hub.Remedy())
	case code == "RevisionNotFound":
		return nil, errors.New("the dataset has no such branch, tag or commit")
	case code == "RepoNotFound" || response.StatusCode == http.StatusUnauthorized:
		return nil, errors.New("the dataset does not exist, or it is private and " + hub.Remedy())
	case errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	return nil, fmt.Errorf("the hub answers %d: %s", response.StatusCode, display.Excerpt(response.Header.Get("X-Error-Message")))
}

var nextPage = regexp.MustCompile(`<([^>]+)>\s*;\s*rel="?next"?`)

// askHubForJSON returns the address of the next page, or "".
func askHubForJSON(ctx context.Context, address string, value any) (next string, _ error) {
	response, err := askHub(patient.ForFirstContact(ctx), address, 0, -1)
	if err != nil {
		return "", err
	}
	defer response.Body.Close() //nolint:errcheck // It has been read.
	if err := json.NewDecoder(response.Body).Decode(value); err != nil {
		return "", fmt.Errorf("the hub's answer is not understood: %w", err)
	}
	match := nextPage.FindStringSubmatch(response.Header.Get("Link"))
	if match == nil {
		return "", nil
	}
	link, err := response.Request.URL.Parse(match[1])
	if err != nil {
		return "", errors.New("the hub's link to the next page is not understood")
	}
	return link.String(), nil
}

type pinsKey struct{}

// WithPins returns a context under which each revision of a dataset on the Hub keeps the commit that it has at first.
func WithPins(ctx context.Context) context.Context {
	if ctx.Value(pinsKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, pinsKey{}, new(sync.Map))
}

// Pin returns a path that always names the same content, if it is on the Hub. It readies any URL for Join and Dir.
func Pin(ctx context.Context, path string) (string, error) {
	if IsWeb(path) {
		return withWholeQuery(path), nil
	}
	p, isOnHub := hub.Parse(path)
	if !isOnHub {
		return path, nil
	}
	pinned, err := pin(ctx, p)
	return pinned.String(), describe("find", path, err)
}

func pin(ctx context.Context, p hub.Path) (hub.Path, error) {
	if p.Commit != "" {
		return p, nil
	}
	address := hub.Endpoint() + "/api/datasets/" + p.Repository + "/revision/" + url.PathEscape(cmp.Or(p.Revision, "main")) + "?expand=sha"
	pins := WithPins(ctx).Value(pinsKey{}).(*sync.Map)
	commit, isKnown := pins.Load(address)
	if !isKnown {
		var info struct{ SHA string }
		if _, err := askHubForJSON(ctx, address, &info); err != nil {
			return p, err
		}
		commit, _ = pins.LoadOrStore(address, info.SHA)
	}
	p.Commit = commit.(string)
	if again, _ := hub.Parse(p.String()); again.Commit == "" {
		return p, errors.New("the hub names no commit")
	}
	return p, nil
}

// A hubEntry is a file or a folder of a commit. Its OID follows from its content.
type hubEntry struct {
	Type, Path, OID string
	Size            int64
}

// A hubTree is a listing, which never changes.
type hubTree struct {
	entries []hubEntry
	byPath  map[string]int
}

var hubTrees = struct {
	sync.Mutex
	byAddress map[string]*hubTree
	entries   int
}{byAddress: map[string]*hubTree{}}

// listTree takes a pinned folder. One that is missing is empty.
func listTree(ctx context.Context, dir hub.Path, deep bool) (_ *hubTree, err error) {
	address := hub.Endpoint() + "/api/datasets/" + dir.Repository + "/tree/" + dir.Commit
	if dir.File != "" {
		address += "/" + url.PathEscape(dir.File)
	}
	address += fmt.Sprintf("?recursive=%t&expand=false", deep)
	hubTrees.Lock()
	defer hubTrees.Unlock()
	if tree := hubTrees.byAddress[address]; tree != nil {
		return tree, nil
	}
	tree := &hubTree{byPath: map[string]int{}}
	for next := address; next != ""; {
		var page []hubEntry
		isFirst := next == address
		next, err = askHubForJSON(ctx, next, &page)
		if errors.Is(err, fs.ErrNotExist) && !isFirst {
			return nil, errors.New("a page of the hub's listing is missing")
		} else if ignoreMissing(err) != nil {
			return nil, err
		}
		for _, entry := range page {
			tree.byPath[entry.Path], tree.entries = len(tree.entries), append(tree.entries, entry)
		}
	}
	if hubTrees.entries += len(tree.entries) + 100; hubTrees.entries > mostMembers {
		hubTrees.byAddress, hubTrees.entries = map[string]*hubTree{}, 0
	}
	hubTrees.byAddress[address] = tree
	return tree, nil
}
