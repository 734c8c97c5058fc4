package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	gcs "cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"
	htransport "google.golang.org/api/transport/http"
)

func connectGCS(ctx context.Context, root string) (*blob.Bucket, error) {
	identity := option.WithoutAuthentication()
	if os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		credentials, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
		if err == nil {
			_, err = credentials.TokenSource.Token()
		}
		if err != nil {
			return nil, fmt.Errorf("no Google Cloud credentials: set GOOGLE_APPLICATION_CREDENTIALS, or run gcloud auth application-default login (%w)", plainError(err))
		}
		identity = option.WithCredentials(credentials)
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = 2 * Requests
	transport, err := htransport.NewTransport(ctx, wholeAnswers{base}, identity, option.WithTelemetryDisabled())
	if err != nil {
		return nil, plainError(err)
	}
	// The client that gcsblob would make goes on without credentials, and warns on standard output.
	client, err := gcs.NewClient(ctx, option.WithHTTPClient(&http.Client{Transport: transport}))
	if err != nil {
		return nil, plainError(err)
	}
	// Every write here is of a whole object, so repeating one is safe.
	client.SetRetry(gcs.WithPolicy(gcs.RetryAlways), gcs.WithMaxAttempts(attempts),
		gcs.WithErrorFunc(func(err error) bool { return gcs.ShouldRetry(err) || isCut(err) }),
		gcs.WithBackoff(gax.Backoff{Initial: 100 * time.Millisecond, Max: 10 * time.Second, Multiplier: 2}))
	return gcsblob.OpenBucket(ctx, nil, bucketName(root), &gcsblob.Options{Client: client})
}

// wholeAnswers reads the answer to an upload at once, since the client repeats
// a request that fails, but not one whose answer breaks off.
type wholeAnswers struct{ http.RoundTripper }

func (t wholeAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil || request.Method == http.MethodGet {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
