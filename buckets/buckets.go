// Package buckets makes gs:// and s3:// paths work in specs, serializer and shards. Import it for that effect:
//
//	import _ "github.com/recordmill/recordmill/buckets"
//
// It links the clients of Google Cloud Storage and S3, which a program that keeps to local files can do without.
// The package transforms imports it already.
package buckets

import (
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/cloud"
)

func init() { storage.UseClients(cloud.Open) }
