package cloud

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/recordmill/recordmill/internal/storage"
)

// mostInFlight bounds the parts that a process is sending, however many files it has open.
const mostInFlight = 64 << 20

var inFlight = semaphore.NewWeighted(mostInFlight)

// An s3Writer holds only the part being filled. The client's own uploader holds five for each file.
type s3Writer struct {
	// ctx ends when a part fails or all have been waited for.
	outer, ctx context.Context
	cancel     context.CancelFunc
	client     *s3.Client
	name, key  *string
	// ifNoneMatch is set for an exclusive file, and upload once there is more than a part.
	ifNoneMatch, upload *string
	partSize            int
	part                []byte
	parts               []*s3types.CompletedPart
	sending             *errgroup.Group
	done                bool
}

func newS3Writer(ctx context.Context, client *s3.Client, name, key string, mode storage.Mode, partSize int) *s3Writer {
	w := &s3Writer{outer: ctx, client: client, name: &name, key: &key, partSize: partSize}
	w.ctx, w.cancel = context.WithCancel(ctx)
	w.sending, w.ctx = errgroup.WithContext(w.ctx)
	if mode == storage.Exclusive {
		w.ifNoneMatch = aws.String("*")
	}
	return w
}

func (w *s3Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(w.part) == w.partSize {
			if err := w.sendPart(); err != nil {
				return 0, plainError(err)
			}
			w.part = make([]byte, 0, w.partSize)
		}
		n := min(len(rest), w.partSize-len(w.part))
		w.part, rest = append(w.part, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (w *s3Writer) send(request func(body *bytes.Reader) error) error {
	part := w.part
	weight := int64(min(len(part), mostInFlight))
	if inFlight.Acquire(w.ctx, weight) != nil {
		return context.Cause(w.ctx)
	}
	w.sending.Go(func() error {
		defer inFlight.Release(weight)
		return request(bytes.NewReader(part))
	})
	return nil
}

func (w *s3Writer) sendPart() error {
	if w.upload == nil {
		created, err := w.client.CreateMultipartUpload(w.ctx, &s3.CreateMultipartUploadInput{Bucket: w.name, Key: w.key, ContentType: aws.String(contentType)})
		if err != nil {
			return err
		}
		w.upload = created.UploadId
	}
	part := &s3types.CompletedPart{PartNumber: aws.Int32(int32(len(w.parts) + 1))}
	w.parts = append(w.parts, part)
	return w.send(func(body *bytes.Reader) error {
		sent, err := w.client.UploadPart(w.ctx, &s3.UploadPartInput{Bucket: w.name, Key: w.key, UploadId: w.upload, PartNumber: part.PartNumber, Body: body})
		if err == nil {
			part.ETag = sent.ETag
		}
		return err
	})
}

func (w *s3Writer) Commit() error {
	var err error
	if w.upload == nil {
		err = w.send(func(body *bytes.Reader) error {
			_, err := w.client.PutObject(w.ctx, &s3.PutObjectInput{Bucket: w.name, Key: w.key, Body: body, ContentType: aws.String(contentType), IfNoneMatch: w.ifNoneMatch})
			return err
		})
	} else {
		err = w.sendPart()
	}
	if err = cmp.Or(w.sending.Wait(), err); err == nil && w.upload != nil {
		all := new(s3types.CompletedMultipartUpload)
		for _, part := range w.parts {
			all.Parts = append(all.Parts, *part)
		}
		_, err = w.client.CompleteMultipartUpload(w.outer, &s3.CompleteMultipartUploadInput{
			Bucket: w.name, Key: w.key, UploadId: w.upload, MultipartUpload: all, IfNoneMatch: w.ifNoneMatch,
		})
	}
	w.done = err == nil
	w.cancel()
	return writeError(err)
}

func (w *s3Writer) Abort() {
	w.cancel()
	_ = w.sending.Wait() // its error is the cancellation
	if !w.done && w.upload != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), 10*time.Second)
		defer cancel()
		// The next build drops what is left, if it has the right.
		_, _ = w.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: w.name, Key: w.key, UploadId: w.upload})
	}
	w.done = true
}
