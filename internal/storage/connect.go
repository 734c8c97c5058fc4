package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"gocloud.dev/blob"

	"github.com/recordmill/recordmill/internal/support/display"
)

var opened struct {
	sync.Mutex
	buckets map[string]*bucket
}

// Reach fails where a build could not begin to write to a URL: its bucket is missing, or it has no credentials or no right to list.
func Reach(ctx context.Context, url string) error {
	b, err := bucketOf(ctx, url, true)
	if err == nil {
		err = plainError(b.probe(ctx, url))
	}
	return describe("reach", url, err)
}

func (b *bucket) probe(ctx context.Context, path string) error {
	_, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: folderKey(path)})
	return err
}

// bucketOf connects once a process, and finds a missing bucket then. Without credentials it reads as anybody may, unless they are needed.
func bucketOf(ctx context.Context, path string, needsCredentials bool) (b *bucket, err error) {
	root, _ := splitURL(path)
	if mounted, ok := ctx.Value(mountKey{root}).(*blob.Bucket); ok {
		return &bucket{Bucket: mounted, root: root}, nil
	}
	opened.Lock()
	defer opened.Unlock()
	b, isKnown := opened.buckets[root]
	if !isKnown {
		if b, err = connect(ctx, path, ""); err != nil {
			return nil, err
		}
	}
	if needsCredentials && b.noCredentials != nil {
		return nil, b.noCredentials
	} else if isKnown {
		return b, nil
	}
	ctx = context.WithValue(ctx, firstContactKey{}, true)
	err = b.probe(ctx, path)
	if region := b.otherRegion(err); region != "" {
		if b, err = connect(ctx, path, region); err == nil {
			err = b.probe(ctx, path)
		}
	}
	// Whoever may not list may still read.
	if err = plainError(err); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the bucket %s does not exist", display.Escape(root))
	} else if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	if opened.buckets == nil {
		opened.buckets = map[string]*bucket{}
	}
	opened.buckets[root] = b
	return b, nil
}

func connect(ctx context.Context, path, region string) (*bucket, error) {
	if err := CheckScheme(path); err != nil {
		return nil, err
	}
	root, _ := splitURL(path)
	b := &bucket{root: root}
	if strings.HasPrefix(root, "s3:") {
		return b, b.connectS3(context.WithoutCancel(ctx), region)
	}
	return b, b.connectGCS(context.WithoutCancel(ctx))
}
