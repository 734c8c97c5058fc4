//go:build release

// Package release holds this version to the two promises: programs written against a
// release keep working, and so do the datasets that it stored.
//
// $RELEASES lists a folder for each release, with its source and its binary. Make fills them.
package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

// toolEnv is the environment from before rig.Main changed it, in which Go finds its caches.
var toolEnv = os.Environ()

func TestMain(m *testing.M) { rig.Main(m) }

// A release is the folder of an earlier version.
type release string

func (r release) shell(dir string) rig.Shell {
	return rig.Shell{Dir: dir, Binary: filepath.Join(string(r), "recordmill")}
}

func eachRelease(t *testing.T, test func(*testing.T, release)) {
	folders := strings.Fields(os.Getenv("RELEASES"))
	if len(folders) == 0 {
		t.Fatal("RELEASES must name the releases' folders; run these tests through make")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder)[:7], func(t *testing.T) { test(t, release(folder)) })
	}
}
