package cloud

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"

	gcs "cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/storage"
)

const contentType = "application/octet-stream"

type bucket struct {
	*blob.Bucket
	root string
	// noCredentials, if set, says why requests go without any.
	noCredentials error
}

// folderKey returns the prefix of the keys in a folder.
func folderKey(dir string) string {
	return strings.TrimPrefix(strings.TrimSuffix(keyOf(dir), "/")+"/", "/")
}

func keyOf(url string) string {
	_, key := storage.SplitURL(url)
	return key
}

func (b *bucket) Stat(ctx context.Context, path string) (storage.Info, error) {
	if key := keyOf(path); key == "" || strings.HasSuffix(key, "/") {
		return storage.Info{}, fs.ErrNotExist
	}
	attributes, err := b.Attributes(ctx, keyOf(path))
	if err != nil {
		return storage.Info{}, plainError(err)
	}
	version := versionOf(attributes.As, attributes.ModTime)
	return storage.Info{Path: path, Size: attributes.Size, Modified: attributes.ModTime, Version: version, Digest: digestOf(attributes.As, version)}, nil
}

func (b *bucket) List(ctx context.Context, dir, prefix string, deep bool, visit func(storage.Info) error) error {
	if strings.HasSuffix(b.root, "--x-s3") {
		prefix = "" // a directory bucket takes only whole folders
	}
	options := &blob.ListOptions{Prefix: folderKey(dir) + prefix}
	if !deep {
		options.Delimiter = "/"
	}
	for objects := b.Bucket.List(options); ; {
		object, err := objects.Next(ctx)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return plainError(err)
		}
		if strings.HasSuffix(object.Key, "/") && !object.IsDir {
			continue // a console's stand-in for a folder
		}
		info := storage.Info{Path: b.root + "/" + strings.TrimSuffix(object.Key, "/"), Size: object.Size, Modified: object.ModTime, IsDir: object.IsDir}
		if !object.IsDir {
			info.Version = versionOf(object.As, object.ModTime)
			info.Digest = digestOf(object.As, info.Version)
			if attributes := (gcs.ObjectAttrs{}); object.As(&attributes) {
				info.CRC32C = attributes.CRC32C
			}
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

func (b *bucket) Create(ctx context.Context, path string, mode storage.Mode, sizeHint int64) (storage.Writer, error) {
	if client := new(*s3.Client); b.As(client) && !hasControl(path) {
		return newS3Writer(ctx, *client, bucketName(b.root), keyOf(path), mode, partSize(b.root, sizeHint)), nil
	}
	ctx, cancel := context.WithCancel(ctx)
	upload, err := b.NewWriter(ctx, keyOf(path), &blob.WriterOptions{
		ContentType: contentType, IfNotExist: mode == storage.Exclusive, MaxConcurrency: 2, BufferSize: partSize(b.root, sizeHint),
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
	if err != nil {
		w.abandon()
	}
	return writeError(err)
}

func (w *bucketWriter) Abort() {
	if !w.done {
		w.done = true
		w.cancel()
		_ = w.upload.Close() // its error is the cancellation
		w.abandon()
	}
}

func (b *bucket) Remove(ctx context.Context, path, version string) error {
	err := b.DeleteWithOptions(ctx, keyOf(path), &blob.DeleteOptions{BeforeDelete: ifVersion(version)})
	if statusOf(err) == http.StatusNotImplemented && version != "" {
		return b.Remove(ctx, path, "") // the caller has just compared the version
	} else if failedCondition(err) {
		return nil
	}
	return plainError(err)
}

func (b *bucket) RemoveAll(ctx context.Context, dir string) error {
	var group errgroup.Group
	group.SetLimit(storage.Requests)
	err := b.List(ctx, dir, "", true, func(info storage.Info) error {
		group.Go(func() error { return storage.Remove(ctx, info.Path) })
		return nil
	})
	b.abortUploads(ctx, keyOf(dir)+"/")
	return errors.Join(err, group.Wait())
}

func (b *bucket) Place(ctx context.Context, from, to string) error {
	source, err := b.Stat(ctx, from)
	if err != nil {
		return err
	}
	// Not every server honours the condition on a copy.
	if _, err := b.Stat(ctx, to); err == nil {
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
	return writeError(err)
}

// hasControl reports whether gocloud.dev stores a key under an escaped name.
func hasControl(key string) bool {
	return strings.ContainsFunc(key, func(r rune) bool { return r < ' ' })
}

func bucketName(root string) string {
	_, name, _ := strings.Cut(root, "://")
	return name
}
