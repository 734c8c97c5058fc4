package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"time"

	gcs "cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/gcerrors"

	"github.com/recordmill/recordmill/internal/display"
)

// attempts is how often a request is tried before its failure counts.
const attempts = 8

func isCut(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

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
		case as(&request) && version != "":
			request.IfMatch = aws.String(`"` + version + `"`)
		}
		return nil
	}
}

var clientNoise = regexp.MustCompile(`^blob.*?\(code=\w+\): |operation error |https response error |HostID: [^,]*, `)

// plainError words a client's error as one line.
func plainError(err error) error {
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case gcerrors.Code(err) == gcerrors.NotFound:
		return fs.ErrNotExist
	}
	return errors.New(display.Escape(strings.Join(strings.Fields(clientNoise.ReplaceAllString(err.Error(), "")), " ")))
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
