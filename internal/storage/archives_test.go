package storage

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/testkit/archivetest"
)

func TestAMemberNoticesThatItsArchiveHasChanged(t *testing.T) {
	for _, name := range []string{"a.tar", "a.zip"} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, archivetest.Make(name, archivetest.Sorted(map[string]string{"m": "text"})...), 0o644); err != nil {
			t.Fatal(err)
		}
		member, err := Open(t.Context(), path+"/m", "", 0, -1)
		if err != nil {
			t.Fatal(err)
		}
		if content, err := io.ReadAll(member); err != nil || string(content) != "text" {
			t.Fatalf("%s: read %q, %v", name, content, err)
		}
		if err := os.Chtimes(path, time.Time{}, time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
		if err := member.Close(); !errors.Is(err, ErrChanged) {
			t.Errorf("%s: closing gives %v", name, err)
		}
	}
}
