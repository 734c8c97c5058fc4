//go:build cloud || flink || dataflow || prism

package rig

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"golang.org/x/sync/errgroup"
)

// Objects reaches a server's objects without any of the product's code.
type Objects interface {
	MakeBucket(bucket string) error
	Put(bucket, key string, data []byte) error
	Get(bucket, key string) ([]byte, error)
	Keys(bucket, prefix string) ([]string, error)
}

// A Cloud is a running storage server.
type Cloud struct {
	Objects
	// Variable is the environment variable that leads clients to Endpoint.
	Scheme, Variable, Endpoint string
}

// GCS is the emulator, once StartGCS has run.
var GCS = &Cloud{Scheme: "gs", Variable: "STORAGE_EMULATOR_HOST"}

// StartGCS is the Service for GCS.
func StartGCS(string) (stop func(), err error) {
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1", PublicHost: "127.0.0.1"})
	if err != nil {
		return nil, err
	}
	GCS.Objects, GCS.Endpoint = gcsObjects{server}, server.URL()
	return server.Stop, os.Setenv(GCS.Variable, GCS.Endpoint)
}

type gcsObjects struct{ server *fakestorage.Server }

func (o gcsObjects) MakeBucket(bucket string) error {
	o.server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: bucket})
	return nil
}

func (o gcsObjects) Put(bucket, key string, data []byte) error {
	o.server.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: bucket, Name: key}, Content: data})
	return nil
}

func (o gcsObjects) Get(bucket, key string) ([]byte, error) {
	object, err := o.server.GetObject(bucket, key)
	return object.Content, err
}

func (o gcsObjects) Keys(bucket, prefix string) (keys []string, err error) {
	listing, err := o.server.ListObjectsWithOptionsPaginated(bucket, fakestorage.ListOptions{Prefix: prefix})
	for _, object := range listing.Objects {
		keys = append(keys, object.Name)
	}
	return keys, err
}

// Generation returns the number that GCS changes whenever an object is written.
func Generation(b Bucket, key string) int64 {
	b.t.Helper()
	object, err := b.Objects.(gcsObjects).server.GetObject(b.Name, key)
	Must(b.t, err)
	return object.Generation
}

// A Bucket belongs to one test.
type Bucket struct {
	*Cloud
	Name string
	t    *testing.T
}

var buckets atomic.Int64

// NewBucket makes a bucket that holds the files.
func (c *Cloud) NewBucket(t *testing.T, files Files) Bucket {
	t.Helper()
	b := Bucket{c, fmt.Sprint("bucket-", buckets.Add(1)), t}
	Must(t, c.MakeBucket(b.Name))
	b.Write(files)
	return b
}

// URL returns what a user would type for a key.
func (b Bucket) URL(key string) string { return b.Scheme + "://" + b.Name + "/" + key }

// Build returns the arguments that build spec.yaml into the folder out.
func (b Bucket) Build(flags ...string) []string {
	return append([]string{"--spec=" + b.URL("spec.yaml"), "--output=" + b.URL("out"), "--json"}, flags...)
}

// Write adds or replaces objects.
func (b Bucket) Write(files Files) {
	b.t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for key, data := range files {
		group.Go(func() error { return b.Put(b.Name, key, data) })
	}
	Must(b.t, group.Wait())
}

// Read returns every object below a folder, hidden ones too.
func (b Bucket) Read(dir string) Files {
	b.t.Helper()
	keys, err := b.Keys(b.Name, dir+"/")
	Must(b.t, err)
	files := Files{}
	for _, key := range keys {
		data, err := b.Get(b.Name, key)
		Must(b.t, err)
		files[strings.TrimPrefix(key, dir+"/")] = append([]byte{}, data...)
	}
	return files
}
