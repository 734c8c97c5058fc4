package cloud

import (
	"context"
	"fmt"
	"net/http"
	"os"

	gcs "cloud.google.com/go/storage"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"
	htransport "google.golang.org/api/transport/http"

	"github.com/recordmill/recordmill/internal/storage/patient"
)

// billingProjectVariable names the project that pays for requests to a requester-pays bucket.
const billingProjectVariable = "GOOGLE_CLOUD_QUOTA_PROJECT"

func (b *bucket) connectGCS(ctx context.Context) error {
	identity := option.WithoutAuthentication()
	if os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		credentials, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
		if err == nil {
			_, err = credentials.TokenSource.Token()
		}
		if err != nil {
			b.noCredentials = fmt.Errorf("no Google Cloud credentials: set GOOGLE_APPLICATION_CREDENTIALS, or run gcloud auth application-default login (%v)", plainError(err).Error())
		} else {
			identity = option.WithCredentials(credentials)
		}
		if err != nil && os.Getenv("GOOGLE_APPLICATION_CREDENTIALS") != "" {
			return b.noCredentials
		}
	}
	base := billed{patient.NewTransport(http.DefaultTransport.(*http.Transport)), os.Getenv(billingProjectVariable)}
	transport, err := htransport.NewTransport(ctx, base, identity, option.WithTelemetryDisabled())
	if err != nil {
		return plainError(err)
	}
	// The client that gcsblob would make warns on standard output.
	client, err := gcs.NewClient(ctx, option.WithHTTPClient(&http.Client{Transport: transport}))
	if err == nil {
		client.SetRetry(gcs.WithPolicy(gcs.RetryNever))
		b.Bucket, err = gcsblob.OpenBucket(ctx, nil, bucketName(b.root), &gcsblob.Options{Client: client})
	}
	return plainError(err)
}

// billed names the project that pays, if there is one, in every request. gcsblob has no way to.
type billed struct {
	http.RoundTripper
	project string
}

func (t billed) RoundTrip(request *http.Request) (*http.Response, error) {
	if query := request.URL.Query(); t.project != "" {
		request = request.Clone(request.Context())
		query.Set("userProject", t.project)
		request.URL.RawQuery = query.Encode()
		request.Header.Set("X-Goog-User-Project", t.project)
	}
	return t.RoundTripper.RoundTrip(request)
}
