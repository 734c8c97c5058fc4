//go:build release

package release

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// changedSpecs has the release's ready specs that are now refused or give other records: a file's name, and why.
// They are not built again for comparison, but the datasets that the release made of them must still be read.
var changedSpecs = map[string]string{}

func TestTheChangelogNamesEachChangedSpec(t *testing.T) {
	eachRelease(t, func(t *testing.T, old release) {
		for name, why := range changedSpecs {
			if _, err := os.Stat(filepath.Join(string(old), "specs", name)); err != nil {
				t.Errorf("%s is none of the release's specs: %v", name, err)
			}
			changelog, err := os.ReadFile("../../CHANGELOG.md")
			if err != nil {
				t.Fatal(err)
			}
			if !regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`).Match(changelog) {
				t.Errorf("CHANGELOG.md does not name %s, which has changed: %s", name, why)
			}
		}
	})
}
