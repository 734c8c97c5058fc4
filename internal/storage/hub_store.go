package storage

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/recordmill/recordmill/internal/storage/hub"
)

// hubStore is that of hf://datasets/ paths. A file's version follows from its content, so it outlasts other files' commits.
type hubStore struct{ readOnly }

func pinPath(ctx context.Context, path string) (hub.Path, error) {
	p, ok := hub.Parse(path)
	if !ok {
		return p, fs.ErrNotExist
	}
	return pin(ctx, p)
}

func (e hubEntry) infoAt(path string) Info {
	return Info{Path: path, Size: e.Size, Version: e.OID, IsDir: e.Type == "directory"}
}

// stat lists the folder, so that the other files in it cost no request.
func (hubStore) stat(ctx context.Context, name string) (Info, error) {
	p, err := pinPath(ctx, name)
	if err != nil || p.File == "" {
		return Info{Path: name, IsDir: true}, err
	}
	dir := p
	dir.File = strings.TrimPrefix(path.Dir("/"+p.File), "/")
	tree, err := listTree(ctx, dir, false)
	if err != nil {
		return Info{}, err
	}
	if i, ok := tree.byPath[p.File]; ok {
		return tree.entries[i].infoAt(name), nil
	}
	return Info{}, fs.ErrNotExist
}

func (s hubStore) list(ctx context.Context, dir, _ string, deep bool, visit func(Info) error) error {
	ctx = WithPins(ctx)
	if info, err := s.stat(ctx, dir); err != nil || !info.IsDir {
		return ignoreMissing(err)
	}
	p, err := pinPath(ctx, dir)
	if err != nil {
		return err
	}
	tree, err := listTree(ctx, p, deep)
	if err != nil {
		return err
	}
	for _, entry := range tree.entries {
		info := entry.infoAt(Join(dir, strings.TrimPrefix(entry.Path, p.File)))
		if deep && info.IsDir {
			continue
		}
		if err := visit(info); err != nil {
			return err
		}
	}
	return nil
}

func (s hubStore) open(ctx context.Context, name, version string, offset, length int64) (io.ReadCloser, error) {
	ctx = WithPins(ctx)
	info, err := s.stat(ctx, name)
	if err != nil {
		return nil, err
	} else if version != "" && version != info.Version {
		return nil, ErrChanged
	}
	p, err := pinPath(ctx, name)
	if err != nil {
		return nil, err
	}
	address := hub.Endpoint() + "/datasets/" + p.Repository + "/resolve/" + p.Commit + (&url.URL{Path: "/" + p.File}).EscapedPath()
	d := &download{ctx: ctx, ask: func(ctx context.Context, offset, end int64) (*http.Response, error) {
		return resolve(ctx, address, offset, end)
	}}
	return d.start(offset, length, info.Size)
}

// resolved has where the Hub has lately redirected to, since it limits how often it is asked.
var resolved = struct {
	sync.Mutex
	targets map[string]string
}{targets: map[string]string{}}

func resolve(ctx context.Context, address string, offset, end int64) (*http.Response, error) {
	const mostTargets = 1000
	resolved.Lock()
	target := resolved.targets[address]
	resolved.Unlock()
	if target != "" && target != address {
		if response, err := askHub(ctx, target, offset, end); err == nil {
			return response, nil
		} // its signature has run out
	}
	response, err := askHub(ctx, address, offset, end)
	if err != nil {
		return nil, err
	}
	resolved.Lock()
	defer resolved.Unlock()
	if len(resolved.targets) == mostTargets {
		clear(resolved.targets)
	}
	resolved.targets[address] = response.Request.URL.String()
	return response, nil
}
