package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/display"
)

// Requests is how many small requests to storage are worth having under way at once.
const Requests = 16

const contentType = "application/octet-stream"

type bucket struct {
	*blob.Bucket
	root string
}

func keyOf(url string) string {
	_, key := splitURL(url)
	return key
}

func (b *bucket) stat(ctx context.Context, path string) (Info, error) {
	if key := keyOf(path); key == "" || strings.HasSuffix(key, "/") {
		return Info{}, fs.ErrNotExist
	}
	attributes, err := b.Attributes(ctx, keyOf(path))
	if err != nil {
		return Info{}, plainError(err)
	}
	return Info{Path: path, Size: attributes.Size, Modified: attributes.ModTime, Version: versionOf(attributes.As, attributes.ModTime)}, nil
}

func (b *bucket) list(ctx context.Context, dir string, deep bool, visit func(Info) error) error {
	options := &blob.ListOptions{Prefix: strings.TrimPrefix(strings.TrimSuffix(keyOf(dir), "/")+"/", "/")}
	if !deep {
		options.Delimiter = "/"
	}
	for objects := b.List(options); ; {
		object, err := objects.Next(ctx)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return plainError(err)
		}
		if strings.HasSuffix(object.Key, "/") && !object.IsDir {
			continue // a console's stand-in for a folder
		}
		info := Info{Path: b.root + "/" + strings.TrimSuffix(object.Key, "/"), Size: object.Size, Modified: object.ModTime, IsDir: object.IsDir}
		if !object.IsDir {
			info.Version = versionOf(object.As, object.ModTime)
		}
		if err := visit(info); err != nil {
			return err
		}
	}
}

type bucketWriter struct {
	upload *blob.Writer
	cancel context.CancelFunc
	// abandon drops the parts of an upload that did not finish.
	abandon func()
	done    bool
}

func (b *bucket) create(ctx context.Context, path string, mode Mode, sizeHint int64) (Writer, error) {
	ctx, cancel := context.WithCancel(ctx)
	upload, err := b.NewWriter(ctx, keyOf(path), &blob.WriterOptions{
		ContentType: contentType, IfNotExist: mode == Exclusive, MaxConcurrency: 2, BufferSize: partSize(b.root, sizeHint),
	})
	return &bucketWriter{upload: upload, cancel: cancel, abandon: func() { b.abortUploads(context.WithoutCancel(ctx), keyOf(path)) }}, plainError(err)
}

func (w *bucketWriter) Write(p []byte) (int, error) {
	n, err := w.upload.Write(p)
	return n, plainError(err)
}

func (w *bucketWriter) Commit() error {
	defer w.cancel()
	w.done = true
	err := w.upload.Close()
	if gcerrors.Code(err) == gcerrors.FailedPrecondition {
		return fs.ErrExist
	} else if err != nil {
		w.abandon()
	}
	return plainError(err)
}

func (w *bucketWriter) Abort() {
	if !w.done {
		w.done = true
		w.cancel()
		_ = w.upload.Close() // its error is the cancellation
		w.abandon()
	}
}

func (b *bucket) remove(ctx context.Context, path string) error {
	return plainError(b.Delete(ctx, keyOf(path)))
}

func (b *bucket) removeAll(ctx context.Context, dir string) error {
	var group errgroup.Group
	group.SetLimit(Requests)
	err := b.list(ctx, dir, true, func(info Info) error {
		group.Go(func() error { return Remove(ctx, info.Path) })
		return nil
	})
	b.abortUploads(ctx, keyOf(dir)+"/")
	return errors.Join(err, group.Wait())
}

func (b *bucket) place(ctx context.Context, from, to string) error {
	source, err := b.stat(ctx, from)
	if err != nil {
		return err
	}
	// Not every server honours the condition on a copy.
	if _, err := b.stat(ctx, to); err == nil {
		return fs.ErrExist
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var client *s3.Client
	if source.Size > copyPartSize && b.As(&client) && !hasControl(to) {
		err = b.copyInParts(ctx, client, source, keyOf(to))
	} else {
		err = b.Copy(ctx, keyOf(to), keyOf(from), &blob.CopyOptions{BeforeCopy: ifAbsent})
	}
	if gcerrors.Code(err) == gcerrors.FailedPrecondition || errors.Is(err, fs.ErrExist) {
		return fs.ErrExist
	}
	return plainError(err)
}

// hasControl reports whether gocloud.dev stores a key under an escaped name.
func hasControl(key string) bool {
	return strings.ContainsFunc(key, func(r rune) bool { return r < ' ' })
}

func bucketName(root string) string {
	_, name, _ := strings.Cut(root, "://")
	return name
}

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
