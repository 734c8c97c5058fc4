package storage

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
)

func TestABucketWithoutClientsNamesTheImport(t *testing.T) {
	const line = `import _ "github.com/recordmill/recordmill/buckets"`
	for _, url := range []string{"gs://b/a", "s3://b/a"} {
		_, readErr := ReadFile(t.Context(), url)
		for _, err := range []error{readErr, Reach(t.Context(), url)} {
			if err == nil || !strings.Contains(err.Error(), url) || !strings.HasSuffix(err.Error(), line) {
				t.Errorf("%s: got %v", url, err)
			}
			if errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s passes for a missing file", url)
			}
		}
	}
}
