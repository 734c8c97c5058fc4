package cloud

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"gocloud.dev/blob/s3blob"
	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/patient"
)

// connectS3 takes the bucket's region, if that is known to differ from the one that is configured.
func (b *bucket) connectS3(ctx context.Context, region string) error {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}))
	if err != nil {
		return plainError(err)
	}
	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		settings.Credentials, b.noCredentials = aws.AnonymousCredentials{}, errors.New("no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	base := awshttp.NewBuildableClient()
	if configured, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		base = configured // it may have the certificates of AWS_CA_BUNDLE
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		// Servers other than Amazon's seldom have a host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.HTTPClient = &http.Client{
			Transport:     patient.NewTransport(base.GetTransport()),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		// What is left for the client to retry is an error inside an answer of 200, which a copy can give.
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) { r.RateLimiter = ratelimit.None })
		if payer := os.Getenv("AWS_REQUEST_PAYER"); payer != "" {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", payer))
		}
	})
	b.Bucket, err = s3blob.OpenBucket(ctx, client, bucketName(b.root), &s3blob.Options{RequestChecksumCalculation: settings.RequestChecksumCalculation})
	return err
}

// otherRegion returns the region that S3 names in an error, if that is not the client's.
func (b *bucket) otherRegion(err error) string {
	var client *s3.Client
	if answer, ok := errors.AsType[*awshttp.ResponseError](err); ok && b.As(&client) && answer.Response.Header.Get(regionHeader) != client.Options().Region {
		return answer.Response.Header.Get(regionHeader)
	}
	return ""
}

const regionHeader = "X-Amz-Bucket-Region"

// mostParts leaves room under S3's limit of 10,000 parts, since a size may be a guess.
const mostParts = 9000

// copyPartSize is the most that S3 is asked to copy in one request, unless that would make too many parts.
const copyPartSize = 64 << 20

// abortUploads drops unfinished S3 uploads below a prefix, which would otherwise
// be kept and billed. It does its best: a role may lack the right.
func (b *bucket) abortUploads(ctx context.Context, prefix string) {
	var client *s3.Client
	if !b.As(&client) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	name := aws.String(bucketName(b.root))
	found, err := client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: name, Prefix: &prefix})
	if err != nil {
		return
	}
	for _, upload := range found.Uploads {
		if strings.HasSuffix(prefix, "/") || aws.ToString(upload.Key) == prefix {
			_, _ = client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: name, Key: upload.Key, UploadId: upload.UploadId})
		}
	}
}

// copySource names an object for S3, which some servers read as a path: there "+" is no space.
func (b *bucket) copySource(key string) *string {
	return aws.String(strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(bucketName(b.root) + "/" + key)))
}

// copyInParts copies within S3, which takes at most 5 GiB in one request.
func (b *bucket) copyInParts(ctx context.Context, client *s3.Client, from storage.Info, to string) error {
	name, size := aws.String(bucketName(b.root)), max(copyPartSize, from.Size/mostParts)
	upload, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: name, Key: &to, ContentType: aws.String(contentType)})
	if err != nil {
		return err
	}
	parts := make([]s3types.CompletedPart, (from.Size+size-1)/size)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := range parts {
		group.Go(func() error {
			start, number := int64(i)*size, aws.Int32(int32(i+1))
			copied, err := client.UploadPartCopy(groupCtx, &s3.UploadPartCopyInput{
				Bucket: name, Key: &to, UploadId: upload.UploadId, PartNumber: number, CopySource: b.copySource(keyOf(from.Path)),
				CopySourceRange: aws.String(fmt.Sprintf("bytes=%d-%d", start, min(start+size, from.Size)-1)),
			})
			if err == nil && copied.CopyPartResult != nil {
				parts[i] = s3types.CompletedPart{PartNumber: number, ETag: copied.CopyPartResult.ETag}
			}
			return err
		})
	}
	if err = group.Wait(); err == nil {
		_, err = client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: name, Key: &to, UploadId: upload.UploadId, IfNoneMatch: aws.String("*"), MultipartUpload: &s3types.CompletedMultipartUpload{Parts: parts},
		})
	}
	if err != nil {
		b.abortUploads(context.WithoutCancel(ctx), to)
		// The target may be another's, or this one's from an answer that was lost.
		if _, statErr := b.Attributes(ctx, to); statErr == nil {
			return fs.ErrExist
		}
	}
	return err
}
