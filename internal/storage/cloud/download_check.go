package cloud

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"strings"

	gcs "cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// A downloadCheck holds an object's bytes to the service's checksum, which is in base64, across any number of connections.
type downloadCheck struct {
	hash.Hash
	want string
}

var nvme = crc64.MakeTable(0x9a6c9329ac4bc9b5)

// newDownloadCheck returns nil for an answer that has no checksum of the whole object.
func newDownloadCheck(as func(any) bool) *downloadCheck {
	var object *gcs.Reader
	var answer s3.GetObjectOutput
	crc32c := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	if as(&object) && object.Attrs.CRC32C != 0 {
		return &downloadCheck{crc32c, base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, object.Attrs.CRC32C))}
	}
	as(&answer)
	for _, kind := range []struct {
		want *string
		hash hash.Hash
	}{
		{answer.ChecksumCRC32C, crc32c}, {answer.ChecksumCRC32, crc32.NewIEEE()}, {answer.ChecksumCRC64NVME, crc64.New(nvme)},
		{answer.ChecksumSHA256, sha256.New()}, {answer.ChecksumSHA1, sha1.New()},
	} {
		// One with a dash is a checksum of the parts' checksums.
		if kind.want != nil && !strings.Contains(*kind.want, "-") && answer.ChecksumType != "COMPOSITE" {
			return &downloadCheck{kind.hash, *kind.want}
		}
	}
	return nil
}

func (c *downloadCheck) verify() error {
	if got := base64.StdEncoding.EncodeToString(c.Sum(nil)); got != c.want {
		return fmt.Errorf("the download is damaged: its checksum is %s, and the service's is %s", got, c.want)
	}
	return nil
}
