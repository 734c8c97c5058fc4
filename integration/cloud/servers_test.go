//go:build cloud

// Package cloud tests the binary against a GCS emulator and SeaweedFS, a real S3 server.
package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	_ "github.com/recordmill/recordmill/buckets"
	"github.com/recordmill/recordmill/integration/internal/rig"
)

var (
	seaweed  = &rig.Cloud{Scheme: "s3", Variable: "AWS_ENDPOINT_URL"}
	s3Client *s3.Client
	shell    rig.Shell
)

func TestMain(m *testing.M) { rig.Main(m, rig.StartGCS, startSeaweed) }

func onEachCloud(t *testing.T, test func(*testing.T, *rig.Cloud)) {
	t.Parallel()
	for _, cloud := range []*rig.Cloud{rig.GCS, seaweed} {
		t.Run(cloud.Scheme, func(t *testing.T) {
			t.Parallel()
			test(t, cloud)
		})
	}
}

func startSeaweed(dir string) (stop func(), err error) {
	identities := filepath.Join(dir, "s3.json")
	writeErr := os.WriteFile(identities, fmt.Appendf(nil,
		`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`, rig.AccessKey, rig.SecretKey), 0o600)
	ports, portsErr := rig.FreePorts(8)
	if err := errors.Join(writeErr, portsErr); err != nil {
		return nil, err
	}
	weed := exec.Command("weed", "server", "-dir="+dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=1000", "-volume.minFreeSpace=0", "-filer.localSocket="+filepath.Join(dir, "filer.sock"),
		"-s3", "-s3.ip.bind=127.0.0.1", "-s3.config="+identities, "-s3.port.iceberg=0", "-s3.localSocket="+filepath.Join(dir, "s3.sock"))
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		weed.Args = append(weed.Args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	weed.Env = append(os.Environ(), "WEED_MASTER_VOLUME_GROWTH_COPY_1=1") // or each bucket takes seven volumes
	seaweed.Endpoint = fmt.Sprint("http://127.0.0.1:", ports[0])
	s3Client = s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &seaweed.Endpoint, UsePathStyle: true,
		RetryMaxAttempts: 6, // SeaweedFS can answer 500 while it makes the first volume of a bucket
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: rig.AccessKey, SecretAccessKey: rig.SecretKey}, nil
		}),
	})
	seaweed.Objects = s3Objects{}
	if err := os.Setenv(seaweed.Variable, seaweed.Endpoint); err != nil {
		return nil, err
	}
	return rig.StartServer(dir, weed, func() error {
		_ = seaweed.MakeBucket("ready") // an earlier try may have made it
		return seaweed.Put("ready", "probe", []byte("probe"))
	})
}

type s3Objects struct{}

func (s3Objects) MakeBucket(bucket string) error {
	_, err := s3Client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &bucket})
	return err
}

func (s3Objects) Put(bucket, key string, data []byte) error {
	_, err := s3Client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: bytes.NewReader(data)})
	return err
}

func (s3Objects) Get(bucket, key string) ([]byte, error) {
	object, err := s3Client.GetObject(context.Background(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(object.Body)
	return data, errors.Join(err, object.Body.Close())
}

func (s3Objects) Keys(bucket, prefix string) (keys []string, err error) {
	for pages := s3.NewListObjectsV2Paginator(s3Client, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(context.Background())
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			keys = append(keys, *object.Key)
		}
	}
	return keys, nil
}
