package cloud

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	gcs "cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/gcerrors"
	"google.golang.org/api/googleapi"

	"github.com/recordmill/recordmill/internal/storage/patient"
	"github.com/recordmill/recordmill/internal/support/display"
)

// partSize keeps an upload within mostParts, and a small one from taking a whole buffer.
func partSize(root string, sizeHint int64) int {
	const usual, gcsLeast = 8 << 20, 256 << 10
	if strings.HasPrefix(root, "gs:") && sizeHint > 0 && sizeHint < gcsLeast {
		return gcsLeast
	}
	return int(max(usual, sizeHint/mostParts))
}

// versionOf finds the generation or ETag in whichever form a call returned it.
func versionOf(as func(any) bool, modified time.Time) string {
	var (
		gcsObject gcs.ObjectAttrs
		gcsReader *gcs.Reader
		s3Object  s3types.Object
		s3Head    s3.HeadObjectOutput
		s3Body    s3.GetObjectOutput
	)
	switch {
	case as(&gcsObject):
		return strconv.FormatInt(gcsObject.Generation, 10)
	case as(&gcsReader):
		return strconv.FormatInt(gcsReader.Attrs.Generation, 10)
	case as(&s3Object):
		return strings.Trim(aws.ToString(s3Object.ETag), `"`)
	case as(&s3Head):
		return strings.Trim(aws.ToString(s3Head.ETag), `"`)
	case as(&s3Body):
		return strings.Trim(aws.ToString(s3Body.ETag), `"`)
	}
	return strconv.FormatInt(modified.UnixNano(), 10)
}

// digestOf returns what stands for an object's content. In S3 its version does. An object that GCS has composed has no MD5.
func digestOf(as func(any) bool, version string) string {
	var object gcs.ObjectAttrs
	switch {
	case !as(&object):
		return version
	case len(object.MD5) > 0:
		return hex.EncodeToString(object.MD5)
	}
	return fmt.Sprintf("%08x-%d", object.CRC32C, object.Size)
}

// pinVersion makes a read fail for any other version. With an exactKey it reads
// that S3 key as it stands, where gocloud.dev would escape control characters.
func pinVersion(version, exactKey string) func(as func(any) bool) error {
	return func(as func(any) bool) error {
		var object **gcs.ObjectHandle
		var request *s3.GetObjectInput
		if exactKey != "" && as(&request) {
			request.Key = &exactKey
		}
		switch generation, _ := strconv.ParseInt(version, 10, 64); {
		case as(&object):
			// An object stored with Content-Encoding: gzip must come as stored, or its size and ranges would be wrong.
			*object = (*object).ReadCompressed(true)
			if version != "" {
				*object = (*object).If(gcs.Conditions{GenerationMatch: generation})
			}
		case as(&request):
			request.ChecksumMode = s3types.ChecksumModeEnabled
			if version != "" {
				request.IfMatch = aws.String(`"` + version + `"`)
			}
		}
		return nil
	}
}

// ignoredRange reports whether an answer is the whole object. GCS gives that for one stored with Content-Encoding: gzip.
func ignoredRange(as func(any) bool) bool {
	var object *gcs.Reader
	var answer s3.GetObjectOutput
	return as(&object) && object.Attrs.StartOffset == 0 || as(&answer) && answer.ContentRange == nil
}

// ifVersion makes a delete fail for any other version, unless that is "".
func ifVersion(version string) func(as func(any) bool) error {
	return func(as func(any) bool) error {
		var object **gcs.ObjectHandle
		var request *s3.DeleteObjectInput
		switch generation, _ := strconv.ParseInt(version, 10, 64); {
		case version == "":
		case as(&object):
			*object = (*object).If(gcs.Conditions{GenerationMatch: generation})
		case as(&request):
			request.IfMatch = aws.String(`"` + version + `"`)
		}
		return nil
	}
}

// statusOf returns the HTTP status behind an error, or 0. The codes of gocloud.dev take GCS's 403 for "not found", and S3's 409 for "exists".
func statusOf(err error) int {
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return answer.Code
	} else if answer, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return answer.HTTPStatusCode()
	}
	return 0
}

func failedCondition(err error) bool {
	status := statusOf(err)
	return status == http.StatusPreconditionFailed || status == 0 && gcerrors.Code(err) == gcerrors.FailedPrecondition
}

// writeError is plainError for a write that may have been on the condition that its name is free.
func writeError(err error) error {
	if failedCondition(err) || errors.Is(err, fs.ErrExist) {
		return fs.ErrExist
	}
	return plainError(err)
}

var clientNoise = regexp.MustCompile(`^blob.*?\(code=\w+\): |operation error |https response error |HostID: [^,]*, `)

// plainError words a client's error as one line. A missing file matches fs.ErrNotExist, and a refusal fs.ErrPermission.
func plainError(err error) error {
	if last, ok := errors.AsType[*patient.GaveUp](err); ok {
		return errors.New(display.Escape(last.Error()))
	} else if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	text := display.Escape(strings.Join(strings.Fields(clientNoise.ReplaceAllString(err.Error(), "")), " "))
	switch status := statusOf(err); {
	case status == http.StatusForbidden, status == http.StatusUnauthorized:
		return fmt.Errorf("%w: %s", fs.ErrPermission, text)
	case status == http.StatusNotFound && !strings.Contains(text, "NoSuchUpload"), status == 0 && gcerrors.Code(err) == gcerrors.NotFound:
		return fs.ErrNotExist
	case strings.Contains(strings.ToLower(text), "requester pays"):
		text += "; to pay for the requests, set " + billingProjectVariable
	}
	return errors.New(text)
}

// ifAbsent makes a copy fail where its target exists.
func ifAbsent(as func(any) bool) error {
	var handles *gcsblob.CopyObjectHandles
	var request *s3.CopyObjectInput
	if as(&handles) {
		handles.Dst = handles.Dst.If(gcs.Conditions{DoesNotExist: true})
	} else if as(&request) {
		request.IfNoneMatch = aws.String("*")
		request.CopySource = aws.String(strings.ReplaceAll(*request.CopySource, "+", "%20"))
	}
	return nil
}
