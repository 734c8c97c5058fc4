// Package cloud is the clients of Google Cloud Storage and S3, behind storage.Bucket.
// Only the public package buckets imports it, so that a program links their SDKs only if it asks.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"gocloud.dev/blob"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/patient"
	"github.com/recordmill/recordmill/internal/support/display"
)

var opened struct {
	sync.Mutex
	buckets map[string]*bucket
}

// Reach fails unless the caller may list a folder.
func (b *bucket) Reach(ctx context.Context, dir string) error { return plainError(b.probe(ctx, dir)) }

// MissingCredentials says why requests go without any, if they do.
func (b *bucket) MissingCredentials() error { return b.noCredentials }

func (b *bucket) probe(ctx context.Context, path string) error {
	_, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: folderKey(path)})
	return err
}

// Open returns the bucket that holds path. It connects once a process, and finds a missing bucket then.
// Without credentials it reads as anybody may, unless they are needed.
func Open(ctx context.Context, path string, needsCredentials bool) (_ storage.Bucket, err error) {
	root, _ := storage.SplitURL(path)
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
	ctx = patient.ForFirstContact(ctx)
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
	root, _ := storage.SplitURL(path)
	b := &bucket{root: root}
	if strings.HasPrefix(root, "s3:") {
		return b, b.connectS3(context.WithoutCancel(ctx), region)
	}
	return b, b.connectGCS(context.WithoutCancel(ctx))
}
