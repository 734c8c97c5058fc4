//go:build prism

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/prism"
)

// Prism runs the graph as a cluster would, and so shows mistakes that the direct runner hides.
func TestReadySpecsBuildAlikeOnPrism(t *testing.T) {
	dir := t.TempDir()
	for _, path := range readySpecs() {
		writeScript(t, dir, filepath.Base(path), strings.ReplaceAll(`
exits 0 --spec=SPEC --output=a --shuffle
exits 0 --spec=SPEC --output=b --shuffle $RUNNER
! stderr 'INFO|level='
cmp a/manifest.json b/manifest.json
exits 0 verify b
`, "SPEC", path))
	}
	runScripts(t, dir, onPrism(t)...)
}

// TestScriptsOnPrism runs again the scripts that have a $RUNNER.
func TestScriptsOnPrism(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	dir := t.TempDir()
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(script), "$RUNNER") {
			writeScript(t, dir, strings.TrimSuffix(filepath.Base(path), ".txtar"), string(script))
		}
	}
	runScripts(t, dir, onPrism(t)...)
}

func onPrism(t *testing.T) []string {
	return []string{"--runner=prism", "--endpoint=" + prism.Endpoint(t), "--environment_type=LOOPBACK"}
}
