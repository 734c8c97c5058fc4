package cloud

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"gocloud.dev/blob"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/patient"
)

// bucketReader reads one version of an object, and resumes where a connection was cut.
type bucketReader struct {
	ctx            context.Context
	bucket         *bucket
	key, version   string
	offset, length int64
	body           *blob.Reader
	cancel         context.CancelCauseFunc
	// check is set while the whole object is being read.
	check   *downloadCheck
	failure error
}

func (b *bucket) Open(ctx context.Context, path, version string, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		return io.NopCloser(strings.NewReader("")), nil
	}
	r := &bucketReader{bucket: b, key: keyOf(path), version: version, offset: offset, length: length}
	r.ctx, r.cancel = context.WithCancelCause(patient.ForDownload(ctx))
	err := r.connect()
	if err != nil {
		_ = r.Close() // the first error says more
	} else if r.body != nil && offset == 0 && r.length == r.body.Size() {
		r.check = newDownloadCheck(r.body.As)
	}
	return r, err
}

func (r *bucketReader) connect() error {
	body, err := r.bucket.NewRangeReader(r.ctx, r.key, r.offset, r.length, &blob.ReaderOptions{BeforeRead: pinVersion(r.version, "")})
	if err != nil && hasControl(r.key) {
		body, err = r.bucket.NewRangeReader(r.ctx, r.key, r.offset, r.length, &blob.ReaderOptions{BeforeRead: pinVersion(r.version, r.key)})
	}
	if r.version != "" && (failedCondition(err) || errors.Is(plainError(err), fs.ErrNotExist)) {
		return storage.ErrChanged
	} else if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		r.length = 0
		return nil
	} else if err != nil {
		return plainError(err)
	}
	// Not every server honours the condition.
	found := versionOf(body.As, body.ModTime())
	if r.version != "" && found != r.version {
		return errors.Join(storage.ErrChanged, body.Close())
	}
	if rest := body.Size() - r.offset; r.length < 0 || r.length > rest {
		r.length = rest
	}
	r.body, r.version = body, found
	if ignoredRange(body.As) {
		_, err = io.CopyN(io.Discard, body, min(r.offset, body.Size()))
	}
	return plainError(err)
}

func (r *bucketReader) Read(p []byte) (n int, _ error) {
	if r.failure == nil && r.length <= 0 {
		return 0, io.EOF
	}
	// The GCS client reconnects by itself, and without end.
	deadline := time.AfterFunc(patient.Patience(), func() {
		r.cancel(&patient.GaveUp{Cause: errors.New("the download breaks off or stalls"), After: patient.Patience()})
	})
	defer deadline.Stop()
	for attempt := 0; r.failure == nil && n == 0 && len(p) > 0 && r.length > 0; attempt++ {
		if attempt > 0 {
			r.failure = patient.Pause(r.ctx, attempt)
		}
		if r.body == nil && r.failure == nil {
			r.failure = r.connect()
		}
		if r.body != nil && r.failure == nil {
			n = r.readOnce(p[:min(int64(len(p)), r.length)])
		}
	}
	if r.failure != nil {
		return 0, cmp.Or(context.Cause(r.ctx), r.failure)
	}
	return n, nil
}

func (r *bucketReader) readOnce(p []byte) int {
	n, err := r.body.Read(p)
	r.offset, r.length = r.offset+int64(n), r.length-int64(n)
	if err != nil {
		_, r.body = r.body.Close(), nil // it has ended or failed already
	}
	if r.check != nil {
		_, _ = r.check.Write(p[:n])
		if r.length == 0 {
			r.failure = r.check.verify()
		}
	}
	return n
}

func (r *bucketReader) Close() error {
	defer r.cancel(nil)
	if r.body != nil {
		_, r.body = r.body.Close(), nil // whatever matters has shown in Read
	}
	return nil
}
