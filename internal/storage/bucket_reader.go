package storage

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// bucketReader reads one version of an object, and resumes where a connection was cut.
type bucketReader struct {
	ctx            context.Context
	bucket         *bucket
	key, version   string
	offset, length int64
	body           *blob.Reader
}

func (b *bucket) open(ctx context.Context, path, version string, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		return io.NopCloser(strings.NewReader("")), nil
	}
	r := &bucketReader{ctx: ctx, bucket: b, key: keyOf(path), version: version, offset: offset, length: length}
	return r, r.connect()
}

func (r *bucketReader) connect() error {
	body, err := r.bucket.NewRangeReader(r.ctx, r.key, r.offset, r.length, &blob.ReaderOptions{BeforeRead: pinVersion(r.version, "")})
	if err != nil && hasControl(r.key) {
		body, err = r.bucket.NewRangeReader(r.ctx, r.key, r.offset, r.length, &blob.ReaderOptions{BeforeRead: pinVersion(r.version, r.key)})
	}
	if code := gcerrors.Code(err); r.version != "" && (code == gcerrors.FailedPrecondition || code == gcerrors.NotFound) {
		return ErrChanged
	} else if err != nil {
		return plainError(err)
	}
	// Not every server honours the condition.
	found := versionOf(body.As, body.ModTime())
	if r.version != "" && found != r.version {
		return errors.Join(ErrChanged, body.Close())
	}
	if rest := body.Size() - r.offset; r.length < 0 || r.length > rest {
		r.length = rest
	}
	r.body, r.version = body, found
	return nil
}

func (r *bucketReader) Read(p []byte) (int, error) {
	for attempt := 1; r.length > 0; attempt++ {
		if r.body == nil {
			if err := r.connect(); err != nil {
				return 0, err
			}
		}
		n, err := r.body.Read(p)
		r.offset, r.length = r.offset+int64(n), r.length-int64(n)
		if err == nil || r.length == 0 {
			return n, nil
		}
		_ = r.Close() // it has already failed
		switch {
		case n > 0:
			return n, nil
		case attempt == attempts && err == io.EOF:
			return 0, io.ErrUnexpectedEOF
		case attempt == attempts:
			return 0, plainError(err)
		}
		select {
		case <-time.After(25 * time.Millisecond << attempt):
		case <-r.ctx.Done():
			return 0, r.ctx.Err()
		}
	}
	return 0, io.EOF
}

func (r *bucketReader) Close() error {
	body := r.body
	r.body = nil
	if body == nil {
		return nil
	}
	return plainError(body.Close())
}
