package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// Requests is how many small requests to storage are worth having under way at once.
const Requests = 16

// A Bucket is a cloud's client for one bucket. Its methods take whole URLs.
type Bucket interface {
	Stat(ctx context.Context, path string) (Info, error)
	// List visits what stands in dir under a name that begins with prefix, and with deep all files below that.
	List(ctx context.Context, dir, prefix string, deep bool, visit func(Info) error) error
	// Open fails with ErrChanged unless the file has the version, or that is "". A negative length reads to the end.
	Open(ctx context.Context, path, version string, offset, length int64) (io.ReadCloser, error)
	Create(ctx context.Context, path string, mode Mode, sizeHint int64) (Writer, error)
	// Remove leaves a file alone unless it has the version, or that is "".
	Remove(ctx context.Context, path, version string) error
	RemoveAll(ctx context.Context, dir string) error
	// Place copies a file, and fails with fs.ErrExist rather than overwrite.
	Place(ctx context.Context, from, to string) error
	// Reach fails unless the caller may list a folder.
	Reach(ctx context.Context, dir string) error
	// MissingCredentials says why requests go without any, if they do.
	MissingCredentials() error
}

// An OpenBucket returns the bucket that holds path.
type OpenBucket func(ctx context.Context, path string, needsCredentials bool) (Bucket, error)

var openBucket OpenBucket

// UseClients makes gs:// and s3:// paths work. Call it from an init function.
func UseClients(open OpenBucket) { openBucket = open }

var errNoClients = errors.New(`this program links no client for buckets; add the line ` +
	`import _ "github.com/recordmill/recordmill/buckets"`)

// Reach fails where a build could not begin to write to a URL:
// its bucket is missing, or it has no credentials or no right to list.
func Reach(ctx context.Context, url string) error {
	b, err := bucketOf(ctx, url, true)
	if err != nil {
		return describe("reach", url, err)
	}
	return describe("reach", url, b.Reach(ctx, url))
}

func bucketOf(ctx context.Context, path string, needsCredentials bool) (Bucket, error) {
	if err := CheckScheme(path); err != nil {
		return nil, err
	}
	root, _ := SplitURL(path)
	if mounted, ok := ctx.Value(mountKey{root}).(Bucket); ok {
		return mounted, nil
	}
	if openBucket == nil {
		return nil, errNoClients
	}
	return openBucket(ctx, path, needsCredentials)
}

// inBucket runs an operation on the bucket that holds path.
func inBucket(ctx context.Context, path string, run func(store) error) error {
	b, err := bucketOf(ctx, path, false)
	if err != nil {
		return err
	}
	err = run(remote{b})
	if missing := b.MissingCredentials(); missing != nil && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; %w", fs.ErrPermission, missing)
	}
	return err
}

// remote is a Bucket as a store.
type remote struct{ bucket Bucket }

func (r remote) stat(ctx context.Context, path string) (Info, error) {
	return r.bucket.Stat(ctx, path)
}

func (r remote) list(ctx context.Context, dir, prefix string, deep bool, visit func(Info) error) error {
	return r.bucket.List(ctx, dir, prefix, deep, visit)
}

func (r remote) open(ctx context.Context, path, version string, offset, length int64) (io.ReadCloser, error) {
	return r.bucket.Open(ctx, path, version, offset, length)
}

func (r remote) create(ctx context.Context, path string, mode Mode, sizeHint int64) (Writer, error) {
	return r.bucket.Create(ctx, path, mode, sizeHint)
}

func (r remote) remove(ctx context.Context, path, version string) error {
	return r.bucket.Remove(ctx, path, version)
}

func (r remote) removeAll(ctx context.Context, dir string) error {
	return r.bucket.RemoveAll(ctx, dir)
}

func (r remote) place(ctx context.Context, from, to string) error {
	return r.bucket.Place(ctx, from, to)
}
