package storage

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/recordmill/recordmill/internal/display"
)

var opened struct {
	sync.Mutex
	buckets map[string]*bucket
}

// Reach fails where a URL's bucket is missing, or there are no credentials for it.
func Reach(ctx context.Context, url string) error {
	return do(ctx, "reach", url, func(store) error { return nil })
}

// bucketOf connects once a process, and finds a missing bucket or credential then.
func bucketOf(ctx context.Context, path string) (*bucket, error) {
	root, key := splitURL(path)
	if mounted, ok := ctx.Value(mountKey{root}).(*blob.Bucket); ok {
		return &bucket{mounted, root}, nil
	}
	opened.Lock()
	defer opened.Unlock()
	if b := opened.buckets[root]; b != nil {
		return b, nil
	}
	if err := CheckScheme(path); err != nil {
		return nil, err
	}
	connect := connectGCS
	if strings.HasPrefix(root, "s3:") {
		connect = connectS3
	}
	client, err := connect(context.WithoutCancel(ctx), root)
	if err != nil {
		return nil, err
	}
	_, _, err = client.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: key})
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fmt.Errorf("the bucket %s does not exist", display.Escape(root))
	} else if err != nil {
		return nil, plainError(err)
	}
	if opened.buckets == nil {
		opened.buckets = map[string]*bucket{}
	}
	opened.buckets[root] = &bucket{client, root}
	return opened.buckets[root], nil
}
